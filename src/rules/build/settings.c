// What a build setting comes to, and the words for it.
#include <inttypes.h>
#include <string.h>

#include "build_rules.h"
#include "cudadoctor/knowledge/releases.h"

enum { LONGEST_SETTING = 90 };

bool is_default(const struct build_flag *flag)
{
    return fact_is(flag->keyword, KEYWORD_DEFAULT);
}

struct build_setting with_defaults(struct arena *arena, struct nvcc nvcc, const struct build_setting *setting)
{
    struct target target = {default_architecture_of(nvcc.version)};
    if (!target.architecture || setting->flags.count != 1 || !is_default(setting->flags.items[0]))
        return *setting;
    struct build_setting result = {setting->syntax, setting->name};
    struct build_flag *flag = list_add(arena, result.flags);
    *flag = (struct build_flag){.line = setting->flags.items[0]->line,
                                .text = setting->flags.items[0]->text,
                                .conditional = setting->flags.items[0]->conditional};
    struct strings images = target_images(arena, target, true);
    for_each (image, images)
        list_append(arena, flag->targets, image);
    return result;
}

bool setting_is_conditional(const struct build_setting *setting)
{
    for_each (flag, setting->flags)
        if (!flag->conditional.value)
            return false;
    return true;
}

bool flag_counts(const struct build_setting *setting, const struct build_flag *flag)
{
    return !flag->conditional.value || setting_is_conditional(setting);
}

// `all` is machine code for whatever nvcc knows, and PTX for later GPUs.
static enum build_outcome judge_keyword(struct nvcc nvcc, enum target_keyword keyword,
                                        const struct device *device)
{
    int architecture = (int)device->compute_capability.value;
    int last = last_toolkit_for(architecture);
    if (keyword == KEYWORD_NATIVE)
        return is_known(device->ordinal) ? BUILDS_NATIVE : BUILDS_UNKNOWN;
    if (nvcc.version <= 0 || keyword == KEYWORD_DEFAULT)
        return BUILDS_UNKNOWN;
    if (last && nvcc.version > last)
        return BUILDS_NOTHING_USABLE;
    return nvcc_refusal(nvcc, (struct target){architecture / 10 * 10}) &&
                   nvcc_refusal(nvcc, (struct target){architecture})
               ? BUILDS_FOR_JIT
               : BUILDS_NATIVE;
}

static enum build_outcome better(enum build_outcome a, enum build_outcome b)
{
    return a < b ? a : b;
}

static enum build_outcome judge_flag(struct nvcc nvcc, const struct build_flag *flag,
                                     const struct device *device)
{
    if (is_known(flag->unresolved) || is_known(flag->malformed))
        return BUILDS_UNKNOWN;
    if (is_known(flag->keyword))
        return judge_keyword(nvcc, flag->keyword.value, device);
    enum build_outcome outcome = BUILDS_NOTHING_USABLE;
    struct target target;
    for_each (name, flag->targets)
        if (target_parse(name, &target) && target_fit(target, device->compute_capability.value) == FIT_RUNS)
            outcome = better(outcome, target.is_ptx ? BUILDS_FOR_JIT : BUILDS_NATIVE);
    return outcome;
}

enum build_outcome judge_setting(const struct facts *facts, const struct build_file *file,
                                 const struct build_setting *setting, const struct device *device)
{
    if (!setting->flags.count || !is_known(device->compute_capability))
        return BUILDS_UNKNOWN;
    enum build_outcome outcome = BUILDS_NOTHING_USABLE;
    SCRATCH_ARENA(scratch);
    struct nvcc nvcc = nvcc_for(facts, file, setting->syntax.value);
    struct build_setting filled = with_defaults(&scratch, nvcc, setting);
    for_each (flag, filled.flags) {
        enum build_outcome own = judge_flag(nvcc, flag, device);
        outcome = better(outcome,
                         flag_counts(setting, flag) || own == BUILDS_NOTHING_USABLE ? own : BUILDS_UNKNOWN);
    }
    return outcome;
}

// Kernels for one architecture alone are normal beside general ones: the program chooses between them.
static bool is_specialised(const struct build_setting *setting)
{
    struct target target;
    for_each (flag, setting->flags)
        if (!flag->targets.count || !target_parse(flag->targets.items[0], &target) || !target.suffix)
            return false;
    return true;
}

bool is_excused(const struct facts *facts, const struct build_file *file, const struct build_setting *setting,
                const struct device *device)
{
    if (judge_setting(facts, file, setting, device) != BUILDS_NOTHING_USABLE)
        return false;
    bool is_cmake = file->kind.value == BUILD_FILE_CMAKE || file->kind.value == BUILD_FILE_CMAKE_CACHE;
    for_each (other, file->settings) {
        enum build_outcome outcome = judge_setting(facts, file, other, device);
        // CMake gives nvcc the flags and the architectures together, and a target's own list wins.
        bool combines =
            is_cmake && !(text_equal(setting->name.value, "CUDA_ARCHITECTURES") && other->name.value);
        if (combines
                ? outcome != BUILDS_NOTHING_USABLE
                : outcome <= BUILDS_FOR_JIT && (setting_is_conditional(setting) || is_specialised(setting)))
            return true;
    }
    return false;
}

const char *flag_place(struct arena *arena, const struct build_file *file, const struct build_flag *flag)
{
    if (file->kind.value == BUILD_FILE_FLAGS)
        return "--flags";
    return text_format(arena, "%s:%" PRId64, text_or(file->path, "a build file"), flag->line.value);
}

const char *place_prefix(struct arena *arena, const struct build_file *file, const struct build_flag *flag)
{
    return file->kind.value == BUILD_FILE_FLAGS ? ""
                                                : text_format(arena, "%s: ", flag_place(arena, file, flag));
}

const char *flag_text(struct arena *arena, const struct build_setting *setting, const struct build_flag *flag)
{
    const char *text = text_or(flag->text, "a flag");
    return setting->name.value ? text_format(arena, "%s=%s", setting->name.value, text) : text;
}

const char *setting_text(struct arena *arena, const struct build_setting *setting)
{
    struct strings texts = {0};
    for_each (flag, setting->flags)
        list_append(arena, texts, texts.count ? text_or(flag->text, "") : flag_text(arena, setting, flag));
    const char *whole = text_join(arena, texts, setting->name.value ? ";" : " ");
    if (texts.count < 2 || strlen(whole) <= LONGEST_SETTING)
        return whole;
    return text_format(arena, "%s with %zu more", texts.items[0], texts.count - 1);
}

const char *setting_code_text(struct arena *arena, const struct build_setting *setting)
{
    static const char *const keywords[] = {"the GPUs of the machine that builds it",
                                           "every GPU that nvcc knows", "each generation that nvcc knows",
                                           "nvcc's default target"};
    struct strings machine_code = {0};
    struct strings ptx = {0};
    struct strings unknown = {0};
    for_each (flag, setting->flags) {
        for_each (name, flag->targets)
            strings_add_once(arena, text_starts(name, "sm_") ? &machine_code : &ptx,
                             flag_counts(setting, flag) ? name
                                                        : text_format(arena, "%s (conditional)", name));
        if (is_known(flag->keyword))
            strings_add_once(arena, &machine_code, keywords[flag->keyword.value]);
        strings_add_once(arena, &unknown, flag->unresolved.value);
    }
    struct strings parts = {0};
    if (machine_code.count)
        list_append(arena, parts,
                    text_format(arena, "machine code for %s", text_enumerate(arena, machine_code)));
    if (ptx.count)
        list_append(arena, parts, text_format(arena, "PTX for %s", text_enumerate(arena, ptx)));
    if (unknown.count)
        list_append(arena, parts,
                    text_format(arena, "unknown targets from %s", text_enumerate(arena, unknown)));
    return parts.count ? text_join(arena, parts, ", and ") : "nothing";
}

const char *built_code_text(const struct judge *judge, const struct build_file *file,
                            const struct build_setting *setting)
{
    struct nvcc nvcc = nvcc_for(judge->facts, file, setting->syntax.value);
    struct build_setting filled = with_defaults(judge->arena, nvcc, setting);
    const char *code = setting_code_text(judge->arena, &filled);
    return filled.flags.items == setting->flags.items
               ? code
               : text_format(judge->arena, "%s, the default of nvcc %s", code,
                             cuda_version_text(judge->arena, nvcc.version));
}

const char *build_check_id(struct arena *arena, const struct build_file *file)
{
    return text_format(arena, BUILD_CHECK_PREFIX "%s", text_or(file->path, ""));
}
