/* Finding the same name in every run: the first half of a comparison. */
#ifndef NAVC_REPORT_TABLES_MATCHING_H
#define NAVC_REPORT_TABLES_MATCHING_H

#include "report/tables/comparison.h"

/* Fills one topic of the comparison with the union of the runs' names and their appearances. */
void matching_gather(const Report *report, TopicId topic, Comparison *comparison);

#endif
