#include "cudadoctor/base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cudadoctor/base/error.h"

struct arena_block {
    struct arena_block *older;
    max_align_t data[];
};

// Most arenas are a function's scratch, so blocks begin small and then double.
enum { FIRST_BLOCK_BYTES = 256, LARGEST_BLOCK_BYTES = 16 << 10, FIRST_LIST_CAPACITY = 4 };

// AddressSanitizer sees the bounds only of what has a block to itself.
#ifdef __has_feature
#define IS_SANITIZED __has_feature(address_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define IS_SANITIZED 1
#else
#define IS_SANITIZED 0
#endif

void out_of_memory(void)
{
    fputs("cudadoctor: out of memory\n", stderr);
    _exit(EXIT_CANNOT_FINISH);
}

static void *add_block(struct arena *arena, struct arena_block *block)
{
    if (!block)
        out_of_memory();
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    if (IS_SANITIZED || bytes > LARGEST_BLOCK_BYTES / 4)
        return add_block(arena,
                         bytes < PTRDIFF_MAX / 2 ? calloc(1, sizeof(struct arena_block) + bytes) : NULL);
    bytes = roundup(MAX(bytes, 1), _Alignof(max_align_t));
    if (bytes > arena->spare_bytes) {
        arena->block_bytes = MIN(MAX(2 * arena->block_bytes, FIRST_BLOCK_BYTES), LARGEST_BLOCK_BYTES);
        arena->spare_bytes = MAX(arena->block_bytes, bytes);
        arena->spare = add_block(arena, malloc(sizeof(struct arena_block) + arena->spare_bytes));
    }
    arena->spare_bytes -= bytes;
    return memset(arena->spare + arena->spare_bytes, 0, bytes);
}

void *arena_copy(struct arena *arena, const void *data, size_t bytes)
{
    void *copy = arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (struct arena){0};
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena_block **oldest = &other->newest;
    while (*oldest)
        oldest = &(*oldest)->older;
    *oldest = arena->newest;
    *arena = *other;
    *other = (struct arena){0};
}

// The capacity is not stored: a list is full when its count reaches a power of two.
void *list_with_room(struct arena *arena, void *items, size_t count)
{
    if (count == 0)
        return arena_alloc(arena, FIRST_LIST_CAPACITY * sizeof(void *));
    if (count < FIRST_LIST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_alloc(arena, 2 * count * sizeof(void *)), items, count * sizeof(void *));
}
