/* Naming runs after their files. */
#ifndef NAVC_CLI_LABELS_H
#define NAVC_CLI_LABELS_H

#include "cli/run_files.h"

/* A run's stem, for the caller to free: its folder's name if it was given as `one_folder`, and
 * otherwise what its files' names share. Never empty. */
char *labels_stem(const InputRun *run, bool one_folder);

/* Labels each run with its stem. Since equal labels would make them repeats, different inputs of
 * one stem are told apart by their folders, or by their whole names. */
void labels_from_names(InputRuns *runs);

#endif
