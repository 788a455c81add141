#include "cudadoctor/knowledge/releases.h"

#include <inttypes.h>

// 12.7 was a driver release without a toolkit.
static const struct release releases[] = {
    {9000, 384, 60},  {9010, 390, 61},  {9020, 396, 62},  {10000, 410, 63}, {10010, 418, 64},
    {10020, 440, 65}, {11000, 450, 70}, {11010, 455, 71}, {11020, 460, 72}, {11030, 465, 73},
    {11040, 470, 74}, {11050, 495, 75}, {11060, 510, 76}, {11070, 515, 77}, {11080, 520, 78},
    {12000, 525, 80}, {12010, 530, 81}, {12020, 535, 82}, {12030, 545, 83}, {12040, 550, 84},
    {12050, 555, 85}, {12060, 560, 85}, {12070, 565, 86}, {12080, 570, 87}, {12090, 575, 88},
    {13000, 580, 90}, {13010, 590, 91}, {13020, 595, 92}, {13030, 610, 93}, {13040, 615, 94},
};

static const struct support {
    int architecture;
    int first_toolkit;
    int last_toolkit;
    int last_driver_branch;
} supports[] = {
    {20, 3000, 8000, 390},  {21, 3020, 8000, 390},  {30, 4020, 10020, 470}, {32, 6000, 10020, 470},
    {35, 5000, 11080, 470}, {37, 6050, 11080, 470}, {50, 6000, 12090, 580}, {52, 6050, 12090, 580},
    {53, 7000, 12090, 580}, {60, 8000, 12090, 580}, {61, 8000, 12090, 580}, {62, 8000, 12090, 580},
    {70, 9000, 12090, 580}, {72, 9010, 12090, 580}, {75, 10000, 0, 0},      {80, 11000, 0, 0},
    {86, 11010, 0, 0},      {87, 11040, 0, 0},      {88, 13000, 0, 0},      {89, 11080, 0, 0},
    {90, 11080, 0, 0},      {100, 12080, 0, 0},     {101, 12080, 12090, 0}, {103, 12090, 0, 0},
    {107, 13040, 0, 0},     {110, 13000, 0, 0},     {120, 12080, 0, 0},     {121, 12090, 0, 0},
};

const char *cuda_version_text(struct arena *arena, int64_t version)
{
    return text_format(arena, "%" PRId64 ".%" PRId64, cuda_major(version), version % 1000 / 10);
}

bool cuda_version_parse(const char *text, int64_t *version)
{
    SCRATCH_ARENA(scratch);
    struct strings parts = text_split(&scratch, text, ".");
    int64_t major = 0;
    int64_t minor = 0;
    if (parts.count == 0 || !parse_count(parts.items[0], &major) ||
        (parts.count > 1 && !parse_count(parts.items[1], &minor)) || major > 99 || minor > 99)
        return false;
    *version = major * 1000 + minor * 10;
    return true;
}

const char *ptx_version_text(struct arena *arena, int version)
{
    return text_format(arena, "%d.%d", version / 10, version % 10);
}

int ptx_version_parse(const char *text)
{
    int64_t version;
    return cuda_version_parse(text, &version) ? (int)(cuda_major(version) * 10 + version % 1000 / 10) : 0;
}

const struct release *find_release(int64_t version)
{
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].version == version)
            return &releases[i];
    return NULL;
}

const struct release *release_of_driver_branch(int64_t branch)
{
    if (branch > releases[COUNT(releases) - 1].driver_branch)
        return NULL;
    for (size_t i = COUNT(releases); i-- > 0;)
        if (releases[i].driver_branch <= branch)
            return &releases[i];
    return NULL;
}

const struct release *first_release_with_ptx(int64_t ptx_version)
{
    for (size_t i = 0; i < COUNT(releases); i++)
        if (releases[i].ptx_version >= ptx_version)
            return &releases[i];
    return NULL;
}

// A driver has served the whole of its major version only since CUDA 11.
static int64_t least_driver_version(int64_t runtime_version)
{
    return cuda_major(runtime_version) >= 11 ? cuda_major(runtime_version) * 1000 : runtime_version;
}

const struct release *oldest_driver_for(int64_t runtime_version)
{
    return find_release(least_driver_version(runtime_version));
}

bool driver_is_too_old(int64_t driver_version, int64_t runtime_version)
{
    return driver_version > 0 && driver_version < least_driver_version(runtime_version);
}

static struct support support_of(int64_t architecture)
{
    for (size_t i = 0; i < COUNT(supports); i++)
        if (supports[i].architecture == architecture)
            return supports[i];
    return (struct support){0};
}

int first_toolkit_for(int64_t architecture)
{
    return support_of(architecture).first_toolkit;
}

int last_toolkit_for(int64_t architecture)
{
    return support_of(architecture).last_toolkit;
}

int first_toolkit_for_target(struct target target)
{
    enum { FIRST_WITH_A = 12000, FIRST_WITH_F = 12090 };
    int first = first_toolkit_for(target.architecture);
    int with_suffix = target.suffix == 'f' ? FIRST_WITH_F : target.suffix ? FIRST_WITH_A : 0;
    return first > with_suffix ? first : with_suffix;
}

int default_architecture_of(int64_t version)
{
    static const int by_major[] = {[9] = 30, [10] = 30, [11] = 52, [12] = 52, [13] = 75};
    size_t major = (size_t)cuda_major(version);
    return major < COUNT(by_major) ? by_major[major] : 0;
}

int last_driver_branch_for(int64_t architecture)
{
    return support_of(architecture).last_driver_branch;
}

int known_architecture(size_t index)
{
    return index < COUNT(supports) ? supports[index].architecture : 0;
}
