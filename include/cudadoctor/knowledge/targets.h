// GPU architectures, and which code runs on which. An architecture is a number: 86 for sm_86.
#pragma once

#include "cudadoctor/base/text.h"

struct target {
    int architecture;
    char suffix; // 'a' for this architecture alone, 'f' for its family, or 0
    bool is_ptx; // compute_, not sm_
};

// Accepts sm_90a, compute_120, 8.6, 9.0a and 86, in any letter case.
bool target_parse(const char *text, struct target *target);
const char *target_name(struct arena *arena, struct target target);
// "sm_86".
const char *architecture_name(struct arena *arena, int64_t architecture);
// "Ampere", or NULL for one that is newer than the table.
const char *architecture_generation(int64_t architecture);

enum target_fit {
    FIT_RUNS,
    FIT_TOO_NEW,      // the code is for a later GPU
    FIT_TOO_OLD,      // machine code for an earlier generation
    FIT_TOO_SPECIFIC, // an `a` or `f` target that leaves this GPU out
};

// By architecture alone: PTX also needs a driver that knows its version.
enum target_fit target_fit(struct target code, int64_t architecture);

// The images that `nvcc -arch=TARGET` puts in a program, in the order that the driver prefers them.
struct strings target_images(struct arena *arena, struct target target, bool with_ptx);

// The setting that builds for these architectures, for one build system.
enum build_system { BUILD_NVCC, BUILD_CMAKE, BUILD_TORCH };
const char *build_flags(struct arena *arena, enum build_system system, const int *architectures,
                        size_t count);

// Later than any real one: what runs on it will run on GPUs that do not exist yet.
enum { FUTURE_ARCHITECTURE = 990 };
