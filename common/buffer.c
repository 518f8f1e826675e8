#include "common/buffer.h"

#include <stdio.h>
#include <string.h>

#include "common/memory.h"

static char *make_room(Buffer *buffer, size_t extra)
{
    buffer->text = memory_reserve(buffer->text, &buffer->capacity, buffer->length + extra + 1, 1);
    return buffer->text + buffer->length;
}

void buffer_add_bytes(Buffer *buffer, const void *bytes, size_t length)
{
    char *end = make_room(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_add(Buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

void buffer_add_char(Buffer *buffer, char character)
{
    buffer_add_bytes(buffer, &character, 1);
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
{
    enum {
        USUAL_LENGTH = 64
    };
    va_list again;
    va_copy(again, arguments);
    char *end = make_room(buffer, USUAL_LENGTH);
    const size_t room = buffer->capacity - buffer->length;
    const int length = vsnprintf(end, room, format, arguments);
    if (length < 0)
        memory_exhausted();
    if ((size_t)length >= room)
        (void)vsnprintf(make_room(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buffer->length += (size_t)length;
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_clear(Buffer *buffer)
{
    buffer->length = 0;
    buffer_add(buffer, "");
}

char *buffer_take(Buffer *buffer)
{
    buffer_add(buffer, "");
    char *text = buffer->text;
    *buffer = (Buffer){0};
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->text);
    *buffer = (Buffer){0};
}
