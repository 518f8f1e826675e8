/* Fuzzes the profile's loader, and merging. */
#include "common/profile/profile_json.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    harness_check_profile(profile_parse((const char *)data, size, "input", &error));
    return 0;
}
