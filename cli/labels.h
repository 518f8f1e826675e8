/* Labels for runs that were given none. */
#ifndef NAVC_CLI_LABELS_H
#define NAVC_CLI_LABELS_H

#include "cli/run_files.h"

/* Labels each run with its stem. Since equal labels would make them repeats, different inputs of
 * one stem are told apart by their folders, or by their whole names. */
void labels_from_names(InputRuns *runs);

#endif
