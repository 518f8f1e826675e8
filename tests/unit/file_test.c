/* What a writer that is killed leaves behind. */
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/text.h"

#define NAME "result"

static char folder[] = "/tmp/navc-file-XXXXXX";
static Error error;

static int enter_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    return unlink(NAME) || rmdir(folder);
}

/* Counts the temporary files, and makes them ancient. */
static size_t age_temporary_files(void)
{
    glob_t found = {0};
    const size_t count = glob(".navc-*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(utimensat(AT_FDCWD, found.gl_pathv[i], (struct timespec[2]){{0}}, 0), 0);
    globfree(&found);
    return count;
}

static void a_killed_writer_leaves_the_earlier_file_and_nothing_for_ever(void **state)
{
    (void)state;
    assert_true(file_write(NAME, "old", 3, &error));
    const pid_t child = fork();
    if (child == 0) {
        PendingFile file;
        if (file_begin(&file, NAME, &error) && fputs("half", file.stream) >= 0)
            (void)fflush(file.stream);
        (void)raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    Buffer content = {0};
    assert_true(file_read(NAME, 9, &content, &error));
    assert_string_equal(content.text, "old");
    buffer_free(&content);
    const int unnamed = open(".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    assert_int_equal(age_temporary_files(), unnamed < 0);
    if (unnamed >= 0)
        close(unnamed);
    assert_true(file_write(NAME, "new", 3, &error));
    assert_int_equal(age_temporary_files(), 0);
}

/* As on NFS, where a temporary file must have a name, and a young one may be a live writer's. */
static void a_named_temporary_file_goes_once_it_is_old(void **state)
{
    (void)state;
    assert_true(file_write(NAME, "old", 3, &error));
    char *left = text_format(".navc-%" PRIx64 "-0.tmp", hash_bytes(0, NAME, strlen(NAME)));
    assert_int_equal(rename(NAME, left), 0);
    assert_true(file_write(NAME, "new", 3, &error));
    assert_int_equal(age_temporary_files(), 1);
    assert_true(file_write(NAME, "new", 3, &error));
    assert_int_equal(age_temporary_files(), 0);
    free(left);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_writer_leaves_the_earlier_file_and_nothing_for_ever),
        cmocka_unit_test(a_named_temporary_file_goes_once_it_is_old),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
