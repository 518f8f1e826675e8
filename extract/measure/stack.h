/* The ranges and calls that are open on one host thread, and the path that they make.
 *
 * An event belongs to every open one that wholly contains it, outermost first. Ranges need not
 * nest: one that overlaps another without containing it or lying in it is said to cross it. */
#ifndef NAVC_EXTRACT_MEASURE_STACK_H
#define NAVC_EXTRACT_MEASURE_STACK_H

#include "extract/measure/paths.h"

/* What goes deeper, or crosses more often, is still measured but does not lengthen a path. */
enum {
    STACK_DEEPEST_PATH = 500,
    STACK_MOST_CROSSINGS = 8,
};

typedef struct {
    int64_t end_ns;
    int64_t floor_ns; /* the earliest end among this frame and those below */
    PathStep step;
    Path *inside; /* the path of what this frame and all below contain; NULL until it is known */
} Frame;

/* Events come in the order of their starts, the longest first. */
typedef struct {
    Paths *paths;
    bool *skipped; /* set when a limit above leaves something out of a path */
    /* The first frame is the root's, and never ends. */
    VECTOR(Frame) frames;
} Stack;

void stack_reset(Stack *stack, Path *root);

/* The slow halves of stack_context. */
void stack_compact(Stack *stack, int64_t start_ns);
Path *stack_walk(Stack *stack, int64_t end_ns);

/* The path that contains an event. */
static inline Path *stack_context(Stack *stack, int64_t start_ns, int64_t end_ns)
{
    Frame *top = &stack->frames.items[stack->frames.count - 1];
    while (top->end_ns <= start_ns)
        top--;
    stack->frames.count = (size_t)(top - stack->frames.items) + 1;
    if (top->floor_ns <= start_ns) {
        stack_compact(stack, start_ns);
        return stack_walk(stack, end_ns);
    }
    return top->inside && top->floor_ns >= end_ns ? top->inside : stack_walk(stack, end_ns);
}

/* The path of a step within a context. Calls that no range contains have a node of their own. */
static inline Path *stack_descend(Paths *paths, Path *context, PathStep step)
{
    if (!context->parent && step.kind > PATH_MPI_RANGE)
        context = paths_child(paths, context, (PathStep){.kind = PATH_OUTSIDE_RANGES});
    return paths_child(paths, context, step);
}

/* Opens an event, and gives its own path. */
static inline Path *stack_enter(Stack *stack, PathStep step, int64_t start_ns, int64_t end_ns)
{
    Path *context = stack_context(stack, start_ns, end_ns);
    Path *path = stack_descend(stack->paths, context, step);
    const int64_t floor_ns = stack->frames.items[stack->frames.count - 1].floor_ns;
    Path *inside = path->depth > STACK_DEEPEST_PATH ? context : path;
    VECTOR_PUSH(&stack->frames, (Frame){end_ns, number_min(floor_ns, end_ns), step,
                                        floor_ns >= end_ns ? inside : NULL});
    return path;
}

#endif
