/* Reading whole files, and writing them so that a reader never sees half of one. */
#ifndef NAVC_COMMON_FILE_H
#define NAVC_COMMON_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "common/buffer.h"
#include "common/error.h"

/* Appends the file to `content`. A file of more than `most_bytes` is an error. */
bool file_read(const char *path, size_t most_bytes, Buffer *content, Error *error);

/* Creates a folder and those above it. */
bool file_make_folders(const char *path, Error *error);

/* Writes under a temporary name beside `path`, creating its folder, and then renames. */
bool file_write(const char *path, const void *bytes, size_t length, Error *error);

/* The same in steps, for output that is streamed. */
typedef struct {
    FILE *stream;
    char *path, *temporary_path;
} PendingFile;

bool file_begin(PendingFile *file, const char *path, Error *error);

/* Closes, checks every write, and renames; on failure it removes the temporary file. */
bool file_commit(PendingFile *file, Error *error);

/* Removes the temporary file. Does nothing after a commit, or to a zeroed PendingFile. */
void file_abandon(PendingFile *file);

#endif
