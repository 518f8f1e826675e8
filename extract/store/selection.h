/* Works out the exact statistics of samples without sorting them. */
#ifndef NAVC_EXTRACT_STORE_SELECTION_H
#define NAVC_EXTRACT_STORE_SELECTION_H

#include "common/profile/stats.h"
#include "extract/store/samples.h"

/* NULL for no samples. The result does not depend on their order. Within a parallel region, threads
 * that have run out of work help with a large set. */
Stats *selection_summarise(const SampleSet *set);

#endif
