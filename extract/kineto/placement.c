#include "extract/kineto/placement.h"

#include <ctype.h>
#include <string.h>

#include "common/memory.h"
#include "common/number.h"

enum {
    MOST_DIGITS = 6
};

static const struct {
    const char *name;
    int64_t sort_weight;
} axes[AXIS_COUNT] = {
    [AXIS_TP] = {"TP", 100},
    [AXIS_DP] = {"DP", 100000000},
    [AXIS_PP] = {"PP", 10000},
    [AXIS_EP] = {"EP", 1000000},
};

/* The last mention counts, since what comes first is the user's own prefix, such as "llama-tp8". */
static int64_t find_index(const char *text, const char *axis)
{
    int64_t index = MISSING;
    for (const char *at = strcasestr(text, axis); at; at = strcasestr(at + 1, axis)) {
        const char *digits = at + 2 + (at[2] == '-');
        const size_t length = strspn(digits, "0123456789");
        if ((at == text || !isalnum((unsigned char)at[-1])) && length && length <= MOST_DIGITS)
            index = strtoll(digits, NULL, 10);
    }
    return index;
}

Placement placement_parse(const char *text)
{
    /* In SGLang's own spelling, the placement begins at the TP. */
    for (const char *at = strstr(text, "-TP-"); at; at = strstr(at + 1, "-TP-"))
        text = isdigit((unsigned char)at[4]) ? at : text;
    Placement placement;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        placement.index[axis] = find_index(text, axes[axis].name);
    return placement;
}

bool placement_is_known(const Placement *placement)
{
    bool known = false;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        known |= placement->index[axis] != MISSING;
    return known;
}

void placement_add_label(const Placement *placement, Buffer *out)
{
    const size_t before = out->length;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (placement->index[axis] != MISSING)
            buffer_printf(out, "%s%s%02lld", out->length > before ? "-" : "", axes[axis].name,
                          (long long)placement->index[axis]);
}

int placement_compare(const Placement *a, const Placement *b)
{
    static const Axis order[] = {AXIS_DP, AXIS_EP, AXIS_PP, AXIS_TP};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const int64_t left = number_max(a->index[order[i]], 0);
        const int64_t right = number_max(b->index[order[i]], 0);
        if (left != right)
            return COMPARE(left, right);
    }
    return 0;
}

int64_t placement_sort_index(const Placement *placement)
{
    int64_t sum = 0;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        sum += number_max(placement->index[axis], 0) * axes[axis].sort_weight;
    return sum;
}
