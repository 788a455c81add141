// Passwords and tokens, in a log or on a command line.
#include <string.h>
#include <strings.h>

#include "redactor.h"

#define TOKEN_CHARACTERS LETTERS DIGITS "_-"
#define BASE64_CHARACTERS LETTERS DIGITS "+/"
#define KEY_HEADING_END "PRIVATE KEY-----"

enum { SHORTEST_SOUGHT = 8, SHORTEST_BRANDED = 16, SHORTEST_RANDOM = 32, SHORTEST_BASE64 = 38 };

static bool ends_with(const char *name, size_t length, const char *ending)
{
    return length >= strlen(ending) &&
           strncasecmp(name + length - strlen(ending), ending, strlen(ending)) == 0;
}

static size_t count_among(const char *start, size_t length, const char *set)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += is_among(start[i], set);
    return count;
}

// eos_token and ms_per_token are about a language model, as forward_pass is; launchpad_token is not.
static bool belongs_to_a_model(const char *name, size_t length)
{
    static const char *const kinds[] = {"backward", "bos",   "cls",     "end",   "eos",  "eot",    "first",
                                        "forward",  "image", "last",    "mask",  "next", "output", "pad",
                                        "per",      "sep",   "special", "start", "stop", "unk"};
    bool is_token = ends_with(name, length, "_token") || ends_with(name, length, "-token");
    if (!is_token && !ends_with(name, length, "_pass"))
        return false;
    const char *end = name + length - strlen(is_token ? "_token" : "_pass");
    const char *kind = back_over(name, end, LETTERS);
    for (size_t i = 0; i < COUNT(kinds); i++)
        if ((size_t)(end - kind) == strlen(kinds[i]) && ends_with(kind, strlen(kinds[i]), kinds[i]))
            return true;
    return false;
}

// Only the end of the name counts: max_tokens and tokenizer are no secrets.
bool names_a_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "token",      "secret",      "password", "passwd",     "passphrase",  "_pass",
        "apikey",     "api_key",     "api-key",  "access_key", "access-key",  "secret_key",
        "secret-key", "private_key", "_key_id",  "auth_key",   "license_key", "authorization",
        "credential", "credentials", "cookie",   "signature",  "bearer",      "accountkey",
    };
    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(name, length, endings[i]))
            return !belongs_to_a_model(name, length);
    // OPENAI_KEY is a variable; cache_key is some program's own business.
    const char *last_four = length > 4 ? name + length - 4 : "";
    return strncmp(last_four, "_KEY", 4) == 0 || strncmp(last_four, "_PWD", 4) == 0;
}

static struct match hide_secret(struct redactor *redactor, const char *start, size_t length)
{
    enum reach reach = strspn(start, LETTERS) >= length ? REACH_WORDS : REACH_EVERYWHERE;
    return hide(redactor, SECRET, start, length, length >= SHORTEST_SOUGHT ? reach : REACH_NOWHERE);
}

// JSON within JSON has a backslash before each quote.
static struct match hide_value(struct redactor *redactor, const char *value)
{
    bool is_escaped = *value == '\\' && is_among(value[1], "\"'");
    value += is_escaped;
    if (!is_among(*value, "\"'")) {
        size_t length = strcspn(value, " \t\r\n\"'&,;)");
        return hide_secret(redactor, value, is_switch(value, length) ? 0 : length);
    }
    const char ends[] = {*value, '\n', '\0'};
    size_t length = strcspn(value + 1, ends);
    while (is_escaped && value[length] == '\\')
        length--;
    return hide_secret(redactor, value + 1, length);
}

static const char *after_scheme(const char *value)
{
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token "};
    for (size_t i = 0; i < COUNT(schemes); i++)
        if (strncasecmp(value, schemes[i], strlen(schemes[i])) == 0)
            return value + strlen(schemes[i]);
    return value;
}

// A parser's "unexpected token: expected", and apt's "signature: invalid".
static bool is_prose(const char *name, const char *value)
{
    size_t word = strspn(value, LETTERS);
    bool is_plain_word = word > 0 && word < SHORTEST_BRANDED && !is_among(value[word], TOKEN_CHARACTERS) &&
                         count_among(value, word, CAPITALS) == 0;
    return is_plain_word && (text_starts(name, "token: ") || text_starts(name, "signature: "));
}

// NAME=value, "name": "value", environ["NAME"] = "value", --name value, Authorization: Bearer value.
struct match match_labelled_secret(struct redactor *redactor, const char *text, const char *at)
{
    size_t length = is_among(byte_before(text, at), "_") ? 0 : strspn(at, TOKEN_CHARACTERS);
    bool signs_a_url = is_among(byte_before(text, at), "?&") && text_starts(at, "sig=");
    const char *name = length ? back_over(text, at, TOKEN_CHARACTERS) : at;
    if (!signs_a_url && !names_a_secret(name, (size_t)(at - name) + length))
        return (struct match){0};
    const char *value = at + length + strspn(at + length, "\\\"'");
    value += value > at + length && *value == ']';
    value += strspn(value, " ");
    bool is_assigned = is_among(*value, "=:") && value[1] != ':';
    bool needs_no_sign = byte_before(text, at) == '-' || text_starts(at, "Bearer ");
    if (!is_assigned && !(needs_no_sign && at[length] == ' ' && *value != '-'))
        return (struct match){0};
    value += is_assigned;
    value += strspn(value, " ");
    if (is_prose(name, value) && is_among(byte_before(text, back_over(text, name, " ")), LETTERS DIGITS))
        return (struct match){0};
    // The header holds several, and any of them may be the session's.
    if (ends_with(at, length, "cookie") && at[length] == ':')
        return hide_secret(redactor, value, strcspn(value, "\r\n"));
    return hide_value(redactor, after_scheme(value));
}

// scheme://name:password@host, where the name may be empty.
struct match match_url_credentials(struct redactor *redactor, const char *text, const char *at)
{
    if (!follows(text, at, "://") && !follows(text, at, "://:"))
        return (struct match){0};
    const char *end = memrchr(at, '@', strcspn(at, "/ \t\r\n"));
    return hide_secret(redactor, at, end ? (size_t)(end - at) : 0);
}

static bool is_branded(const char *at, size_t length)
{
    static const char *const brands[] = {"hf_",    "ghp_",   "gho_",  "ghs_",  "ghu_", "github_pat_",
                                         "glpat-", "sk-",    "xoxb-", "xoxp-", "AKIA", "ASIA",
                                         "AIza",   "nvapi-", "pypi-", "eyJ"};
    for (size_t i = 0; length >= SHORTEST_BRANDED && i < COUNT(brands); i++) {
        if (!text_starts(at, brands[i]))
            continue;
        // hf_hub_download_file is a function.
        const char *rest = at + strlen(brands[i]);
        return strspn(rest, LETTERS) >= SHORTEST_BRANDED ||
               count_among(rest, length - strlen(brands[i]), DIGITS CAPITALS) > 0;
    }
    return false;
}

// The names of kernels are as long, but are made of words.
static bool looks_random(const char *at, size_t length)
{
    size_t digits = count_among(at, length, DIGITS);
    size_t capitals = count_among(at, length, CAPITALS);
    size_t small = length - digits - capitals;
    return length >= SHORTEST_RANDOM && digits >= 2 &&
           (strspn(at, HEX_DIGITS) == length || (capitals * 4 >= length && small * 4 >= length));
}

struct match match_token(struct redactor *redactor, const char *text, const char *at)
{
    if (is_branded(at, strspn(at, TOKEN_CHARACTERS)))
        return hide_secret(redactor, at,
                           strspn(at, text_starts(at, "eyJ") ? NAME_CHARACTERS : TOKEN_CHARACTERS));
    size_t length = strspn(at, LETTERS DIGITS);
    bool is_part_of_symbol = byte_before(text, at) == '_' || at[length] == '_';
    return hide_secret(redactor, at, !is_part_of_symbol && looks_random(at, length) ? length : 0);
}

enum character_class { SMALL, CAPITAL, DIGIT, SIGN, CLASSES };

static enum character_class class_of(char byte)
{
    if (is_among(byte, LETTERS))
        return is_among(byte, CAPITALS) ? CAPITAL : SMALL;
    return is_among(byte, DIGITS) ? DIGIT : SIGN;
}

// A path has the same characters, but more slashes, and words: in random text, nearly two characters in three
// are of another class than the one before. A function's name may come close, with letters alone.
static bool looks_like_base64(const char *at, size_t length)
{
    if (length < SHORTEST_BASE64)
        return false;
    size_t counts[CLASSES] = {0};
    size_t changes = 0;
    for (size_t i = 0; i < length; i++) {
        counts[class_of(at[i])]++;
        changes += i && class_of(at[i]) != class_of(at[i - 1]);
    }
    return counts[SMALL] * 6 >= length && counts[CAPITAL] * 5 >= length && counts[DIGIT] + counts[SIGN] > 0 &&
           count_among(at, length, "/") * 10 <= length && changes * 5 >= length * 2;
}

// An AWS secret key, or a line of a key file.
struct match match_base64(struct redactor *redactor, const char *text, const char *at)
{
    // Only from the start of a run, which is then read once; and not in a mangled name.
    if (is_among(byte_before(text, back_over(text, at, "+/")), LETTERS DIGITS "_"))
        return (struct match){0};
    size_t length = strspn(at, BASE64_CHARACTERS);
    bool is_secret = at[length] != '_' && looks_like_base64(at, length);
    return hide_secret(redactor, at, is_secret ? length + strspn(at + length, "=") : 0);
}

// A key file that was printed on one line.
struct match match_private_key(struct redactor *redactor, const char *text, const char *at)
{
    if (!text_starts(at, KEY_HEADING_END) || !follows(text, back_over(text, at, CAPITALS " "), "-----") ||
        !text_starts(back_over(text, at, CAPITALS " "), "BEGIN "))
        return (struct match){0};
    const char *body = at + strlen(KEY_HEADING_END);
    const char *end = strstr(body, "-----END");
    return hide_secret(redactor, body, end ? (size_t)(end - body) : strlen(body));
}

// A key file's last line is too short to tell by itself, and its first is too regular. Its lines are 64 wide,
// OpenSSH's 70, and may each have a logger's prefix.
struct match match_rest_of_key(struct redactor *redactor, const char *previous, const char *line)
{
    const char *previous_end = previous + strlen(previous);
    const char *above = back_over(previous, previous_end, BASE64_CHARACTERS);
    const char *heading = text_ends(previous, KEY_HEADING_END) ? strstr(previous, "-----BEGIN ") : NULL;
    size_t width = (size_t)(previous_end - above);
    bool is_full_line = (width == 64 || width == 70) && looks_like_base64(above, width);
    const char *end = line + strlen(line);
    const char *start = back_over(line, end, BASE64_CHARACTERS "=");
    bool goes_on = (heading || is_full_line) && start - line == (heading ? heading : above) - previous;
    return hide_secret(redactor, start, goes_on ? (size_t)(end - start) : 0);
}
