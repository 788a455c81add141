// Memory that is freed all at once, and lists that live in it.
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Zeroed, an arena is empty and ready.
struct arena {
    struct arena_block *newest;
    char *spare; // what is left of the block that small things share
    size_t spare_bytes;
    size_t block_bytes;
};

// Ends the program with status 3.
_Noreturn void out_of_memory(void);

// Zeroed memory. Running out ends the program, so no caller checks.
void *arena_alloc(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t bytes) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);
// Moves everything from `other`, a thread's own arena for one, into `arena`.
void arena_adopt(struct arena *arena, struct arena *other);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

// Declares an arena that is freed at the end of the scope.
#define SCRATCH_ARENA(name) __attribute__((cleanup(arena_free))) struct arena name = {0}

// A list holds pointers, so its elements stay where they are while it grows. Zeroed, it is empty.
#define LIST_MEMBERS(type) \
    type **items; \
    size_t count
#define LIST(type) \
    struct { \
        LIST_MEMBERS(type); \
    }

struct strings {
    LIST_MEMBERS(const char);
};

// Returns `items`, or a larger copy of it, with room for one more than `count`.
void *list_with_room(struct arena *arena, void *items, size_t count) __attribute__((returns_nonnull));

// Appends a pointer, and gives it back.
#define list_append(arena, list, pointer) \
    ({ \
        typeof(*(list).items) appended_ = (pointer); \
        (list).items = list_with_room(arena, (list).items, (list).count); \
        (list).items[(list).count++] = appended_; \
    })

// Appends a new zeroed element, and gives a pointer to it.
#define list_add(arena, list) list_append(arena, list, arena_alloc(arena, sizeof(**(list).items)))

// Declares `item` and points it at each element in turn. Elements are never NULL.
#define for_each(item, list) \
    for (typeof(**(list).items) *item = NULL, **item##_at = (list).items, \
                                **item##_end = item##_at ? item##_at + (list).count : NULL; \
         item##_at != item##_end && (item = *item##_at, 1); item##_at++)
