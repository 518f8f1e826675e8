/* File names for labels and for names from traces: safe on any file system, and never shared. */
#ifndef NAVC_REPORT_OUTPUT_NAMES_H
#define NAVC_REPORT_OUTPUT_NAMES_H

#include <locale.h>

#include "common/index.h"
#include "common/text.h"

/* Empty when zeroed. */
typedef struct {
    Index texts;           /* a scope and a text, */
    TextList names;        /* and by its number, the name that it was given */
    Index taken;           /* a scope and a name in lower case, */
    VECTOR(size_t) claims; /* and by its number, how many texts have asked for that name */
    locale_t unicode;
} FileNames;

/* The name of `text` within `scope`; it lives until file_names_free. Letters and digits of any
 * script stay. A name that is taken, even in another case, gets "~2", "~3", ... */
const char *file_names_get(FileNames *names, const char *scope, const char *text);

/* Keeps a name from every text in the scope. */
void file_names_reserve(FileNames *names, const char *scope, const char *name);

void file_names_free(FileNames *names);

#endif
