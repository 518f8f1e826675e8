#include "report/scaling/work.h"

#include "report/scaling/costs.h"
#include "report/scaling/steps.h"
#include "report/scaling/timing.h"

#define AGREEING_SHARE 0.9   /* of all launches, whose names must have moved together, */
#define AGREEING_FACTOR 1.25 /* to within this factor */
#define ANCHOR_LAUNCHES 10   /* names launched this often, and as often in both runs, */
#define ANCHOR_SHARE 0.25    /* vouch for equal work if they hold this share of the time */
#define KEPT_SIZE 0.75       /* pieces that are shared out stay at least this large */
#define OTHER_SIZE 1.75      /* pieces that differ in size by this factor were cut differently */

/* Two runs, and the factors on a worker's counts that leave the work equal. */
typedef struct {
    const Report *report;
    size_t base, run;
    double tolerance;
    double shared; /* the factor if a fixed list of pieces is shared out; otherwise 1 */
} Pair;

/* One name's count on a worker of the run, over that in the base. */
typedef struct {
    double factor;
    double launches, time_ns;
    bool kept;
} Vote;

static const GroupTiming *group_of(const Report *report, size_t run)
{
    return &report->timing->groups[report->runs[run].group];
}

static double size_of(const Report *report, size_t run)
{
    const double count = group_of(report, run)->count;
    return isnan(count) ? costs_sharers(report, run, SECTION_KERNELS) : count;
}

/* A worker's compute in the run over that in the base; NAN if the profiles do not tell. */
static double compute_ratio(const Pair *pair)
{
    const RunTiming *runs = pair->report->timing->runs;
    return number_ratio(runs[pair->run].part_ns[PART_COMPUTE],
                        runs[pair->base].part_ns[PART_COMPUTE]);
}

/* With data parallelism each worker takes fewer steps of the same size. Fewer steps that are also
 * smaller are a shorter capture of a divided domain. */
static double shared_factor(const Pair *pair)
{
    const double factor = size_of(pair->report, pair->base) / size_of(pair->report, pair->run);
    const double piece = compute_ratio(pair) / factor;
    if (pair->report->options->scaling == SCALING_WEAK ||
        (factor < 1 ? piece < KEPT_SIZE : piece > 1 / KEPT_SIZE))
        return 1;
    return factor;
}

static bool keeps_count(const Pair *pair, double base, double count)
{
    if (fabs(count - base) <= pair->tolerance * base)
        return true;
    /* Pieces do not divide evenly, so a worker of the larger run may get one more or less. */
    const double rounding = fmax(1, pair->shared);
    return pair->shared != 1 &&
           fabs(count - base * pair->shared) <= fmax(rounding, pair->tolerance * count);
}

static int compare_votes(const void *left, const void *right)
{
    return COMPARE(((const Vote *)left)->factor, ((const Vote *)right)->factor);
}

/* Fusing away most of a swarm of small kernels moves nearly all launches, but not the large ones.
 */
static bool is_anchored(const Vote *votes, size_t count)
{
    double all_ns = 0;
    double anchors_ns = 0;
    for (size_t i = 0; i < count; i++) {
        all_ns += votes[i].time_ns;
        if (votes[i].kept && votes[i].launches >= ANCHOR_LAUNCHES)
            anchors_ns += votes[i].time_ns;
    }
    return anchors_ns > ANCHOR_SHARE * all_ns;
}

/* The factor by which nearly all launches moved, or NAN. */
static double common_factor(Vote *votes, size_t count)
{
    memory_sort(votes, count, sizeof *votes, compare_votes);
    double all = 0;
    for (size_t i = 0; i < count; i++)
        all += votes[i].launches;
    double median = NAN;
    double below = 0;
    for (size_t i = 0; i < count && below < all / 2; i++) {
        below += votes[i].launches;
        median = votes[i].factor;
    }
    double agreeing = 0;
    for (size_t i = 0; i < count; i++)
        if (!votes[i].kept && (votes[i].factor > 1) == (median > 1) &&
            fabs(log(votes[i].factor / median)) <= log(AGREEING_FACTOR))
            agreeing += votes[i].launches;
    return agreeing >= AGREEING_SHARE * all ? median : (double)NAN;
}

/* False if the section has no repeated name that both runs share, and so cannot tell. */
static bool count_votes(const Pair *pair, SectionId section, double *factor)
{
    const Report *report = pair->report;
    const Section *base = &report->runs[pair->base].profile->section[section];
    const double base_sharers = costs_sharers(report, pair->base, section);
    const double sharers = costs_sharers(report, pair->run, section);
    VECTOR(Vote) votes = {0};
    for (size_t i = 0; i < base->entries.count; i++) {
        const Entry *entry = &base->entries.items[i];
        const Entry *other =
            profile_find(&report->runs[pair->run].profile->section[section], entry->name);
        if (!other || costs_is_nccl(section, entry->name))
            continue;
        const double before = (double)stats_count(entry->metric[METRIC_DURATION]) / base_sharers;
        const double after = (double)stats_count(other->metric[METRIC_DURATION]) / sharers;
        if (before > 0 && after > 0 && fmax(before, after) >= 2)
            VECTOR_PUSH(&votes, (Vote){after / before, fmin(before, after),
                                       (double)stats_total(entry->metric[METRIC_DURATION]),
                                       keeps_count(pair, before, after)});
    }
    *factor = is_anchored(votes.items, votes.count) ? (double)NAN
                                                    : common_factor(votes.items, votes.count);
    free(votes.items);
    return votes.count > 0;
}

/* Whether launches changed size against their number, as when a batch is doubled. Captures of one
 * length are fixed windows instead, in which faster launches are also more. */
static bool was_recut(const Pair *pair, double factor)
{
    const RunTiming *runs = pair->report->timing->runs;
    if (fabs(runs[pair->run].time_ns / runs[pair->base].time_ns - 1) <= pair->tolerance)
        return false;
    const double ideal = pair->report->options->scaling == SCALING_WEAK
                             ? 1
                             : size_of(pair->report, pair->base) / size_of(pair->report, pair->run);
    const double size = log(compute_ratio(pair) / ideal / factor);
    return size * log(factor) < 0 && fabs(size) >= fmax(log(OTHER_SIZE), fabs(log(factor)) / 2);
}

WorkDifference work_compare(const Report *report, size_t base_run, size_t run)
{
    static const struct {
        SectionId section;
        const char *witness;
    } witnesses[] = {{SECTION_KERNELS, "kernel launches"},
                     {SECTION_GRAPHS, "graph launches"},
                     {SECTION_NVTX, "ranges"},
                     {SECTION_MPI, "MPI calls"}};
    Pair pair = {report, base_run, run,
                 config_number(report->options->config, "scaling.work_tolerance_percent") / 100, 1};
    pair.shared = shared_factor(&pair);
    const char *step = report->timing->suggested_step;
    if (step) {
        const double before = (double)steps_count(report->runs[base_run].profile, step);
        const double after = (double)steps_count(report->runs[run].profile, step);
        return (WorkDifference){keeps_count(&pair, before, after) ? (double)NAN : after / before,
                                "steps"};
    }
    const bool same_size = size_of(report, base_run) == size_of(report, run);
    for (size_t i = 0; i < COUNT_OF(witnesses); i++) {
        double factor = NAN;
        /* More ranks have more neighbours, and so make more MPI calls for the same work. */
        if ((witnesses[i].section != SECTION_MPI || same_size) &&
            count_votes(&pair, witnesses[i].section, &factor))
            return (WorkDifference){was_recut(&pair, factor) ? (double)NAN : factor,
                                    witnesses[i].witness};
    }
    return (WorkDifference){NAN, NULL};
}
