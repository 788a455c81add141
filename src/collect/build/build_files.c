#include "cudadoctor/build_files.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "languages.h"

enum { LARGEST_FILE = 2 << 20, LARGEST_DATABASE = 24 << 20 };

// An ending says more than a beginning: Makefile.cmake is CMake's.
static const struct {
    const char *patterns;
    enum build_file_kind kind;
} file_names[] = {
    {"*.cu *.cuh", BUILD_FILE_SOURCE},
    {"*compile_commands*.json", BUILD_FILE_COMPILE_COMMANDS},
    {"*CMakeCache*.txt", BUILD_FILE_CMAKE_CACHE},
    {"*CMakeLists*.txt *.cmake", BUILD_FILE_CMAKE},
    {"*.sh *.bash *.sbatch *.slurm *.pbs .env *.env .envrc .bashrc", BUILD_FILE_SHELL},
    {"*Makefile Makefile[._-]* *.mk *.mak *.make", BUILD_FILE_MAKE},
    {"*Dockerfile Dockerfile[._-]* Containerfile*", BUILD_FILE_DOCKER},
};

static bool has_shell_line(const char *path)
{
    char start[128];
    AUTO_CLOSE int descriptor = open_regular_file(path, &(struct error){0});
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, start, sizeof start - 1);
    if (size <= 0)
        return false;
    start[size] = '\0';
    SCRATCH_ARENA(scratch);
    const char *text = decode_user_text(&scratch, (struct bytes){start, (size_t)size}).data;
    struct strings words = text_words(&scratch, text_slice(&scratch, text, strcspn(text, "\n")), " /");
    return text_starts(text, "#!") && (strings_contain(words, "sh") || strings_contain(words, "bash") ||
                                       strings_contain(words, "dash") || strings_contain(words, "zsh"));
}

static bool find_kind(const char *path, enum build_file_kind *kind)
{
    SCRATCH_ARENA(scratch);
    for (size_t i = 0; i < COUNT(file_names); i++) {
        struct strings patterns = text_words(&scratch, file_names[i].patterns, " ");
        *kind = file_names[i].kind;
        for_each (pattern, patterns)
            if (fnmatch(pattern, path_name(path), FNM_CASEFOLD) == 0)
                return true;
    }
    *kind = BUILD_FILE_SHELL;
    return has_shell_line(path);
}

bool is_build_file(const char *path)
{
    enum build_file_kind kind;
    return !path_is_folder(path) && find_kind(path, &kind);
}

// The caller's shell has taken the quotes away already, so a ; or a space may be part of a list.
static void read_flags(struct scope *scope, struct traced flags)
{
    struct builder text = {scope->reader};
    for (size_t at = 0; at < flags.length;) {
        size_t dollar = find_any(flags, at, "$");
        append(&text, part(flags, at, dollar));
        at = is_one_of(letter_at(flags, dollar + 1), "({") ? find_closing(flags, dollar + 1) + 1
                                                           : skip_any(flags, dollar + 1, NAME_LETTERS);
        if (dollar < flags.length)
            append_unknown(&text, part(flags, dollar, at), true);
    }
    struct words words = {0};
    add_word(scope->reader, &words, built(&text));
    scan_command(scope->reader, words);
}

static int compare_settings(const void *a, const void *b)
{
    int64_t left = (*(const struct build_setting *const *)a)->flags.items[0]->line.value;
    int64_t right = (*(const struct build_setting *const *)b)->flags.items[0]->line.value;
    return (left > right) - (left < right);
}

bool parse_build_file(struct arena *arena, const char *text, struct build_file *file, struct error *error)
{
    static void (*const languages[])(struct scope *, struct traced) = {
        [BUILD_FILE_MAKE] = read_makefile,           [BUILD_FILE_CMAKE] = read_cmake_lists,
        [BUILD_FILE_CMAKE_CACHE] = read_cmake_cache, [BUILD_FILE_SHELL] = read_shell_script,
        [BUILD_FILE_DOCKER] = read_dockerfile,       [BUILD_FILE_FLAGS] = read_flags,
    };
    if (file->kind.value == BUILD_FILE_SOURCE) {
        read_cuda_source(arena, text, file);
        return true;
    }
    __attribute__((cleanup(close_reader))) struct reader reader = {arena, file};
    struct scope *scope = arena_new(&reader.kept.arena, struct scope);
    scope->reader = &reader;
    set_known(file->settings);
    if (file->kind.value != BUILD_FILE_COMPILE_COMMANDS)
        languages[file->kind.value](scope, trace_text(&reader, text, 0));
    else if (!read_compile_commands(scope, text, error))
        return false;
    finish_scope(scope);
    keep_default_setting(&reader, text);
    if (reader.is_exhausted)
        return bad_input(error,
                         "%s: is past the limits on a build file: 20 MiB of expanded text, 64 levels of "
                         "nesting, %d choices of targets and %d flags in each",
                         file->path.value, MOST_SETTINGS, MOST_FLAGS);
    if (file->settings.count)
        qsort(file->settings.items, file->settings.count, sizeof(void *), compare_settings);
    return true;
}

static bool is_listed(const struct build_file_list *files, const char *path)
{
    SCRATCH_ARENA(scratch);
    const char *resolved = path_resolve(&scratch, path);
    for_each (file, *files)
        if (text_equal(file->path.value, path) ||
            (resolved && text_equal(path_resolve(&scratch, file->path.value), resolved)))
            return true;
    return false;
}

// In place, since the text may be large: a lone CR ends a line, and a pasted no-break space is a space.
static void make_blanks_plain(char *text)
{
    for (char *at = text; *at; at++) {
        if (*at == '\r')
            *at = '\n';
        else if (at[0] == '\xc2' && at[1] == '\xa0')
            at[0] = at[1] = ' ';
    }
}

bool read_build_file(struct arena *arena, const char *path, struct build_file_list *files,
                     struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct build_file file = {.path = KNOWN(text_copy(arena, path)), .kind.state = FACT_KNOWN};
    struct bytes content;
    find_kind(path, &file.kind.value);
    size_t limit = file.kind.value == BUILD_FILE_COMPILE_COMMANDS ? LARGEST_DATABASE : LARGEST_FILE;
    if (!read_file(&scratch, path, limit, &content, error))
        return false;
    content = decode_user_text(&scratch, content);
    if (strlen(content.data) < content.size)
        return bad_input(error, "%s: has NUL bytes, so it is no text; if it is UTF-16, save it as UTF-8",
                         path);
    make_blanks_plain((char *)content.data);
    if (!parse_build_file(arena, content.data, &file, error))
        return false;
    const char *compiler = path_resolve(arena, file.compiler.value);
    if (compiler)
        set_text(file.compiler, compiler);
    if (!is_listed(files, path))
        *list_add(arena, *files) = file;
    return true;
}

bool read_build_flags(struct arena *arena, const char *flags, struct build_file_list *files,
                      struct error *error)
{
    struct build_file file = {.kind = KNOWN(BUILD_FILE_FLAGS)};
    set_text(file.path, text_format(arena, "--flags %s", shell_quote(arena, flags)));
    if (!parse_build_file(arena, flags, &file, error))
        return false;
    if (!file.settings.count)
        return bad_input(error,
                         "'%s' names no target; give -arch, -code, -gencode, CMAKE_CUDA_ARCHITECTURES= or "
                         "TORCH_CUDA_ARCH_LIST=",
                         flags);
    for_each (setting, file.settings)
        for_each (flag, setting->flags)
            if (is_known(flag->malformed))
                return bad_input(error, "%s: %s", flag->text.value, flag->malformed.value);
    if (!is_listed(files, file.path.value))
        *list_add(arena, *files) = file;
    return true;
}
