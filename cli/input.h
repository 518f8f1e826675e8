/* From input paths, of any format, to profiles. */
#ifndef NAVC_CLI_INPUT_H
#define NAVC_CLI_INPUT_H

#include <stdbool.h>

#include "cli/flags.h"
#include "common/config.h"
#include "common/error.h"
#include "common/profile.h"
#include "extract/events.h"

/* Start from input_defaults(), parse flags into it, and then call input_prepare. */
typedef struct {
    int workers; /* 0 until given or prepared */
    ReaderChoice reader;
    Window window; /* its region is borrowed */
    const char *config_path;
    Config *config; /* from input_prepare; release it with config_free */
} InputOptions;

/* Rows for an InputOptions. */
extern const Flag input_flags[];  /* -mw, --reader, --config */
extern const Flag window_flags[]; /* --region, --warmup, --from, --to */

InputOptions input_defaults(void);

/* Checks the window, settles the number of workers, and loads the configuration. */
bool input_prepare(InputOptions *options, Error *error);

/* The profile of one file of any format, told by its content; or of a folder, whose files are the
 * ranks of one run. Shows the profile's warnings on standard error. */
Profile *input_load(const char *path, const InputOptions *options, Error *error);

#endif
