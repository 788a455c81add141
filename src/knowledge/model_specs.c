// Memory is what the captures report with ECC on, or for other models a little under the data sheet's.
// Source: NVIDIA's data sheets, as public tables quote them, and captures of 174 healthy cloud machines.
// docs/health.md names both.
// Date: 2026-12-29
#include "cudadoctor/knowledge/model_specs.h"

#include "cudadoctor/knowledge/figures.h"

// The shares. Copies within a card reach 87 to 91 % of the data sheet with HBM (83 % on a B200), and from
// 76 % with GDDR and ECC. Our tensor kernel reaches 585 TFLOP/s, 59 %, on an H100 or H200. No other model has
// run it, so theirs are low estimates: the lower its power limit, the less of its clock a card holds.
#define MODULE 0.85, 0.59
#define HBM_CARD 0.85, 0.4
#define GDDR_CARD 0.75, 0.35
// Blackwell needs other instructions than that kernel's for its data sheet's rate. Public kernels with the
// older ones reach 380 TFLOP/s, 17 %, on a B200.
#define BLACKWELL 0.8, 0.15
// The NVL cards are rated near a module, on as little as half of its power.
#define NVL_CARD 0.85, 0.35

// Peer copies between V100s, A100s, H100s or B200s reach 86 % or more of their links.
static const double nvlink_share = 0.85;

// A GH200 shares its power with its CPU, so it has a card's shares. An A16's row is for each of its four
// GPUs.
static const struct model_spec specs[] = {
    {"NVIDIA H200", 143771, 700, 18, 450, 4800, 989, MODULE},
    {"NVIDIA H200 NVL", 141000, 0, 0, 0, 4800, 835, NVL_CARD},
    {"NVIDIA H100 80GB HBM3", 81559, 700, 18, 450, 3350, 989, MODULE},
    {"NVIDIA H100 NVL", 95830, 310, 0, 0, 3900, 835, NVL_CARD},
    {"NVIDIA H100 PCIe", 81559, 310, 0, 0, 2000, 756, HBM_CARD},
    {"NVIDIA H800", 81559, 700, 0, 0, 3350, 989, MODULE},
    {"NVIDIA H20", 97871, 400, 0, 0, 4000, 148, HBM_CARD},
    {"NVIDIA H20-3e", 143771, 500, 0, 0, 4800, 148, HBM_CARD},
    {"NVIDIA GH200 120GB", 95000, 0, 0, 0, 4000, 989, HBM_CARD},
    {"NVIDIA GH200 480GB", 95000, 0, 0, 0, 4000, 989, HBM_CARD},
    {"NVIDIA GH200 144G HBM3e", 141000, 0, 0, 0, 4900, 989, HBM_CARD},
    {"NVIDIA GB200", 186000, 1200, 0, 0, 8000, 2500, BLACKWELL},
    {"NVIDIA B200", 183359, 1000, 18, 900, 7700, 2250, BLACKWELL},
    {"NVIDIA B300 SXM6 AC", 268000, 0, 18, 900, 7700, 2250, BLACKWELL},
    {"NVIDIA RTX PRO 6000 Blackwell Server Edition", 97887, 0, 0, 0, 1597, 500, GDDR_CARD},
    {"NVIDIA L40S", 46068, 350, 0, 0, 864, 362, GDDR_CARD},
    {"NVIDIA L40", 46068, 300, 0, 0, 864, 181, GDDR_CARD},
    {"NVIDIA L4", 23034, 72, 0, 0, 300, 121, GDDR_CARD},
    {"NVIDIA A100-SXM4-80GB", 81920, 400, 12, 300, 2039, 312, MODULE},
    {"NVIDIA A100-SXM4-40GB", 40960, 400, 12, 300, 1555, 312, MODULE},
    {"NVIDIA A100 80GB PCIe", 81920, 300, 0, 0, 1935, 312, HBM_CARD},
    {"NVIDIA A100-PCIE-40GB", 40960, 250, 0, 0, 1555, 312, HBM_CARD},
    {"NVIDIA A800-SXM4-80GB", 81920, 400, 0, 0, 2039, 312, MODULE},
    {"NVIDIA A800 80GB PCIe", 81920, 300, 0, 0, 1935, 312, HBM_CARD},
    {"NVIDIA A30", 24000, 165, 0, 0, 933, 165, HBM_CARD},
    {"NVIDIA A16", 15356, 62, 0, 0, 200, 17, GDDR_CARD},
    {"NVIDIA A40", 46068, 0, 0, 0, 696, 150, GDDR_CARD},
    {"NVIDIA A10", 23028, 150, 0, 0, 600, 125, GDDR_CARD},
    {"NVIDIA A10G", 23028, 300, 0, 0, 600, 0, GDDR_CARD},
    {"Tesla T4", 15360, 70, 0, 0, 300, 65, GDDR_CARD},
    {"NVIDIA T4G", 15360, 70, 0, 0, 300, 65, GDDR_CARD},
    {"Tesla V100-SXM2-32GB", 32768, 300, 6, 150, 900, 125, HBM_CARD},
    {"Tesla V100-SXM2-16GB", 16384, 300, 6, 150, 900, 125, HBM_CARD},
    {"Tesla V100-PCIE-32GB", 32768, 250, 0, 0, 900, 112, HBM_CARD},
    {"Tesla V100-PCIE-16GB", 16384, 250, 0, 0, 900, 112, HBM_CARD},
    {"Tesla V100S-PCIE-32GB", 32768, 250, 0, 0, 1134, 130, HBM_CARD},
};

const struct model_spec *find_model_spec(const char *name)
{
    for (const struct model_spec *spec = specs; spec < specs + COUNT(specs); spec++)
        if (text_equal(spec->name, name))
            return spec;
    return NULL;
}

double usual_rate_of(const struct model_spec *spec, const char *figure)
{
    if (text_equal(figure, FIGURE_MEMORY) || text_equal(figure, FIGURE_DEVICE_COPY))
        return spec->memory_gb_per_s * spec->memory_share;
    if (text_equal(figure, FIGURE_PEER))
        return spec->nvlink_gb_per_s * nvlink_share;
    return text_equal(figure, FIGURE_TENSOR) ? spec->tensor_tflops * spec->tensor_share : 0;
}
