/* The rule for an idle GPU, and its search for the cause. */
#include "report/findings/blame.h"
#include "report/findings/rules.h"

typedef struct {
    Blame range;             /* that holds most of the idle time, or else the most of any */
    bool holds_most;         /* which of those two */
    const TreeNode *wrapper; /* the name to call that range by */
    Blame call;              /* that holds most of it */
    const Gap *longest;
    double longest_ns; /* the sum of each device's longest gap */
    double typical_ns; /* the idle time for each GPU operation, without the longest gaps */
} Cause;

static void measure_gaps(const Inquiry *inquiry, Cause *cause)
{
    const Profile *profile = inquiry->profile;
    double listed_ns = 0;
    for (size_t i = 0; i < profile->devices.count; i++) {
        const Device *device = &profile->devices.items[i];
        const Gap *gaps = device->gaps.items;
        for (size_t g = 0; g < device->gaps.count; g++)
            listed_ns += number_real(gaps[g].duration_ns);
        if (!device->gaps.count)
            continue;
        cause->longest_ns += number_real(gaps->duration_ns);
        if (!cause->longest || gaps->duration_ns > cause->longest->duration_ns)
            cause->longest = gaps;
    }
    const double rest_ns = inquiry->totals.idle_ns - listed_ns;
    const bool many = rest_ns >= inquiry_limit(inquiry, "blame_share") * inquiry->totals.idle_ns;
    cause->typical_ns = many ? number_ratio(rest_ns, inquiry->totals.launches) : (double)NAN;
}

static Cause find_cause(const Inquiry *inquiry)
{
    const Tree *tree = &inquiry->profile->tree;
    const double share = inquiry_limit(inquiry, "blame_share");
    const double most_ns = share * inquiry->totals.idle_ns;
    Cause cause = {.call = blame_deepest(tree, NODE_CALL, most_ns)};
    measure_gaps(inquiry, &cause);
    if (inquiry->report->options->no_communication)
        return cause;
    /* A range that holds most of the work too, such as the main loop, explains nothing. */
    const double most_work_ns = share * inquiry->totals.gpu_ns;
    cause.range = blame_deepest(tree, NODE_RANGE, most_ns);
    cause.holds_most = cause.range.node && cause.range.gpu_ns <= most_work_ns;
    if (!cause.holds_most)
        cause.range = blame_largest(tree, NODE_RANGE, most_work_ns);
    if (cause.range.node)
        cause.wrapper =
            blame_wrapper(tree, cause.range.node, inquiry_limit(inquiry, "wrapper_share"));
    return cause;
}

static double share_of_idle(const Inquiry *inquiry, double idle_ns)
{
    return fmin(1, idle_ns / inquiry->totals.idle_ns); /* threads may hold the same gap */
}

static void tell_cause(const Inquiry *inquiry, const Cause *cause, Finding *finding)
{
    if (cause->wrapper && cause->range.node) {
        inquiry_say(&finding->evidence, "The host was in %s for %s, %s of the idle time%s",
                    NAME(cause->wrapper->name), TIME(cause->range.idle_ns),
                    SHARE(share_of_idle(inquiry, cause->range.idle_ns)),
                    cause->wrapper != cause->range.node ? "," : ".");
        if (cause->wrapper != cause->range.node)
            inquiry_say(&finding->evidence, "within %s.", NAME(cause->range.node->name));
        inquiry_record(finding, "range_idle_ns", cause->range.idle_ns);
    }
    if (cause->call.node) {
        inquiry_say(&finding->evidence, "Calls of %s hold %s of the idle time.",
                    NAME(cause->call.node->name),
                    SHARE(share_of_idle(inquiry, cause->call.idle_ns)));
        inquiry_record(finding, "call_idle_ns", cause->call.idle_ns);
    }
    if (cause->longest) {
        inquiry_say(&finding->evidence, "The longest gap lasts %s and begins at %s.",
                    TIME(number_real(cause->longest->duration_ns)),
                    TIME(number_real(cause->longest->start_ns)));
        inquiry_record(finding, "longest_gap_ns", number_real(cause->longest->duration_ns));
    }
}

static const char *configured_advice(const Inquiry *inquiry, const TreeNode *node)
{
    const size_t match =
        node ? pattern_list_find(&inquiry->idle_causes, node->name) : PATTERN_NO_MATCH;
    return match == PATTERN_NO_MATCH ? NULL : inquiry->idle_causes.items[match].value;
}

static void advise(const Inquiry *inquiry, const Cause *cause, Finding *finding)
{
    const double share = inquiry_limit(inquiry, "blame_share");
    /* A range that falls short of most, but is the largest and holds half as much, still counts. */
    const bool weighty = share_of_idle(inquiry, cause->range.idle_ns) >= share / 2;
    const TreeNode *const suspects[] = {weighty ? cause->wrapper : NULL,
                                        weighty ? cause->range.node : NULL, cause->call.node};
    const char *advice = NULL;
    for (size_t i = 0; i < COUNT_OF(suspects) && !advice; i++)
        advice = configured_advice(inquiry, suspects[i]);
    if (advice)
        inquiry_say(&finding->advice, "%s", advice);
    else if (share_of_idle(inquiry, cause->longest_ns) >= share)
        inquiry_say(
            &finding->advice,
            "One gap is most of it. If that is set-up, measure what follows with --from or "
            "--region; otherwise launch independent GPU work before the host starts on it.");
    else if (cause->typical_ns <= inquiry_limit(inquiry, "short_gap_ns"))
        inquiry_say(
            &finding->advice,
            "The gaps are many and short, about %s a launch: the host cannot issue work as "
            "fast as the GPU does it. Replay the sequence as a CUDA graph, fuse kernels, or "
            "give each more work, such as a larger batch.",
            TIME(cause->typical_ns));
    else if (cause->holds_most)
        inquiry_say(&finding->advice,
                    "Shorten the host's work in %s, or overlap it with the GPU's: launch the next "
                    "kernels first, or move it to another thread.",
                    NAME(cause->wrapper->name));
    else
        inquiry_say(&finding->advice,
                    "The host is busy with its own code between launches. Put NVTX ranges around "
                    "that code, or capture with --sample=process-tree, to see which; then overlap "
                    "it with the GPU's work.");
}

void rule_gpu_idle(Inquiry *inquiry)
{
    const Spending *spent = &inquiry->spent;
    const Totals *totals = &inquiry->totals;
    const double idle_ns = spent->part_ns[PART_IDLE];
    const double stake_ns = idle_ns - spent->waiting_ns[PART_IDLE];
    const Severity severity = inquiry_grade(inquiry, number_ratio(stake_ns, spent->time_ns));
    if (severity == SEVERITY_NONE || totals->devices == 0)
        return;
    const Cause cause = find_cause(inquiry);
    const TreeNode *culprit = cause.holds_most ? cause.wrapper : cause.call.node;
    Finding *finding = inquiry_raise(inquiry, severity, stake_ns, spent->time_ns);
    inquiry_say(&finding->title, "The %s idle %s of the time%s%s",
                totals->devices > 1 ? "GPUs are" : "GPU is", SHARE(idle_ns / spent->time_ns),
                culprit ? ", mostly during " : "", culprit ? NAME(culprit->name) : "");
    inquiry_say(&finding->evidence, "No kernel, copy or memset ran for %s of %s%s%s.",
                TIME(idle_ns), TIME(spent->time_ns), totals->devices > 1 ? " on the mean GPU" : "",
                totals->mpi_idle_ns > 0 ? ", not counting waits in MPI" : "");
    inquiry_record(finding, "idle_ns", idle_ns);
    inquiry_record(finding, "time_ns", spent->time_ns);
    finding->subject = culprit ? text_copy(culprit->name) : NULL;
    tell_cause(inquiry, &cause, finding);
    advise(inquiry, &cause, finding);
}
