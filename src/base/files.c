#include "cudadoctor/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 4096 };

void close_descriptor(const int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = cause;
}

int open_regular_file(const char *path, struct error *error)
{
    // Looked at first, because merely opening a device can have an effect.
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        set_error(error, EXIT_BAD_INPUT, "%s: is %s, not a file", path,
                  S_ISDIR(status.st_mode) ? "a folder" : "a device, pipe or socket");
        return -1;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        set_error(error, EXIT_BAD_INPUT, "%s: %s", path, strerror(errno));
    return descriptor;
}

static bool refuse_size(const char *name, size_t limit, struct error *error)
{
    SCRATCH_ARENA(scratch);
    const char *size = text_bytes(&scratch, (int64_t)limit);
    errno = EFBIG;
    return bad_input(error, "%s: is larger than the limit of %s", name, size);
}

bool read_descriptor(struct arena *arena, int descriptor, const char *name, size_t limit,
                     struct bytes *content, struct error *error)
{
    // Pipes and the files of /proc state no size, so the buffer may still have to grow.
    struct stat status;
    size_t stated = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    if (stated > limit)
        return refuse_size(name, limit, error);
    size_t capacity = stated ? stated + 1 : FIRST_READ_BYTES;
    char *data = arena_alloc(arena, capacity + 1);
    size_t size = 0;
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(descriptor, data + size, capacity - size))) != 0;) {
        if (got < 0)
            return bad_input(error, "%s: %s", name, strerror(errno));
        size += (size_t)got;
        if (size > limit)
            return refuse_size(name, limit, error);
        if (size == capacity) {
            capacity *= 2;
            data = memcpy(arena_alloc(arena, capacity + 1), data, size);
        }
    }
    *content = (struct bytes){data, size};
    return true;
}

bool read_file(struct arena *arena, const char *path, size_t limit, struct bytes *content,
               struct error *error)
{
    AUTO_CLOSE int descriptor = open_regular_file(path, error);
    return descriptor >= 0 && read_descriptor(arena, descriptor, path, limit, content, error);
}

const char *input_name(const char *path)
{
    return text_equal(path, "-") ? "standard input" : path;
}

// -1 if the path names none that this process was started with.
static int inherited_descriptor(const char *path)
{
    int64_t number;
    if (text_equal(path, "-") || text_equal(path, "/dev/stdin"))
        return STDIN_FILENO;
    bool is_descriptor = text_starts(path, "/dev/fd/") || text_starts(path, "/proc/self/fd/");
    return is_descriptor && parse_count(path_name(path), &number) && number <= INT_MAX ? (int)number : -1;
}

bool read_input(struct arena *arena, const char *path, size_t limit, struct bytes *content,
                struct error *error)
{
    int descriptor = inherited_descriptor(path);
    return descriptor >= 0 ? read_descriptor(arena, descriptor, input_name(path), limit, content, error)
                           : read_file(arena, path, limit, content, error);
}

static bool write_all(int descriptor, struct bytes content)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(descriptor, content.data + done, content.size - done));
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

static bool write_in_place(const char *path, struct bytes content)
{
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    return descriptor >= 0 && write_all(descriptor, content);
}

static void restore_signals(const sigset_t *mask)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
}

static bool write_by_renaming(const char *path, mode_t mode, struct bytes content)
{
    // Ctrl-C waits until the draft is renamed or gone.
    sigset_t all;
    __attribute__((cleanup(restore_signals))) sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);

    SCRATCH_ARENA(scratch);
    char *draft = text_format(&scratch, "%s/.cudadoctor-XXXXXX", path_folder(&scratch, path));
    AUTO_CLOSE int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    if (write_all(descriptor, content) && fchmod(descriptor, mode) == 0 && fsync(descriptor) == 0 &&
        rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

static mode_t mode_of_a_new_file(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool write_path(const char *path, struct bytes content)
{
    SCRATCH_ARENA(scratch);
    struct stat status;
    if (stat(path, &status) != 0)
        return write_by_renaming(path, mode_of_a_new_file(), content);
    // /dev/stdout and its kin may lead to a regular file that the shell holds open, which must stay.
    const char *target = path_resolve(&scratch, path);
    if (!S_ISREG(status.st_mode) || !target || text_starts(path, "/dev/std") || text_starts(path, "/dev/fd/"))
        return write_in_place(path, content);
    return write_by_renaming(target, status.st_mode & 0777, content);
}

bool write_file(const char *path, struct bytes content, struct error *error)
{
    bool to_standard_output = text_equal(path, "-");
    // A closed pipe or a size limit is then an error like any other.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (to_standard_output ? write_all(STDOUT_FILENO, content) : write_path(path, content))
        return true;
    return cannot_finish(error, "cannot write %s: %s", to_standard_output ? "the output" : path,
                         strerror(errno));
}
