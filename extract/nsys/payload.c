/* Reads NCCL's message sizes from NVTX payloads, which an export has as JSON or as blobs. */
#include <string.h>

#include "extract/nsys/export.h"

static const char *const field_names[PAYLOAD_FIELD_COUNT] = {
    [PAYLOAD_COMMUNICATOR] = "NCCL communicator ID",
    [PAYLOAD_BYTES] = "Message size [bytes]",
    [PAYLOAD_RANKS] = "No. of ranks",
};

PayloadField payload_field(const char *name, size_t length)
{
    PayloadField field = 0;
    while (field < PAYLOAD_FIELD_COUNT &&
           (strlen(field_names[field]) != length || memcmp(field_names[field], name, length) != 0))
        field++;
    return field;
}

/* The object is flat, and its ids fill 64 unsigned bits, which a JSON library would round. */
void payload_read_json(const char *text, size_t length, int64_t fields[PAYLOAD_FIELD_COUNT])
{
    const char *end = text + length;
    for (PayloadField field = 0; field < PAYLOAD_FIELD_COUNT; field++) {
        const char *at = memmem(text, length, field_names[field], strlen(field_names[field]));
        if (!at)
            continue;
        at += strlen(field_names[field]);
        while (at < end && *at && strchr("\": \t\r\n", *at))
            at++;
        uint64_t value = 0;
        for (; at < end && *at >= '0' && *at <= '9'; at++) {
            value = 10 * value + (uint64_t)(*at - '0');
            fields[field] = (int64_t)value;
        }
    }
}

static int64_t read_little_endian(const char *bytes, int64_t size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | (unsigned char)bytes[size];
    return (int64_t)value;
}

/* A blob begins with four words: its domain, its schema, and the payload's size and offset. */
void payload_read_blob(const Export *export, const char *blob, size_t length,
                       int64_t fields[PAYLOAD_FIELD_COUNT])
{
    enum {
        WORD = 8,
        SCHEMA_AT = 8,
        HEADER_SIZE = 32
    };
    if (length < HEADER_SIZE)
        return;
    const int64_t domain = read_little_endian(blob, WORD);
    const int64_t schema = read_little_endian(blob + SCHEMA_AT, WORD);
    for (size_t i = 0; i < export->payload_entries.count; i++) {
        const PayloadEntry *entry = &export->payload_entries.items[i];
        if (entry->domain == domain && entry->schema == schema &&
            entry->offset <= (int64_t)length - HEADER_SIZE - entry->size)
            fields[entry->field] =
                read_little_endian(blob + HEADER_SIZE + entry->offset, entry->size);
    }
}
