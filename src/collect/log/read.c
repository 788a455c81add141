// Streams a log from a file or a pipe.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "scan.h"

enum { CHUNK_BYTES = 1 << 16, MARK_BYTES = 2 };

// Unlike other inputs, a log may be a pipe: `explain <(dmesg)`. Opening does not wait for its writer.
static int open_log(const char *path, struct error *error)
{
    bool is_input = text_equal(path, "-");
    struct stat status;
    bool exists = (is_input ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0;
    if (is_input && exists && S_ISCHR(status.st_mode) && !isatty(STDIN_FILENO)) {
        set_error(error, EXIT_BAD_INPUT, "standard input is a device, not a log");
        return -1;
    }
    if (!is_input && !(exists && S_ISFIFO(status.st_mode)))
        return open_regular_file(path, error);
    int descriptor = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        set_error(error, EXIT_BAD_INPUT, "%s: %s", path, strerror(errno));
    else if (!is_input)
        fcntl(descriptor, F_SETFL, 0);
    return descriptor;
}

// Puts the byte-order mark before a later chunk, over the second half of any character that the cut split.
static struct bytes marked(char *chunk, size_t size, const char *mark)
{
    unsigned char high_byte = (unsigned char)chunk[mark[0] == '\xff'];
    size_t added = (high_byte & 0xfc) == 0xdc ? 0 : MARK_BYTES;
    return (struct bytes){memcpy(chunk - added, mark, MARK_BYTES), size + added};
}

// UTF-16 is decoded a chunk at a time, each behind a copy of the byte-order mark. gzread fills every chunk
// but the last, so none begins in the middle of a code unit.
static void scan_file(struct scan *scan, gzFile file, char *buffer)
{
    char *chunk = buffer + MARK_BYTES;
    char mark[MARK_BYTES];
    bool is_utf16 = false;
    int size;
    for (bool is_first = true; (size = gzread(file, chunk, CHUNK_BYTES)) > 0; is_first = false) {
        SCRATCH_ARENA(scratch);
        struct bytes text = {chunk, (size_t)size};
        chunk[size] = '\0';
        if (is_first) {
            is_utf16 = text_starts(chunk, "\xff\xfe") || text_starts(chunk, "\xfe\xff");
            memcpy(mark, chunk, MARK_BYTES);
        } else if (is_utf16) {
            text = marked(chunk, text.size, mark);
        }
        scan_bytes(scan, is_first || is_utf16 ? decode_user_text(&scratch, text) : text);
    }
}

bool read_log(struct arena *arena, const char *path, struct program_log *log, struct error *error)
{
    const char *name = input_name(path);
    int descriptor = open_log(path, error);
    if (descriptor < 0)
        return false;
    gzFile file = gzdopen(descriptor, "r");
    if (!file)
        out_of_memory();
    SCRATCH_ARENA(scratch);
    struct scan *scan = begin_scan(&scratch, arena, log);
    scan_file(scan, file, arena_alloc(&scratch, MARK_BYTES + CHUNK_BYTES + 1));
    int status;
    gzerror(file, &status);
    const char *reason = status == Z_ERRNO ? strerror(errno) : "it is compressed, and damaged or cut short";
    gzclose(file);
    finish_scan(scan);
    set_text(log->path, name);
    return status == Z_OK || bad_input(error, "%s: %s", name, reason);
}
