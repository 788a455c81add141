// Handing text to jansson. Parsing is half of what a fleet's reports cost, so it is spared what work it can
// be.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cudadoctor/facts/jansson.h"

// jansson has one allocator for the whole process, and each thread may be parsing.
static _Thread_local struct arena *parsing_into;

static void *allocate(size_t bytes)
{
    return parsing_into ? arena_alloc(parsing_into, bytes) : malloc(bytes);
}

static void release(void *memory)
{
    if (!parsing_into)
        free(memory);
}

__attribute__((constructor)) static void install_allocator(void)
{
    json_set_alloc_funcs(allocate, release);
}

json_t *load_first_value(struct arena *arena, struct bytes text, json_error_t *problem)
{
    parsing_into = arena;
    json_t *value = json_loadb(text.data, text.size, JSON_DISABLE_EOF_CHECK, problem);
    parsing_into = NULL;
    return value;
}

// The commonest slip of an edit by hand, of which jansson says only that it expected something else.
const char *json_complaint(const char *text, const json_error_t *problem)
{
    const char *at = text + problem->position;
    if (at == text || (*--at != '}' && *at != ']'))
        return problem->text;
    while (at > text && isspace((unsigned char)at[-1]))
        at--;
    return at > text && at[-1] == ',' ? "JSON allows no comma before a closing bracket" : problem->text;
}

// No JSON string holds a line break, so the spaces after one mean nothing.
struct bytes without_indentation(struct arena *arena, struct bytes text)
{
    char *kept = arena_alloc(arena, text.size + 1);
    char *to = kept;
    for (const char *from = text.data, *end = from + text.size; from < end;) {
        const char *line_break = memchr(from, '\n', (size_t)(end - from));
        const char *next = line_break ? line_break + 1 : end;
        to = mempcpy(to, from, (size_t)(next - from));
        from = next + strspn(next, " ");
    }
    return (struct bytes){kept, (size_t)(to - kept)};
}
