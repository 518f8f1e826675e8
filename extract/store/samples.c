/* One pass gives the histogram, and so the bin of each sample that a quantile needs. Each further
 * pass counts the next bits of the samples that share the bits found so far: a radix selection. */
#include "extract/store/samples.h"

#include <string.h>

#include "common/number.h"

enum {
    FIRST_CHUNK_WORDS = 2,
    PIECE_CHUNKS = 256, /* what one thread takes of a large set */
    MOST_TARGETS = 2 * QUANTILE_COUNT,
    LEAST_DIGIT_BITS = 4,
    MOST_DIGIT_BITS = 12,
};

__extension__ typedef unsigned __int128 Wide;

void samples_add_slowly(Samples *samples, Arena *arena, int64_t value)
{
    const bool wide = value > UINT32_MAX;
    SampleChunk **latest = wide ? &samples->wide : &samples->narrow;
    SampleChunk *chunk = *latest;
    if (!chunk || chunk->used == chunk->capacity) {
        const size_t words =
            chunk ? (size_t)number_min(4 * chunk->capacity, SAMPLE_CHUNK_WORDS) : FIRST_CHUNK_WORDS;
        chunk = arena_new(arena, sizeof *chunk + words * sizeof *chunk->word);
        chunk->next = *latest;
        chunk->capacity = (uint16_t)words;
        chunk->wide = wide;
        *latest = chunk;
    }
    chunk->word[chunk->used++] = (uint32_t)value;
    if (wide)
        chunk->word[chunk->used++] = (uint32_t)(value >> 32);
}

void samples_collect(const Samples *samples, SampleSet *set)
{
    for (const SampleChunk *chunk = samples->narrow; chunk; chunk = chunk->next)
        VECTOR_PUSH(set, chunk);
    for (const SampleChunk *chunk = samples->wide; chunk; chunk = chunk->next)
        VECTOR_PUSH(set, chunk);
}

static size_t unpack(const SampleChunk *chunk, int64_t *values)
{
    const size_t count = chunk->wide ? chunk->used / 2U : chunk->used;
    if (chunk->wide)
        for (size_t i = 0; i < count; i++)
            values[i] = (int64_t)chunk->word[2 * i + 1] << 32 | chunk->word[2 * i];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = chunk->word[i];
    return count;
}

/* A sample being looked for: the one of this rank among those that agree with `low` in all but
 * their last `unknown_bits`. */
typedef struct {
    int64_t position; /* among all the samples */
    int64_t rank, low;
    int unknown_bits, digit_bits;
    size_t counts_at;    /* where the counts of its next digit are */
    uint8_t next_in_bin; /* another target's number plus one, or zero */
} Target;

/* What a pass finds in one piece of the set. */
typedef struct {
    int64_t count, min, max;
    Wide sum;
    Wide squares; /* of the distances from the mean rounded down; exact, with the carries below */
    uint64_t carries;
    uint32_t *counts;
} Piece;

typedef struct {
    const SampleSet *set;
    Piece *pieces;
    size_t piece_count;
    int64_t centre;
    Target targets[MOST_TARGETS];
    size_t target_count;
    uint8_t first_in_bin[HISTOGRAM_BINS];
} Selection;

typedef void Pass(const Selection *selection, const int64_t *values, size_t count, Piece *piece);

static void count_bins(const Selection *selection, const int64_t *values, size_t count,
                       Piece *piece)
{
    (void)selection;
    Piece found = *piece;
    for (size_t i = 0; i < count; i++) {
        found.min = number_min(found.min, values[i]);
        found.max = number_max(found.max, values[i]);
        found.sum += (uint64_t)values[i];
        found.counts[histogram_bin(values[i])]++;
    }
    found.count += (int64_t)count;
    *piece = found;
}

static void count_digits(const Selection *selection, const int64_t *values, size_t count,
                         Piece *piece)
{
    /* Two loops, since whether a sample is in a wanted bin is a branch that cannot be predicted. */
    int64_t wanted[SAMPLE_CHUNK_WORDS];
    size_t wanted_count = 0;
    for (size_t i = 0; i < count; i++) {
        wanted[wanted_count] = values[i];
        wanted_count += selection->first_in_bin[histogram_bin(values[i])] != 0;
    }
    for (size_t i = 0; i < wanted_count; i++) {
        for (uint8_t t = selection->first_in_bin[histogram_bin(wanted[i])]; t;) {
            const Target *target = &selection->targets[t - 1];
            const uint64_t offset = (uint64_t)(wanted[i] - target->low);
            if (offset >> target->unknown_bits == 0)
                piece->counts[target->counts_at +
                              (offset >> (target->unknown_bits - target->digit_bits))]++;
            t = target->next_in_bin;
        }
    }
}

static void count_digits_and_squares(const Selection *selection, const int64_t *values,
                                     size_t count, Piece *piece)
{
    Wide squares = piece->squares;
    uint64_t carries = piece->carries;
    for (size_t i = 0; i < count; i++) {
        const uint64_t distance = (uint64_t)llabs(values[i] - selection->centre);
        carries += __builtin_add_overflow(squares, (Wide)distance * distance, &squares);
    }
    piece->squares = squares;
    piece->carries = carries;
    count_digits(selection, values, count, piece);
}

static void run_piece(const Selection *selection, Pass *pass, size_t number, size_t counter_count)
{
    Piece *piece = &selection->pieces[number];
    free(piece->counts);
    piece->counts = memory_new(counter_count, sizeof *piece->counts);
    int64_t values[SAMPLE_CHUNK_WORDS];
    const SampleSet *set = selection->set;
    for (size_t i = number * PIECE_CHUNKS; i < set->count && i < (number + 1) * PIECE_CHUNKS; i++)
        pass(selection, values, unpack(set->items[i], values), piece);
}

static void run_pass(const Selection *selection, Pass *pass, size_t counter_count)
{
    if (selection->piece_count == 1) {
        run_piece(selection, pass, 0, counter_count);
        return;
    }
#pragma omp taskloop
    for (size_t number = 0; number < selection->piece_count; number++)
        run_piece(selection, pass, number, counter_count);
}

static int64_t counter(const Selection *selection, size_t at)
{
    int64_t count = 0;
    for (size_t p = 0; p < selection->piece_count; p++)
        count += selection->pieces[p].counts[at];
    return count;
}

/* Fills in all but the deviation and the quantiles, and gives the exact sum. */
static Wide make_histogram(Selection *selection, Stats *stats)
{
    for (size_t p = 0; p < selection->piece_count; p++)
        selection->pieces[p].min = INT64_MAX;
    run_pass(selection, count_bins, HISTOGRAM_BINS);
    Wide sum = 0;
    stats->min = INT64_MAX;
    for (size_t p = 0; p < selection->piece_count; p++) {
        const Piece *piece = &selection->pieces[p];
        stats->count += piece->count;
        stats->min = number_min(stats->min, piece->min);
        stats->max = number_max(stats->max, piece->max);
        sum += piece->sum;
    }
    stats->total = sum < INT64_MAX ? (int64_t)sum : INT64_MAX;
    stats->mean = (double)sum / (double)stats->count;
    VECTOR(HistogramBin) bins = {0};
    for (int32_t bin = histogram_bin(stats->min); bin <= histogram_bin(stats->max); bin++) {
        const int64_t count = counter(selection, (size_t)bin);
        if (count)
            VECTOR_PUSH(&bins, (HistogramBin){bin, count});
    }
    stats->histogram = (Histogram){bins.items, bins.count};
    return sum;
}

/* Adds the target for a position the first time that it is asked for. */
static Target *target_at(Selection *selection, int64_t position)
{
    for (size_t t = 0; t < selection->target_count; t++)
        if (selection->targets[t].position == position)
            return &selection->targets[t];
    Target *target = &selection->targets[selection->target_count++];
    *target = (Target){.position = position};
    return target;
}

static void place_in_bin(Target *target, const Stats *stats)
{
    const HistogramBin *bin = stats->histogram.bins;
    for (target->rank = target->position; target->rank >= bin->count; bin++)
        target->rank -= bin->count;
    const bool all_equal = stats->min == stats->max;
    target->low = all_equal ? stats->min : histogram_lowest(bin->bin);
    target->unknown_bits = all_equal ? 0 : histogram_width_bits(bin->bin);
}

/* Gives each unfinished target its counters, shared with any that agree so far; returns how many.
 */
static size_t plan_digits(Selection *selection, int digit_bits)
{
    memset(selection->first_in_bin, 0, sizeof selection->first_in_bin);
    size_t counter_count = 0;
    for (size_t t = 0; t < selection->target_count; t++) {
        Target *target = &selection->targets[t];
        target->digit_bits = target->unknown_bits < digit_bits ? target->unknown_bits : digit_bits;
        if (!target->digit_bits)
            continue;
        uint8_t *link = &selection->first_in_bin[histogram_bin(target->low)];
        while (*link && selection->targets[*link - 1].low != target->low)
            link = &selection->targets[*link - 1].next_in_bin;
        if (*link) {
            target->counts_at = selection->targets[*link - 1].counts_at;
            continue;
        }
        *link = (uint8_t)(t + 1);
        target->next_in_bin = 0;
        target->counts_at = counter_count;
        counter_count += (size_t)1 << target->digit_bits;
    }
    return counter_count;
}

static void take_digit(const Selection *selection, Target *target)
{
    size_t digit = 0;
    for (int64_t count = 0; (count = counter(selection, target->counts_at + digit)) <= target->rank;
         digit++)
        target->rank -= count;
    target->unknown_bits -= target->digit_bits;
    target->low += (int64_t)digit << target->unknown_bits;
}

static void select_targets(Selection *selection, const Stats *stats)
{
    for (size_t t = 0; t < selection->target_count; t++)
        place_in_bin(&selection->targets[t], stats);
    if (stats->min == stats->max)
        return;
    /* Counters must be cleared and searched, so few samples get few. */
    const int digit_bits =
        (int)number_max(number_min(62 - __builtin_clzll((uint64_t)stats->count), MOST_DIGIT_BITS),
                        LEAST_DIGIT_BITS);
    Pass *pass = count_digits_and_squares;
    for (size_t counters = plan_digits(selection, digit_bits); counters || pass != count_digits;
         counters = plan_digits(selection, digit_bits)) {
        run_pass(selection, pass, counters);
        pass = count_digits;
        for (size_t t = 0; t < selection->target_count; t++)
            if (selection->targets[t].digit_bits)
                take_digit(selection, &selection->targets[t]);
    }
}

static double deviation(const Selection *selection, Wide sum, int64_t count)
{
    Wide squares = 0;
    uint64_t carries = 0;
    for (size_t p = 0; p < selection->piece_count; p++)
        carries += selection->pieces[p].carries +
                   __builtin_add_overflow(squares, selection->pieces[p].squares, &squares);
    /* The centre falls short of the mean by excess / count, which adds excess² / count. */
    const double excess = (double)(sum % (uint64_t)count);
    const double total =
        (double)carries * 0x1p128 + (double)squares - excess * excess / (double)count;
    return count > 1 && total > 0 ? sqrt(total / (double)(count - 1)) : 0;
}

/* Asked once before the selection, to learn the positions, and once after. */
static int64_t sample_at(const void *context, int64_t position)
{
    return target_at(*(Selection *const *)context, position)->low;
}

Stats *samples_summarise(const SampleSet *set)
{
    if (!set->count)
        return NULL;
    Selection *selection = memory_new(1, sizeof *selection);
    selection->set = set;
    selection->piece_count = (set->count + PIECE_CHUNKS - 1) / PIECE_CHUNKS;
    selection->pieces = memory_new(selection->piece_count, sizeof *selection->pieces);

    Stats *stats = memory_new(1, sizeof *stats);
    const Wide sum = make_histogram(selection, stats);
    selection->centre = (int64_t)(sum / (uint64_t)stats->count);
    stats_set_quantiles(stats, sample_at, &selection);
    select_targets(selection, stats);
    stats_set_quantiles(stats, sample_at, &selection);
    stats->stddev = deviation(selection, sum, stats->count);

    for (size_t p = 0; p < selection->piece_count; p++)
        free(selection->pieces[p].counts);
    free(selection->pieces);
    free(selection);
    return stats;
}
