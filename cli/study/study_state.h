/* What a study keeps in its output folder between runs: extracted profiles, a lock, Slurm's job
 * folders, and the note that its report is not current.
 *
 * A profile's name is a hash of all that decides its content, and it appears by a rename. So one
 * that exists is whole and current, and there is no index for a kill to leave half written. */
#ifndef NAVC_CLI_STUDY_STUDY_STATE_H
#define NAVC_CLI_STUDY_STUDY_STATE_H

#include <stdbool.h>

#include "cli/input.h"

typedef struct {
    char text[17];
} Fingerprint;

typedef struct {
    char *output_folder, *profiles_folder, *jobs_folder, *note_path; /* absolute */

    int lock;                  /* a descriptor, or -1 */
    Fingerprint fingerprint;   /* of the labels, the inputs and how they are extracted */
    size_t trace_count;        /* of distinct inputs that are not profiles already */
    VECTOR(InputFile) pending; /* those without a current profile; borrowed from the runs */
} StudyState;

/* Touches no file. */
StudyState study_state_new(const char *output_folder);

/* Waits until no other study is using the folder. The lock ends with the state or the process. */
bool study_state_lock(StudyState *state, Error *error);

/* Gives each trace its cache, and works out the fingerprint and what is pending. */
void study_state_survey(StudyState *state, InputRuns *runs, const InputOptions *options);

/* Leaves a note beside the report that it is not current, and why. */
bool study_state_mark_incomplete(const StudyState *state, const char *reason, Error *error);

/* Puts the inputs' failures and the study's error into that note. */
void study_state_mark_failed(const StudyState *state, const TextList *failures, const Error *error);

/* Removes that note, and old profiles and job folders that these runs do not use. */
void study_state_mark_complete(const StudyState *state, const InputRuns *runs);

void study_state_free(StudyState *state);

#endif
