/* Fuzzes the page reader, and the measuring of what it finds. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    harness_extract(harness_file(data, size), nsys_read, READER_PAGES);
    return 0;
}
