/* A report's call trees: each run's, and each configuration's against the baseline's. */
#ifndef NAVC_REPORT_TREE_TREE_REPORT_H
#define NAVC_REPORT_TREE_TREE_REPORT_H

#include "common/json.h"
#include "report/report.h"
#include "report/tree/causes.h"

/* One configuration against the baseline. Each stands for its run of median time, or for the mean
 * of the middle two. */
typedef struct {
    size_t group;
    char *sentence;                       /* what changed and where; with any caveat */
    Explanation explanation[CLOCK_COUNT]; /* per step under --step */
} TreeChange;

typedef struct TreeChanges {
    VECTOR(TreeChange) changes; /* by group; none for the baseline, or where a tree is lacking */
} TreeChanges;

/* Writes the tables and figures, and sets report->trees if trees were compared. Needs the timing.
 */
void tree_report(Report *report);

/* The member "call_tree_changes" of the open top-level object. */
void tree_report_write_json(const Report *report, JsonWriter *writer);

void tree_report_free(TreeChanges *trees);

#endif
