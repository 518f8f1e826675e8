#include "report/tables/summary.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/findings/findings.h"
#include "report/gate/gate.h"
#include "report/history/history.h"
#include "report/page/page.h"
#include "report/scaling/scaling.h"
#include "report/scaling/timing.h"
#include "report/tables/comparison.h"
#include "report/tree/tree_report.h"

enum {
    MOST_CONFIGURATIONS = 12,
    MOST_NAMES = 5,
    MOST_NAMES_BESIDE_MOVERS = 3,
    LABEL_CHARACTERS = 60,
    SENTENCE_CHARACTERS = 1000,
};

/* Below this share of the time, a part is shown as none. */
static const double least_share = 5e-5;

static void add_line(Buffer *out, const char *lead, const char *text)
{
    char *printable = text_printable(text);
    buffer_printf(out, "%s%s\n", lead, printable);
    free(printable);
}

/* A terminal gets sentences broken at spaces; a log gets each on one line, to be searched. */
static size_t line_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : SIZE_MAX;
}

/* Adds nothing for NULL. */
static void add_sentence(Buffer *out, const char *lead, const char *text)
{
    if (!text)
        return;
    char *words = text_shorten(text, SENTENCE_CHARACTERS);
    const size_t width = line_width();
    const size_t indent = strlen(lead);
    size_t column = indent;
    buffer_add(out, lead);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        if (word != words && column + text_length(word) >= width) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words) {
            buffer_add_char(out, ' ');
        }
        buffer_add(out, word);
        column += text_length(word) + 1;
    }
    buffer_add_char(out, '\n');
    free(words);
}

static void add_table(Buffer *out, const char *heading, Table *table, size_t most_rows)
{
    if (table_row_count(table)) {
        add_line(out, "\n", heading);
        table_write_terminal(table, most_rows, out);
    }
    table_free(table);
}

static void add_times(const Report *report, Buffer *out)
{
    bool timed = false;
    TimePart parts = 0;
    for (size_t g = 0; g < report->groups.count; g++) {
        timed |= !isnan(report->timing->groups[g].time.median);
        parts = isnan(report->timing->groups[g].part_ns[PART_COMPUTE]) ? parts : PART_COUNT;
    }
    static const Column columns[] = {{"Run", UNIT_NONE}, {"Time", UNIT_NS}};
    const bool repeated = report->groups.count < report->run_count;
    Table *table = table_new("", NULL, columns, COUNT_OF(columns));
    if (repeated)
        table_add_column(table, (Column){"Repeats", UNIT_COUNT});
    for (TimePart part = 0; part < parts; part++)
        table_add_column(table, (Column){time_parts[part].title, UNIT_FRACTION});
    for (size_t g = 0; timed && g < report->groups.count; g++) {
        const GroupTiming *timing = &report->timing->groups[g];
        table_add_text(table, report->groups.items[g].label);
        table_add_real(table, timing->time.median);
        if (repeated)
            table_add_integer(table, (int64_t)report->groups.items[g].runs.count);
        for (TimePart part = 0; part < parts; part++) {
            const double share = number_ratio(timing->part_ns[part], timing->time.median);
            table_add_real(table, fabs(share) < least_share ? 0 : share);
        }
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
static Table *longest_names(const Report *report, size_t group, bool only_work, size_t most)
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
    for (size_t i = 0; i < ranked.count && i < most; i++) {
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

static void add_longest(const Report *report, size_t most, Buffer *out)
{
    const size_t group = report->groups.count - 1;
    Table *table = longest_names(report, group, true, most);
    if (!table_row_count(table)) {
        table_free(table);
        table = longest_names(report, group, false, most);
    }
    char *heading = heading_of(report, "Most time in", group);
    add_table(out, heading, table, SIZE_MAX);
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
    add_table(out, heading, table, SIZE_MAX);
    free(heading);
}

static void add_verdicts(const Report *report, Buffer *out)
{
    const char *verdict = comparison_wanted(report) ? report->timing->verdict : NULL;
    add_sentence(out, "Time:    ", verdict);
    if (comparison_wanted(report) && report->scaling)
        add_sentence(out, "Scaling: ", report->scaling->verdict);
    for (size_t i = 0; report->history && i < report->history->changes.count; i++)
        add_sentence(out, "History: ", report->history->changes.items[i]);
    const Finding *finding = findings_top(report);
    if (finding)
        add_sentence(out, "Finding: ", finding->title);
    if (finding && !(verdict && strstr(verdict, finding->evidence)))
        add_sentence(out, "         ", finding->evidence);
    if (report->gate)
        add_sentence(out, "Gate:    ", report->gate->verdict);
}

void summary_write(const Report *report, Buffer *out)
{
    if (report->options->output.synthetic)
        buffer_add(out, "This report holds synthetic data: it was generated, not measured.\n");
    add_sentence(out, "", report->timing->timed);
    add_times(report, out);
    const bool changed = comparison_wanted(report) && report->comparison->movers.count;
    add_longest(report, changed ? MOST_NAMES_BESIDE_MOVERS : MOST_NAMES, out);
    if (changed)
        add_movers(report, out);
    tree_report_summarize(report, out);
    buffer_add_char(out, '\n');
    add_verdicts(report, out);
    const char *folder = report->options->output.folder;
    char *page = text_format("%s%s" PAGE_FILE, folder, text_ends_with(folder, "/") ? "" : "/");
    add_line(out, "Output:  ", page);
    free(page);
}
