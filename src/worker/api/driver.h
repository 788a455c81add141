// The part of the CUDA driver API that cudadoctor calls. Every function returns a CUresult.
// Real headers: cuda.h 13.0
// Superseded: cuDeviceGetUuid, cuEventElapsedTime
#pragma once

#include <stddef.h>

typedef unsigned long long cu_pointer;

// ATTRIBUTE(our name, number, NVIDIA's name after CU_DEVICE_ATTRIBUTE_)
#define DRIVER_ATTRIBUTES(ATTRIBUTE) \
    ATTRIBUTE(DRIVER_MAX_THREADS_PER_BLOCK, 1, MAX_THREADS_PER_BLOCK) \
    ATTRIBUTE(DRIVER_MAX_BLOCK_X, 2, MAX_BLOCK_DIM_X) \
    ATTRIBUTE(DRIVER_MAX_BLOCK_Y, 3, MAX_BLOCK_DIM_Y) \
    ATTRIBUTE(DRIVER_MAX_BLOCK_Z, 4, MAX_BLOCK_DIM_Z) \
    ATTRIBUTE(DRIVER_MAX_GRID_X, 5, MAX_GRID_DIM_X) \
    ATTRIBUTE(DRIVER_MAX_GRID_Y, 6, MAX_GRID_DIM_Y) \
    ATTRIBUTE(DRIVER_MAX_GRID_Z, 7, MAX_GRID_DIM_Z) \
    ATTRIBUTE(DRIVER_MAX_SHARED_BYTES, 8, MAX_SHARED_MEMORY_PER_BLOCK) \
    ATTRIBUTE(DRIVER_MAX_REGISTERS_PER_BLOCK, 12, MAX_REGISTERS_PER_BLOCK) \
    ATTRIBUTE(DRIVER_CLOCK_KHZ, 13, CLOCK_RATE) \
    ATTRIBUTE(DRIVER_MULTIPROCESSORS, 16, MULTIPROCESSOR_COUNT) \
    ATTRIBUTE(DRIVER_HAS_WATCHDOG, 17, KERNEL_EXEC_TIMEOUT) \
    ATTRIBUTE(DRIVER_INTEGRATED, 18, INTEGRATED) \
    ATTRIBUTE(DRIVER_COMPUTE_MODE, 20, COMPUTE_MODE) \
    ATTRIBUTE(DRIVER_PCI_BUS, 33, PCI_BUS_ID) \
    ATTRIBUTE(DRIVER_PCI_DEVICE, 34, PCI_DEVICE_ID) \
    ATTRIBUTE(DRIVER_MEMORY_CLOCK_KHZ, 36, MEMORY_CLOCK_RATE) \
    ATTRIBUTE(DRIVER_MEMORY_BUS_BITS, 37, GLOBAL_MEMORY_BUS_WIDTH) \
    ATTRIBUTE(DRIVER_PCI_DOMAIN, 50, PCI_DOMAIN_ID) \
    ATTRIBUTE(DRIVER_CAPABILITY_MAJOR, 75, COMPUTE_CAPABILITY_MAJOR) \
    ATTRIBUTE(DRIVER_CAPABILITY_MINOR, 76, COMPUTE_CAPABILITY_MINOR) \
    ATTRIBUTE(DRIVER_MAX_SHARED_OPT_IN_BYTES, 97, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
    ATTRIBUTE(DRIVER_USES_HOST_PAGE_TABLES, 100, PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES)

#define ATTRIBUTE_AS_CONSTANT(name, number, theirs) name = (number),
enum { DRIVER_ATTRIBUTES(ATTRIBUTE_AS_CONSTANT) };

enum {
    DRIVER_EVENT_BLOCKING = 1, // CU_EVENT_BLOCKING_SYNC

    DRIVER_MEMORY_HOST = 1,   // CU_MEMORYTYPE_HOST
    DRIVER_MEMORY_DEVICE = 2, // CU_MEMORYTYPE_DEVICE

    DRIVER_JIT_ERROR_LOG = 5,       // CU_JIT_ERROR_LOG_BUFFER
    DRIVER_JIT_ERROR_LOG_BYTES = 6, // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES

    DRIVER_PEER_ALREADY_ENABLED = 704, // CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
    DRIVER_TOO_MANY_PEERS = 711,       // CUDA_ERROR_TOO_MANY_PEERS
};

// One end of a two-dimensional copy.
struct cu_copy_end {
    size_t x_bytes;
    size_t y;
    int memory_type;
    void *host;
    cu_pointer device;
    void *array;
    size_t pitch;
};

struct cu_copy_2d {
    struct cu_copy_end from;
    struct cu_copy_end to;
    size_t width_bytes;
    size_t height;
};

// FUNCTION(name, suffix of the exported symbol, parameters)
#define DRIVER_FUNCTIONS(FUNCTION) \
    FUNCTION(cuGetErrorName, "", (int code, const char **name)) \
    FUNCTION(cuDriverGetVersion, "", (int *version)) \
    FUNCTION(cuInit, "", (unsigned flags)) \
    FUNCTION(cuDeviceGetCount, "", (int *count)) \
    FUNCTION(cuDeviceGet, "", (int *device, int ordinal)) \
    FUNCTION(cuDeviceGetName, "", (char *name, int size, int device)) \
    FUNCTION(cuDeviceGetUuid, "", (unsigned char *uuid, int device)) \
    FUNCTION(cuDeviceGetUuid_v2, "", (unsigned char *uuid, int device)) \
    FUNCTION(cuDeviceGetAttribute, "", (int *value, int attribute, int device)) \
    FUNCTION(cuDeviceTotalMem, "_v2", (size_t * bytes, int device)) \
    FUNCTION(cuDevicePrimaryCtxRetain, "", (void **context, int device)) \
    FUNCTION(cuCtxSetCurrent, "", (void *context)) \
    FUNCTION(cuCtxSynchronize, "", (void)) \
    FUNCTION(cuModuleLoadDataEx, "", \
             (void **module, const void *image, unsigned count, int *options, void **values)) \
    FUNCTION(cuModuleGetFunction, "", (void **function, void *module, const char *name)) \
    FUNCTION(cuMemAlloc, "_v2", (cu_pointer * memory, size_t bytes)) \
    FUNCTION( \
        cuMemAllocPitch, "_v2", \
        (cu_pointer * memory, size_t * pitch, size_t width_bytes, size_t height, unsigned element_bytes)) \
    FUNCTION(cuMemFree, "_v2", (cu_pointer memory)) \
    FUNCTION(cuMemAllocHost, "_v2", (void **memory, size_t bytes)) \
    FUNCTION(cuMemFreeHost, "", (void *memory)) \
    FUNCTION(cuMemsetD8, "_v2", (cu_pointer memory, unsigned char value, size_t bytes)) \
    FUNCTION(cuMemcpyHtoD, "_v2", (cu_pointer to, const void *from, size_t bytes)) \
    FUNCTION(cuMemcpyDtoH, "_v2", (void *to, cu_pointer from, size_t bytes)) \
    FUNCTION(cuMemcpy2D, "_v2", (const struct cu_copy_2d *copy)) \
    FUNCTION(cuMemGetInfo, "_v2", (size_t * free_bytes, size_t * all_bytes)) \
    FUNCTION(cuMemcpyDtoD, "_v2", (cu_pointer to, cu_pointer from, size_t bytes)) \
    FUNCTION(cuMemcpyPeer, "", \
             (cu_pointer to, void *to_context, cu_pointer from, void *from_context, size_t bytes)) \
    FUNCTION(cuDeviceCanAccessPeer, "", (int *can, int device, int peer)) \
    FUNCTION(cuCtxEnablePeerAccess, "", (void *peer_context, unsigned flags)) \
    FUNCTION(cuEventCreate, "", (void **event, unsigned flags)) \
    FUNCTION(cuEventRecord, "", (void *event, void *stream)) \
    FUNCTION(cuEventSynchronize, "", (void *event)) \
    FUNCTION(cuEventElapsedTime, "", (float *ms, void *began, void *ended)) \
    FUNCTION(cuLaunchKernel, "", \
             (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
              unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **arguments, \
              void **extra))
