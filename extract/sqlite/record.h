/* Decodes SQLite's records, as laid out in "Database File Format", section 2.1.
 *
 * A record's header gives each field's type and so its place. A table has few distinct headers, so
 * each is worked out once, and after that a row costs a look-up and a load for each column. */
#ifndef NAVC_EXTRACT_SQLITE_RECORD_H
#define NAVC_EXTRACT_SQLITE_RECORD_H

#include <string.h>

#include "common/hash.h"
#include "extract/sqlite/scan.h"

enum {
    RECORD_KEY_WORDS = 8,
    RECORD_LAYOUT_BITS = 9,
    /* Decoding may read, and ignore, this many bytes past a record's end. */
    RECORD_SLACK = 8 * RECORD_KEY_WORDS,
};

/* A value is the eight bytes at `offset`, shifted down to their width, masked and added to
 * `constant`. That covers integers, NULL, the constants 0 and 1, and lengths, without a branch. */
typedef struct {
    int64_t constant;
    uint32_t offset;
    uint8_t shift;
    int8_t mask;
    bool real;
} FieldLayout;

typedef struct {
    uint64_t header[RECORD_KEY_WORDS]; /* padded with zeros */
    uint64_t record_size, needed_size; /* of all fields, and up to the last wanted one */
    bool unusual;                      /* some wanted value is a real number or the rowid */
    FieldLayout field[SCAN_MOST_COLUMNS];
} RecordLayout;

/* One thread's layouts for one table. Start with it zeroed but for `bound`. */
typedef struct {
    const BoundScan *bound;
    RecordLayout uncached;
    RecordLayout cache[1 << RECORD_LAYOUT_BITS];
} RecordDecoder;

static inline uint32_t read_u16(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t read_u32(const unsigned char *bytes)
{
    return read_u16(bytes) << 16 | read_u16(bytes + 2);
}

static inline uint64_t read_u64(const unsigned char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) : word;
}

/* Reads one to nine bytes, and returns where they end. */
static inline const unsigned char *read_varint(const unsigned char *bytes, uint64_t *value)
{
    uint64_t sum = 0;
    for (int i = 0; i < 8; i++) {
        sum = sum << 7 | (*bytes & 0x7FU);
        if (*bytes++ < 0x80) {
            *value = sum;
            return bytes;
        }
    }
    *value = sum << 8 | *bytes;
    return bytes + 1;
}

/* Works out a layout from a header that lies within `size` bytes. NULL if it is not valid. */
const RecordLayout *record_parse(const BoundScan *bound, const unsigned char *record, size_t size,
                                 RecordLayout *layout);

void record_read_unusual(const BoundScan *bound, const RecordLayout *layout, int64_t rowid,
                         Row *row);

/* The layout of the record whose first `size` bytes are given, or NULL if they hold no header. */
static inline const RecordLayout *record_layout(RecordDecoder *decoder, const unsigned char *record,
                                                size_t size)
{
    const size_t length = record[0];
    if (length - 1 >= RECORD_SLACK || length > size)
        return record_parse(decoder->bound, record, size, &decoder->uncached);

    const size_t last = (length - 1) / 8;
    const uint64_t tail = read_u64(record + 8 * last) >> (8 * (-length % 8));
    uint64_t hash = tail;
    for (size_t i = 0; i < last; i++)
        hash = 31 * hash + read_u64(record + 8 * i);
    RecordLayout *layout = &decoder->cache[hash_mix(0, hash) >> (64 - RECORD_LAYOUT_BITS)];

    /* The first word holds the length, so headers that agree so far are of one length. */
    uint64_t difference = layout->header[last] ^ tail;
    for (size_t i = 0; i < last; i++)
        difference |= layout->header[i] ^ read_u64(record + 8 * i);
    if (!difference && layout->record_size)
        return layout;
    for (size_t i = 0; i < last; i++)
        layout->header[i] = read_u64(record + 8 * i);
    layout->header[last] = tail;
    return record_parse(decoder->bound, record, size, layout);
}

/* `record` must hold the layout's needed_size. */
static inline void record_read(const BoundScan *bound, const RecordLayout *layout,
                               const unsigned char *record, int64_t rowid, Row *row)
{
    const int count = bound->column_count;
    for (int c = 0; c < count; c++) {
        const FieldLayout *field = &layout->field[c];
        const unsigned char *bytes = record + field->offset;
        row->value[c] =
            (((int64_t)read_u64(bytes) >> field->shift) & field->mask) + field->constant;
        row->text[c] = (const char *)bytes;
    }
    if (layout->unusual)
        record_read_unusual(bound, layout, rowid, row);
}

#endif
