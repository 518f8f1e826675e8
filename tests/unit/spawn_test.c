/* Running other programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "common/spawn.h"

static SpawnResult result;
static Error error;

static bool run(SpawnRequest request)
{
    spawn_result_free(&result);
    return spawn_run(&request, &result, &error);
}

#define ARGUMENTS(...)                                                                             \
    .arguments = (const char *const[])                                                             \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static void arguments_reach_the_program_untouched(void **state)
{
    (void)state;
    assert_true(run((SpawnRequest){ARGUMENTS("printf", "%s|", "$(id) `id`", "a b", "*")}));
    assert_string_equal(result.out.text, "$(id) `id`|a b|*|");
    assert_true(run((SpawnRequest){ARGUMENTS("pwd"), .folder = "/"}));
    assert_string_equal(result.out.text, "/\n");
}

static void input_and_output_may_exceed_a_pipe(void **state)
{
    (void)state;
    Buffer input = {0};
    buffer_printf(&input, "%*s", 1 << 20, "end");
    assert_true(run((SpawnRequest){ARGUMENTS("tee", "/dev/stderr"), .input = input.text}));
    assert_string_equal(result.out.text, input.text);
    assert_int_equal(result.err.length, input.length);
    assert_true(run((SpawnRequest){ARGUMENTS("true"), .input = input.text}));
    buffer_free(&input);
}

static void each_way_of_failing_is_told(void **state)
{
    (void)state;
    assert_false(run((SpawnRequest){ARGUMENTS("sh", "-c", "printf 'no\\n  luck\\n' >&2; exit 7")}));
    assert_int_equal(result.exit_status, 7);
    assert_string_equal(error.message, "sh failed with status 7: no luck");
    assert_false(run((SpawnRequest){ARGUMENTS("sh", "-c", "kill -9 $$")}));
    assert_non_null(strstr(error.message, "signal 9"));
    assert_false(run((SpawnRequest){ARGUMENTS("navc-no-such-program")}));
    assert_string_equal(error.message, "navc-no-such-program was not found on PATH");
    assert_false(run((SpawnRequest){ARGUMENTS("true"), .folder = "/no/such/folder"}));
    assert_non_null(strstr(error.message, "could not be started"));
}

static void a_program_that_hangs_is_stopped(void **state)
{
    (void)state;
    assert_false(run((SpawnRequest){ARGUMENTS("sleep", "600"), .limit_s = 0.05}));
    assert_true(result.timed_out);
    assert_string_equal(error.message, "sleep did not finish within 50.0 ms, and was stopped");
    assert_false(run((SpawnRequest){ARGUMENTS("sh", "-c", "echo begun; exec sleep 600"),
                                    .limit_s = 0.05, .limit_restarts = true}));
    assert_string_equal(error.message, "sh made no progress for 50.0 ms, and was stopped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_reach_the_program_untouched),
        cmocka_unit_test(input_and_output_may_exceed_a_pipe),
        cmocka_unit_test(each_way_of_failing_is_told),
        cmocka_unit_test(a_program_that_hangs_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
