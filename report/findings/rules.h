/* The rules. Each examines one run or all of them, and raises what it finds; docs/findings.md says
 * when. findings.c gives each its id. */
#ifndef NAVC_REPORT_FINDINGS_RULES_H
#define NAVC_REPORT_FINDINGS_RULES_H

#include "report/findings/inquiry.h"

/* data_rules.c: whether the numbers can be trusted. */
void rule_lost_events(Inquiry *inquiry);
void rule_no_kernels(Inquiry *inquiry);
void rule_low_range_coverage(Inquiry *inquiry);
void rule_unequal_work(Inquiry *inquiry);
void rule_incomparable_runs(Inquiry *inquiry);

/* idle_rule.c, sync_rule.c and host_rules.c: a host that keeps its GPU waiting. */
void rule_gpu_idle(Inquiry *inquiry);
void rule_launch_storm(Inquiry *inquiry);
void rule_host_sync(Inquiry *inquiry);
void rule_allocation_stalls(Inquiry *inquiry);

/* kernel_rules.c: where the GPU's own time goes. */
void rule_dominant_kernel(Inquiry *inquiry);
void rule_dominant_phase(Inquiry *inquiry);
void rule_low_sm_activity(Inquiry *inquiry);

/* transfer_rules.c: copies. */
void rule_exposed_transfers(Inquiry *inquiry);
void rule_pageable_transfer(Inquiry *inquiry);
void rule_small_transfers(Inquiry *inquiry);

/* rank_rules.c: ranks that wait for messages or for each other. */
void rule_exposed_communication(Inquiry *inquiry);
void rule_load_imbalance(Inquiry *inquiry);

/* change_rules.c and move_rules.c: what differs from the baseline. */
void rule_slowdown(Inquiry *inquiry);
void rule_speedup(Inquiry *inquiry);
void rule_grew(Inquiry *inquiry);
void rule_appeared(Inquiry *inquiry);
void rule_vanished(Inquiry *inquiry);

/* scaling_rules.c: why a study falls short of the ideal. */
void rule_scaling_limit(Inquiry *inquiry);
void rule_negative_scaling(Inquiry *inquiry);

#endif
