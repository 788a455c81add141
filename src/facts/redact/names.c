// The names of people and machines, told by the words around them.
#include <string.h>

#include "redactor.h"

enum { SHORTEST_PROCESS_ID = 5, SHORTEST_MEMBER = 3, LONGEST_LIST = 1024 };

struct match match_home_owner(struct redactor *redactor, const char *text, const char *at)
{
    // Python doubles the backslashes of a path that it quotes, and pip writes it in lower case.
    bool is_windows = follows(text, at, "/Users/") || follows(text, at, "\\Users\\") ||
                      follows(text, at, "\\Users\\\\") || follows(text, at, "\\users\\");
    bool is_numbered = is_among(byte_before(text, at), "/") && is_among(byte_before(text, at - 1), DIGITS) &&
                       follows(text, at - 2, "/home");
    if (!is_windows && !is_numbered && !follows(text, at, "/home/") && !follows(text, at, "/users/"))
        return (struct match){0};
    // Windows allows a space in the name.
    size_t length = strcspn(at, "/\\:\"'\n");
    if (!is_windows || !is_among(at[length], "/\\"))
        length = strcspn(at, "/\\:\"'\n\t ,;)");
    return hide(redactor, USER_NAME, at, length, REACH_FOLDERS);
}

// What follows the @ in "alice@node17:~/src$", "[alice@node17 src]$" or "alice@node17 src %".
static bool ends_a_prompt(const char *host)
{
    const char *after = host + strspn(host, NAME_CHARACTERS);
    const char *bracket = *after == ' ' ? after + 1 + strcspn(after + 1, " ]\n") : "";
    return after > host &&
           (text_starts(after, ":~") || text_starts(after, ":/") || text_starts(bracket, "]$") ||
            text_starts(bracket, "]#") || text_starts(bracket, " % ") || text_starts(bracket, " $ "));
}

// A log is often a copy of a terminal, and may be from another machine or account than the report.
struct match match_prompt(struct redactor *redactor, const char *text, const char *at)
{
    char before = byte_before(text, at);
    size_t length = is_among(before, "_.-") ? 0 : strspn(at, NAME_CHARACTERS);
    if (before == '@' && ends_a_prompt(at))
        return hide(redactor, HOST_NAME, at, length, REACH_WORDS);
    bool is_user = at[length] == '@' && ends_a_prompt(at + length + 1) && !text_starts(at, "root@");
    return hide(redactor, USER_NAME, at, is_user ? length : 0, REACH_WORDS);
}

// Whether `at` is the value in LABEL=value or 'LABEL': 'value', for a label that ends in one of these.
static bool is_value_of(const char *text, const char *at, const char *const *labels, size_t count)
{
    const char *label_end = back_over(text, at, "'\" :=");
    if (!is_among(*label_end, "='\"") || byte_before(text, at) == ' ')
        return false;
    for (size_t i = 0; i < count; i++)
        if (follows(text, label_end, labels[i]))
            return true;
    return false;
}

struct match match_labelled_user(struct redactor *redactor, const char *text, const char *at)
{
    static const char *const labels[] = {"USER", "USERNAME", "LOGNAME", "UserId", "username"};
    size_t length = is_value_of(text, at, labels, COUNT(labels)) ? span_of(at, NAME_CHARACTERS) : 0;
    bool is_name =
        strspn(at, DIGITS) < length && !is_switch(at, length) && !(length == 4 && text_starts(at, "root"));
    return hide(redactor, USER_NAME, at, is_name ? length : 0, REACH_WORDS);
}

// Back over the names before it in "node1,node[3-4],node7", a few at most.
static const char *start_of_list(const char *text, const char *at)
{
    const char *limit = at - text > LONGEST_LIST ? at - LONGEST_LIST : text;
    return byte_before(text, at) == ',' ? back_over(limit, at, NAME_CHARACTERS ",[]") : at;
}

static bool is_labelled_host(const char *text, const char *at)
{
    static const char *const labels[] = {"MASTER_ADDR", "HOSTNAME",  "hostname", "NODENAME", "NodeName",
                                         "SUBMIT_HOST", "BatchHost", "NODELIST", "NodeList", "nodelist"};
    return is_value_of(text, start_of_list(text, at), labels, COUNT(labels));
}

// What the names of one range have in common: "gpu##" for gpu07. NULL if it does not end in a number.
static const char *range_key(struct arena *arena, const char *name, size_t length)
{
    char *key = text_slice(arena, name, length);
    size_t stem = (size_t)(back_over(name, name + length, DIGITS) - name);
    memset(key + stem, '#', length - stem);
    return stem < length ? key : NULL;
}

static bool is_in_a_range(const struct redactor *redactor, const char *name, size_t length)
{
    SCRATCH_ARENA(scratch);
    const char *key = range_key(&scratch, name, length);
    return key && length >= SHORTEST_MEMBER && find_alias(redactor, key) &&
           !is_vocabulary(text_slice(&scratch, name, length));
}

// GPU[0-7] and sm_[50-90] count devices and architectures.
static bool counts_no_machines(const char *at, size_t stem)
{
    SCRATCH_ARENA(scratch);
    return at[stem - 1] == '_' ||
           (text_starts(at + stem, "[0-") && is_vocabulary(text_slice(&scratch, at, stem)));
}

// Slurm's "gpu[01-04,07]". Without a label it takes a dash to tell it from x[1,2], and /dev/nvidia[0-9] is a
// pattern.
struct match match_node_range(struct redactor *redactor, const char *text, const char *at)
{
    size_t stem = is_among(byte_before(text, at), "_.-/") ? 0 : strspn(at, NAME_CHARACTERS);
    if (!stem || !is_among(*at, LETTERS) || at[stem] != '[' || !is_among(at[stem + 1], DIGITS) ||
        text_starts(at + stem, "[0-9]"))
        return (struct match){0};
    const char *numbers = at + stem + 1;
    size_t length = strspn(numbers, DIGITS ",-");
    const char *dash = memchr(numbers, '-', length);
    bool is_range = dash && dash[-1] != ',' && !counts_no_machines(at, stem);
    if (numbers[length] != ']' || !(is_range || is_labelled_host(text, at)))
        return (struct match){0};
    struct match match = hide(redactor, HOST_NAME, at, stem + length + strlen("[]"), REACH_WORDS);
    SCRATCH_ARENA(scratch);
    const char *first =
        text_format(&scratch, "%.*s%.*s", (int)stem, at, (int)strspn(numbers, DIGITS), numbers);
    add_spelling(redactor, find_alias(redactor, text_slice(&scratch, at, match.length)),
                 range_key(&scratch, first, strlen(first)));
    return match;
}

// Where packages and manuals come from says much about a fault, and nothing about a person.
static bool is_public_host(const char *host)
{
    static const char *const domains[] = {"anaconda.com",
                                          "anaconda.org",
                                          "cmake.org",
                                          "cupy.dev",
                                          "debian.org",
                                          "docker.io",
                                          "ghcr.io",
                                          "github.com",
                                          "githubusercontent.com",
                                          "gnu.org",
                                          "huggingface.co",
                                          "jax.dev",
                                          "llvm.org",
                                          "microsoft.com",
                                          "nvcr.io",
                                          "nvidia.com",
                                          "nvidia.github.io",
                                          "onnxruntime.ai",
                                          "pypa.io",
                                          "pypi.org",
                                          "python.org",
                                          "pythonhosted.org",
                                          "pytorch.org",
                                          "readthedocs.io",
                                          "rpmfusion.org",
                                          "storage.googleapis.com",
                                          "tensorflow.org",
                                          "ubuntu.com",
                                          "vllm.ai"};
    for (size_t i = 0; i < COUNT(domains); i++)
        if (text_ends(host, domains[i]) &&
            !is_among(byte_before(host, host + strlen(host) - strlen(domains[i])), LETTERS DIGITS "-"))
            return true;
    return is_vocabulary(host);
}

// scheme://host, and scheme://name:password@host. A plain word, as in http://api, is a name only there.
struct match match_url_host(struct redactor *redactor, const char *text, const char *at)
{
    bool has_credentials = byte_before(text, at) == '@';
    const char *start = has_credentials ? back_over(text, at - 1, NAME_CHARACTERS ":%+=~!$*") : at;
    size_t length = follows(text, start, "://") ? span_of(at, NAME_CHARACTERS) : 0;
    if (strspn(at, DIGITS ".") >= length)
        return (struct match){0};
    SCRATCH_ARENA(scratch);
    return hide(redactor, HOST_NAME, at, is_public_host(text_slice(&scratch, at, length)) ? 0 : length,
                strspn(at, LETTERS) < length ? REACH_WORDS : REACH_NOWHERE);
}

// "10:00:01 node17 kernel: " and "...T10:00:01+0000 node17 systemd[1]: ", but not "GPU 0 CUDA kernel: ", nor
// a logger's "10:00:01 INFO worker[1]: ".
static bool heads_a_system_log_line(const char *text, const char *at, const char *end)
{
    if (byte_before(text, at) != ' ' || *end != ' ' || at + strspn(at, CAPITALS) == end)
        return false;
    const char *time = back_over(text, at - 1, DIGITS ":.+-Z");
    const char *tag_end = end + 1 + strspn(end + 1, NAME_CHARACTERS);
    bool has_process = *tag_end == '[' && text_starts(tag_end + 1 + strspn(tag_end + 1, DIGITS), "]: ");
    return strspn(time, DIGITS) == 2 && time[2] == ':' && (has_process || text_starts(end, " kernel: "));
}

// "Linux node17 5.15.0-91-generic #101".
static bool is_from_uname(const char *text, const char *at, const char *end)
{
    return follows(text, at, "Linux ") && *end == ' ' && is_among(end[1], DIGITS) &&
           text_starts(end + 1 + strspn(end + 1, NAME_CHARACTERS "+"), " #");
}

// Where Slurm, torchrun and the system's own tools name a machine.
static bool stands_as_host(const char *text, const char *at, const char *end)
{
    static const struct {
        const char *before;
        const char *after;
    } places[] = {
        {"host      : ", ""},   {"master_addr=", ""},   {"master_addr ", ""},   {"master-addr=", ""},
        {"master-addr ", ""},   {"rdzv_endpoint=", ""}, {"rdzv_endpoint ", ""}, {"rdzv-endpoint=", ""},
        {"rdzv-endpoint ", ""}, {"connect to [", "]:"}, {" ON ", " CANCELLED"}, {"srun: error: ", ": task"},
    };
    for (size_t i = 0; i < COUNT(places); i++)
        if (follows(text, at, places[i].before) && text_starts(end, places[i].after))
            return true;
    // Not "hostname: Name or service not known".
    bool is_lone_value = !*end && (follows(text, at, "Hostname: ") || follows(text, at, "hostname: "));
    return is_lone_value || heads_a_system_log_line(text, at, end) || is_from_uname(text, at, end);
}

// "node17:4242:4250 [0] NCCL WARN", and Open MPI's "[node17:04242] ".
static bool has_process_id(const char *text, const char *at, const char *end)
{
    const char *after = end + strspn(end, DIGITS ":");
    if (*end != ':')
        return false;
    // A source file and its line are written in the same way.
    if (byte_before(text, at) == '[' && text_starts(after, "] "))
        return strspn(end + 1, DIGITS) >= SHORTEST_PROCESS_ID && !memchr(at, '.', (size_t)(end - at));
    return text_starts(after, " [") && text_starts(after + 2 + strspn(after + 2, DIGITS), "] ");
}

// EC2 names a machine after its address: ip-10-3-5-147.
static bool spells_an_address(const char *at)
{
    return text_starts(at, "ip-") && strspn(at + strlen("ip-"), DIGITS "-") >= strlen("10-0-0-1");
}

struct match match_peer(struct redactor *redactor, const char *text, const char *at)
{
    size_t length = is_among(byte_before(text, at), "_.-:") ? 0 : span_of(at, NAME_CHARACTERS);
    // That the address is the loopback's is often the fault itself.
    bool is_name = strspn(at, DIGITS ".") < length && !text_starts(at, "localhost");
    bool is_peer =
        is_name && (has_process_id(text, at, at + length) || stands_as_host(text, at, at + length) ||
                    spells_an_address(at) || (is_labelled_host(text, at) && !is_switch(at, length)) ||
                    is_in_a_range(redactor, at, length));
    return hide(redactor, HOST_NAME, at, is_peer ? length : 0, REACH_WORDS);
}
