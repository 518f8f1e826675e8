#include "report/tables/summary.h"

#include <string.h>

#include "report/findings/findings.h"
#include "report/gate/gate.h"
#include "report/page/page.h"
#include "report/scaling/scaling.h"
#include "report/scaling/timing.h"
#include "report/tables/comparison.h"

enum {
    MOST_CONFIGURATIONS = 12,
    MOST_NAMES = 5,
    LABEL_CHARACTERS = 60,
    SENTENCE_CHARACTERS = 1000,
};

/* Adds nothing for NULL. */
static void add_line(Buffer *out, const char *lead, const char *text)
{
    if (!text)
        return;
    char *printable = text_shorten(text, SENTENCE_CHARACTERS);
    buffer_add(out, lead);
    buffer_add(out, printable);
    buffer_add_char(out, '\n');
    free(printable);
}

static void add_table(Buffer *out, const char *heading, Table *table, size_t most_rows)
{
    if (table_row_count(table)) {
        add_line(out, "\n", heading);
        table_write_terminal(table, most_rows, out);
    }
    table_free(table);
}

static bool has_parts(const Report *report)
{
    for (size_t g = 0; g < report->groups.count; g++)
        if (!isnan(report->timing->groups[g].part_ns[PART_COMPUTE]))
            return true;
    return false;
}

static void add_times(const Report *report, Buffer *out)
{
    static const Column columns[] = {{"Run", UNIT_NONE}, {"Time", UNIT_NS}};
    const TimePart parts = has_parts(report) ? PART_COUNT : 0;
    const bool repeated = report->groups.count < report->run_count;
    Table *table = table_new("", NULL, columns, COUNT_OF(columns));
    if (repeated)
        table_add_column(table, (Column){"Repeats", UNIT_COUNT});
    for (TimePart part = 0; part < parts; part++)
        table_add_column(table, (Column){time_parts[part].title, UNIT_FRACTION});
    for (size_t g = 0; g < report->groups.count; g++) {
        const GroupTiming *timing = &report->timing->groups[g];
        table_add_text(table, report->groups.items[g].label);
        table_add_real(table, timing->time.median);
        if (repeated)
            table_add_integer(table, (int64_t)report->groups.items[g].runs.count);
        for (TimePart part = 0; part < parts; part++) /* to a tenth of a percent */
            table_add_real(table,
                           round(number_ratio(1000 * timing->part_ns[part], timing->time.median)) /
                               1000);
    }
    add_table(out, "Where the time went", table, MOST_CONFIGURATIONS);
}

typedef struct {
    const ComparedName *name;
    Measure measure;
} Ranked;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    const int order = COMPARE(b->measure.total_ns, a->measure.total_ns);
    return order ? order : strcmp(a->name->name, b->name->name);
}

/* The names with the most time in one configuration: work, or else ranges and calls. */
static Table *longest_names(const Report *report, size_t group, bool only_work)
{
    VECTOR(Ranked) ranked = {0};
    for (TopicId topic = 0; topic < TOPIC_COUNT; topic++) {
        const ComparedTopic *compared = &report->comparison->topic[topic];
        for (size_t i = 0; i < compared->names.count; i++) {
            const ComparedName *name = &compared->names.items[i];
            const Measure measure = comparison_measure(report, name, group);
            if (measure.calls > 0 && (!only_work || comparison_is_work(report, name)))
                VECTOR_PUSH(&ranked, (Ranked){name, measure});
        }
    }
    VECTOR_SORT(&ranked, compare_ranked);
    static const Column columns[] = {
        {"Name", UNIT_NONE},   {"Kind", UNIT_NONE}, {"Time", UNIT_NS},
        {"Calls", UNIT_COUNT}, {"Mean", UNIT_NS},
    };
    Table *table = table_new("", NULL, columns, COUNT_OF(columns));
    for (size_t i = 0; i < ranked.count && i < MOST_NAMES; i++) {
        table_add_text(table, ranked.items[i].name->name);
        table_add_text(table, topics[ranked.items[i].name->topic].noun);
        table_add_real(table, ranked.items[i].measure.total_ns);
        table_add_real(table, ranked.items[i].measure.calls);
        table_add_real(table, ranked.items[i].measure.mean_ns);
    }
    free(ranked.items);
    return table;
}

/* "TITLE LABEL (how its times are summed)"; the caller frees it. */
static char *heading_of(const Report *report, const char *title, size_t group)
{
    char *label = text_shorten(report->groups.items[group].label, LABEL_CHARACTERS);
    char *heading = text_format("%s %s (summed over streams and ranks%s)", title, label,
                                report->comparison->per_step ? ", per step" : "");
    free(label);
    return heading;
}

static void add_longest(const Report *report, Buffer *out)
{
    const size_t group = report->groups.count - 1;
    Table *table = longest_names(report, group, true);
    if (!table_row_count(table)) {
        table_free(table);
        table = longest_names(report, group, false);
    }
    char *heading = heading_of(report, "Most time in", group);
    add_table(out, heading, table, MOST_NAMES);
    free(heading);
}

static void add_movers(const Report *report, Buffer *out)
{
    static const Column columns[] = {
        {"Name", UNIT_NONE},   {"Run", UNIT_NONE},       {"Baseline", UNIT_NS}, {"Time", UNIT_NS},
        {"Ratio", UNIT_RATIO}, {"Per Call", UNIT_RATIO}, {"Why", UNIT_NONE},
    };
    const Comparison *comparison = report->comparison;
    Table *table = table_new("", NULL, columns, COUNT_OF(columns));
    for (size_t i = 0; i < comparison->movers.count && i < MOST_NAMES; i++) {
        const ComparedName *name = comparison->movers.items[i];
        const Measure base = comparison_measure(report, name, report->baseline);
        const bool unequal =
            report->timing->groups[name->largest->group].obstacle == OBSTACLE_UNEQUAL_WORK;
        table_add_text(table, name->name);
        table_add_text(table, report->groups.items[name->largest->group].label);
        table_add_real(table, base.total_ns);
        table_add_real(table, name->largest->total_ns);
        table_add_real(table, unequal ? (double)NAN : name->largest->ratio);
        table_add_real(table, number_ratio(name->largest->mean_ns, base.mean_ns));
        table_add_text(table, comparison_reason(name->largest));
    }
    char *heading = heading_of(report, "What changed most against", report->baseline);
    add_table(out, heading, table, MOST_NAMES);
    free(heading);
}

static void add_verdicts(const Report *report, Buffer *out)
{
    const Finding *finding = findings_top(report);
    if (comparison_wanted(report)) {
        add_line(out, "Time:    ", report->timing->verdict);
        add_line(out, "Scaling: ", report->scaling ? report->scaling->verdict : NULL);
    }
    if (finding) {
        add_line(out, "Finding: ", finding->title);
        add_line(out, "         ", finding->evidence);
    }
    add_line(out, "Gate:    ", report->gate ? report->gate->verdict : NULL);
}

void summary_write(const Report *report, Buffer *out)
{
    if (report->options->output.synthetic)
        buffer_add(out, "This report holds synthetic data: it was generated, not measured.\n");
    add_line(out, "", report->timing->timed);
    add_times(report, out);
    if (comparison_wanted(report) && report->comparison->movers.count)
        add_movers(report, out);
    else
        add_longest(report, out);
    buffer_add_char(out, '\n');
    add_verdicts(report, out);
    const char *folder = report->options->output.folder;
    char *page = text_format("%s%s" PAGE_FILE, folder, text_ends_with(folder, "/") ? "" : "/");
    add_line(out, "Output:  ", page);
    free(page);
}
