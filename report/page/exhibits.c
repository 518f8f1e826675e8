/* The page's chapters: the report's figures and tables, as many as there is room for. */
#include <string.h>

#include "report/page/digest.h"
#include "report/page/document.h"
#include "report/page/html.h"

typedef struct {
    unsigned format;
    const char *extension, *title;
} FileKind;

static const FileKind table_files[] = {
    {TABLES_CSV, "csv", "CSV"}, {TABLES_TEX, "tex", "LaTeX"}, {TABLES_MD, "md", "Markdown"}, {0}};
static const FileKind figure_files[] = {
    {FIGURES_PNG, "png", "PNG"}, {FIGURES_SVG, "svg", "SVG"}, {FIGURES_PDF, "pdf", "PDF"}, {0}};

static void write_links(Buffer *out, const Exhibit *exhibit, const FileKind *kinds,
                        unsigned formats)
{
    buffer_add(out, "<span class=\"files\">");
    for (const FileKind *kind = kinds; kind->format; kind++) {
        if (!(formats & kind->format))
            continue;
        buffer_add(out, "<a href=\"");
        html_add_path(out, exhibit->path);
        buffer_printf(out, ".%s\">%s</a>", kind->extension, kind->title);
    }
    buffer_add(out, "</span>");
}

/* With its size known, an image takes its place before it is decoded. */
static void write_size(Buffer *out, const char *svg)
{
    static const char attribute[] = "viewBox=\"0 0 ";
    const char *box = strstr(svg, attribute);
    char *end = NULL;
    if (!box)
        return;
    const double width = strtod(box + strlen(attribute), &end);
    buffer_printf(out, " width=\"%.0f\" height=\"%.0f\"", width, strtod(end, NULL));
}

void exhibits_write_figure(const Document *document, const Exhibit *exhibit, Buffer *out)
{
    html_add_between(out, "<figure><button class=\"zoom\" title=\"Enlarge\"><img alt=\"",
                     exhibit->figure->title, "\" loading=\"lazy\"");
    write_size(out, exhibit->svg);
    buffer_add(out, " src=\"");
    html_add_data_url(out, "image/svg+xml", exhibit->svg);
    buffer_add(out, "\"></button><figcaption>");
    html_add_between(out, "", exhibit->figure->note, " ");
    write_links(out, exhibit, figure_files, document->report->options->output.figure_formats);
    buffer_add(out, "</figcaption></figure>\n");
}

static void write_table(Document *document, const Exhibit *exhibit, Buffer *out)
{
    const ReportOptions *options = document->report->options;
    const double most_cells = config_number(options->config, "page.most_cells");
    const double most_rows = most_cells / (double)exhibit->table->columns.count;
    Buffer links = {0};
    write_links(&links, exhibit, table_files, options->output.table_formats);
    html_table_write(out, exhibit->table,
                     (TableStyle){(size_t)fmin(fmax(most_rows, 1), 1e9), false, links.text},
                     &document->lexicon);
    buffer_free(&links);
}

static Buffer *chapters_of(const Document *document, size_t run)
{
    return document->chapters[run == ALL_RUNS ? document->report->run_count : run];
}

/* Figures come before tables in each chapter. Returns the bytes added. */
static size_t prepare_run(Document *document, size_t run)
{
    size_t count = 0;
    size_t bytes = 0;
    const Exhibit *exhibits = output_exhibits(document->report->output, &count);
    Buffer *chapters = chapters_of(document, run);
    for (size_t i = 0; i < count; i++) {
        Buffer *out = &chapters[exhibits[i].chapter];
        if (exhibits[i].run != run || !exhibits[i].svg)
            continue;
        buffer_add(out, out->length ? "" : "<div class=\"figures\">");
        exhibits_write_figure(document, &exhibits[i], out);
    }
    for (Chapter chapter = 0; chapter < CHAPTER_COUNT; chapter++)
        buffer_add(&chapters[chapter], chapters[chapter].length ? "</div>\n" : "");
    for (size_t i = 0; i < count; i++)
        if (exhibits[i].run == run && exhibits[i].table)
            write_table(document, &exhibits[i], &chapters[exhibits[i].chapter]);
    for (Chapter chapter = 0; chapter < CHAPTER_COUNT; chapter++) {
        document->has_chapter[chapter] |= chapters[chapter].length > 0;
        bytes += chapters[chapter].length;
    }
    return bytes;
}

void exhibits_prepare(Document *document)
{
    const Report *report = document->report;
    const double room = config_number(report->options->config, "page.most_bytes");
    size_t *order = digest_run_order(report);
    size_t bytes = prepare_run(document, ALL_RUNS);
    size_t last_bytes = 0;
    for (size_t i = 0; i < report->run_count; i++) {
        /* The run before tells what this one would take. The first is always shown. */
        const size_t expected = bytes + last_bytes + html_table_lexicon_size(&document->lexicon);
        document->left_out[order[i]] = i > 0 && (double)expected > room;
        if (!document->left_out[order[i]]) {
            last_bytes = prepare_run(document, order[i]);
            bytes += last_bytes;
        }
    }
    free(order);
}

void exhibits_write_chapters(Document *document, Buffer *out)
{
    for (Chapter chapter = 0; chapter < CHAPTER_COUNT; chapter++) {
        if (!document->has_chapter[chapter])
            continue;
        buffer_printf(out, "<section id=\"%s\" class=\"chapter\"><h2>%s</h2>\n%s",
                      document_chapters[chapter].id, document_chapters[chapter].title,
                      chapters_of(document, ALL_RUNS)[chapter].text);
        for (size_t run = 0; run < document->report->run_count; run++) {
            const Buffer *part = &chapters_of(document, run)[chapter];
            if (!part->length)
                continue;
            document_open_run(document, run, "", out);
            buffer_add_bytes(out, part->text, part->length);
            buffer_add(out, "</div>\n");
        }
        buffer_add(out, "</section>\n");
    }
}
