/* Chooses the names that each section keeps when it has more than the limit: those with most time.
 */
#include <stdatomic.h>
#include <string.h>

#include "common/hash.h"
#include "extract/measure/labels.h"

typedef struct {
    const Labels *labels;
    const Store *store;
    const WindowSpans *window;
    _Atomic uint64_t *weights[SECTION_COUNT]; /* by unified name; zero for one that is not used */
} Scales;

/* Saves up the weight of the names that a block repeats, which all threads would contend for. */
typedef struct {
    struct {
        _Atomic uint64_t *weight;
        uint64_t amount;
    } held[64];
} Pan;

static void empty_slot(Pan *pan, size_t slot)
{
    if (pan->held[slot].amount)
        atomic_fetch_add_explicit(pan->held[slot].weight, pan->held[slot].amount,
                                  memory_order_relaxed);
    pan->held[slot].amount = 0;
}

static void weigh(const Scales *scales, Pan *pan, SectionId section, int64_t name, int64_t time_ns)
{
    const NameId unified = scales->labels->canonical[name];
    _Atomic uint64_t *weight = &scales->weights[section][unified];
    const size_t slot = unified % COUNT_OF(pan->held);
    if (pan->held[slot].weight != weight)
        empty_slot(pan, slot);
    pan->held[slot].weight = weight;
    pan->held[slot].amount += (uint64_t)time_ns + 1;
}

typedef struct {
    const Scales *scales;
    SeriesId series;
} Weighing;

static void weigh_row(const Weighing *weighing, Pan *pan, uint32_t lane, const int64_t *row)
{
    const Scales *scales = weighing->scales;
    const int64_t time_ns = row[ROW_DURATION];
    if (weighing->series == SERIES_WORK || weighing->series == SERIES_LOOSE_WORK) {
        const WorkClass class = store_class(scales->store, (size_t)row[WORK_CLASS]);
        weigh(scales, pan, labels_work_section(class.kind), class.name, time_ns);
        if (class.kind == EVENT_KERNEL)
            weigh(scales, pan, SECTION_KERNEL_VARIANTS, class.detail, time_ns);
    } else if (weighing->series == SERIES_MESSAGES) {
        weigh(scales, pan, row[MESSAGE_FORM] == FORM_UCX ? SECTION_UCX : SECTION_MPI,
              row[HOST_NAME], time_ns);
    } else if (weighing->series == SERIES_CALLS) {
        weigh(scales, pan, SECTION_API, row[HOST_NAME], time_ns);
    } else if (window_holds(scales->window, lane, row[ROW_START], row[ROW_START] + time_ns)) {
        weigh(scales, pan, SECTION_NVTX, row[HOST_NAME], time_ns);
    }
}

static void weigh_block(void *context, int worker, uint32_t lane, const Rows *rows)
{
    (void)worker;
    Pan pan = {0};
    for (size_t i = 0; i < rows->count; i++)
        weigh_row(context, &pan, lane, rows_at(rows, i));
    for (size_t slot = 0; slot < COUNT_OF(pan.held); slot++)
        empty_slot(&pan, slot);
}

/* Equal weights are told apart by a hash first, which spares a look at the text. */
enum {
    LIGHTNESS,
    TEXT_HASH,
    NAME,
    CANDIDATE_WIDTH
};

static int compare_candidates(const void *left, const void *right, void *names)
{
    const int64_t *a = left;
    const int64_t *b = right;
    const int order = rows_compare(a, b, LIGHTNESS, NAME);
    return order ? order
                 : strcmp(names_text(names, (NameId)a[NAME]), names_text(names, (NameId)b[NAME]));
}

static int64_t weight_of(const _Atomic uint64_t *weights, size_t id)
{
    return (int64_t)(atomic_load_explicit(&weights[id], memory_order_relaxed) & INT64_MAX);
}

/* Marks the heaviest names, and gives the number of those left out. */
static int64_t keep_heaviest(const _Atomic uint64_t *weights, const Names *names, size_t limit,
                             bool *kept)
{
    /* A histogram finds the weight at which the limit falls; only names that close are sorted. */
    const size_t count = names_count(names);
    size_t in_bin[HISTOGRAM_BINS] = {0};
    size_t used = 0;
    for (size_t id = 0; id < count; id++) {
        if (weights[id]) {
            in_bin[histogram_bin(weight_of(weights, id))]++;
            used++;
        }
    }
    size_t room = limit;
    int32_t edge = HISTOGRAM_BINS - 1;
    for (; edge >= 0 && in_bin[edge] <= room; edge--)
        room -= in_bin[edge];

    Rows candidates = {.width = CANDIDATE_WIDTH};
    for (NameId id = 0; used && id < count; id++) {
        const int32_t bin = weights[id] ? histogram_bin(weight_of(weights, id)) : INT32_MIN;
        kept[id] |= bin > edge;
        if (bin == edge) {
            int64_t *row = rows_add(&candidates);
            row[LIGHTNESS] = -weight_of(weights, id);
            row[TEXT_HASH] = (int64_t)hash_bytes(0, names_text(names, id), names_length(names, id));
            row[NAME] = id;
        }
    }
    if (candidates.count)
        qsort_r(candidates.values, candidates.count, CANDIDATE_WIDTH * sizeof(int64_t),
                compare_candidates, (void *)names);
    for (size_t i = 0; i < room && i < candidates.count; i++)
        kept[rows_at(&candidates, i)[NAME]] = true;
    rows_free(&candidates);
    return used > limit ? (int64_t)(used - limit) : 0;
}

bool *folding_choose(Labels *labels, const Names *names, const Store *store,
                     const WindowSpans *window, size_t name_limit)
{
    const size_t count = names_count(names);
    bool *kept = memory_new(count, sizeof *kept);
    if (count <= name_limit) {
        for (size_t id = 0; id < labels->name_count; id++)
            kept[labels->canonical[id]] = true;
        return kept;
    }
    static const SeriesId weighed[] = {SERIES_RANGES, SERIES_CALLS, SERIES_MESSAGES, SERIES_WORK,
                                       SERIES_LOOSE_WORK};
    Scales scales = {.labels = labels, .store = store, .window = window};
    for (int s = 0; s < SECTION_COUNT; s++)
        scales.weights[s] = memory_new(count, sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(weighed); i++)
        series_visit(&store->series[weighed[i]], store->workers, weigh_block,
                     &(Weighing){&scales, weighed[i]});

#pragma omp parallel for num_threads(store->workers) schedule(dynamic)
    for (int s = 0; s < SECTION_COUNT; s++) {
        bool *heaviest = memory_new(count, sizeof *heaviest);
        labels->folded_names[s] = keep_heaviest(scales.weights[s], names, name_limit, heaviest);
#pragma omp critical(folding_kept)
        for (size_t id = 0; id < count; id++)
            kept[id] |= heaviest[id];
        free(heaviest);
        free((void *)scales.weights[s]);
    }
    return kept;
}
