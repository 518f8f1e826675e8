/* Taking paths apart, and asking about them. A returned `char *` is the caller's to free. */
#ifndef NAVC_CLI_PATH_H
#define NAVC_CLI_PATH_H

#include <stdbool.h>

#include "common/error.h"
#include "common/text.h"

/* A file's name without its extensions: "a" for "x/a.pt.trace.json.gz" or "a_parsed_stats.json". */
char *path_stem(const char *path);

/* `name` as seen from `folder`, which may be "" for here; an absolute name stays as it is. */
char *path_join(const char *folder, const char *name);

/* From the root, with links among its folders resolved as far as they exist. A file that is
 * itself a link keeps its name. */
char *path_absolute(const char *path);

/* True if both exist and are one file, by whatever links. */
bool path_same_file(const char *a, const char *b);

/* Whether a file, or files in a folder, could be written there once the folders were made. A
 * link or a device passes: only writing to it tells. */
bool path_check_writable(const char *path, bool folder, Error *error);

/* Orders numbers by value, so that "rank2" comes before "rank10". */
void path_sort(TextList *paths);

/* Adds the path of everything in a folder, hidden files too, in no particular order. */
bool path_list(const char *folder, TextList *paths, Error *error);

#endif
