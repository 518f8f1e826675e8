/* The text files that are built into the program: plots/, config/ and the page's sources. */
#ifndef NAVC_COMMON_ASSET_H
#define NAVC_COMMON_ASSET_H

typedef struct {
    const char *path; /* from the project's root, such as "plots/style.gp" */
    const char *text;
} Asset;

/* Sorted by path, and ended by a NULL path. */
extern const Asset assets[];

/* The text of a built-in file, or NULL if there is none at this path. */
const char *asset_text(const char *path);

#endif
