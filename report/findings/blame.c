#include "report/findings/blame.h"

#include <stdbool.h>

#include "common/index.h"
#include "common/number.h"
#include "common/text.h"

typedef struct {
    Blame blame;
    size_t depth;
    bool drives_gpu;      /* the outermost range around its node launches work */
    size_t counted_until; /* the end of the last subtree counted, so that recursion counts once */
} Suspect;

typedef VECTOR(Suspect) Suspects;

/* Each node's idle time, less that within MPI calls: those waits count as communication. */
static double *idle_outside_mpi(const Tree *tree)
{
    double *idle_ns = memory_new(tree->nodes.count, sizeof *idle_ns);
    for (size_t i = tree->nodes.count; i-- > 1;) {
        const TreeNode *node = &tree->nodes.items[i];
        const double own_ns = (double)number_max(node->idle_ns, 0);
        const bool mpi = text_starts_with(node->name, node->kind == NODE_CALL ? "MPI_" : "MPI:");
        const double in_mpi_ns = mpi ? own_ns : idle_ns[i]; /* so far, the sum of its children's */
        idle_ns[node->parent] += in_mpi_ns;
        idle_ns[i] = own_ns - in_mpi_ns;
    }
    return idle_ns;
}

/* One for each name of this kind that holds any idle time, in the tree's order. */
static Suspects gather(const Tree *tree, NodeKind kind)
{
    Suspects suspects = {0};
    Index names = {0};
    size_t *sizes = tree_subtree_sizes(tree);
    size_t *depths = memory_new(tree->nodes.count, sizeof *depths);
    double *idle_ns = idle_outside_mpi(tree);
    bool drives_gpu = false;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const TreeNode *node = &tree->nodes.items[i];
        depths[i] = depths[node->parent] + 1;
        if (depths[i] == 1)
            drives_gpu = node->gpu_ops > 0;
        if (node->kind != kind || idle_ns[i] <= 0)
            continue;
        const size_t number = index_add_text(&names, node->name);
        if (number >= suspects.count)
            VECTOR_PUSH(&suspects, (Suspect){0});
        Suspect *suspect = &suspects.items[number];
        if (i < suspect->counted_until)
            continue;
        suspect->counted_until = i + sizes[i];
        suspect->blame.idle_ns += idle_ns[i];
        suspect->blame.gpu_ns += (double)number_max(node->gpu_ns, 0);
        if (!suspect->blame.node || node->idle_ns > suspect->blame.node->idle_ns) {
            suspect->blame.node = node;
            suspect->depth = depths[i];
            suspect->drives_gpu = drives_gpu;
        }
    }
    free(idle_ns);
    free(depths);
    free(sizes);
    index_free(&names);
    return suspects;
}

static bool outranks(const Suspect *a, const Suspect *b)
{
    if (a->drives_gpu != b->drives_gpu)
        return a->drives_gpu;
    return a->depth != b->depth ? a->depth > b->depth : a->blame.idle_ns > b->blame.idle_ns;
}

Blame blame_deepest(const Tree *tree, NodeKind kind, double least_ns)
{
    Suspects suspects = gather(tree, kind);
    Suspect best = {0};
    for (size_t i = 0; i < suspects.count; i++) {
        const Suspect *suspect = &suspects.items[i];
        if (suspect->blame.idle_ns >= least_ns && outranks(suspect, &best))
            best = *suspect;
    }
    free(suspects.items);
    return best.blame;
}

Blame blame_largest(const Tree *tree, NodeKind kind, double most_gpu_ns)
{
    Suspects suspects = gather(tree, kind);
    Blame best = {0};
    for (size_t i = 0; i < suspects.count; i++) {
        const Blame *blame = &suspects.items[i].blame;
        if (blame->gpu_ns <= most_gpu_ns && blame->idle_ns > best.idle_ns)
            best = *blame;
    }
    free(suspects.items);
    return best;
}

const TreeNode *blame_wrapper(const Tree *tree, const TreeNode *node, double share)
{
    const TreeNode *outer = node;
    for (;;) {
        const TreeNode *parent = &tree->nodes.items[outer->parent];
        if (parent == outer || parent->kind != NODE_RANGE || parent->count != node->count ||
            parent->gpu_ops != node->gpu_ops ||
            (double)node->idle_ns < share * (double)parent->idle_ns)
            return outer;
        outer = parent;
    }
}
