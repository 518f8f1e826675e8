/* Fuzzes the reader of PyTorch traces, and the timeline, which must be whole whatever it is fed. */
#include "extract/kineto/chrome.h"
#include "extract/timeline/timeline.h"
#include "tests/fuzz/harness.h"

static bool count_event(const ChromeEvent *event, void *count)
{
    (void)event;
    ++*(int64_t *)count;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const TimelineInput input = {.path = harness_file(data, size), .name = "a-TP-1.json"};
    harness_extract(input.path, kineto_read, READER_AUTO);

    const char *merged = harness_spare_file();
    Error error;
    TimelineSummary summary = {0};
    if (timeline_merge(&input, 1, merged, 1, &summary, &error)) {
        ChromeHeader header;
        int64_t events = 0;
        if (!chrome_walk(merged, NULL, count_event, &events, &header, &error) ||
            events != summary.events)
            abort();
        chrome_header_free(&header);
    }
    timeline_summary_free(&summary);
    return 0;
}
