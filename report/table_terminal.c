/* A table as aligned columns of plain text. */
#include "common/text.h"
#include "report/table.h"

enum {
    MOST_CHARACTERS = 40,
    GAP = 2
};

/* Line zero is the header. */
static const char *show(const Table *table, size_t line, size_t column, Buffer *shown)
{
    return line ? table_show_cell(table_cell(table, line - 1, column), MOST_CHARACTERS, shown)
                : table_show_header(&table->columns.items[column], MOST_CHARACTERS, shown);
}

static void add_line(const Table *table, size_t line, const size_t *widths, Buffer *shown,
                     Buffer *out)
{
    size_t owed = 0; /* space is written only before text, so that no line ends in it */
    for (size_t c = 0; c < table->columns.count; c++) {
        const char *text = show(table, line, c, shown);
        const size_t spare = widths[c] - text_length(text);
        const bool left = table_is_text_column(table, c);
        owed += GAP + (left ? 0 : spare);
        if (*text) {
            buffer_printf(out, "%*s%s", (int)owed, "", text);
            owed = 0;
        }
        owed += left ? spare : 0;
    }
    buffer_add_char(out, '\n');
}

void table_write_terminal(const Table *table, size_t most_rows, Buffer *out)
{
    const size_t all_rows = table_row_count(table);
    const size_t rows = all_rows < most_rows ? all_rows : most_rows;
    Buffer shown = {0};
    size_t *widths = memory_new(table->columns.count, sizeof *widths);
    for (size_t line = 0; line <= rows; line++) {
        for (size_t c = 0; c < table->columns.count; c++) {
            const size_t width = text_length(show(table, line, c, &shown));
            widths[c] = width > widths[c] ? width : widths[c];
        }
    }
    for (size_t line = 0; line <= rows; line++)
        add_line(table, line, widths, &shown, out);
    if (all_rows > rows)
        buffer_printf(out, "%*s… and %zu more\n", GAP, "", all_rows - rows);
    free(widths);
    buffer_free(&shown);
}
