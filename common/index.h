/* Numbers distinct keys 0, 1, 2, ... in the order that they are first seen: the project's hash
 * table. Keep the values in an array beside it. For one thread at a time. */
#ifndef NAVC_COMMON_INDEX_H
#define NAVC_COMMON_INDEX_H

#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/memory.h"

#define INDEX_ABSENT SIZE_MAX

typedef struct {
    uint64_t hash;
    size_t offset, length;
} IndexKey;

/* Empty when zeroed. Keys are copied. A struct used as a key must have no padding. */
typedef struct {
    VECTOR(IndexKey) keys;
    Buffer bytes;
    size_t *slots; /* a key's number plus one, or zero */
    size_t slot_count;
} Index;

/* The key's number. It is new if it equals what `index->keys.count` was before the call. */
size_t index_add(Index *index, const void *key, size_t length);
size_t index_add_text(Index *index, const char *key);

/* The key's number, or INDEX_ABSENT. */
size_t index_find(const Index *index, const void *key, size_t length);
size_t index_find_text(const Index *index, const char *key);

/* A key's bytes, unaligned and followed by a NUL; good until the next key is added. */
const char *index_key(const Index *index, size_t number);

void index_free(Index *index);

#endif
