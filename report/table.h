/* A table: typed columns with units, and cells that can be missing. Each format has one writer. */
#ifndef NAVC_REPORT_TABLE_H
#define NAVC_REPORT_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/units.h"

/* The header is as the CSV has it, with the base unit: "Total Time (ns)". Writers for people drop
 * that unit and show readable ones in the cells. */
typedef struct {
    const char *header;
    Unit unit;
} Column;

typedef enum {
    CELL_MISSING,
    CELL_TEXT,
    CELL_INTEGER,
    CELL_REAL,
} CellType;

typedef struct {
    CellType type;
    union {
        char *text;
        int64_t integer;
        double real;
    };
} Cell;

/* Owns its strings. */
typedef struct {
    char *title;
    char *note; /* how the figures were derived, and their limits; or NULL */
    VECTOR(Column) columns;
    VECTOR(Cell) cells; /* row after row */
} Table;

/* Copies its arguments; `note` may be NULL. More columns may be added until the first cell is. */
Table *table_new(const char *title, const char *note, const Column *columns, size_t count);
void table_add_column(Table *table, Column column);
void table_free(Table *table);

/* Each appends one cell. NULL, MISSING and NAN make it missing. */
void table_add_text(Table *table, const char *text);
void table_add_integer(Table *table, int64_t value);
void table_add_real(Table *table, double value);

size_t table_row_count(const Table *table);

/* Writers for people: the first `most_rows` rows, and a line that counts those left out. */
void table_write_markdown(const Table *table, size_t most_rows, Buffer *out);
void table_write_terminal(const Table *table, size_t most_rows, Buffer *out);

/* Text that stays text in Markdown, within a table or not. */
void markdown_add_text(Buffer *out, const char *text);

#endif
