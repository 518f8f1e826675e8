/* A study as Slurm jobs: an array that runs the extract-only command on each pending input, and a
 * job that runs `navc study --job` once the array has ended, however it ended. */
#ifndef NAVC_CLI_STUDY_SLURM_H
#define NAVC_CLI_STUDY_SLURM_H

#include "cli/study/study.h"
#include "cli/study/study_state.h"

/* Submits the jobs, or prints them for --dry-run. `arguments` are those of `navc study`, which the
 * report job repeats. With --wait, the status is the report job's. */
Status slurm_submit(const Study *study, const StudyState *state, char **arguments, Error *error);

#endif
