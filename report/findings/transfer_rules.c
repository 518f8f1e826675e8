/* Rules for copies: those that nothing hides, those from pageable memory, and small ones. */
#include "report/findings/rules.h"

static Quantity bandwidth(Copies copies)
{
    return units_format(number_ratio(1e9 * copies.bytes, copies.time_ns), UNIT_BYTES_PER_S);
}

static void record_copies(Finding *finding, Copies copies)
{
    inquiry_record(finding, "copies", copies.count);
    inquiry_record(finding, "bytes", copies.bytes);
    inquiry_record(finding, "copy_ns", copies.time_ns);
}

void rule_exposed_transfers(Inquiry *inquiry)
{
    const Spending *spent = &inquiry->spent;
    const double exposed_ns = spent->part_ns[PART_TRANSFERS];
    const Severity severity = inquiry_grade(inquiry, number_ratio(exposed_ns, spent->time_ns));
    const Entry *longest = totals_longest(&inquiry->profile->section[SECTION_TRANSFERS], NULL);
    if (severity == SEVERITY_NONE || !longest)
        return;
    const Stats *duration = longest->metric[METRIC_DURATION];
    const Stats *size = longest->metric[METRIC_SIZE];
    const Copies copies = {(double)duration->count, size ? (double)size->total : (double)NAN,
                           (double)duration->total};
    Finding *finding = inquiry_raise(inquiry, severity, exposed_ns, spent->time_ns);
    finding->subject = text_copy(longest->name);
    inquiry_say(&finding->title, "Transfers that no kernel overlaps take %s of the time",
                SHARE(finding->stake_share));
    inquiry_say(&finding->evidence,
                "For %s the GPU only copied or set memory. %s takes longest: %s transfers "
                "move %s in %s, at %s.",
                inquiry_part(inquiry, PART_TRANSFERS).text, NAME(longest->name),
                COUNT(copies.count), BYTES(copies.bytes), TIME(copies.time_ns),
                bandwidth(copies).text);
    inquiry_say(&finding->advice,
                "Keep data on the GPU between kernels. What must move, move in chunks from pinned "
                "memory on a second stream, while kernels work on the chunk before.");
    inquiry_record(finding, "exposed_ns", exposed_ns);
    record_copies(finding, copies);
}

void rule_pageable_transfer(Inquiry *inquiry)
{
    const Totals *totals = &inquiry->totals;
    const Copies pageable = totals_copies(inquiry->profile, HOST_MEMORY_PAGEABLE, INFINITY);
    const Copies pinned = totals_copies(inquiry->profile, HOST_MEMORY_PINNED, INFINITY);
    const double least_bytes = inquiry_limit(inquiry, "least_bytes");
    /* Set against busy time, so that a long wait for something else does not hide it. */
    if (!(pageable.bytes >= least_bytes) ||
        inquiry_grade(inquiry, number_ratio(pageable.time_ns, totals->busy_ns)) == SEVERITY_NONE)
        return;
    const double stake_ns = fmin(pageable.time_ns, totals->busy_ns);
    Finding *finding = inquiry_raise_on_devices(
        inquiry, inquiry_grade_or_low(inquiry, stake_ns / totals->span_ns), stake_ns);
    inquiry_say(&finding->title, "%s are copied to or from pageable host memory",
                BYTES(pageable.bytes));
    inquiry_say(&finding->evidence, "%s such copies take %s, %s of the GPU's busy time, at %s.",
                COUNT(pageable.count), TIME(pageable.time_ns), SHARE(stake_ns / totals->busy_ns),
                bandwidth(pageable).text);
    if (pinned.bytes >= least_bytes)
        inquiry_say(&finding->evidence, "Copies with pinned memory reach %s in the same run.",
                    bandwidth(pinned).text);
    inquiry_say(&finding->advice,
                "The driver stages these through a buffer of its own, and the host waits. Pin the "
                "buffers once with cudaMallocHost or cudaHostRegister (in PyTorch: pin_memory=True "
                "and non_blocking=True).");
    record_copies(finding, pageable);
}

void rule_small_transfers(Inquiry *inquiry)
{
    const Totals *totals = &inquiry->totals;
    const double under_bytes = inquiry_limit(inquiry, "under_bytes");
    const Copies small = totals_copies(inquiry->profile, HOST_MEMORY_COUNT, under_bytes);
    /* The host's cost of issuing them matters only as far as the GPU stands idle. */
    const double issue_ns =
        inquiry_lesser(small.count * inquiry_limit(inquiry, "call_ns"), totals->idle_ns);
    const double stake_ns = inquiry_lesser(small.time_ns, totals->busy_ns) + issue_ns;
    const Severity severity = inquiry_grade(inquiry, number_ratio(stake_ns, totals->span_ns));
    if (severity == SEVERITY_NONE || small.count < inquiry_limit(inquiry, "least_copies"))
        return;
    Finding *finding = inquiry_raise_on_devices(inquiry, severity, stake_ns);
    inquiry_say(&finding->title, "%s copies are too small to use the bandwidth",
                COUNT(small.count));
    inquiry_say(&finding->evidence,
                "They are under %s, %s on average, and move at %s. They take %s on the GPU, and "
                "an estimated %s to issue.",
                BYTES(under_bytes), BYTES(round(small.bytes / small.count)), bandwidth(small).text,
                TIME(small.time_ns), TIME(issue_ns));
    inquiry_say(&finding->advice,
                "Each pays a fixed latency. Pack them into one buffer and copy that; pass scalars "
                "as kernel arguments; and keep small results on the GPU until many are due.");
    record_copies(finding, small);
}
