// CUDA releases. A version is CUDA's own number: 12090 for 12.9.
#pragma once

#include "cudadoctor/knowledge/targets.h"

struct release {
    int version;
    int driver_branch; // the first branch that supports all of it
    int ptx_version;   // 88 for PTX ISA 8.8
};

static inline int64_t cuda_major(int64_t version)
{
    return version / 1000;
}

const char *cuda_version_text(struct arena *arena, int64_t version);
// Accepts "12.9", "12.9.86" and "12".
bool cuda_version_parse(const char *text, int64_t *version);

// A PTX ISA version is a number too: 85 for 8.5. Parsing gives 0 for anything else.
const char *ptx_version_text(struct arena *arena, int version);
int ptx_version_parse(const char *text);

// These give NULL for what the table does not know, a newer release above all.
const struct release *find_release(int64_t version);
const struct release *release_of_driver_branch(int64_t branch);
const struct release *first_release_with_ptx(int64_t ptx_version);

// The oldest driver that a runtime starts on, or NULL.
const struct release *oldest_driver_for(int64_t runtime_version);
// False if the driver's version is 0, for unknown.
bool driver_is_too_old(int64_t driver_version, int64_t runtime_version);

// The first and the last toolkit that build for an architecture. 0 if unknown, or if none has dropped it.
int first_toolkit_for(int64_t architecture);
int last_toolkit_for(int64_t architecture);
// The first that also knows the target's suffix.
int first_toolkit_for_target(struct target target);
// What nvcc builds for when it is given no target, or 0 for a release that the table does not know.
int default_architecture_of(int64_t version);
// The last driver branch that supports an architecture, or 0 if none has dropped it.
int last_driver_branch_for(int64_t architecture);
// Every architecture that some toolkit builds for, oldest first; 0 past the last.
int known_architecture(size_t index);
