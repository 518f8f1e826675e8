/* Having NVIDIA's nsys export an .nsys-rep to a temporary file. Any thread may call these. */
#ifndef NAVC_CLI_NSYS_EXPORT_H
#define NAVC_CLI_NSYS_EXPORT_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/error.h"

typedef struct {
    char *path; /* of the SQLite export, in a folder of its own under TMPDIR */
    pid_t cleaner;
    int cleaner_pipe;
} NsysExport;

/* False if nsys is not on the path; the error then gives the command to run elsewhere. */
bool nsys_export_check(const char *report_path, Error *error);

/* Call nsys_export_end whatever the outcome. */
bool nsys_export_begin(NsysExport *export, const char *report_path, Error *error);

/* Removes the export. It is also removed if navc ends without this, even by a kill. */
void nsys_export_end(NsysExport *export);

#endif
