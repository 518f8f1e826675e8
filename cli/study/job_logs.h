/* Reading what a study's Slurm jobs left in their folder. The scripts in config/jobs/ write it. */
#ifndef NAVC_CLI_STUDY_JOB_LOGS_H
#define NAVC_CLI_STUDY_JOB_LOGS_H

#include "cli/study/study.h"
#include "cli/study/study_state.h"

/* Once the report job has ended: shows its output, and returns its status. */
Status job_logs_relay(const char *folder, const char *report_id, int sbatch_status, Error *error);

/* In the report job: checks that the study is still the one that was submitted, and adds to
 * `failures` why each pending input has no profile. */
bool job_logs_review(const Study *study, const StudyState *state, TextList *failures, Error *error);

#endif
