/* The runs of a report: their configurations, names and folders, and saving their profiles. */
#ifndef NAVC_REPORT_RUNS_H
#define NAVC_REPORT_RUNS_H

#include "report/report.h"

/* Sets the groups, the baseline, and each run's name, folder and group. Fails on a baseline that
 * is no run's label. Call runs_release whether or not this succeeds. */
bool runs_arrange(Report *report, Error *error);

/* Saves the profile of each extracted run in its folder, unless -nsd. A report never removes one.
 */
bool runs_save_profiles(Report *report, Error *error);

void runs_release(Report *report);

#endif
