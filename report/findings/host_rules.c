/* Rules for a host that keeps its GPU waiting through the way that it calls CUDA. */
#include "common/calls.h"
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
    const double share = number_ratio(stake_ns, totals->span_ns);
    if (totals->devices == 0 ||
        !(sustained || (bursts && inquiry_grade(inquiry, share) != SEVERITY_NONE)))
        return;
    const Device *fastest = fastest_launcher(inquiry->profile);
    const double peak = totals_peak_launch_rate(inquiry->profile, fastest);
    Finding *finding =
        inquiry_raise_on_devices(inquiry, inquiry_grade_or_low(inquiry, share), stake_ns);
    inquiry_say(&finding->title, "Tiny kernels are launched %s %s a second",
                sustained ? "at" : "in bursts of up to", COUNT(round(sustained ? rate : peak)));
    inquiry_say(&finding->evidence, "Of %s launches, %s run for %s or less.",
                COUNT(totals->launches), SHARE(totals->tiny_launches / totals->launches),
                TIME(number_real(inquiry->profile->tiny_kernel_ns)));
    if (bursts)
        inquiry_say(&finding->evidence,
                    "%s of them come in bursts that last %s in all, during which kernels run for "
                    "%s. The average rate is %s a second, and the peak %s on %s.",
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
    if (!copy || totals_copies(profile, HOST_MEMORY_PAGEABLE, INFINITY).count == 0)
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
    const bool take_turns =
        totals->idle_ns >= inquiry_limit(inquiry, "idle_share") * totals->span_ns;
    const double turns_ns = take_turns ? inquiry_lesser(totals->idle_ns, wait_ns) : 0;
    const double stake_ns = fmax(totals->sync_idle_ns, turns_ns);
    const Severity severity = inquiry_grade(inquiry, number_ratio(stake_ns, totals->span_ns));
    if (severity == SEVERITY_NONE || !(calls >= inquiry_limit(inquiry, "least_calls")))
        return;
    Finding *finding = inquiry_raise_on_devices(inquiry, severity, stake_ns);
    finding->subject = text_copy(call->name);
    inquiry_say(&finding->title, "The host and the GPU take turns, waiting in %s",
                NAME(call->name));
    inquiry_say(&finding->evidence, "%s calls held the host for %s.", COUNT(calls), TIME(wait_ns));
    if (turns_ns > totals->sync_idle_ns)
        inquiry_say(&finding->evidence, "The GPU in turn waited %s for the host.",
                    TIME(totals->idle_ns));
    else
        inquiry_say(&finding->evidence,
                    "They let the queue run dry: the GPU stood idle for %s in them or right after.",
                    TIME(totals->sync_idle_ns));
    advise_on_sync(finding, call, hidden);
    inquiry_record(finding, "calls", calls);
    inquiry_record(finding, "wait_ns", wait_ns);
    inquiry_record(finding, "sync_idle_ns", totals->sync_idle_ns);
    inquiry_record(finding, "idle_ns", totals->idle_ns);
}

void rule_allocation_stalls(Inquiry *inquiry)
{
    const Section *api = &inquiry->profile->section[SECTION_API];
    const Entry *worst = NULL;
    double idle_ns = 0;
    double calls = 0;
    for (size_t i = 0; i < api->entries.count; i++) {
        const Entry *entry = &api->entries.items[i];
        if (entry->tally[TALLY_IDLE_NS] <= 0 ||
            pattern_list_find(&inquiry->allocators, entry->name) == PATTERN_NO_MATCH)
            continue;
        idle_ns += (double)entry->tally[TALLY_IDLE_NS];
        calls += (double)stats_count(entry->metric[METRIC_DURATION]);
        if (!worst || entry->tally[TALLY_IDLE_NS] > worst->tally[TALLY_IDLE_NS])
            worst = entry;
    }
    idle_ns = inquiry_lesser(idle_ns, inquiry->totals.idle_ns);
    const Severity severity =
        inquiry_grade(inquiry, number_ratio(idle_ns, inquiry->totals.span_ns));
    if (!worst || severity == SEVERITY_NONE)
        return;
    Finding *finding = inquiry_raise_on_devices(inquiry, severity, idle_ns);
    finding->subject = text_copy(worst->name);
    inquiry_say(&finding->title, "The GPU waits while memory is allocated, pinned or freed");
    inquiry_say(&finding->evidence, "It stood idle for %s during %s such calls, %s of that in %s.",
                TIME(idle_ns), COUNT(calls),
                TIME(fmin(idle_ns, (double)worst->tally[TALLY_IDLE_NS])), NAME(worst->name));
    inquiry_say(&finding->advice,
                "Allocate and pin buffers once, before the loop, and reuse them; or take device "
                "memory from a pool with cudaMallocAsync.");
    inquiry_record(finding, "calls", calls);
    inquiry_record(finding, "idle_ns", idle_ns);
}
