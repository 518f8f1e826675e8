/* What a CUDA or HIP call does to the host, told from its name. */
#ifndef NAVC_COMMON_FORMATS_CALLS_H
#define NAVC_COMMON_FORMATS_CALLS_H

#include <stdbool.h>
#include <string.h>

static inline bool calls_is_copy(const char *name)
{
    return strstr(name, "Memcpy") != NULL;
}

/* Whether it is meant to wait for a GPU: any form of Synchronize, or a copy that is not Async. */
static inline bool calls_is_synchronising(const char *name)
{
    return strstr(name, "Synchronize") || (calls_is_copy(name) && !strstr(name, "Async"));
}

#endif
