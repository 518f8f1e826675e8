/* Fuzzes the loader of Proton's files. */
#include "common/formats/proton.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Proton *proton = proton_parse((const char *)data, size, "input", &error);
    if (proton)
        harness_check_profile(proton_profile(proton));
    proton_free(proton);
    return 0;
}
