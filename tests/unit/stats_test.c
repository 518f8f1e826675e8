/* Exact statistics, and what merging keeps of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/profile/stats.h"
#include "tests/unit/tree_samples.h"

/* The answers are those of Python's statistics module, with its "inclusive" quantiles. */
static void test_known_answers(void **state)
{
    (void)state;
    static const int64_t samples[] = {0, 3, 3, 10, 200, 1000};
    static const double quantiles[QUANTILE_COUNT] = {0.75, 3, 6.5, 152.5, 600, 800, 960};
    Stats *stats = stats_of_sorted(samples, COUNT_OF(samples));
    assert_true(stats->count == 6 && stats->total == 1216 && stats->min == 0 && stats->max == 1000);
    assert_true(stats->mean == 1216.0 / 6 && !stats->estimated);
    assert_true(fabs(stats->stddev - 398.41569580861983) < 1e-12);
    assert_memory_equal(stats->quantile, quantiles, sizeof quantiles);
    assert_int_equal(stats->histogram.count, 5);
    assert_true(stats->histogram.bins[1].bin == 3 && stats->histogram.bins[1].count == 2);
    stats_free(stats);
    assert_null(stats_of_sorted(NULL, 0));
}

static void test_large_samples_lose_no_spread(void **state)
{
    (void)state;
    static const int64_t base = INT64_C(1) << 60;
    const int64_t samples[] = {base, base + 1, base + 2, INT64_MAX, INT64_MAX};
    Stats *whole = stats_of_sorted(samples, 3);
    Stats *merged = stats_of_sorted(samples, 1);
    Stats *rest = stats_of_sorted(samples + 1, 2);
    stats_merge(&merged, rest);
    assert_true(whole->stddev == 1 && fabs(merged->stddev - 1) < 1e-12);
    Stats *huge = stats_of_sorted(samples + 3, 2);
    stats_merge(&huge, huge);
    assert_true(huge->total == INT64_MAX && huge->mean == 0x1p63 && huge->stddev == 0);
    stats_free(whole);
    stats_free(merged);
    stats_free(rest);
    stats_free(huge);
}

static int compare_samples(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static Stats *stats_of(int64_t *samples, size_t count)
{
    memory_sort(samples, count, sizeof *samples, compare_samples);
    return stats_of_sorted(samples, count);
}

static void test_merged_parts_match_the_whole(void **state)
{
    (void)state;
    for (uint64_t seed = 1, round = 0; round < 300; round++) {
        int64_t samples[400];
        size_t count = 0;
        Stats *merged = NULL;
        const size_t bits = 1 + sample_below(&seed, 40);
        for (size_t parts = 1 + sample_below(&seed, 8); parts--;) {
            const size_t size = 1 + sample_below(&seed, round % 2 ? 50 : 2);
            for (size_t i = 0; i < size; i++)
                samples[count + i] =
                    (int64_t)sample_below(&seed, (size_t)2 << sample_below(&seed, bits));
            Stats *part = stats_of(samples + count, size);
            stats_merge(&merged, part);
            stats_free(part);
            count += size;
        }
        Stats *whole = stats_of(samples, count);
        assert_true(merged->count == whole->count && merged->total == whole->total);
        assert_true(merged->min == whole->min && merged->max == whole->max);
        assert_true(merged->mean == whole->mean);
        assert_true(fabs(merged->stddev - whole->stddev) <= 1e-12 * whole->stddev);
        assert_int_equal(merged->histogram.count, whole->histogram.count);
        for (int q = 0; q < QUANTILE_COUNT; q++)
            assert_true(fabs(merged->quantile[q] - whole->quantile[q]) <=
                        (merged->estimated ? 0.008 : 0) * whole->quantile[q]);
        stats_free(whole);
        stats_free(merged);
    }
}

static void test_unknown_stays_unknown(void **state)
{
    (void)state;
    Stats *stats = stats_of_sorted((const int64_t[]){1, 2, 6}, 3);
    stats_merge(&stats,
                &(Stats){.count = 2, .total = 11, .min = MISSING, .max = MISSING, .stddev = NAN});
    assert_true(stats->count == 5 && stats->mean == 4);
    assert_true(stats->min == MISSING && stats->max == MISSING && !stats->histogram.count);
    assert_true(isnan(stats->stddev) && isnan(stats->quantile[QUANTILE_MEDIAN]));
    stats_free(stats);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_answers),
        cmocka_unit_test(test_large_samples_lose_no_spread),
        cmocka_unit_test(test_merged_parts_match_the_whole),
        cmocka_unit_test(test_unknown_stays_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
