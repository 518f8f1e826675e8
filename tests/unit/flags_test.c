/* The flag parser, and the readers of flags' values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "cli/flags.h"

typedef struct {
    bool quiet;
    const char *name;
    TextList files;
    int64_t time_ns;
    unsigned formats;
} Options;

static const Flag flags[] = {
    {"-q --be_quiet", NULL, flag_switch, offsetof(Options, quiet), ""},
    {"-n --run-name", "NAME", flag_text, offsetof(Options, name), ""},
    {"-f --files", "FILE...", flag_list, offsetof(Options, files), ""},
    {"--from", "TIME", flag_time, offsetof(Options, time_ns), ""},
    {"--as", "png,svg,pdf|none", flag_subset, offsetof(Options, formats), ""},
    {0},
};
static const FlagGroup groups[] = {{NULL, flags, 0}, {0}};
static const Command command = {.name = "try", .groups = groups};

#define ARGUMENTS(...) ((char **)(const char *[]){__VA_ARGS__, NULL})

static Options parsed(char **arguments, TextList *operands)
{
    Options options = {0};
    Error error;
    if (!flags_parse(&command, arguments, &options, operands, &error))
        fail_msg("%s", error.message);
    return options;
}

static void assert_refused(char **arguments, const char *saying)
{
    Options options = {0};
    Error error;
    assert_false(flags_parse(&command, arguments, &options, NULL, &error));
    assert_int_equal(error.status, STATUS_USAGE);
    if (!strstr(error.message, saying))
        fail_msg("\"%s\" lacks \"%s\"", error.message, saying);
    text_list_free(&options.files);
}

static void test_every_spelling_means_the_same(void **state)
{
    (void)state;
    const char *const names[] = {"-n", "--n", "-run-name", "--run-name", "--run_name"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *joined = text_format("%s=a=b", names[i]);
        assert_string_equal(parsed(ARGUMENTS(names[i], "a=b"), NULL).name, "a=b");
        assert_string_equal(parsed(ARGUMENTS(joined), NULL).name, "a=b");
        free(joined);
    }
    assert_true(parsed(ARGUMENTS("-be_quiet"), NULL).quiet);
    assert_true(parsed(ARGUMENTS("-q=True"), NULL).quiet);
    assert_false(parsed(ARGUMENTS("-q", "--be_quiet=false"), NULL).quiet);
}

static void test_a_list_ends_at_the_next_flag(void **state)
{
    (void)state;
    TextList operands = {0};
    Options options =
        parsed(ARGUMENTS("x", "-f=a", "b", "-q", "y", "--files", "c", "--", "-q"), &operands);
    assert_int_equal(options.files.count, 3);
    assert_string_equal(options.files.items[2], "c");
    assert_int_equal(operands.count, 3);
    assert_string_equal(operands.items[1], "y");
    assert_string_equal(operands.items[2], "-q");
    text_list_free(&options.files);
    text_list_free(&operands);
}

static void test_mistakes_are_named(void **state)
{
    (void)state;
    assert_refused(ARGUMENTS("--run-nmae=x"), "unknown flag --run-nmae; did you mean --run-name?");
    assert_refused(ARGUMENTS("--quiet"), "did you mean --be_quiet?");
    assert_refused(ARGUMENTS("--something-else"), "see navc try --help");
    assert_refused(ARGUMENTS("-n"), "-n: needs a value");
    assert_refused(ARGUMENTS("-n", "-q"), "-n: needs a value");
    assert_refused(ARGUMENTS("-n="), "-n: needs a value");
    assert_refused(ARGUMENTS("-q=perhaps"), "neither true nor false");
    assert_refused(ARGUMENTS("-q", "stray"), "'stray' belongs to no flag");
}

static void test_times_are_exact(void **state)
{
    (void)state;
    const struct {
        const char *text;
        int64_t ns;
    } times[] = {
        {"0", 0},           {"7ns", 7},          {"1.5us", 1500},
        {"2 ms", 2000000},  {"0.3s", 300000000}, {".5s", 500000000},
        {"-5ms", -5000000}, {"100000", 100000},  {"9007199.254740993s", 9007199254740993},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_int_equal(parsed(ARGUMENTS("--from", times[i].text), NULL).time_ns, times[i].ns);
    assert_refused(ARGUMENTS("--from", "99999"), "ambiguous");
    assert_refused(ARGUMENTS("--from", "200000.5"), "ambiguous");
    assert_refused(ARGUMENTS("--from", "0.5"), "ambiguous");
    assert_refused(ARGUMENTS("--from", "1,5s"), "not a time");
    assert_refused(ARGUMENTS("--from", "s"), "not a time");
    assert_refused(ARGUMENTS("--from", "99999999999s"), "too large");
}

static void test_a_subset_is_a_bit_for_each_word(void **state)
{
    (void)state;
    assert_int_equal(parsed(ARGUMENTS("--as", "pdf, PNG"), NULL).formats, 5);
    assert_int_equal(parsed(ARGUMENTS("--as", "svg", "--as", "none"), NULL).formats, 0);
    assert_refused(ARGUMENTS("--as", "png,none"), "cannot go with");
    assert_refused(ARGUMENTS("--as", "jpg"), "not one of png,svg,pdf|none");
    assert_refused(ARGUMENTS("--as", ""), "not one of");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_spelling_means_the_same),
        cmocka_unit_test(test_a_list_ends_at_the_next_flag),
        cmocka_unit_test(test_mistakes_are_named),
        cmocka_unit_test(test_times_are_exact),
        cmocka_unit_test(test_a_subset_is_a_bit_for_each_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
