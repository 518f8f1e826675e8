/* Rules for ranks that wait: for their messages, or for the one with the most work. */
#include "report/findings/rules.h"

static bool communicates(const Entry *call)
{
    return !text_starts_with(call->name, "MPI_Init") &&
           !text_starts_with(call->name, "MPI_Finalize");
}

static void tell_operation(const Inquiry *inquiry, Finding *finding, bool nccl)
{
    const Entry *longest =
        totals_longest(&inquiry->profile->section[nccl ? SECTION_NCCL : SECTION_MPI], communicates);
    if (!longest)
        return;
    const Stats *duration = longest->metric[METRIC_DURATION];
    finding->subject = text_copy(longest->name);
    inquiry_say(&finding->evidence,
                "%s%s takes longest: %s in %s over the whole run and all ranks.",
                nccl ? "NCCL's " : "", NAME(longest->name), TIME((double)duration->total),
                CALLS((double)duration->count));
}

void rule_exposed_communication(Inquiry *inquiry)
{
    const Spending *spent = &inquiry->spent;
    const Totals *totals = &inquiry->totals;
    const double exposed_ns = spent->part_ns[PART_COMMUNICATION];
    const double waiting_ns = spent->waiting_ns[PART_COMMUNICATION];
    const double share = number_ratio(exposed_ns, spent->time_ns);
    if (inquiry_grade(inquiry, share) == SEVERITY_NONE)
        return;
    const double stake_ns = exposed_ns - waiting_ns;
    const bool nccl = totals->exposed_comm_ns > fmax(totals->mpi_idle_ns, 0);
    Finding *finding =
        inquiry_raise(inquiry, inquiry_grade_or_low(inquiry, stake_ns / spent->time_ns), stake_ns,
                      spent->time_ns);
    inquiry_say(&finding->title, "Exposed communication takes %s of the time", SHARE(share));
    inquiry_say(&finding->evidence, "No computation hides it for %s.",
                inquiry_part(inquiry, PART_COMMUNICATION).text);
    if (waiting_ns >= inquiry_limit(inquiry, "low") * exposed_ns)
        inquiry_say(&finding->evidence, "Of that, %s is waiting for a busier rank.",
                    TIME(waiting_ns));
    if (nccl)
        inquiry_say(&finding->evidence, "Other kernels hide %s of NCCL's time.",
                    SHARE(1 - number_ratio(totals->exposed_comm_ns, totals->comm_ns)));
    tell_operation(inquiry, finding, nccl);

    if (waiting_ns > stake_ns)
        inquiry_say(&finding->advice, "Balance the load first: a faster network would not help.");
    inquiry_say(&finding->advice, "%s",
                nccl
                    ? "Start each collective as soon as its data is ready, on its own stream, and "
                      "compute meanwhile. Merge small messages or send fewer bytes; "
                      "NCCL_DEBUG=INFO shows whether the fastest link is in use."
                    : "Post MPI_Isend, MPI_Irecv or a non-blocking collective early, compute what "
                      "does not depend on it, and only then wait. Merge small messages, and reduce "
                      "less often.");
    inquiry_record(finding, "exposed_ns", exposed_ns);
    inquiry_record(finding, "waiting_ns", waiting_ns);
    inquiry_record(finding, "time_ns", spent->time_ns);
}

static Quantity worker_name(const Profile *profile, const Worker *worker)
{
    return worker->device ? totals_device_name(profile, worker->device)
                          : totals_process_name(profile, worker->process);
}

void rule_load_imbalance(Inquiry *inquiry)
{
    const Spending *spent = &inquiry->spent;
    const RunTiming *timing = inquiry->timing;
    const Severity severity =
        inquiry_grade(inquiry, number_ratio(spent->imbalance_ns, spent->time_ns));
    if (severity == SEVERITY_NONE || timing->workers.count < 2)
        return;
    const Worker *most = timing->workers.items;
    const Worker *least = most;
    for (const Worker *other = most; other < timing->workers.items + timing->workers.count;
         other++) {
        most = other->part_ns[PART_COMPUTE] > most->part_ns[PART_COMPUTE] ? other : most;
        least = other->part_ns[PART_COMPUTE] < least->part_ns[PART_COMPUTE] ? other : least;
    }
    const double most_ns = most->part_ns[PART_COMPUTE];
    const double mean_ns = timing->part_ns[PART_COMPUTE];
    const Quantity name = worker_name(inquiry->profile, most);
    Finding *finding = inquiry_raise(inquiry, severity, spent->imbalance_ns, spent->time_ns);
    finding->subject = text_copy(name.text);
    inquiry_say(&finding->title, "The load is uneven: %s computes %s more than the mean", name.text,
                SHARE(most_ns / mean_ns - 1));
    inquiry_say(&finding->evidence,
                "It computes for %s%s, against a mean of %s and %s on %s. The load balance is %s.",
                TIME(most_ns), timing->steps == MISSING ? "" : " a step", TIME(mean_ns),
                TIME(least->part_ns[PART_COMPUTE]), worker_name(inquiry->profile, least).text,
                SHARE(mean_ns / most_ns));
    inquiry_say(
        &finding->advice,
        "The others wait for it wherever they meet. Move work away from %s. If its share "
        "is already equal, check its hardware: clocks, CPU binding, other jobs on its node.",
        name.text);
    inquiry_record(finding, "most_compute_ns", most_ns);
    inquiry_record(finding, "mean_compute_ns", mean_ns);
    inquiry_record(finding, "load_balance", mean_ns / most_ns);
}
