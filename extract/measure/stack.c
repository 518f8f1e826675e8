#include "extract/measure/stack.h"

void stack_reset(Stack *stack, Path *root)
{
    stack->frames.count = 0;
    VECTOR_PUSH(&stack->frames, (Frame){INT64_MAX, INT64_MAX, root->step, root});
}

/* Removes the frames that have ended beneath others. */
void stack_compact(Stack *stack, int64_t start_ns)
{
    Frame *frames = stack->frames.items;
    size_t kept = stack->frames.count;
    while (frames[kept - 1].floor_ns <= start_ns)
        kept--;
    for (size_t i = kept; i < stack->frames.count; i++) {
        if (frames[i].end_ns <= start_ns)
            continue;
        frames[kept] = frames[i];
        frames[kept].floor_ns = number_min(frames[kept - 1].floor_ns, frames[i].end_ns);
        frames[kept++].inside = NULL;
    }
    stack->frames.count = kept;
}

Path *stack_walk(Stack *stack, int64_t end_ns)
{
    Frame *frames = stack->frames.items;
    Path *path = frames->inside;
    int64_t floor_ns = INT64_MAX;
    int crossings = 0;
    for (size_t i = 1; i < stack->frames.count; i++) {
        Frame *frame = &frames[i];
        if (frame->end_ns < end_ns)
            continue;
        if (path->depth >= STACK_DEEPEST_PATH)
            break;
        const bool all_contain = frame->floor_ns >= end_ns;
        if (frame->end_ns > floor_ns && ++crossings > STACK_MOST_CROSSINGS)
            *stack->skipped = true;
        else if (all_contain && frame->inside)
            path = frame->inside;
        else
            path = stack_descend(stack->paths, path, frame->step);
        floor_ns = number_min(floor_ns, frame->end_ns);
        if (all_contain)
            frame->inside = path;
    }
    return path;
}
