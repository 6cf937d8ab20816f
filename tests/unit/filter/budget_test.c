#include "filter/budget.h"
#include "filter/filter.h"
#include "support/test.h"

#include <math.h>

#define RUNS 6

START_TEST(the_mean_stays_exact_even_where_limits_bite)
{
    uint64_t state = test_setting("PETAL_SEED", 1);
    for (int round = 0; round < 500; round++) {
        const petal_filter_kind kind = round % 2 ? PETAL_FILTER_BLOOM : PETAL_FILTER_RIBBON;
        const double mean = 1 + (round % 47 / 2.0);
        uint64_t keys[RUNS];
        for (size_t i = 0; i < RUNS; i++) {
            const uint64_t shift = 24 + (pt_random(&state) % 40);
            keys[i] = pt_random(&state) >> shift;
        }
        double bits[RUNS];
        double total_keys = 0;
        double total_bits = 0;
        for (size_t i = 0; i < RUNS; i++) {
            bits[i] = pt_budget_bits(kind, mean, keys, RUNS, i);
            EXPECT(bits[i] >= PT_MIN_FILTER_BITS && bits[i] <= PT_MAX_FILTER_BITS);
            EXPECT(i == 0 || (keys[i] < keys[i - 1] ? bits[i] >= bits[i - 1] : bits[i] <= bits[i - 1]));
            total_keys += (double)keys[i];
            total_bits += (double)keys[i] * bits[i];
        }
        EXPECT(fabs(total_bits - (mean * total_keys)) <= 1e-9 * total_keys);
    }
}
END_TEST

START_TEST(sharing_wastes_less_than_half_the_reads_of_equal_bits)
{
    const uint64_t keys[] = {10000, 100000, 1000000, 10000000};
    for (petal_filter_kind kind = PETAL_FILTER_BLOOM; kind <= PETAL_FILTER_RIBBON; kind++) {
        double shared = 0;
        double uniform = 0;
        for (size_t i = 0; i < 4; i++) {
            shared += pt_filter_predicted_rate(kind, keys[i], pt_budget_bits(kind, 10, keys, 4, i));
            uniform += pt_filter_predicted_rate(kind, keys[i], 10);
        }
        EXPECT(shared < 0.4 * uniform);
    }
}
END_TEST

START_TEST(lone_equal_and_empty_runs)
{
    EXPECT(pt_budget_bits(PETAL_FILTER_BLOOM, 10, (uint64_t[]){0, 500}, 2, 1) == 10);
    EXPECT(pt_budget_bits(PETAL_FILTER_BLOOM, 10, (uint64_t[]){0, 500}, 2, 0) == PT_MAX_FILTER_BITS);
    EXPECT(pt_budget_bits(PETAL_FILTER_BLOOM, 10, (uint64_t[]){0, 0}, 2, 0) == 10);
    EXPECT(pt_budget_bits(PETAL_FILTER_BLOOM, 10, NULL, 0, 0) == 10);
    EXPECT(fabs(pt_budget_bits(PETAL_FILTER_BLOOM, 10, (uint64_t[]){7, 7, 7}, 3, 1) - 10) < 1e-9);
}
END_TEST

TEST_SUITE(the_mean_stays_exact_even_where_limits_bite, sharing_wastes_less_than_half_the_reads_of_equal_bits,
           lone_equal_and_empty_runs)
