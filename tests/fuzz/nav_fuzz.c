/* Fuzzes the loader of NAV's files, and the telling of formats. */
#include "common/formats/format.h"
#include "common/formats/nav.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = harness_file(data, size);
    Error error;
    format_is_merged_timeline(path);
    harness_check_profile(nav_load(path, &error));
    return 0;
}
