#include "common/index.h"

#include <string.h>

#include "common/hash.h"

/* The slot that holds the key, or the empty one where it belongs. */
static size_t *find_slot(const Index *index, uint64_t hash, const void *key, size_t length)
{
    const size_t mask = index->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        if (!index->slots[at])
            return &index->slots[at];
        const IndexKey *held = &index->keys.items[index->slots[at] - 1];
        if (held->hash == hash && held->length == length &&
            memcmp(index->bytes.text + held->offset, key, length) == 0)
            return &index->slots[at];
    }
}

static void grow(Index *index)
{
    free(index->slots);
    index->slot_count = index->slot_count ? 2 * index->slot_count : 16;
    index->slots = memory_new(index->slot_count, sizeof *index->slots);
    for (size_t i = 0; i < index->keys.count; i++) {
        const IndexKey *key = &index->keys.items[i];
        *find_slot(index, key->hash, index_key(index, i), key->length) = i + 1;
    }
}

size_t index_add(Index *index, const void *key, size_t length)
{
    if (2 * index->keys.count >= index->slot_count)
        grow(index);
    const uint64_t hash = hash_bytes(0, key, length);
    size_t *slot = find_slot(index, hash, key, length);
    if (!*slot) {
        VECTOR_PUSH(&index->keys, (IndexKey){hash, index->bytes.length, length});
        buffer_add_bytes(&index->bytes, key, length);
        buffer_add_char(&index->bytes, '\0');
        *slot = index->keys.count;
    }
    return *slot - 1;
}

size_t index_add_text(Index *index, const char *key)
{
    return index_add(index, key, strlen(key));
}

size_t index_find(const Index *index, const void *key, size_t length)
{
    if (!index->slot_count)
        return INDEX_ABSENT;
    const size_t held = *find_slot(index, hash_bytes(0, key, length), key, length);
    return held ? held - 1 : INDEX_ABSENT;
}

size_t index_find_text(const Index *index, const char *key)
{
    return index_find(index, key, strlen(key));
}

const char *index_key(const Index *index, size_t number)
{
    return index->bytes.text + index->keys.items[number].offset;
}

void index_free(Index *index)
{
    free(index->keys.items);
    buffer_free(&index->bytes);
    free(index->slots);
    *index = (Index){0};
}
