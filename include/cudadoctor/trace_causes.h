// What the rules for a watched program tell its launcher and its view.
#pragma once

#include "cudadoctor/facts/facts.h"

// An error whatever the program goes on to do.
bool is_definite_error(const struct failed_call *failure);
// The program ran, and no process of it is known to have got through cuInit.
bool never_started_cuda(const struct trace *trace);
// Some calls may have failed unseen.
bool went_unwatched(const struct trace *trace);
// Whether the machine's facts would help to explain this run.
bool trace_needs_machine(struct arena *arena, const struct trace *trace);

// The file that holds the kernel, or NULL where the program handed the driver code from elsewhere.
const char *file_of_kernel(const struct failed_call *failure);
// "add (process 81) on GPU 0", or NULL.
const char *process_text(struct arena *arena, const struct failed_call *failure);
// "<<<(8, 4), 256, 1024>>>".
const char *shape_text(struct arena *arena, const struct launch_shape *shape);
