#include "cudadoctor/facts/figures.h"

// Copies through the host scatter most: one healthy H200 gave 44 GB/s in one run and 56 in another.
#define ON_CARD 0.12
#define THROUGH_HOST 0.25

#define BY_MEMORY "its memory's clock and width allow"
#define BY_LINK "its PCIe link allows"
#define BY_CLOCK "its multiprocessors and clock allow"

// Healthy memory reaches 75 to 95 % of its peak. A healthy link reaches 70 to 90 %, and one with half its
// lanes or speed cannot reach 50. Cards with a low power limit hold about half of their highest clock. Copies
// on all GPUs at once depend on which of them share a switch.
const struct figure_kind figure_kinds[FIGURE_KINDS + 1] = {
    {FIGURE_MEMORY, "memory test", "GB/s", TEST_MEMORY, ON_CARD, 0.85, 0.6, BY_MEMORY},
    {FIGURE_DEVICE_COPY, "copy within the device", "GB/s", TEST_BANDWIDTH, ON_CARD, 0.85, 0.5, BY_MEMORY},
    {FIGURE_TO_DEVICE, "host to device", "GB/s", TEST_BANDWIDTH, THROUGH_HOST, 0.65, 0.5, BY_LINK},
    {FIGURE_TO_HOST, "device to host", "GB/s", TEST_BANDWIDTH, THROUGH_HOST, 0.65, 0.5, BY_LINK},
    {FIGURE_ALL_TO_DEVICE, "host to device, all at once", "GB/s", TEST_BANDWIDTH, 2 * THROUGH_HOST},
    {FIGURE_ALL_TO_HOST, "device to host, all at once", "GB/s", TEST_BANDWIDTH, 2 * THROUGH_HOST},
    {FIGURE_PEER, "to a peer", "GB/s", TEST_PEER, THROUGH_HOST, 0.6},
    {FIGURE_TENSOR, "tensor cores", "TFLOP/s", TEST_COMPUTE, ON_CARD, 0.8},
    {FIGURE_FP32, "fp32", "TFLOP/s", TEST_COMPUTE, ON_CARD, 0.8, 0.35, BY_CLOCK},
    {FIGURE_FP64, "fp64", "TFLOP/s", TEST_COMPUTE, ON_CARD, 0.8},
    {FIGURE_INTEGER, "integer", "TOP/s", TEST_COMPUTE, ON_CARD, 0.8},
};

const struct figure_kind *find_figure_kind(const char *name)
{
    for (const struct figure_kind *kind = figure_kinds; kind->name; kind++)
        if (text_equal(kind->name, name))
            return kind;
    return NULL;
}
