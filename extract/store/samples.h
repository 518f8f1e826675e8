/* Keeps a metric's samples, and works out their exact statistics without sorting them. */
#ifndef NAVC_EXTRACT_STORE_SAMPLES_H
#define NAVC_EXTRACT_STORE_SAMPLES_H

#include "common/memory.h"
#include "common/stats.h"
#include "extract/arena.h"

enum {
    SAMPLE_CHUNK_WORDS = 2048
};

/* Samples that fit in 32 bits take one word, and others two, in chunks of their own. */
typedef struct SampleChunk {
    struct SampleChunk *next;
    uint16_t used, capacity; /* in words */
    bool wide;
    uint32_t word[];
} SampleChunk;

/* Empty when zeroed. */
typedef struct {
    SampleChunk *narrow, *wide; /* the latest of each */
} Samples;

void samples_add_slowly(Samples *samples, Arena *arena, int64_t value);

/* `value` is not negative. */
static inline void samples_add(Samples *samples, Arena *arena, int64_t value)
{
    SampleChunk *chunk = samples->narrow;
    if (value <= UINT32_MAX && chunk && chunk->used < chunk->capacity)
        chunk->word[chunk->used++] = (uint32_t)value;
    else
        samples_add_slowly(samples, arena, value);
}

typedef VECTOR(const SampleChunk *) SampleSet;

void samples_collect(const Samples *samples, SampleSet *set);

/* NULL for no samples. The result does not depend on their order. Within a parallel region, threads
 * that have run out of work help with a large set. */
Stats *samples_summarise(const SampleSet *set);

#endif
