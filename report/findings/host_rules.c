/* Rules for a host that keeps its GPU waiting through the way that it calls CUDA. */
#include "common/calls.h"
#include "report/findings/blame.h"
#include "report/findings/rules.h"

static bool is_storm(const Inquiry *inquiry, double launches, double tiny_launches)
{
    return launches >= inquiry_limit(inquiry, "least_launches") &&
           tiny_launches >= inquiry_limit(inquiry, "tiny_share") * launches;
}

static const Device *fastest_launcher(const Profile *profile)
{
    const Device *fastest = &profile->devices.items[0];
    for (size_t i = 1; i < profile->devices.count; i++)
        if (profile->devices.items[i].peak_launches > fastest->peak_launches)
            fastest = &profile->devices.items[i];
    return fastest;
}

void rule_launch_storm(Inquiry *inquiry)
{
    const Totals *totals = &inquiry->totals;
    const double rate = number_ratio(1e9 * totals->launches, totals->span_ns);
    const bool sustained = rate >= inquiry_limit(inquiry, "launches_per_s") &&
                           is_storm(inquiry, totals->launches, totals->tiny_launches);
    const bool bursts = is_storm(inquiry, totals->burst_launches, totals->burst_tiny_launches);
    /* What a storm costs is the time between its kernels. */
    const double stake_ns =
        bursts
            ? inquiry_lesser(fmax(totals->burst_ns - totals->burst_kernel_ns, 0), totals->idle_ns)
            : totals->idle_ns;
    const double share = inquiry_share(inquiry, stake_ns, PART_IDLE);
    if (totals->devices == 0 || !(sustained || bursts))
        return;
    const Device *fastest = fastest_launcher(inquiry->profile);
    const double peak = totals_peak_launch_rate(inquiry->profile, fastest);
    Finding *finding = inquiry_raise_share(inquiry, inquiry_grade_or_low(inquiry, share), share);
    inquiry_say(&finding->title, "Tiny kernels are launched %s %s a second",
                sustained ? "at" : "in bursts of up to", COUNT(round(sustained ? rate : peak)));
    inquiry_say(&finding->evidence, "Of %s launches, %s run for %s or less.",
                COUNT(totals->launches), SHARE(totals->tiny_launches / totals->launches),
                TIME(number_real(inquiry->profile->tiny_kernel_ns)));
    if (bursts)
        inquiry_say(&finding->evidence,
                    "%s launches come in bursts that last %s in all, during which kernels run for "
                    "%s. The average rate is %s a second; the peak is %s, on %s.",
                    COUNT(totals->burst_launches), TIME(totals->burst_ns),
                    TIME(totals->burst_kernel_ns), COUNT(round(rate)), COUNT(round(peak)),
                    totals_device_name(inquiry->profile, fastest).text);
    inquiry_say(&finding->advice,
                "A launch costs the host about as long as these kernels run. Record the sequence "
                "once as a CUDA graph and replay it, fuse neighbouring kernels (torch.compile does "
                "both), or batch more data into each.");
    inquiry_record(finding, "launches", totals->launches);
    inquiry_record(finding, "tiny_launches", totals->tiny_launches);
    inquiry_record(finding, "launches_per_s", rate);
    inquiry_record(finding, "peak_launches_per_s", peak);
    inquiry_record(finding, "burst_launches", totals->burst_launches);
}

static bool is_synchronising(const Entry *entry)
{
    return calls_is_synchronising(entry->name);
}

static bool is_async_copy(const Entry *entry)
{
    return calls_is_copy(entry->name) && !calls_is_synchronising(entry->name);
}

/* An Async copy to or from pageable memory blocks after all. Whatever such a call takes beyond its
 * copies' own time, it spent waiting for earlier work. */
static double hidden_wait_ns(const Profile *profile, const Entry *copy)
{
    if (!copy || totals_copies(profile, NULL, HOST_MEMORY_PAGEABLE, INFINITY).count == 0)
        return 0;
    return fmax(0, (double)copy->metric[METRIC_DURATION]->total -
                       number_real(copy->tally[TALLY_GPU_NS]));
}

static void advise_on_sync(Finding *finding, const Entry *call, bool hidden)
{
    if (hidden)
        inquiry_say(&finding->advice,
                    "An Async copy blocks when its host memory is pageable. Copy into pinned "
                    "memory, launch the next work, and wait on an event only when the value is "
                    "needed.");
    else if (calls_is_copy(call->name))
        inquiry_say(&finding->advice,
                    "Use Async copies with pinned memory, and launch the next work before waiting "
                    "for the data, so that the host and the GPU work at the same time.");
    else
        inquiry_say(&finding->advice,
                    "Keep work queued: drop waits that only order kernels, which a stream does "
                    "already; wait on an event instead of the whole device; and read results back "
                    "less often (in PyTorch: .item(), .cpu(), printing a tensor).");
}

/* Of the devices' idle time, what goes to other processes' turns or to waits for a busier device.
 */
static double excused_ns(const Inquiry *inquiry)
{
    const double waiting =
        number_ratio(inquiry->spent.waiting_ns[PART_IDLE], inquiry->spent.time_ns);
    return fmax(totals_lent_ns(inquiry->profile), waiting * inquiry->totals.span_ns);
}

/* The idle time that recurs between waits: without waits in MPI, and without what makes a few gaps,
 * such as a pause for output, longer than the rest. */
static double recurring_idle_ns(const Inquiry *inquiry)
{
    const Profile *profile = inquiry->profile;
    double unusual_ns = 0;
    for (size_t i = 0; i < profile->devices.count; i++) {
        const Gap *gaps = profile->devices.items[i].gaps.items;
        const size_t middle = profile->devices.items[i].gaps.count / 2;
        for (size_t g = 0; g < middle; g++)
            unusual_ns += number_real(gaps[g].duration_ns) - number_real(gaps[middle].duration_ns);
    }
    return inquiry->totals.idle_ns - fmax(unusual_ns, inquiry->totals.mpi_idle_ns) -
           excused_ns(inquiry);
}

void rule_host_sync(Inquiry *inquiry)
{
    const Totals *totals = &inquiry->totals;
    const Section *api = &inquiry->profile->section[SECTION_API];
    const Entry *copy = totals_longest(api, is_async_copy);
    const double hidden_ns = hidden_wait_ns(inquiry->profile, copy);
    const bool hidden = hidden_ns > totals->sync_ns;
    const Entry *call = hidden ? copy : totals_longest(api, is_synchronising);
    if (!call)
        return;
    const double calls = hidden ? (double)call->metric[METRIC_DURATION]->count : totals->sync_calls;
    const double wait_ns = hidden ? hidden_ns : totals->sync_ns;
    /* Waiting for a busy GPU is harmless. It costs where the queue drains and the GPU stands idle
     * around the call, or where the two take turns, so that the host's work could fill the wait. */
    const double idle_ns = recurring_idle_ns(inquiry);
    const bool take_turns =
        inquiry_share(inquiry, idle_ns, PART_IDLE) >= inquiry_limit(inquiry, "idle_share");
    const double drained_ns =
        inquiry_lesser(totals->sync_idle_ns, totals->idle_ns - excused_ns(inquiry));
    const double turns_ns = take_turns ? inquiry_lesser(idle_ns, wait_ns) : 0;
    const double share = inquiry_share(inquiry, fmax(drained_ns, turns_ns), PART_IDLE);
    /* A wait for every launch is a fault even where other idle time dwarfs its price. */
    const bool lockstep = take_turns && totals->launches >= inquiry_limit(inquiry, "least_calls") &&
                          calls >= inquiry_limit(inquiry, "calls_per_launch") * totals->launches;
    if (!(calls >= inquiry_limit(inquiry, "least_calls")) ||
        !(lockstep || inquiry_grade(inquiry, share) != SEVERITY_NONE))
        return;
    Finding *finding = inquiry_raise_share(inquiry, inquiry_grade_or_low(inquiry, share), share);
    finding->subject = text_copy(call->name);
    inquiry_say(&finding->title, "The host waits in %s, and then the GPU waits for the host",
                NAME(call->name));
    inquiry_say(&finding->evidence, "The host waited %s in %s.", TIME(wait_ns), CALLS(calls));
    if (lockstep)
        inquiry_say(&finding->evidence, "With that many waits for %s, little work is ever queued.",
                    COUNTED(totals->launches, "kernel"));
    if (turns_ns > drained_ns || isnan(drained_ns))
        inquiry_say(&finding->evidence, "The GPU in turn waited %s.", TIME(idle_ns));
    else
        inquiry_say(&finding->evidence, "The GPU stood idle for %s in those calls or right after.",
                    TIME(drained_ns));
    advise_on_sync(finding, call, hidden);
    inquiry_record(finding, "calls", calls);
    inquiry_record(finding, "wait_ns", wait_ns);
    inquiry_record(finding, "sync_idle_ns", totals->sync_idle_ns);
    inquiry_record(finding, "idle_ns", totals->idle_ns);
}

static bool allocates(const Inquiry *inquiry, const char *call)
{
    return pattern_list_find(&inquiry->allocators, call) != PATTERN_NO_MATCH;
}

/* Most programs allocate before their first step, which costs a step nothing. 1 without --step. */
static double allocating_share_of_steps(const Inquiry *inquiry)
{
    const char *step = inquiry->report->options->step;
    if (!step)
        return 1;
    Blames calls = blame_gather(inquiry->profile, NODE_CALL, step);
    double idle_ns = 0;
    for (size_t i = 0; i < calls.count; i++)
        idle_ns += allocates(inquiry, calls.items[i].node->name) ? calls.items[i].idle_ns : 0;
    free(calls.items);
    return number_ratio(idle_ns, inquiry->totals.devices * number_real(inquiry->timing->steps) *
                                     inquiry->spent.time_ns);
}

void rule_allocation_stalls(Inquiry *inquiry)
{
    const Section *api = &inquiry->profile->section[SECTION_API];
    const Entry *worst = NULL;
    double idle_ns = 0;
    double calls = 0;
    for (size_t i = 0; i < api->entries.count; i++) {
        const Entry *entry = &api->entries.items[i];
        if (entry->tally[TALLY_IDLE_NS] <= 0 || !allocates(inquiry, entry->name))
            continue;
        idle_ns += (double)entry->tally[TALLY_IDLE_NS];
        calls += (double)stats_count(entry->metric[METRIC_DURATION]);
        if (!worst || entry->tally[TALLY_IDLE_NS] > worst->tally[TALLY_IDLE_NS])
            worst = entry;
    }
    idle_ns = inquiry_lesser(idle_ns, inquiry->totals.idle_ns);
    const double share = inquiry_lesser(inquiry_share(inquiry, idle_ns, PART_IDLE),
                                        allocating_share_of_steps(inquiry));
    const Severity severity = inquiry_grade(inquiry, share);
    if (!worst || severity == SEVERITY_NONE)
        return;
    Finding *finding = inquiry_raise_share(inquiry, severity, share);
    finding->subject = text_copy(worst->name);
    inquiry_say(&finding->title, "The GPU waits while memory is allocated, pinned or freed");
    inquiry_say(&finding->evidence, "It stood idle for %s during %s, %s of that in %s.",
                TIME(idle_ns), COUNTED(calls, "such call"),
                TIME(fmin(idle_ns, (double)worst->tally[TALLY_IDLE_NS])), NAME(worst->name));
    inquiry_say(&finding->advice,
                "Allocate and pin buffers once, before the loop, and reuse them; or take device "
                "memory from a pool with cudaMallocAsync.");
    inquiry_record(finding, "calls", calls);
    inquiry_record(finding, "idle_ns", idle_ns);
}
