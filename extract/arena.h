/* Memory for many small objects that die together. For one thread at a time.
 *
 * Large arenas ask for huge pages: faulting in small ones costs more than filling them. */
#ifndef NAVC_EXTRACT_ARENA_H
#define NAVC_EXTRACT_ARENA_H

#include <stddef.h>

/* Empty when zeroed. */
typedef struct {
    struct ArenaChunk *chunks;
    char *next;
    size_t room, total;
} Arena;

/* Zeroed, and aligned to eight bytes. */
void *arena_new(Arena *arena, size_t size) __attribute__((returns_nonnull));

void arena_free(Arena *arena);

#endif
