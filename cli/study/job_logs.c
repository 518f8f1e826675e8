#include "cli/study/job_logs.h"

#include <stdio.h>
#include <string.h>

#include "cli/path.h"
#include "common/file.h"

#define ERROR_PREFIX "navc: error: "

enum {
    MOST_LOG_BYTES = 64 << 20
};

/* The lines of a file in a job's folder; none if it cannot be read. */
static TextList read_lines(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    Buffer text = {0};
    TextList lines = {0};
    Error ignored;
    if (file_read(path, MOST_LOG_BYTES, &text, &ignored))
        for (char *rest = text.text; rest && *rest;)
            VECTOR_PUSH(&lines, text_printable(strsep(&rest, "\n")));
    buffer_free(&text);
    free(path);
    return lines;
}

/* What the last error among a log's lines says, or NULL. */
static const char *last_error(const TextList *log)
{
    for (size_t i = log->count; i-- > 0;)
        if (text_starts_with(log->items[i], ERROR_PREFIX))
            return log->items[i] + strlen(ERROR_PREFIX);
    return NULL;
}

static void relay(const char *folder, const char *name, FILE *stream)
{
    TextList lines = read_lines(folder, name);
    for (size_t i = 0; i < lines.count; i++)
        (void)fprintf(stream, "%s\n", lines.items[i]);
    text_list_free(&lines);
}

/* The status is the one that the job's script wrote: sbatch's own can be 0 for a cancelled job.
 * Where that could not be written or read, only a gate's verdict is taken from sbatch. */
Status job_logs_relay(const char *folder, const char *report_id, int sbatch_status, Error *error)
{
    relay(folder, "report.log", stderr);
    relay(folder, "report.out", stdout);
    TextList written = read_lines(folder, "status");
    int64_t status = written.count ? json_integer_of_text(written.items[0]) : MISSING;
    if (status == MISSING && sbatch_status >= STATUS_REGRESSION)
        status = sbatch_status;
    text_list_free(&written);
    const bool known = status >= STATUS_DONE && status <= STATUS_INCOMPARABLE;
    error_set(error, "the report job, %s, %s; the logs are in %s", report_id,
              known ? "failed" : "was stopped before its end", folder);
    return known ? (Status)status : STATUS_FAILED;
}

/* An input's log begins with the name of its task's log, which has Slurm's own messages. */
static char *explain_failure(const char *job_folder, const InputFile *file)
{
    char *name = text_format("%s.log", file_name(file->cache));
    TextList log = read_lines(job_folder, name);
    const char *cause = last_error(&log);
    char *failure = NULL;
    if (cause && strstr(cause, file_name(file->path)))
        failure = text_copy(cause);
    else if (cause)
        failure = text_format("%s: %s", file->path, cause);
    else if (log.count)
        failure = text_format("%s: its job was stopped during the extraction, by its time limit, "
                              "its memory limit or scancel; see %s/%s",
                              file->path, job_folder, log.items[0]);
    else
        failure = text_format("%s: its job was stopped before it came to this input; see the logs "
                              "in %s",
                              file->path, job_folder);
    text_list_free(&log);
    free(name);
    return failure;
}

bool job_logs_review(const Study *study, const StudyState *state, TextList *failures, Error *error)
{
    char *folder = path_absolute(study->job_folder);
    const bool same = text_ends_with(folder, state->fingerprint.text);
    for (size_t i = 0; same && i < state->pending.count; i++)
        VECTOR_PUSH(failures, explain_failure(folder, &state->pending.items[i]));
    free(folder);
    return same || error_set(error,
                             "%s: the study or its inputs have changed since it was submitted; "
                             "submit it again",
                             study->path);
}
