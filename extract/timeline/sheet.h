/* The file that a timeline is written to, an event a line. */
#ifndef NAVC_EXTRACT_TIMELINE_SHEET_H
#define NAVC_EXTRACT_TIMELINE_SHEET_H

#include <stdint.h>

#include "common/file.h"

typedef struct {
    Buffer text; /* add to this; it is written out between events */
    int64_t events;
    int write_errno; /* of the first write that failed, after which writing more is in vain */
    PendingFile file;
    bool gzipped;
    int workers;
    uint32_t checksum;
    uint64_t length;
} Sheet;

bool sheet_begin(Sheet *sheet, const char *path, int workers, Error *error);

/* Starts the line of another event. */
void sheet_next_event(Sheet *sheet);

/* Appends nanoseconds as the microseconds that the format has, exactly. */
void sheet_add_time(Sheet *sheet, int64_t time_ns);

/* Puts the file in place. */
bool sheet_commit(Sheet *sheet, Error *error);

/* Also removes a file that was not committed. */
void sheet_free(Sheet *sheet);

#endif
