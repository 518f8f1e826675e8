#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "common/units.h"

static bool refuse_size(const char *path, size_t most_bytes, Error *error)
{
    return error_set(error, "%s: larger than the limit of %s for this kind of file", path,
                     units_format((double)most_bytes, UNIT_BYTES).text);
}

static bool read_stream(FILE *stream, const char *path, size_t most_bytes, Buffer *content,
                        Error *error)
{
    struct stat status;
    if (fstat(fileno(stream), &status) == 0 && (size_t)status.st_size > most_bytes)
        return refuse_size(path, most_bytes, error);
    char chunk[1 << 16];
    for (size_t total = 0, got = sizeof chunk; got == sizeof chunk;) {
        got = fread(chunk, 1, sizeof chunk, stream);
        total += got;
        if (total > most_bytes)
            return refuse_size(path, most_bytes, error);
        buffer_add_bytes(content, chunk, got);
    }
    return !ferror(stream) || error_system(error, path, "read");
}

bool file_read(const char *path, size_t most_bytes, Buffer *content, Error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return error_system(error, path, "open");
    const bool ok = read_stream(stream, path, most_bytes, content, error);
    (void)fclose(stream);
    return ok;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_make_folders(const char *path, Error *error)
{
    if (!*path || is_folder(path))
        return true;
    char *prefix = text_format("%s/", path);
    bool ok = true;
    for (char *slash = strchr(prefix + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0) {
            const int cause = errno;
            ok = is_folder(prefix);
            errno = cause == EEXIST ? ENOTDIR : cause;
            if (!ok)
                error_system(error, prefix, "create the folder");
        }
        *slash = '/';
    }
    free(prefix);
    return ok;
}

/* Jobs on other hosts may share both the folder and the process id, hence O_EXCL and the retry. */
static int create_temporary(PendingFile *file, const char *folder)
{
    static atomic_uint serial;
    for (;;) {
        free(file->temporary_path);
        file->temporary_path =
            text_format("%s.navc-%ld-%u.tmp", folder, (long)getpid(), atomic_fetch_add(&serial, 1));
        const int descriptor =
            open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

bool file_begin(PendingFile *file, const char *path, Error *error)
{
    *file = (PendingFile){.path = text_copy(path)};
    /* Renaming over /dev/null or a pipe would replace it. */
    struct stat status;
    const bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    const char *slash = strrchr(path, '/');
    char *folder = text_format("%.*s", slash ? (int)(slash - path) + 1 : 0, path);
    bool ok = file_make_folders(folder, error);
    if (ok) {
        const int descriptor =
            special ? open(path, O_WRONLY | O_CLOEXEC) : create_temporary(file, folder);
        ok = descriptor >= 0 || error_system(error, path, "write");
        if (ok && !(file->stream = fdopen(descriptor, "wb")))
            memory_exhausted();
    }
    free(folder);
    if (!ok)
        file_abandon(file);
    return ok;
}

bool file_commit(PendingFile *file, Error *error)
{
    bool ok = fflush(file->stream) == 0 && !ferror(file->stream);
    const int cause = errno;
    const bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    if (!ok)
        errno = cause;
    ok = ok && closed && (!file->temporary_path || rename(file->temporary_path, file->path) == 0);
    if (ok) {
        free(file->temporary_path);
        file->temporary_path = NULL;
    } else {
        error_system(error, file->path, "write");
    }
    file_abandon(file);
    return ok;
}

void file_abandon(PendingFile *file)
{
    if (file->stream)
        (void)fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->path);
    free(file->temporary_path);
    *file = (PendingFile){0};
}

bool file_write(const char *path, const void *bytes, size_t length, Error *error)
{
    PendingFile file;
    if (!file_begin(&file, path, error))
        return false;
    if (length)
        (void)fwrite(bytes, 1, length, file.stream);
    return file_commit(&file, error);
}
