/* Keeps a metric's samples, compactly, in the order that they come. */
#ifndef NAVC_EXTRACT_STORE_SAMPLES_H
#define NAVC_EXTRACT_STORE_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/memory.h"
#include "extract/arena.h"

enum {
    SAMPLE_CHUNK_WORDS = 2048
};

/* Samples under 2^31 take one word, and others two, in chunks of their own. */
typedef struct SampleChunk {
    struct SampleChunk *next;
    uint16_t capacity; /* in words */
    uint16_t used;     /* kept for wide chunks only */
    uint32_t word[];
} SampleChunk;

/* Empty when zeroed. */
typedef struct {
    uint32_t *next, *end;       /* the room in the latest narrow chunk */
    SampleChunk *narrow, *wide; /* the latest of each */
} Samples;

void samples_add_slowly(Samples *samples, Arena *arena, int64_t value);

/* `value` is not negative. */
static inline void samples_add(Samples *samples, Arena *arena, int64_t value)
{
    if (value <= INT32_MAX && samples->next != samples->end)
        *samples->next++ = (uint32_t)value;
    else
        samples_add_slowly(samples, arena, value);
}

typedef struct {
    const uint32_t *word;
    uint16_t count; /* of samples */
    bool wide;
} SampleRun;

typedef VECTOR(SampleRun) SampleSet;

void samples_collect(const Samples *samples, SampleSet *set);

#endif
