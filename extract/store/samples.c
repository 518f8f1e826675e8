#include "extract/store/samples.h"

#include "common/number.h"

enum {
    FIRST_CHUNK_WORDS = 2
};

static SampleChunk *add_chunk(SampleChunk **latest, Arena *arena)
{
    const size_t words = *latest ? (size_t)number_min(4 * (*latest)->capacity, SAMPLE_CHUNK_WORDS)
                                 : FIRST_CHUNK_WORDS;
    SampleChunk *chunk = arena_new(arena, sizeof *chunk + words * sizeof *chunk->word);
    chunk->next = *latest;
    chunk->capacity = (uint16_t)words;
    return *latest = chunk;
}

void samples_add_slowly(Samples *samples, Arena *arena, int64_t value)
{
    if (value <= INT32_MAX) {
        SampleChunk *chunk = add_chunk(&samples->narrow, arena);
        chunk->word[0] = (uint32_t)value;
        samples->next = chunk->word + 1;
        samples->end = chunk->word + chunk->capacity;
        return;
    }
    SampleChunk *chunk = samples->wide;
    if (!chunk || chunk->used == chunk->capacity)
        chunk = add_chunk(&samples->wide, arena);
    chunk->word[chunk->used++] = (uint32_t)value;
    chunk->word[chunk->used++] = (uint32_t)(value >> 32);
}

void samples_collect(const Samples *samples, SampleSet *set)
{
    for (const SampleChunk *chunk = samples->narrow; chunk; chunk = chunk->next) {
        const ptrdiff_t count =
            chunk == samples->narrow ? samples->next - chunk->word : chunk->capacity;
        VECTOR_PUSH(set, (SampleRun){chunk->word, (uint16_t)count, false});
    }
    for (const SampleChunk *chunk = samples->wide; chunk; chunk = chunk->next)
        VECTOR_PUSH(set, (SampleRun){chunk->word, chunk->used / 2, true});
}
