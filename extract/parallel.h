/* What keeps the state of each thread apart. */
#ifndef NAVC_EXTRACT_PARALLEL_H
#define NAVC_EXTRACT_PARALLEL_H

#include <omp.h>

/* The last member of a struct that threads keep side by side in an array: it stops two of them
 * from writing to one cache line. */
typedef struct {
    char unused[128];
} CachePadding;

#endif
