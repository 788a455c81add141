// The part of NVRTC that cudadoctor calls. Every function returns an nvrtcResult.
// Real headers: nvrtc.h 13.0
#pragma once

#include <stddef.h>

// FUNCTION(name, suffix of the exported symbol, parameters)
#define NVRTC_FUNCTIONS(FUNCTION) \
    FUNCTION(nvrtcVersion, "", (int *major, int *minor)) \
    FUNCTION(nvrtcGetNumSupportedArchs, "", (int *count)) \
    FUNCTION(nvrtcGetSupportedArchs, "", (int *architectures)) \
    FUNCTION(nvrtcCreateProgram, "", \
             (void **program, const char *source, const char *name, int header_count, \
              const char *const *headers, const char *const *header_names)) \
    FUNCTION(nvrtcCompileProgram, "", (void *program, int option_count, const char *const *options)) \
    FUNCTION(nvrtcGetProgramLogSize, "", (void *program, size_t *bytes)) \
    FUNCTION(nvrtcGetProgramLog, "", (void *program, char *log)) \
    FUNCTION(nvrtcGetCUBINSize, "", (void *program, size_t *bytes)) \
    FUNCTION(nvrtcGetCUBIN, "", (void *program, char *cubin)) \
    FUNCTION(nvrtcGetPTXSize, "", (void *program, size_t *bytes)) \
    FUNCTION(nvrtcGetPTX, "", (void *program, char *ptx)) \
    FUNCTION(nvrtcDestroyProgram, "", (void **program))
