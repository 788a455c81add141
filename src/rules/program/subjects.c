#include "subjects.h"

const char *subject_check_id(struct arena *arena, const char *id)
{
    return text_format(arena, "program:%s", id);
}

static struct subject binary_subject(const struct binary *binary)
{
    const char *path = text_or(binary->path, "a file");
    bool is_loaded = binary->loaded_by.count > 0;
    return (struct subject){path, is_loaded ? path_name(path) : path, .binary = binary,
                            .is_dependency = is_loaded};
}

static struct subject package_subject(struct arena *arena, const struct package *package)
{
    const char *name = text_or(package->name, "a package");
    bool is_installed = package->kind.value == PACKAGE_INSTALLED;
    return (struct subject){is_installed ? name : text_or(package->path, name),
                            package->version.value ? text_format(arena, "%s %s", name, package->version.value)
                                                   : name,
                            .package = package, .is_dependency = is_installed && text_starts(name, "nvidia")};
}

struct subjects list_subjects(struct arena *arena, const struct facts *facts)
{
    struct subjects found = {0};
    for_each (binary, facts->programs.binaries)
        *list_add(arena, found) = binary_subject(binary);
    for_each (package, facts->programs.packages)
        *list_add(arena, found) = package_subject(arena, package);
    struct subjects ordered = {0};
    for (int is_dependency = false; is_dependency <= true; is_dependency++)
        for_each (subject, found)
            if (subject->is_dependency == is_dependency)
                list_append(arena, ordered, subject)->check = subject_check_id(arena, subject->id);
    return ordered;
}

struct code_verdict subject_verdict(const struct subject *subject, struct conditions conditions)
{
    return subject->package ? package_verdict(subject->package, conditions)
                            : binary_verdict(subject->binary, conditions);
}

enum severity severity_of(const struct subject *subject, struct code_verdict verdict)
{
    if (verdict.outcome < OUTCOME_PARTIAL)
        return SEVERITY_NOTE;
    bool was_named = subject->binary && !subject->is_dependency;
    bool is_kernel_store = subject->package && subject->package->kind.value != PACKAGE_FOLDER &&
                           verdict.binary->kind.value >= BINARY_OBJECT;
    if (!was_named && (is_optional(verdict.binary) || is_kernel_store))
        return SEVERITY_NOTE;
    return verdict.outcome == OUTCOME_FAILS ? SEVERITY_ERROR : SEVERITY_WARNING;
}

struct device_list target_devices(struct arena *arena, const struct facts *facts)
{
    struct device_list targets = {0};
    for_each (device, facts->devices) {
        bool is_new = is_selected(device) && device->compute_capability.value > 0;
        for_each (earlier, targets)
            is_new &= earlier->compute_capability.value != device->compute_capability.value;
        if (is_new)
            list_append(arena, targets, device);
    }
    return targets;
}

static const struct release *later_of(const struct release *a, const struct release *b)
{
    return !a || (b && b->version > a->version) ? b : a;
}

static const char *generations_text(struct arena *arena, struct strings generations, int first, int last,
                                    bool is_open_ended)
{
    const char *names = text_join(arena, generations, ", ");
    if (is_open_ended)
        return text_format(arena, "%s and later (from sm_%d)", generations.items[0], first);
    return first == last ? text_format(arena, "%s (sm_%d)", names, first)
                         : text_format(arena, "%s (sm_%d to sm_%d)", names, first, last);
}

struct support support_of(struct arena *arena, const struct subject *subject)
{
    struct support support = {0};
    struct strings generations = {0};
    int first = 0;
    int last = 0;
    bool has_gaps = false;
    for (size_t i = 0; known_architecture(i); i++) {
        int architecture = known_architecture(i);
        struct code_verdict verdict = subject_verdict(subject, (struct conditions){architecture});
        const struct release *for_runtime = oldest_driver_for(verdict.runtime_version);
        if (verdict.outcome == OUTCOME_NO_CODE || verdict.outcome == OUTCOME_UNSURE)
            support.driver = for_runtime;
        if (verdict.outcome == OUTCOME_PARTIAL)
            list_append(arena, support.in_part, architecture_name(arena, architecture));
        if (verdict.outcome != OUTCOME_NATIVE && verdict.outcome != OUTCOME_JIT) {
            has_gaps |= first && architecture % 10 == 0;
            continue;
        }
        bool by_jit = verdict.outcome == OUTCOME_JIT;
        struct strings *list = by_jit ? &support.by_jit : &support.native;
        list_append(arena, *list, architecture_name(arena, architecture));
        const struct release *needed =
            later_of(for_runtime, by_jit ? first_release_with_ptx(verdict.ptx_version) : NULL);
        support.driver = first && later_of(support.driver, needed) == needed ? support.driver : needed;
        support.jit_driver = by_jit ? later_of(support.jit_driver, needed) : support.jit_driver;
        if (architecture_generation(architecture))
            strings_add_once(arena, &generations, architecture_generation(architecture));
        first = first ? first : architecture;
        last = architecture;
    }
    if (support.jit_driver == support.driver)
        support.jit_driver = NULL;
    bool is_open_ended =
        !has_gaps &&
        subject_verdict(subject, (struct conditions){FUTURE_ARCHITECTURE}).outcome == OUTCOME_JIT;
    if (generations.count)
        support.generations = generations_text(arena, generations, first, last, is_open_ended);
    return support;
}

const char *driver_text(struct arena *arena, const struct support *support)
{
    const struct release *oldest = support->driver;
    const char *text = oldest ? text_format(arena, "driver %d or later (CUDA %s)", oldest->driver_branch,
                                            cuda_version_text(arena, oldest->version))
                              : NULL;
    if (!support->jit_driver)
        return text;
    return text_format(arena, "%s%s%d or later for JIT", text ? text : "driver ", text ? ", " : "",
                       support->jit_driver->driver_branch);
}

static const char *targets_text(struct arena *arena, struct code_group group, enum image_kind kind)
{
    struct strings names = {0};
    for_each (image, group.images)
        if (image->kind == kind)
            strings_add_once(arena, &names, target_name(arena, image->target));
    return names.count ? text_format(arena, "%s%s", text_enumerate(arena, names),
                                     names.count == 1 && kind == IMAGE_CUBIN ? " only" : "")
                       : NULL;
}

const char *built_for_text(struct arena *arena, const struct binary *binary)
{
    struct code_group all = all_images(arena, binary);
    const char *cubins = targets_text(arena, all, IMAGE_CUBIN);
    const char *ptx = targets_text(arena, all, IMAGE_PTX);
    const char *lto = targets_text(arena, all, IMAGE_LTO);
    if (cubins && ptx)
        return text_format(arena, "machine code for %s, and PTX for %s", cubins, ptx);
    if (cubins)
        return text_format(arena, "machine code for %s, and no PTX to compile from", cubins);
    if (ptx)
        return text_format(arena, "PTX for %s, and no machine code", ptx);
    if (lto)
        return text_format(arena, "code for %s that only the linker can use (LTO)", lto);
    return all.units ? "GPU code of an unknown kind" : "no GPU code";
}

const char *runtime_text(struct arena *arena, const struct binary *binary)
{
    int64_t version = binary->runtime_version.value;
    return binary->runtime_is_static.value || cuda_major(version) < 11
               ? cuda_version_text(arena, version)
               : text_format(arena, "%d", (int)cuda_major(version));
}
