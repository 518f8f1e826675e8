/* Messages and progress on standard error. Any thread may call these; text is made printable. */
#ifndef NAVC_COMMON_LOG_H
#define NAVC_COMMON_LOG_H

#include <stdint.h>

#include "common/error.h"

void log_note(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const Error *error);

/* Work that turns out to be long shows a bar on a terminal, and plain lines elsewhere. */
typedef struct Progress Progress;

Progress *log_progress_begin(const char *title, int64_t total);

/* Adds `amount` to the work done. Both functions accept NULL. */
void log_progress_add(Progress *progress, int64_t amount);
void log_progress_end(Progress *progress);

#endif
