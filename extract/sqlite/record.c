#include "extract/sqlite/record.h"

/* Serial types. Those from 1 to 6 are integers, and those from 12 blobs and text by turns. */
enum {
    TYPE_NULL = 0,
    TYPE_REAL = 7,
    TYPE_ZERO = 8,
    TYPE_ONE = 9,
    TYPE_FIRST_STRING = 12,
};

static uint64_t size_of(uint64_t type)
{
    static const uint8_t sizes[TYPE_FIRST_STRING] = {0, 1, 2, 3, 4, 6, 8, 8};
    return type < TYPE_FIRST_STRING ? sizes[type] : (type - TYPE_FIRST_STRING) / 2;
}

static FieldLayout lay_out(uint64_t type, uint64_t offset, bool wants_text)
{
    FieldLayout field = {.constant = MISSING, .offset = (uint32_t)offset};
    if (wants_text) {
        if (type >= TYPE_FIRST_STRING)
            field.constant = (int64_t)size_of(type);
    } else if (type == TYPE_ZERO || type == TYPE_ONE) {
        field.constant = type == TYPE_ONE;
    } else if (type != TYPE_NULL && type <= TYPE_REAL) {
        field.constant = 0;
        field.shift = (uint8_t)(64 - 8 * size_of(type));
        field.mask = -1;
        field.real = type == TYPE_REAL;
    }
    return field;
}

const RecordLayout *record_parse(const BoundScan *bound, const unsigned char *record, size_t size,
                                 RecordLayout *layout)
{
    layout->record_size = 0;
    uint64_t header_size = 0;
    const unsigned char *at = read_varint(record, &header_size);
    if (header_size > size)
        return NULL;
    layout->unusual = false;
    layout->needed_size = header_size;
    for (int c = 0; c < bound->column_count; c++) {
        layout->field[c] = (FieldLayout){.constant = MISSING};
        layout->unusual |= bound->field[c] == FIELD_ROWID;
    }

    uint64_t offset = header_size;
    for (int place = 0; at < record + header_size; place++) {
        uint64_t type = 0;
        at = read_varint(at, &type);
        if (size_of(type) > INT32_MAX - offset)
            return NULL;
        for (int c = 0; c < bound->column_count; c++) {
            if (bound->field[c] != place)
                continue;
            layout->field[c] = lay_out(type, offset, bound->scan->columns[c].flags & COLUMN_TEXT);
            layout->unusual |= layout->field[c].real;
            layout->needed_size = offset + size_of(type);
        }
        offset += size_of(type);
    }
    if (at != record + header_size)
        return NULL;
    layout->record_size = offset;
    return layout;
}

void record_read_unusual(const BoundScan *bound, const RecordLayout *layout, int64_t rowid,
                         Row *row)
{
    for (int c = 0; c < bound->column_count; c++) {
        if (bound->field[c] == FIELD_ROWID && !(bound->scan->columns[c].flags & COLUMN_TEXT)) {
            row->value[c] = rowid;
        } else if (layout->field[c].real) {
            double real = 0;
            memcpy(&real, &row->value[c], sizeof real);
            row->value[c] = scan_integer_of(real);
        }
    }
}
