// What CUDA's own libraries say: the driver and its devices, NVRTC and the runtime.
#pragma once

#include "cudadoctor/facts/probe.h"

// The name that programs open the driver by.
#define DRIVER_FILE "libcuda.so.1"

#define DRIVER_FIELDS(FIELD) \
    FIELD(RECORD(library), library, PLAIN, "libcuda.so.1") \
    FIELD(RECORD(call), init, PLAIN, "cuInit, and counting the devices") \
    FIELD(INT, device_count, PLAIN, "How many devices CUDA shows to this process")
DEFINE_RECORD(driver, DRIVER_FIELDS)

#define LIMITS_FIELDS(FIELD) \
    FIELD(INT, threads_per_block, PLAIN, "The most threads in a block") \
    FIELD(INT, block_x, PLAIN, "The largest x of a block") \
    FIELD(INT, block_y, PLAIN, "The largest y of a block") \
    FIELD(INT, block_z, PLAIN, "The largest z of a block") \
    FIELD(INT, grid_x, PLAIN, "The largest x of a grid") \
    FIELD(INT, grid_y, PLAIN, "The largest y of a grid") \
    FIELD(INT, grid_z, PLAIN, "The largest z of a grid") \
    FIELD(INT, shared_bytes, PLAIN, "Shared memory for a block") \
    FIELD(INT, shared_opt_in_bytes, PLAIN, "The same for a kernel that asks for more") \
    FIELD(INT, registers_per_block, PLAIN, "Registers for a block")
DEFINE_RECORD(limits, LIMITS_FIELDS)

// A device is what CUDA numbers: a whole card, or a MIG instance of one.
#define DEVICE_FIELDS(FIELD) \
    FIELD(INT, ordinal, KEY, "CUDA's number for it, under the user's variables") \
    FIELD(TEXT, uuid, PRIVATE, "Its UUID") \
    FIELD(TEXT, name, PLAIN, "Its model") \
    FIELD(TEXT, pci_address, PLAIN, "The card that it is on") \
    FIELD(CAPABILITY, compute_capability, PLAIN, "Its architecture") \
    FIELD(INT, memory_bytes, PLAIN, "Its memory") \
    FIELD(INT, multiprocessors, PLAIN, "Its multiprocessors") \
    FIELD(BOOL, integrated, PLAIN, "Whether it shares the host's memory") \
    FIELD(INT, compute_mode, PLAIN, "0 shared, 2 prohibited, 3 one process at a time") \
    FIELD(RECORD(limits), limits, PLAIN, "Its launch limits") \
    FIELD(RECORD(call), query, PLAIN, "Whether it answered the questions above") \
    FIELD(BOOL, selected, PLAIN, "Whether --device includes it") \
    FIELD(RECORD(call), context, PLAIN, "Creating its primary context") \
    FIELD(RECORDS(route), routes, PLAIN, "The routes that were tried")
DEFINE_RECORD(device, DEVICE_FIELDS)

static inline bool is_selected(const struct device *device)
{
    return !fact_is(device->selected, false);
}

// A device's `uuid`, from the driver's 16 bytes. `kind` is "GPU" or "MIG".
static inline const char *device_uuid_text(struct arena *arena, const char *kind, const unsigned char *bytes)
{
    const char *text = kind;
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text = text_format(arena, "%s%s%02x", text, starts_group ? "-" : "", bytes[i]);
    }
    return text;
}

#define BUILD_FIELDS(FIELD) \
    FIELD(TEXT, target, KEY, "What the probes were compiled for") \
    FIELD(RECORD(call), call, PLAIN, "Whether they compiled") \
    FIELD(REAL, compile_ms, VOLATILE, "How long it took")
DEFINE_RECORD(build, BUILD_FIELDS)

#define NVRTC_FIELDS(FIELD) \
    FIELD(RECORD(library), library, PLAIN, "libnvrtc") \
    FIELD(RECORD(call), query, PLAIN, "Whether it told its version") \
    FIELD(TEXTS, architectures, PLAIN, "The targets that it lists, oldest first") \
    FIELD(TEXT, builtins_beside, PLAIN, \
          "The builtins library in its folder, if it failed to find that itself") \
    FIELD(RECORDS(build), builds, PLAIN, "Each compilation")
DEFINE_RECORD(nvrtc, NVRTC_FIELDS)

#define RUNTIME_FIELDS(FIELD) \
    FIELD(RECORD(library), library, PLAIN, "libcudart") \
    FIELD(RECORD(call), query, PLAIN, "Whether it told its version")
DEFINE_RECORD(runtime, RUNTIME_FIELDS)

// These give NULL where there is none.
struct device *find_device(const struct device_list *devices, int64_t ordinal);
const struct route *find_route(const struct device *device, enum route_kind kind);
const struct build *find_build(const struct nvrtc *nvrtc, const char *target);
