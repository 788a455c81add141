// What a probe needs of a GPU. The driver API and the runtime API each provide it.
#pragma once

#include "../../../probes/embedded/kernels.h"
#include "../api/calls.h"

#define KERNEL_AS_CONSTANT(name) KERNEL_##name,
#define KERNEL_AS_NAME(name) #name,
enum kernel { PROBE_KERNELS(KERNEL_AS_CONSTANT) KERNEL_COUNT };
static const char *const kernel_names[] = {PROBE_KERNELS(KERNEL_AS_NAME)};

struct launch {
    enum kernel kernel;
    struct runtime_dimensions grid;
    struct runtime_dimensions block;
    unsigned shared_bytes;
};

// Rows that are packed on the host and `pitch` bytes apart on the device. A flat copy is one row.
struct transfer {
    bool to_device;
    void *host;
    cu_pointer device;
    size_t row_bytes;
    size_t rows;
    size_t pitch;
};

// Each is true on success, and otherwise notes the call that failed in `outcome`.
struct backend {
    // Makes the job's kernels ready to launch on its device, noting in `route` what was loaded.
    bool (*prepare)(struct arena *arena, const struct job *job, struct route *route);
    bool (*allocate)(struct call *outcome, cu_pointer *memory, size_t bytes);
    bool (*allocate_rows)(struct call *outcome, cu_pointer *memory, size_t *pitch, size_t row_bytes,
                          size_t rows);
    bool (*release)(struct call *outcome, cu_pointer memory);
    bool (*allocate_pinned)(struct call *outcome, void **memory, size_t bytes);
    bool (*release_pinned)(struct call *outcome, void *memory);
    bool (*fill)(struct call *outcome, cu_pointer memory, unsigned char value, size_t bytes);
    bool (*copy)(struct call *outcome, const struct transfer *transfer);
    // Launches, and waits for the kernel to end.
    bool (*run)(struct call *outcome, const struct launch *launch, void **arguments);
};

extern const struct backend driver_backend;
extern const struct backend runtime_backend;
