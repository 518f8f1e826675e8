/* Which range or call the host was in while its GPUs stood idle, outside MPI calls. */
#ifndef NAVC_REPORT_FINDINGS_BLAME_H
#define NAVC_REPORT_FINDINGS_BLAME_H

#include "common/tree.h"

typedef struct {
    const TreeNode *node; /* the occurrence of the name with the most idle time; NULL for none */
    double idle_ns;       /* over all occurrences */
    double gpu_ns;
} Blame;

/* The deepest name of this kind that holds at least `least_ns` of idle time. Another thread's
 * ranges span the same gaps without causing them, so those under which GPU work is launched are
 * preferred. */
Blame blame_deepest(const Tree *tree, NodeKind kind, double least_ns);

/* The name of this kind with the most idle time, among those that launch at most `most_gpu_ns`. */
Blame blame_largest(const Tree *tree, NodeKind kind, double most_gpu_ns);

/* The outermost range that only wraps this one: it has the same instances and GPU work, and
 * `share` of its idle time is the node's. That is the program's own name for a library's range. */
const TreeNode *blame_wrapper(const Tree *tree, const TreeNode *node, double share);

#endif
