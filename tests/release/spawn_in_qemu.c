// A worker is the binary executed again, which a kernel of another kind cannot do. Preloaded in qemu, this
// starts another qemu for it. QEMU_PATH names that, and the other QEMU_ variables carry its options.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    typeof(posix_spawn) *real = dlsym(RTLD_NEXT, "posix_spawn");
    char *emulated[] = {getenv("QEMU_PATH"), realpath(path, NULL), arguments[1], NULL};
    return real(pid, emulated[0], actions, attributes, emulated, environment);
}
