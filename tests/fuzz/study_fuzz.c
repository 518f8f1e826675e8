/* Fuzzes the parser of study files. */
#include "cli/study/study.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Study study = study_defaults();
    study_parse(&study, (const char *)data, size, "folder/study.json", &error);
    study_free(&study);
    return 0;
}
