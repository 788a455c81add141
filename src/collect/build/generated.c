// The files that CMake writes, in which nothing is left to expand.
#include <jansson.h>
#include <string.h>

#include "languages.h"
#include "shell.h"

enum { LARGEST_ENTRY = 1 << 20 };

void read_cmake_cache(struct scope *scope, struct traced source)
{
    struct reader *reader = scope->reader;
    for (size_t at = 0; at < source.length; end_statement(reader)) {
        size_t end = find_any(source, at, "\n");
        struct traced line = trimmed(part(source, at, end));
        struct traced name = part(line, 0, find_any(line, 0, ":="));
        struct traced value = rest(line, find_any(line, 0, "=") + 1);
        if (is_list_name(name) || is_cmake_flags_name(name))
            scan_variable(reader, name, value);
        else if (is_word(name, "CMAKE_CUDA_COMPILER"))
            note_compiler(reader, value);
        at = end + 1;
    }
}

// The first line of an entry that names a target, counted from 0; or -1.
static int line_of_flags(const char *entry, size_t length)
{
    static const char *const signs[] = {"-arch", "-gencode", "--generate-code", "--gpu-"};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT(signs); i++) {
        const char *found = memmem(entry, length, signs[i], strlen(signs[i]));
        if (found && (!first || found < first))
            first = found;
    }
    return first ? (int)count_lines(entry, (size_t)(first - entry)) : -1;
}

static void scan_entry(struct scope *scope, const json_t *entry, int line)
{
    struct reader *reader = scope->reader;
    const json_t *arguments = json_object_get(entry, "arguments");
    const char *command = json_string_value(json_object_get(entry, "command"));
    struct words words = {0};
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const char *argument = json_string_value(json_array_get(arguments, i));
        add_word(reader, &words, trace_text(reader, argument ? argument : "", line));
    }
    scan_command(reader, words);
    if (command && !words.count)
        run_shell(scope, trace_text(reader, command, line));
    end_statement(reader);
    // The work is bounded by the size of the file, since entries refer to nothing.
    reader->work = 0;
}

// One entry at a time: that keeps the heap small, and tells where each one is.
bool read_compile_commands(struct scope *scope, const char *text, struct error *error)
{
    const char *path = scope->reader->file->path.value;
    const char *end = text + strlen(text);
    const char *at = text + strspn(text, BLANKS);
    if (*at++ != '[')
        return bad_input(error, "%s: is not a JSON list of compile commands", path);
    for (int line = 1 + (int)count_lines(text, (size_t)(at - text)); !scope->reader->is_exhausted;) {
        size_t gap = strspn(at, BLANKS ",");
        line += (int)count_lines(at, gap);
        at += gap;
        if (*at == ']')
            break;
        json_error_t problem;
        size_t room = end - at < LARGEST_ENTRY ? (size_t)(end - at) : LARGEST_ENTRY;
        json_t *entry = json_loadb(at, room, JSON_DISABLE_EOF_CHECK, &problem);
        if (!entry)
            return bad_input(error, "%s:%d: is not valid JSON: %s", path, line + problem.line - 1,
                             problem.text);
        size_t length = (size_t)problem.position;
        int offset = line_of_flags(at, length);
        if (offset >= 0)
            scan_entry(scope, entry, line + offset);
        json_decref(entry);
        line += (int)count_lines(at, length);
        at += length;
    }
    return true;
}
