#include "settings.h"

#include <stdlib.h>
#include <string.h>

#include "cudadoctor/facts/json.h"

bool names_targets(struct traced name)
{
    // TARGET_ARCH and HOST_ARCH are the CPU's.
    if (begins(name, "TARGET_") || begins(name, "HOST_"))
        return false;
    for (size_t at = 0; at < name.length; at++) {
        size_t end = find_any(name, at, "_");
        if (is_among(part(name, at, end), "ARCH ARCHS ARCHES ARCHITECTURE ARCHITECTURES ARCHFLAGS CUDAARCHS "
                                          "GENCODE GENCODES SM SMS arch archs gencode gencodes"))
            return true;
        at = end;
    }
    return false;
}

bool mentions_targets(struct traced text)
{
    return holds(text, "sm_") || holds(text, "compute_") || holds(text, "gencode") || holds(text, "-arch=") ||
           has_unknown_targets(text);
}

bool parse_keyword(struct traced word, struct build_flag *flag)
{
    for (int keyword = 0; keyword < KEYWORD_DEFAULT; keyword++)
        if (is_word(word, target_keyword_names[keyword]))
            set_fact(flag->keyword, keyword);
    return is_known(flag->keyword);
}

struct build_flag *add_flag(struct reader *reader, struct build_setting *setting, struct traced text,
                            struct traced value)
{
    reader->is_exhausted |= setting->flags.count == MOST_FLAGS;
    struct build_flag *flag = list_add(&reader->scratch.arena, setting->flags);
    int line = abs(line_at(value, has_unknown(value) ? 0 : find_any(value, 0, "0123456789")));
    set_fact(flag->line, line);
    if (abs(line_at(text, 0)) != line && !has_unknown(value))
        set_fact(flag->flag_line, abs(line_at(text, 0)));
    set_text(flag->text, plain(reader, part(text, 0, LONGEST_FLAG)));
    set_fact(flag->conditional, is_conditional(text));
    if (has_unknown(value))
        set_text(flag->unresolved, first_unknown(reader, value));
    return flag;
}

static bool is_same(const struct build_file *file, const struct build_setting *a,
                    const struct build_setting *b)
{
    // A compilation database repeats one choice for every source.
    bool lines_matter = file->kind.value != BUILD_FILE_COMPILE_COMMANDS;
    if (a->flags.count != b->flags.count || !text_equal(text_or(a->name, ""), text_or(b->name, "")))
        return false;
    for (size_t i = 0; i < a->flags.count; i++) {
        const struct build_flag *x = a->flags.items[i];
        const struct build_flag *y = b->flags.items[i];
        if (!text_equal(x->text.value, y->text.value) || (lines_matter && x->line.value != y->line.value))
            return false;
    }
    return true;
}

void keep_setting(struct reader *reader, const struct build_setting *setting)
{
    struct build_file *file = reader->file;
    if (!setting->flags.count || !spend(reader, NULL, file->settings.count * setting->flags.count))
        return;
    for_each (earlier, file->settings) {
        if (!is_same(file, earlier, setting))
            continue;
        for (size_t i = 0; i < setting->flags.count; i++)
            earlier->flags.items[i]->conditional.value &= setting->flags.items[i]->conditional.value;
        return;
    }
    reader->is_exhausted |= file->settings.count == MOST_SETTINGS;
    const char *json = record_to_json(&reader->scratch.arena, build_setting_type(), setting);
    struct bytes copy = {json, strlen(json)};
    if (spend(reader, &reader->kept, 8 * copy.size))
        record_from_json(reader->arena, build_setting_type(), list_add(reader->arena, file->settings), copy,
                         "a setting", &(struct error){0});
}

void note_plain_build(struct reader *reader, struct traced word)
{
    if (reader->plain_build.line)
        return;
    reader->plain_build.line = abs(line_at(word, 0));
    reader->plain_build.in_doubt |= is_conditional(word);
}

// In this process, or set by the file itself.
static bool environment_names_targets(enum target_syntax syntax, const char *text)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAFLAGS"};
    for (size_t i = 0; i < COUNT(variables); i++)
        if (text_contains(getenv(variables[i]), "arch") || text_contains(text, variables[i]))
            return true;
    return syntax == SYNTAX_CMAKE && getenv("CUDAARCHS");
}

void keep_default_setting(struct reader *reader, const char *text)
{
    enum build_file_kind kind = reader->file->kind.value;
    // A database keeps flags in files beside it, and --flags without a target is a mistake in the call.
    if (!reader->plain_build.line || reader->file->settings.count || kind == BUILD_FILE_COMPILE_COMMANDS ||
        kind == BUILD_FILE_FLAGS)
        return;
    enum target_syntax syntax = kind == BUILD_FILE_CMAKE ? SYNTAX_CMAKE : SYNTAX_NVCC;
    struct build_setting setting = {.syntax = KNOWN(syntax)};
    *list_add(&reader->scratch.arena, setting.flags) = (struct build_flag){
        .line = KNOWN(reader->plain_build.line),
        .text = KNOWN(syntax == SYNTAX_CMAKE ? "a build without CMAKE_CUDA_ARCHITECTURES"
                                             : "a build without -arch"),
        .keyword = KNOWN(KEYWORD_DEFAULT),
        .conditional = KNOWN(reader->plain_build.in_doubt || environment_names_targets(syntax, text))};
    keep_setting(reader, &setting);
}

void note_compiler(struct reader *reader, struct traced path)
{
    if (begins(path, "/") && !has_unknown(path) && is_unknown(reader->file->compiler))
        set_text(reader->file->compiler, text_copy(reader->arena, plain(reader, path)));
}

void scan_variable(struct reader *reader, struct traced name, struct traced value)
{
    if (is_list_name(name)) {
        scan_list(reader, name, split_words(reader, value, BLANKS ";\"'\\"));
    } else if (mentions_targets(value) || holds(value, "CUDA_ARCH")) {
        struct words words = {0};
        add_word(reader, &words, value);
        scan_command(reader, words);
    }
}
