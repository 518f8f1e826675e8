/* A growable string, in which every writer builds its output. */
#ifndef NAVC_COMMON_BUFFER_H
#define NAVC_COMMON_BUFFER_H

#include <stdarg.h>
#include <stddef.h>

#include "common/error.h"

/* Empty when zeroed. `text` ends in a NUL once anything, even nothing, has been added. */
typedef struct {
    char *text;
    size_t length, capacity;
} Buffer;

void buffer_add(Buffer *buffer, const char *text);
void buffer_add_bytes(Buffer *buffer, const void *bytes, size_t length);
void buffer_add_char(Buffer *buffer, char character);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Empties the buffer and keeps its memory. */
void buffer_clear(Buffer *buffer);

/* Hands the text, never NULL, to the caller, and leaves the buffer empty. */
char *buffer_take(Buffer *buffer);

void buffer_free(Buffer *buffer);

#endif
