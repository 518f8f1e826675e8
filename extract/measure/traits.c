/* What a call does, told from its name. */
#include <string.h>
#include <strings.h>

#include "common/formats/calls.h"
#include "extract/measure/labels.h"

typedef struct {
    const char *prefix; /* after "MPI_", and after the I of a non-blocking form */
    unsigned traits;
} MpiFamily;

/* The first that matches holds. */
static const MpiFamily families[] = {
    {"Allgather", TRAIT_COLLECTIVE},
    {"Allreduce", TRAIT_COLLECTIVE},
    {"Alltoall", TRAIT_COLLECTIVE},
    {"Barrier", TRAIT_COLLECTIVE},
    {"Exscan", TRAIT_COLLECTIVE},
    {"Neighbor_", TRAIT_COLLECTIVE},
    {"Reduce_local", 0},
    {"Reduce_scatter", TRAIT_COLLECTIVE},
    {"Scan", TRAIT_COLLECTIVE},
    {"Bcast", TRAIT_COLLECTIVE | TRAIT_ROOTED},
    {"Gather", TRAIT_COLLECTIVE | TRAIT_ROOTED},
    {"Reduce", TRAIT_COLLECTIVE | TRAIT_ROOTED},
    {"Scatter", TRAIT_COLLECTIVE | TRAIT_ROOTED},
    {"Sendrecv", TRAIT_SENDS | TRAIT_RECEIVES},
    {"Send", TRAIT_SENDS},
    {"Bsend", TRAIT_SENDS | TRAIT_RETURNS_EARLY},
    {"Rsend", TRAIT_SENDS},
    {"Ssend", TRAIT_SENDS},
    {"Recv", TRAIT_RECEIVES},
    {"Mrecv", TRAIT_RECEIVES},
    {"Start", TRAIT_STARTS | TRAIT_RETURNS_EARLY},
    {"Finalized", 0},
    {"Finalize", TRAIT_MPI_FINALIZE},
    {"Initialized", 0},
    {"Init", TRAIT_MPI_INIT},
};

static unsigned family_traits(const char *call)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strncasecmp(call, families[i].prefix, strlen(families[i].prefix)) == 0)
            return families[i].traits;
    return 0;
}

unsigned traits_of(const char *name)
{
    static const char prefix[] = "MPI_";
    if (strncasecmp(name, prefix, strlen(prefix)) != 0)
        return calls_is_synchronising(name) ? TRAIT_SYNCHRONISES : 0;
    const char *call = name + strlen(prefix);
    unsigned traits = family_traits(call);
    if (!traits && (*call == 'I' || *call == 'i'))
        traits = family_traits(call + 1) | TRAIT_RETURNS_EARLY;
    return traits && strcasestr(call, "_init") ? traits | TRAIT_PREPARES : traits;
}
