#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/profile/profile_json.h"
#include "common/profile/profile_merge.h"
#include "extract/extract.h"

static char *folder, *input_path, *spare_path;

static void require(bool holds, const char *promise)
{
    if (holds)
        return;
    (void)fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

static void remove_files(void)
{
    unlink(input_path);
    unlink(spare_path);
    rmdir(folder);
}

static void make_folder(void)
{
    if (folder)
        return;
    const char *base = getenv("TMPDIR");
    folder = text_format("%s/navc-fuzz-XXXXXX", base ? base : "/tmp");
    require(mkdtemp(folder) && atexit(remove_files) == 0, "a scratch folder");
    input_path = text_format("%s/input", folder);
    spare_path = text_format("%s/spare", folder);
}

const char *harness_file(const uint8_t *data, size_t size)
{
    make_folder();
    /* Some file systems flush a file that is rewritten in place. */
    unlink(input_path);
    FILE *file = fopen(input_path, "wb");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "a scratch file");
    return input_path;
}

const char *harness_spare_file(void)
{
    make_folder();
    unlink(spare_path);
    return spare_path;
}

const Config *harness_config(void)
{
    static Config *config;
    Error error;
    config = config ? config : config_load(NULL, &error);
    return config;
}

void harness_check_profile(Profile *profile)
{
    if (!profile)
        return;
    Error error = {0};
    Buffer first = {0};
    Buffer second = {0};
    profile_write(profile, &first);
    Profile *loaded = profile_parse(first.text, first.length, "saved", &error);
    require(loaded, error.message);
    profile_write(loaded, &second);
    require(strcmp(first.text, second.text) == 0, "saving what was loaded gives the same bytes");

    ProfileMerge *merge = profile_merge_begin(harness_config());
    require(profile_merge_add(merge, profile, "first", &error) &&
                profile_merge_add(merge, loaded, "second", &error),
            error.message);
    Profile *merged = profile_merge_end(merge);
    profile_write(merged, &second);
    profile_free(merged);
    buffer_free(&first);
    buffer_free(&second);
}

void harness_extract(const char *path, ReadFunction *read, ReaderChoice reader)
{
    const ExtractOptions options = {.workers = 1,
                                    .reader = reader,
                                    .window = {.from_ns = MISSING, .to_ns = MISSING},
                                    .config = harness_config()};
    Error error;
    harness_check_profile(extract_profile(path, read, &options, &error));
}
