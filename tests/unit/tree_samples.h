/* Call trees for tests: spelled out, or drawn at random from a seed. */
#ifndef NAVC_TESTS_UNIT_TREE_SAMPLES_H
#define NAVC_TESTS_UNIT_TREE_SAMPLES_H

#include <string.h>

#include "common/hash.h"
#include "common/number.h"
#include "common/profile/tree.h"
#include "common/text.h"

static inline size_t sample_below(uint64_t *state, size_t limit)
{
    *state = hash_mix(*state, 0x5EED);
    return (size_t)(*state % limit);
}

/* Adds a node that takes over `name`, and adds its own times to its ancestors'. */
static inline size_t sample_add(Tree *tree, size_t parent, NodeKind kind, char *name, int64_t ns)
{
    const bool on_gpu = kind == NODE_KERNEL || kind == NODE_TRANSFER;
    const size_t node = tree->nodes.count;
    const TreeNode added = {.parent = parent, .kind = kind, .count = 1, .first_ns = (int64_t)node};
    VECTOR_ADD(&tree->nodes, added)->name = name;
    for (size_t at = node; ns; at = tree->nodes.items[at].parent) {
        TreeNode *above = &tree->nodes.items[at];
        *(on_gpu ? &above->gpu_ns : &above->host_ns) += ns;
        above->gpu_ops += on_gpu;
        if (at == 0)
            break;
    }
    return node;
}

static inline Tree sample_root(void)
{
    Tree tree = {0};
    sample_add(&tree, 0, NODE_ROOT, text_copy(TREE_ROOT_NAME), 0);
    return tree;
}

/* "step{op|[2]{@cudaLaunchKernel{gemm=5}},add=3}": braces hold children and "|" precedes shapes. A
 * name with a time is a kernel, one after "@" a call, and one in brackets unattributed work. */
static inline Tree sample_parse(const char *text)
{
    Tree tree = sample_root();
    size_t parent = 0;
    while (*text) {
        const bool is_call = *text == '@';
        text += is_call;
        const int length = (int)strcspn(text, "|={},");
        char *name = text_format("%.*s", length, text);
        text += length;
        char *shapes =
            *text == '|' ? text_format("%.*s", (int)strcspn(text + 1, "{},"), text + 1) : NULL;
        text += shapes ? 1 + strlen(shapes) : 0;
        NodeKind kind = is_call ? NODE_CALL : *name == '(' ? NODE_UNATTRIBUTED : NODE_RANGE;
        kind = *text == '=' ? NODE_KERNEL : kind;
        const size_t node =
            sample_add(&tree, parent, kind, name, *text == '=' ? strtoll(text + 1, NULL, 10) : 1);
        tree.nodes.items[node].shapes = shapes;
        for (text += strcspn(text, "{},"); *text && strchr("{},", *text); text++)
            parent = *text == '{' ? node : *text == '}' ? tree.nodes.items[parent].parent : parent;
    }
    tree_normalise(&tree, SIZE_MAX);
    return tree;
}

/* Not yet normalised. Few names and few times, so that siblings merge and weights tie. */
static inline Tree sample_random(uint64_t seed, size_t count)
{
    static const NodeKind kinds[] = {NODE_RANGE, NODE_RANGE, NODE_CALL, NODE_KERNEL, NODE_TRANSFER};
    static const char *const names[] = {"a", "b", "c", "a1", "a2", "cudaLaunchKernel", "d", "e"};
    Tree tree = sample_root();
    while (tree.nodes.count < count) {
        size_t parent = sample_below(&seed, tree.nodes.count);
        while (tree.nodes.items[parent].kind >= NODE_KERNEL)
            parent = tree.nodes.items[parent].parent;
        const NodeKind kind = kinds[sample_below(&seed, COUNT_OF(kinds))];
        char *name = text_copy(names[sample_below(&seed, COUNT_OF(names))]);
        const int64_t ns = 1 + (int64_t)sample_below(&seed, 4);
        const size_t added = sample_add(&tree, parent, kind, name, ns);
        TreeNode *node = &tree.nodes.items[added];
        node->first_ns = sample_below(&seed, 5) ? (int64_t)sample_below(&seed, 4) : MISSING;
        if (kind == NODE_RANGE && !sample_below(&seed, 3))
            node->shapes = text_format("[%zu]", sample_below(&seed, 2));
    }
    return tree;
}

#endif
