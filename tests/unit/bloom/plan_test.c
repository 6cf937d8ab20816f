#include "unit/bloom/items.h"

#include <math.h>

static petal_bloom_info plan(const petal_bloom_options *options)
{
    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    EXPECT_OK(petal_bloom_plan(options, &info, &error));
    return info;
}

static void expect_refused(petal_status status, const petal_bloom_options *options, const char *cause)
{
    petal_error error = {0};
    petal_bloom *filter = (petal_bloom *)&error;
    if (petal_bloom_new(options, &filter, &error) != status || filter || !strstr(error.message, cause))
        FAIL("expected \"%s\", got \"%s\"", cause, error.message);
}

START_TEST(large_filters_take_the_bits_that_the_header_states)
{
    static const double bits_per_item[] = {9.6, 9.9, 38.4, 12.0, 12.9};
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++)
        for (uint64_t capacity = 10000000; capacity <= UINT64_C(100000000000); capacity *= 100) {
            const petal_bloom_info info = plan(PETAL_BLOOM(.kind = kind, .capacity = capacity));
            EXPECT(fabs(((double)info.bytes * 8 / (double)capacity) - bits_per_item[kind]) < 0.06);
            EXPECT(info.capacity == capacity && info.error_rate == (double)0.01 && info.stages == 1);
        }
}
END_TEST

START_TEST(each_way_of_sizing_agrees_with_the_others)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        const petal_bloom_info sized =
            plan(PETAL_BLOOM(.kind = kind, .capacity = 50000, .error_rate = 0.002));
        const petal_bloom_info held =
            plan(PETAL_BLOOM(.kind = kind, .bits = sized.bits, .error_rate = 0.002));
        EXPECT(held.capacity >= 50000 && held.capacity < 50050 && held.probes == sized.probes);
        const petal_bloom_info rated = plan(PETAL_BLOOM(.kind = kind, .bits = sized.bits, .capacity = 50000));
        EXPECT(rated.error_rate <= 0.002 && rated.error_rate > 0.00198);
        const petal_bloom_info fixed =
            plan(PETAL_BLOOM(.kind = kind, .capacity = 50000, .error_rate = 0.002, .probes = 3));
        EXPECT(fixed.probes == 3 && fixed.bits > sized.bits);
        const petal_bloom_info outright = plan(PETAL_BLOOM(.kind = kind, .bits = 10240, .probes = 7));
        EXPECT(outright.bits == 10240 && outright.probes == 7 && outright.capacity == 1013);
        EXPECT(plan(PETAL_BLOOM(.kind = kind, .bits = 10240)).error_rate == (double)0.01);
        expect_refused(
            PETAL_INVALID,
            PETAL_BLOOM(.kind = kind, .capacity = 50000, .error_rate = 0.002, .bits = sized.bits - 512),
            "too few");
    }
    EXPECT(plan(PETAL_BLOOM(.kind = PETAL_BLOOM_BLOCKED, .bits = 10, .probes = 3)).bits == 512);
}
END_TEST

START_TEST(a_plan_given_back_as_options_is_the_same_plan)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++)
        for (uint64_t bits = 1000; bits < 1100; bits++) {
            const petal_bloom_info first = plan(PETAL_BLOOM(.kind = kind, .bits = bits, .probes = 5));
            const petal_bloom_info second =
                plan(PETAL_BLOOM(.kind = kind, .bits = first.bits, .probes = first.probes,
                                 .capacity = first.capacity, .error_rate = first.error_rate));
            EXPECT(second.bits == first.bits && second.error_rate == first.error_rate);
        }
}
END_TEST

START_TEST(senseless_options_are_refused_by_name)
{
    expect_refused(PETAL_INVALID, NULL, "needs a capacity");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = 0, .error_rate = 0.01), "needs a capacity");
    const double rates[] = {1, 2, -0.01, 1e-300, NAN, INFINITY};
    for (size_t i = 0; i < sizeof rates / sizeof rates[0]; i++)
        expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = 10, .error_rate = rates[i]), "error rate");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = UINT64_MAX), "2^48");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.bits = UINT64_MAX), "2^48");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = PETAL_BLOOM_MAX_BITS), "2^48");
    /* So many 64-bit hashes collide with an absent item's more often than this. */
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = 1000000000, .error_rate = 1e-12),
                   "no classic filter");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.bits = 3, .error_rate = 1e-6), "too few");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.bits = 100, .probes = 65), "at most 64");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.kind = PETAL_BLOOM_BLOCKED, .bits = 100, .probes = 33),
                   "at most 32");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = 10, .region_bits = 4), "only a deletable");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.capacity = 10, .growth = 4), "only a scalable");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 10, .growth = 1),
                   "from 2 to 16");
    expect_refused(PETAL_INVALID, PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .bits = 10, .probes = 1),
                   "first stage");
    expect_refused(PETAL_UNSUPPORTED, PETAL_BLOOM(.kind = (petal_bloom_kind)5, .capacity = 10),
                   "later release");
}
END_TEST

START_TEST(structs_from_other_releases_work)
{
    struct {
        petal_bloom_options known;
        uint64_t later;
    } options;
    petal_bloom_options_init(&options.known, sizeof options);
    options.known.capacity = 100;
    petal_bloom *filter = make(&options.known);
    options.later = 1;
    expect_refused(PETAL_UNSUPPORTED, &options.known, "later release");

    petal_bloom_info info = {.error_rate = -1};
    petal_bloom_info_init(&info, offsetof(petal_bloom_info, error_rate));
    EXPECT_OK(petal_bloom_get_info(filter, &info, &error));
    EXPECT(info.capacity == 100 && info.error_rate == -1);
    petal_bloom_free(filter);
}
END_TEST

static petal_bloom_formula solve(petal_bloom_formula terms)
{
    EXPECT_OK(petal_bloom_solve(&terms, &error));
    return terms;
}

START_TEST(the_formula_is_solved_for_any_missing_terms)
{
    petal_bloom_formula f = solve((petal_bloom_formula){.items = 1000000, .error_rate = 0.01});
    EXPECT(f.bits == 9585059 && f.probes == 7 && f.error_rate == (double)0.01);
    f = solve((petal_bloom_formula){.items = 1000, .bits = 10000});
    EXPECT(f.probes == 7 && fabs(f.error_rate - 0.0081937) < 1e-7);
    f = solve((petal_bloom_formula){.bits = 9585059, .error_rate = 0.01});
    EXPECT(f.items == 1000000 && f.probes == 7);
    f = solve((petal_bloom_formula){.bits = 10, .probes = 3});
    EXPECT(f.items == 2 && fabs(f.error_rate - 0.0918488) < 1e-7);
    EXPECT(solve((petal_bloom_formula){.items = 1000, .probes = 7}).bits == 10099);
    EXPECT(solve((petal_bloom_formula){.items = 1000, .probes = 1, .error_rate = 0.01}).bits == 99500);
    EXPECT(solve((petal_bloom_formula){.bits = 99500, .probes = 1, .error_rate = 0.01}).items == 1000);
    EXPECT(solve((petal_bloom_formula){.items = 1000, .bits = 20000, .error_rate = 0.01}).probes == 2);
    f = solve((petal_bloom_formula){.items = 1000, .error_rate = 0.9});
    EXPECT(f.bits == 435 && f.probes == 1);
    EXPECT(solve((petal_bloom_formula){.items = UINT64_C(10000000000), .error_rate = 0.01}).bits ==
           UINT64_C(95850583774));
}
END_TEST

START_TEST(a_formula_with_no_answer_is_refused_and_unchanged)
{
    const petal_bloom_formula cases[] = {
        {0},
        {.items = 10},
        {.probes = 7, .error_rate = 0.01},
        {10, 100, 7, 0.01},
        {.items = 10, .error_rate = 1},
        {.items = 10, .error_rate = NAN},
        {.items = 10, .probes = UINT64_MAX},
        {.items = UINT64_MAX, .error_rate = 0.01},
        {.bits = 5, .error_rate = 0.01},
        {.items = 10, .bits = 20, .error_rate = 0.01},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        petal_bloom_formula terms = cases[i];
        EXPECT_STATUS(PETAL_INVALID, petal_bloom_solve(&terms, &error));
        EXPECT(terms.items == cases[i].items && terms.bits == cases[i].bits &&
               terms.probes == cases[i].probes);
    }
}
END_TEST

TEST_SUITE(large_filters_take_the_bits_that_the_header_states, each_way_of_sizing_agrees_with_the_others,
           a_plan_given_back_as_options_is_the_same_plan, senseless_options_are_refused_by_name,
           structs_from_other_releases_work, the_formula_is_solved_for_any_missing_terms,
           a_formula_with_no_answer_is_refused_and_unchanged)
