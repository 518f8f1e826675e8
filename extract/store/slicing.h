/* Cuts several series, lane by lane, into slices of a key: stretches of time, or of correlation
 * ids.
 *
 * A slice is small enough to sort in a core's cache, and slices are worked on side by side, so no
 * trace is ever sorted as a whole and one busy thread still occupies every core. Where the cuts
 * fall depends on the threads that read the trace, so no result may depend on it. */
#ifndef NAVC_EXTRACT_STORE_SLICING_H
#define NAVC_EXTRACT_STORE_SLICING_H

#include "extract/store/series.h"

enum {
    SLICING_MOST_INPUTS = 5
};

typedef struct {
    Series *series; /* sealed; repacked if its rows are too far out of order to slice well */
    int key;
    int64_t margin_ns; /* as in RowFilter */
} SliceInput;

/* A lane's slices cover every key, each once. */
typedef struct {
    uint32_t lane;
    int64_t first, last;
} Slice;

typedef struct {
    SliceInput inputs[SLICING_MOST_INPUTS];
    size_t input_count;
    VECTOR(Slice) slices;
    size_t *list_begin; /* for each slice and input, where its blocks are in `lists` */
    const Block **lists;
} Slicing;

/* The inputs have the same lanes and workers. */
void slicing_plan(Slicing *slicing, const SliceInput *inputs, size_t count);
void slicing_free(Slicing *slicing);

/* Appends one input's rows in the slice, in no order. */
void slicing_gather(const Slicing *slicing, size_t slice, size_t input, Rows *rows);

#endif
