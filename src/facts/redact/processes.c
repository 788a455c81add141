// Other people's programs, where the kernel and nvidia-smi name them.
#include <string.h>

#include "redactor.h"

enum { LONGEST_ROW = 200 };

static struct match hide_process(struct redactor *redactor, const char *name, size_t length)
{
    SCRATCH_ARENA(scratch);
    const char *whole = text_slice(&scratch, name, length);
    bool is_private = !is_vocabulary(whole) && !text_contains(whole, "<unknown>") &&
                      !strings_contain(redactor->own_programs, path_name(whole));
    return hide(redactor, PROCESS_NAME, name, is_private ? length : 0, REACH_WORDS);
}

// Xid 31, pid=4242, name=train, Ch 00000008
struct match match_xid_process(struct redactor *redactor, const char *text, const char *at)
{
    (void)text;
    if (!text_starts(at, "pid="))
        return (struct match){0};
    const char *name = at + strcspn(at, " ");
    if (!text_starts(name, " name="))
        return (struct match){0};
    name += strlen(" name=");
    return hide_process(redactor, name, strcspn(name, ",\n"));
}

// Out of memory: Killed process 4242 (train)
struct match match_killed_process(struct redactor *redactor, const char *text, const char *at)
{
    const char *after = at + strspn(at, DIGITS);
    if (!follows(text, at, "Killed process ") || !text_starts(after, " ("))
        return (struct match){0};
    return hide_process(redactor, after + 2, strcspn(after + 2, ")\n"));
}

// "|    0   N/A  N/A    4242      C   ./train      512MiB |", from its type on.
struct match match_listed_process(struct redactor *redactor, const char *text, const char *at)
{
    const char *type_end = at + strspn(at, "CGM+");
    if (!follows(text, at, "  ") || !text_starts(type_end, "  ") ||
        !is_among(byte_before(text, back_over(text, at, " ")), DIGITS))
        return (struct match){0};
    const char *name = type_end + strspn(type_end, " ");
    const char *border = memchr(name, '|', strnlen(name, LONGEST_ROW));
    const char *memory_end = border ? back_over(name, border, " ") : name;
    if (!follows(name, memory_end, "MiB") && !follows(name, memory_end, "N/A"))
        return (struct match){0};
    const char *name_end = back_over(name, back_over(name, memory_end, DIGITS "MiBN/A"), " ");
    return hide_process(redactor, name, (size_t)(name_end - name));
}
