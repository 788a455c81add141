// How far each figure may fall short, and the one place that says whether a rate is too low.
// Source: our own estimates of healthy cards, held against runs on an H100 and an H200; not NVIDIA's limits.
// The 75 % of a model's usual rate is DCGM 4.6.0's; peer copies get less, since ours have met no real NVLink.
// Date: 2026-12-29
#include "cudadoctor/knowledge/figures.h"

#include <math.h>

// A rate within this many standard deviations of the others' is not unusual, whatever its share.
enum { DEVIATIONS = 6 };

#define BY_MEMORY "its memory's clock and width allow"
#define BY_LINK "its PCIe link allows"
#define BY_CLOCK "its multiprocessors and clock allow"

// Healthy memory reaches 75 to 95 % of its peak. A healthy link reaches 70 to 90 %, and one with half its
// lanes or speed cannot reach 50. Cards with a low power limit hold about half of their highest clock. Copies
// through the host scatter most: one healthy H200 gave 44 GB/s in one run and 56 in another, and the V100s of
// one machine 8.3 to 12.9. Those on all GPUs at once depend on which of them share a switch.
const struct figure_kind figure_kinds[FIGURE_KINDS + 1] = {
    {FIGURE_MEMORY, "memory test", "GB/s", TEST_MEMORY, {0.6, 0.85, 0.88, 0.75}, BY_MEMORY},
    {FIGURE_DEVICE_COPY,
     "copy within the device",
     "GB/s",
     TEST_BANDWIDTH,
     {0.5, 0.85, 0.88, 0.75},
     BY_MEMORY},
    {FIGURE_TO_DEVICE, "host to device", "GB/s", TEST_BANDWIDTH, {0.5, 0.6, 0.75}, BY_LINK, true},
    {FIGURE_TO_HOST, "device to host", "GB/s", TEST_BANDWIDTH, {0.5, 0.6, 0.75}, BY_LINK, true},
    {FIGURE_ALL_TO_DEVICE, "host to device, all at once", "GB/s", TEST_BANDWIDTH, {0, 0, 0.5}, NULL, true},
    {FIGURE_ALL_TO_HOST, "device to host, all at once", "GB/s", TEST_BANDWIDTH, {0, 0, 0.5}, NULL, true},
    {FIGURE_PEER, "to a peer", "GB/s", TEST_PEER, {0, 0.6, 0.75, 0.6}},
    {FIGURE_TENSOR, "tensor cores", "TFLOP/s", TEST_COMPUTE, {0, 0.8, 0.88, 0.75}},
    {FIGURE_FP32, "fp32", "TFLOP/s", TEST_COMPUTE, {0.35, 0.8, 0.88}, BY_CLOCK},
    {FIGURE_FP64, "fp64", "TFLOP/s", TEST_COMPUTE, {0, 0.8, 0.88}},
    {FIGURE_INTEGER, "integer", "TOP/s", TEST_COMPUTE, {0, 0.8, 0.88}},
    {FIGURE_CUBLAS_BF16, "cuBLASLt bf16", "TFLOP/s", TEST_COMPUTE, {0, 0.8, 0.88}},
    {FIGURE_CUBLAS_FP8, "cuBLASLt FP8", "TFLOP/s", TEST_COMPUTE, {0, 0.8, 0.88}},
};

const struct figure_kind *find_figure_kind(const char *name)
{
    for (const struct figure_kind *kind = figure_kinds; kind->name; kind++)
        if (text_equal(kind->name, name))
            return kind;
    return NULL;
}

struct expected_rate expect_rate(const struct figure_kind *kind, enum rate_basis basis, double usual,
                                 double sigma)
{
    double least = fmin(usual * kind->least_share[basis], usual - DEVIATIONS * sigma);
    const char *words = basis == BASIS_PEAK    ? kind->peak_basis
                        : basis == BASIS_MODEL ? "healthy cards of this model reach about"
                                               : "the other GPUs reach";
    return least > 0 ? (struct expected_rate){words, usual, least} : (struct expected_rate){0};
}

bool rate_is_too_low(double rate, struct expected_rate expected)
{
    return expected.least > 0 && rate < expected.least;
}

const char *rate_text(struct arena *arena, double rate)
{
    return fabs(rate) >= 999.5 && fabs(rate) < 1e15 ? text_grouped(arena, llround(rate))
                                                    : text_format(arena, "%.3g", rate);
}

const char *low_rate_text(struct arena *arena, const struct figure_kind *kind, double rate,
                          struct expected_rate expected)
{
    return text_format(arena, "%s: %s %s, expected at least %s; %s %s", kind->label, rate_text(arena, rate),
                       kind->unit, rate_text(arena, expected.least), expected.basis,
                       rate_text(arena, expected.usual));
}
