/* Rules for what differs from the baseline: the whole time, and single names. */
#include <string.h>

#include "report/findings/rules.h"
#include "report/scaling/repeats.h"
#include "report/scaling/scaling.h"
#include "report/tables/comparison.h"

static const char *label_of(const Report *report, size_t group)
{
    return report->groups.items[group].label;
}

static const GroupTiming *baseline_of(const Report *report)
{
    return &report->timing->groups[report->baseline];
}

/* The configuration furthest from the baseline in the direction of `sign`; the baseline if none. */
static size_t furthest_group(const Report *report, double sign)
{
    const GroupTiming *groups = report->timing->groups;
    size_t found = report->baseline;
    for (size_t i = 0; i < report->timing->group_count; i++)
        if (!isnan(groups[i].speedup) &&
            sign * groups[i].time.median > sign * groups[found].time.median)
            found = i;
    return found;
}

/* The part of the time that moved most in the direction of `sign`; PART_COUNT if none is known. */
static TimePart tell_part(Finding *finding, const GroupTiming *base, const GroupTiming *group,
                          double sign)
{
    static const char *const nouns[PART_COUNT] = {"Compute time", "Exposed communication",
                                                  "Transfer time", "Idle time"};
    TimePart found = PART_COUNT;
    double most_ns = 0;
    for (TimePart part = 0; part < PART_COUNT; part++) {
        const double moved_ns = sign * (group->part_ns[part] - base->part_ns[part]);
        if (moved_ns > most_ns) {
            found = part;
            most_ns = moved_ns;
        }
    }
    if (found != PART_COUNT)
        inquiry_say(&finding->evidence, "%s moved most, from %s to %s.", nouns[found],
                    TIME(base->part_ns[found]), TIME(group->part_ns[found]));
    return found;
}

/* A range's idle time on the mean device, and in a step under --step. */
static double idle_within(const Report *report, size_t run, const Entry *range)
{
    const RunTiming *timing = &report->timing->runs[run];
    const double shares = (double)timing->workers.count * fmax(number_real(timing->steps), 1);
    return range ? number_ratio(number_real(range->tally[TALLY_IDLE_NS]), shares) : 0;
}

/* Names the range in which the GPU idles longer in the slower run, if one explains half of that.
 * Ranges that launch most of the work, such as the main loop, explain nothing. */
static void tell_idle_range(const Report *report, Finding *finding, const GroupTiming *slow,
                            const GroupTiming *fast)
{
    const Profile *profile = report->runs[slow->middle[0]].profile;
    const Section *others = &report->runs[fast->middle[0]].profile->section[SECTION_NVTX];
    const Section *ranges = &profile->section[SECTION_NVTX];
    const double most_work_ns = totals_of(profile).gpu_ns / 2;
    const Entry *found = NULL;
    double most_ns = (slow->part_ns[PART_IDLE] - fast->part_ns[PART_IDLE]) / 2;
    for (size_t i = 0; i < ranges->entries.count && !report->options->no_communication; i++) {
        const Entry *range = &ranges->entries.items[i];
        const double more_ns =
            idle_within(report, slow->middle[0], range) -
            idle_within(report, fast->middle[0], profile_find(others, range->name));
        if (more_ns > most_ns && number_real(range->tally[TALLY_GPU_NS]) <= most_work_ns) {
            found = range;
            most_ns = more_ns;
        }
    }
    if (found)
        inquiry_say(&finding->evidence, "Within %s, the slower run idles %s longer.",
                    NAME(found->name), TIME(most_ns));
}

static void raise_change(Inquiry *inquiry, double sign)
{
    static const char *const advice[PART_COUNT + 1] = {
        [PART_COMPUTE] =
            "The GPU or the ranks compute for longer. Start with the kernels that grew "
            "or are new: the comparison tells more calls from slower ones.",
        [PART_COMMUNICATION] = "More communication is exposed. Check whether messages grew, lost "
                               "their overlap with computation, or wait for a slower rank.",
        [PART_TRANSFERS] = "More time goes to copies. Check their number and sizes, and whether a "
                           "buffer is no longer pinned.",
        [PART_IDLE] = "The GPU waits longer, so look at the host: compare the two runs' idle gaps "
                      "and their time by range.",
        [PART_COUNT] = "Start with the biggest changes in the comparison.",
    };
    const Report *report = inquiry->report;
    const size_t number = furthest_group(report, sign);
    const GroupTiming *base = baseline_of(report);
    const GroupTiming *group = &report->timing->groups[number];
    const double change_ns = fabs(group->time.median - base->time.median);
    const double share = number_ratio(change_ns, base->time.median);
    const bool repeated = base->time.count > 1 && group->time.count > 1;
    const bool overlap = group->time.low <= base->time.high && base->time.low <= group->time.high;
    if (report->scaling || number == report->baseline || !(share >= inquiry_limit(inquiry, "low")))
        return;
    const Severity severity =
        sign < 0 || overlap ? SEVERITY_LOW : inquiry_grade_or_low(inquiry, share);
    Finding *finding = inquiry_raise(inquiry, severity, change_ns, base->time.median);
    finding->is_verdict = true;
    finding->subject = text_copy(label_of(report, number));
    inquiry_say(&finding->title, "%s takes %s %s time than %s", NAME(finding->subject),
                SHARE(share), sign > 0 ? "more" : "less", NAME(label_of(report, report->baseline)));
    inquiry_say(&finding->evidence, "It takes %s against %s.", TIME(group->time.median),
                TIME(base->time.median));
    const TimePart part = tell_part(finding, base, group, sign);
    if (part == PART_IDLE)
        tell_idle_range(report, finding, sign > 0 ? group : base, sign > 0 ? base : group);
    if (!repeated)
        inquiry_say(&finding->evidence, "Without repeats on both sides, noise is unknown.");
    else
        inquiry_say(&finding->evidence, "The intervals of the repeats %s (p = %.2g).",
                    overlap ? "overlap, so this may be noise" : "are apart", group->test.p_either);
    if (sign > 0)
        inquiry_say(&finding->advice, "%s", advice[part]);
    else
        inquiry_say(&finding->advice, "%s For what to gain next, see that run's own findings.",
                    repeated && !overlap ? "The gain holds over the repeats."
                                         : "Confirm the gain with several runs under each label.");
    inquiry_record(finding, "time_ns", group->time.median);
    inquiry_record(finding, "baseline_ns", base->time.median);
    inquiry_record(finding, "p_value", repeated ? group->test.p_either : (double)NAN);
}

void rule_slowdown(Inquiry *inquiry)
{
    raise_change(inquiry, 1);
}

void rule_speedup(Inquiry *inquiry)
{
    raise_change(inquiry, -1);
}

/* One name in one configuration, beside the baseline. Times and calls are the mean worker's. */
typedef struct {
    const ComparedName *name;
    size_t group;
    double before_ns, after_ns, calls_before, calls_after;
    double change_ns; /* in magnitude; zero where it is not of the kind sought */
    bool per_call;    /* the work is unequal, so only the change in each call's time counts */
} Move;

static double workers_of(const Report *report, size_t group)
{
    const size_t run = report->groups.items[group].runs.items[0];
    return fmax((double)report->timing->runs[run].workers.count, 1);
}

static bool communicates(const ComparedName *name)
{
    return name->topic == TOPIC_COMMUNICATION || text_starts_with(name->name, "nccl");
}

/* Added communication costs only as far as it is exposed, and not spent waiting for a busier rank.
 */
static double stake_of(const Report *report, const Move *move)
{
    const ScalingPoint *point = scaling_point(report->scaling, move->group);
    const double exposed_ns =
        point ? number_real(point->loss_ns[LOSS_COMMUNICATION])
              : report->timing->groups[move->group].part_ns[PART_COMMUNICATION] -
                    baseline_of(report)->part_ns[PART_COMMUNICATION];
    const bool added = communicates(move->name) && move->calls_after > 0 && !move->per_call;
    return added && exposed_ns < move->change_ns ? fmax(exposed_ns, 0) : move->change_ns;
}

static bool is_noise(const Report *report, const ComparedName *name, size_t group)
{
    const NameTest *test = repeats_find(report->timing->repeats, group, name->source, name->name);
    return test && test->change == CHANGE_NOISE;
}

static Move move_of(const Inquiry *inquiry, const ComparedName *name, const Measure *base,
                    const Measure *measure)
{
    const Report *report = inquiry->report;
    const double base_workers = workers_of(report, report->baseline);
    const double workers = workers_of(report, measure->group);
    Move move = {.name = name,
                 .group = measure->group,
                 .before_ns = base->total_ns / base_workers,
                 .after_ns = measure->total_ns / workers,
                 .calls_before = base->calls / base_workers,
                 .calls_after = measure->calls / workers,
                 .per_call = report->timing->groups[measure->group].obstacle != OBSTACLE_NONE};
    const double expected_ns = move.per_call ? move.calls_after * base->mean_ns : move.before_ns;
    if (measure->presence != PRESENCE_BOTH)
        move.change_ns = fabs(move.after_ns - move.before_ns);
    else if (move.after_ns >= inquiry_limit(inquiry, "ratio") * expected_ns &&
             !is_noise(report, name, measure->group))
        move.change_ns = move.after_ns - expected_ns;
    return move;
}

static int largest_first(const void *left, const void *right)
{
    const Move *a = left;
    const Move *b = right;
    const int order = COMPARE(b->change_ns, a->change_ns);
    return order ? order : strcmp(a->name->name, b->name->name);
}

/* The configuration in which a name of this presence changed most; of a study, the largest size. */
static Move largest_move(const Inquiry *inquiry, const ComparedName *name, Presence presence)
{
    const Report *report = inquiry->report;
    const ScalingPoint *last =
        report->scaling ? &report->scaling->points.items[report->scaling->points.count - 1] : NULL;
    const Measure base = comparison_measure(report, name, report->baseline);
    Move largest = {0};
    for (size_t i = 0; i < name->measures.count; i++) {
        if (name->measures.items[i].presence != presence ||
            (last && last->group != report->baseline &&
             name->measures.items[i].group != last->group))
            continue;
        const Move move = move_of(inquiry, name, &base, &name->measures.items[i]);
        if (move.change_ns > largest.change_ns)
            largest = move;
    }
    return largest;
}

/* Raises the largest moves of one presence, and has `tell` word each. */
static void raise_moves(Inquiry *inquiry, Presence presence,
                        void (*tell)(Finding *, const Move *, const char *label))
{
    const Report *report = inquiry->report;
    const GroupTiming *base = baseline_of(report);
    /* Set against working time, so that a long wait for something else does not hide a move. */
    const double working_ns = base->time.median - fmax(base->part_ns[PART_IDLE], 0);
    const double least_ns = inquiry_limit(inquiry, "low") * working_ns;
    VECTOR(Move) moves = {0};
    for (size_t i = 0; i < report->comparison->movers.count; i++) {
        const Move move = largest_move(inquiry, report->comparison->movers.items[i], presence);
        /* That more ranks begin to communicate is no news. */
        if (move.name && move.change_ns >= least_ns &&
            !(report->scaling && presence == PRESENCE_NEW && communicates(move.name)))
            VECTOR_PUSH(&moves, move);
    }
    VECTOR_SORT(&moves, largest_first);
    for (size_t i = 0; i < moves.count && (double)i < inquiry_limit(inquiry, "most"); i++) {
        const Move *move = &moves.items[i];
        /* In a study, what a larger size adds is set against that size's shorter time. */
        const double whole_ns = report->scaling && presence != PRESENCE_VANISHED
                                    ? report->timing->groups[move->group].time.median
                                    : base->time.median;
        const double stake_ns = stake_of(report, move);
        /* A study's own finding already grades its communication. */
        const bool detail =
            report->scaling && communicates(move->name) && presence == PRESENCE_BOTH;
        Finding *finding = inquiry_raise(
            inquiry, detail ? SEVERITY_LOW : inquiry_grade_or_low(inquiry, stake_ns / whole_ns),
            stake_ns, whole_ns);
        finding->subject = text_copy(move->name->name);
        tell(finding, move, label_of(report, move->group));
        if (workers_of(report, move->group) > 1 || report->comparison->per_step)
            inquiry_say(&finding->evidence, "Figures are for the mean rank%s.",
                        report->comparison->per_step ? " and step" : "");
        inquiry_record(finding, "baseline_ns", move->before_ns);
        inquiry_record(finding, "time_ns", move->after_ns);
        inquiry_record(finding, "baseline_calls", move->calls_before);
        inquiry_record(finding, "calls", move->calls_after);
    }
    free(moves.items);
}

static void tell_growth(Finding *finding, const Move *move, const char *label)
{
    const double mean_before_ns = move->before_ns / move->calls_before;
    const double mean_after_ns = move->after_ns / move->calls_after;
    const double slower = mean_after_ns / mean_before_ns;
    const bool more_calls = !move->per_call && move->calls_after / move->calls_before > slower;
    inquiry_say(&finding->title, "%s takes %s as long%s in %s", NAME(move->name->name),
                RATIO(move->per_call ? slower : move->after_ns / move->before_ns),
                move->per_call ? " a call" : "", NAME(label));
    inquiry_say(&finding->evidence, "It grew from %s (%s of %s) to %s (%s of %s).",
                TIME(move->before_ns), CALLS(move->calls_before), TIME(mean_before_ns),
                TIME(move->after_ns), CALLS(move->calls_after), TIME(mean_after_ns));
    if (more_calls)
        inquiry_say(&finding->advice, "It runs more often. Find the caller that issues the extra "
                                      "calls: navc diff names the range.");
    else if (move->name->topic == TOPIC_KERNELS && !communicates(move->name))
        inquiry_say(&finding->advice, "Each launch is slower. Compare its inputs, launch shape and "
                                      "build flags, and check what now shares the GPU with it.");
    else
        inquiry_say(&finding->advice, "Each call is slower. Compare the sizes and the bandwidth of "
                                      "the two runs, and check whether it waits for another rank.");
}

static void tell_appearance(Finding *finding, const Move *move, const char *label)
{
    inquiry_say(&finding->title, "%s is new in %s", NAME(move->name->name), NAME(label));
    inquiry_say(&finding->evidence, "It takes %s in %s; the baseline has none.",
                TIME(move->after_ns), CALLS(move->calls_after));
    inquiry_say(&finding->advice, "%s",
                communicates(move->name)
                    ? "This is a cost of running on several ranks. It matters as far as it is "
                      "exposed: overlap it with computation."
                    : "Check whether it replaces a name that vanished (navc diff pairs renamed and "
                      "fused kernels). If not, it is added work.");
}

static void tell_vanishing(Finding *finding, const Move *move, const char *label)
{
    inquiry_say(&finding->title, "%s is gone from %s", NAME(move->name->name), NAME(label));
    inquiry_say(&finding->evidence, "In the baseline it takes %s in %s.", TIME(move->before_ns),
                CALLS(move->calls_before));
    inquiry_say(&finding->advice,
                "Make sure that it was meant to go. If it was renamed or fused, navc diff pairs it "
                "with its successor; if it was skipped or not captured, the gain is not real.");
}

void rule_grew(Inquiry *inquiry)
{
    raise_moves(inquiry, PRESENCE_BOTH, tell_growth);
}

void rule_appeared(Inquiry *inquiry)
{
    raise_moves(inquiry, PRESENCE_NEW, tell_appearance);
}

void rule_vanished(Inquiry *inquiry)
{
    raise_moves(inquiry, PRESENCE_VANISHED, tell_vanishing);
}
