/* A kernel's short name, as Nsight Systems would give it, for profilers that give only the whole.
 */
#ifndef NAVC_COMMON_FORMATS_KERNEL_NAME_H
#define NAVC_COMMON_FORMATS_KERNEL_NAME_H

#include "common/json/json_stream.h"

/* The function's own name, without namespaces, template arguments or parameters; within `name`,
 * which may be mangled. */
JsonSpan kernel_name_shorten(const char *name);

#endif
