// The part of the CUDA runtime API that cudadoctor calls.
// Real headers: cuda_runtime_api.h 13.0, fatbinary_section.h 12.9
#pragma once

#include <stddef.h>

enum {
    RUNTIME_HOST_TO_DEVICE = 1, // cudaMemcpyHostToDevice
    RUNTIME_DEVICE_TO_HOST = 2, // cudaMemcpyDeviceToHost
};

struct runtime_dimensions { // dim3
    unsigned x;
    unsigned y;
    unsigned z;
};

// What nvcc puts around the GPU code of a translation unit.
enum {
    FATBIN_WRAPPER_MAGIC = 0x466243b1, // FATBINC_MAGIC
    FATBIN_WRAPPER_VERSION = 1,        // FATBINC_VERSION
};

struct fatbin_wrapper { // __fatBinC_Wrapper_t
    int magic;
    int version;
    const void *fatbin; // data
    void *unused;       // filename_or_fatbins
};

// FUNCTION(name, suffix of the exported symbol, parameters). Each returns a cudaError_t.
#define RUNTIME_FUNCTIONS(FUNCTION) \
    FUNCTION(cudaRuntimeGetVersion, "", (int *version)) \
    FUNCTION(cudaGetDeviceCount, "", (int *count)) \
    FUNCTION(cudaSetDevice, "", (int ordinal)) \
    FUNCTION(cudaGetLastError, "", (void)) \
    FUNCTION(cudaDeviceSynchronize, "", (void)) \
    FUNCTION(cudaMalloc, "", (void **memory, size_t bytes)) \
    FUNCTION(cudaMallocPitch, "", (void **memory, size_t *pitch, size_t width_bytes, size_t height)) \
    FUNCTION(cudaFree, "", (void *memory)) \
    FUNCTION(cudaMallocHost, "", (void **memory, size_t bytes)) \
    FUNCTION(cudaFreeHost, "", (void *memory)) \
    FUNCTION(cudaMemset, "", (void *memory, int value, size_t bytes)) \
    FUNCTION(cudaMemcpy, "", (void *to, const void *from, size_t bytes, int direction)) \
    FUNCTION(cudaMemcpy2D, "", \
             (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width_bytes, \
              size_t height, int direction)) \
    FUNCTION(cudaLaunchKernel, "", \
             (const void *kernel, struct runtime_dimensions grid, struct runtime_dimensions block, \
              void **arguments, size_t shared_bytes, void *stream))

// The calls that nvcc emits to make kernels known to the runtime, exported as __cudaRegisterFatBinary,
// __cudaRegisterFunction and __cudaRegisterFatBinaryEnd. They return no status.
typedef void **register_fatbin_function(const struct fatbin_wrapper *wrapper);
typedef void register_kernel_function(void **handle, const void *kernel, const char *device_function,
                                      const char *device_name, int thread_limit, void *thread, void *block,
                                      void *block_size, void *grid_size, int *warp_size);
typedef void register_end_function(void **handle);
