/* How each kernel and call scaled: a table, figures, and the export for Extra-P. */
#include <string.h>

#include "report/scaling/costs.h"
#include "report/scaling/scaling_parts.h"

enum {
    MOST_CURVES = 6
};

static bool is_comparable(const ScalingPoint *point)
{
    return !isnan(point->speedup);
}

static int compare_by_time(const void *left, const void *right)
{
    const int order = COMPARE(((const Cost *)right)->time_ns, ((const Cost *)left)->time_ns);
    return order ? order : costs_compare(left, right);
}

/* The names of all sizes that can be compared, the weightiest first: in place of its time, each has
 * its largest share of any size's. A kernel that does not shrink so ranks by where it hurts. */
static Costs gather_names(const Report *report)
{
    Costs all = {0};
    for (size_t i = 0; i < report->scaling->points.count; i++) {
        const ScalingPoint *point = &report->scaling->points.items[i];
        if (!is_comparable(point))
            continue;
        Costs own = costs_of_group(report, point->group);
        for (size_t n = 0; n < own.names.count; n++)
            VECTOR_ADD(&all.names, own.names.items[n])->time_ns /= point->time_ns;
        free(own.names.items);
    }
    VECTOR_SORT(&all.names, costs_compare);
    Cost *names = all.names.items;
    size_t kept = 0;
    for (size_t i = 0; i < all.names.count; i++) {
        if (kept && costs_compare(&names[kept - 1], &names[i]) == 0)
            names[kept - 1].time_ns = fmax(names[kept - 1].time_ns, names[i].time_ns);
        else
            names[kept++] = names[i];
    }
    all.names.count = kept;
    VECTOR_SORT(&all.names, compare_by_time);
    return all;
}

static double median_ns(const Report *report, const ScalingPoint *point, const Cost *name)
{
    if (!is_comparable(point))
        return NAN;
    Sample sample = costs_sample(report, point->group, name, false);
    const double median = sample_estimate(&sample).median;
    free(sample.items);
    return median;
}

static void add_rows(Table *table, const Report *report, const Cost *name)
{
    const ScalingPoint *base = scaling_point(report->scaling, report->baseline);
    const double base_ns = median_ns(report, base, name);
    for (size_t i = 0; i < report->scaling->points.count; i++) {
        const ScalingPoint *point = &report->scaling->points.items[i];
        const double time_ns = median_ns(report, point, name);
        if (!(time_ns > 0))
            continue;
        const double ideal_ns = base_ns * (point->ideal_ns / base->time_ns);
        table_add_text(table, name->name);
        table_add_text(table, costs_noun(name->section));
        table_add_text(table, report->groups.items[point->group].label);
        table_add_real(table, point->n);
        table_add_real(table, time_ns);
        table_add_real(table, ideal_ns);
        table_add_real(table, base_ns > 0 ? ideal_ns / time_ns : (double)NAN);
    }
}

/* A section's bit in a set of them. */
#define BIT(section) (1U << (section))

static Figure *names_figure(const Report *report, const Costs *names, const char *title,
                            unsigned sections)
{
    Axis sizes = scaling_size_axis(report);
    sizes.logarithmic = true;
    Figure *figure = figure_new(
        SHAPE_LINES, title,
        report->scaling->weak
            ? "The names with the largest shares, on the mean GPU or rank. A level line is ideal."
            : "The names with the largest shares, on the mean GPU or rank. A line that halves with "
              "each doubling is ideal.",
        sizes, (Axis){report->options->step ? "Time per step" : "Time", UNIT_NS, true});
    for (size_t n = 0; n < names->names.count && figure->series.count < MOST_CURVES; n++) {
        const Cost *name = &names->names.items[n];
        if (!(sections & BIT(name->section)) || costs_is_nccl(name->section, name->name))
            continue;
        figure_add_series(figure,
                          name->section == SECTION_NCCL
                              ? output_text(report->output, "NCCL %s", name->name)
                              : name->name,
                          COLOUR_PART);
        for (size_t i = 0; i < report->scaling->points.count; i++) {
            const ScalingPoint *point = &report->scaling->points.items[i];
            const double time_ns = median_ns(report, point, name);
            figure_add_point(figure, point->n, time_ns > 0 ? time_ns : (double)NAN);
        }
    }
    return figure;
}

void scaling_write_names(const Report *report, Place place)
{
    static const Column columns[] = {
        {"Name", UNIT_NONE},           {"Kind", UNIT_NONE},
        {"Configuration", UNIT_NONE},  {"N", UNIT_COUNT},
        {"Time (ns)", UNIT_NS},        {"Ideal Time (ns)", UNIT_NS},
        {"Efficiency", UNIT_FRACTION},
    };
    if (report->scaling->fit.sizes < 2)
        return;
    Costs names = gather_names(report);
    Table *table = table_new("Scaling by name",
                             "Each name's time on the mean GPU or rank, overlapped or not, against "
                             "its time in the baseline scaled ideally. Ranges include what they "
                             "contain.",
                             columns, COUNT_OF(columns));
    unsigned present = 0;
    for (size_t n = 0; n < names.names.count; n++) {
        add_rows(table, report, &names.names.items[n]);
        present |= BIT(names.names.items[n].section);
    }
    output_table(report->output, place, "scaling_by_name", table);
    const unsigned kernels = BIT(SECTION_KERNELS) | BIT(SECTION_GRAPHS);
    if (present & kernels)
        output_figure(report->output, place, "kernel_scaling",
                      names_figure(report, &names, "Scaling of kernels", kernels));
    else
        output_figure(report->output, place, "range_scaling",
                      names_figure(report, &names, "Scaling of ranges", BIT(SECTION_NVTX)));
    output_figure(report->output, place, "communication_scaling",
                  names_figure(report, &names, "Scaling of communication",
                               BIT(SECTION_MPI) | BIT(SECTION_NCCL) | BIT(SECTION_UCX)));
    free(names.names.items);
}

static void add_line(Buffer *lines, double n, const char *callpath, const char *metric,
                     double value)
{
    if (isnan(value))
        return;
    JsonWriter writer = {.out = *lines};
    json_begin_object(&writer, NULL);
    json_begin_object(&writer, "params");
    json_write_real(&writer, "n", n);
    json_end_object(&writer);
    json_write_text(&writer, "callpath", callpath);
    json_write_text(&writer, "metric", metric);
    json_write_real(&writer, "value", value);
    json_end_object(&writer);
    *lines = writer.out;
    if (lines->text[lines->length - 1] != '\n')
        buffer_add_char(lines, '\n');
}

/* Extra-P splits a call path at "->", so within a name that becomes an arrow. */
static char *callpath_of(const Cost *name)
{
    Buffer path = {0};
    buffer_printf(&path, "%s->", section_keys[name->section]);
    const char *rest = name->name;
    for (const char *arrow = NULL; (arrow = strstr(rest, "->")); rest = arrow + 2)
        buffer_printf(&path, "%.*s→", (int)(arrow - rest), rest);
    buffer_add(&path, rest);
    return buffer_take(&path);
}

/* Extra-P takes lines with equal parameters for repeats, and models a call path only if it has
 * every size; so each run has a line for every name, with zero where it did not occur. */
static void add_run(Buffer *lines, const Report *report, size_t run, double n, const Costs *names)
{
    const RunTiming *timing = &report->timing->runs[run];
    add_line(lines, n, "total", "time_ns", timing->time_ns);
    for (TimePart p = 0; p < PART_COUNT; p++)
        add_line(lines, n, "total", time_parts[p].key,
                 timing_shown_ns(timing, p, timing->part_ns[p]));
    for (size_t i = 0; i < names->names.count; i++) {
        const Cost *name = &names->names.items[i];
        const Cost *cost = costs_find(report, run, name->section, name->name);
        char *callpath = callpath_of(name);
        add_line(lines, n, callpath, "time_ns", cost ? cost->time_ns : 0);
        add_line(lines, n, callpath, "calls", cost ? cost->calls : 0);
        free(callpath);
    }
}

void scaling_export(const Report *report, Place place)
{
    if (report->scaling->fit.sizes < 2)
        return;
    Costs names = gather_names(report);
    Buffer lines = {0};
    for (size_t i = 0; i < report->scaling->points.count; i++) {
        const ScalingPoint *point = &report->scaling->points.items[i];
        const Group *group = &report->groups.items[point->group];
        for (size_t r = 0; is_comparable(point) && r < group->runs.count; r++)
            add_run(&lines, report, group->runs.items[r], point->n, &names);
    }
    output_file(report->output, output_text(report->output, "%s/extrap.jsonl", place.folder),
                lines.text, lines.length);
    buffer_free(&lines);
    free(names.names.items);
}
