/* The promise that is a matter of chance: at capacity, each kind meets its rate. */
#include "base/hash.h"
#include "bloom/filter.h"
#include "unit/bloom/items.h"

#include <inttypes.h>
#include <math.h>

#define LOOKS 4
#define ABSENT (UINT64_C(1) << 32)

/* Items that look alike in different ways. */
static petal_slice styled(unsigned look, uint64_t number, uint8_t bytes[300])
{
    if (look == 0 || look == 1) {
        pt_store_u64(bytes, look ? number << 24 : pt_mix(number));
        return pt_slice(bytes, 8);
    }
    const size_t size = look == 2 ? 20 : 300; /* Digits after a short or a long common prefix. */
    memset(bytes, '0', size);
    for (size_t i = size; number; number /= 10)
        bytes[--i] = (uint8_t)('0' + (number % 10));
    return pt_slice(bytes, size);
}

static void fill(petal_bloom *filter, unsigned look, uint64_t first, uint64_t count)
{
    uint8_t bytes[300];
    for (uint64_t i = first; i < first + count; i++)
        EXPECT_OK(petal_bloom_add(filter, styled(look, i, bytes), NULL, &error));
    for (uint64_t i = first; i < first + count; i++)
        EXPECT(petal_bloom_may_contain(filter, styled(look, i, bytes)));
}

/* Fills many filters, and holds them both to the asked rate and to the rates that they report. */
static void expect_rate(const petal_bloom_options *options, uint64_t items, unsigned look)
{
    test_context("%s, %" PRIu64 " items, rate %g", petal_bloom_kind_name(options->kind), items,
                 options->error_rate);
    const uint64_t filters = PT_MIN(1 + (10000 / items), 100);
    const uint64_t lookups = 1 + (test_rounds(100000) / filters);
    petal_bloom *filter = make(options);
    double hits = 0;
    double reported = 0;
    uint64_t overfull = 0;
    for (uint64_t round = 0; round < filters; round++) {
        petal_bloom_clear(filter);
        fill(filter, look, round * items, items);
        const petal_bloom_info info = info_of(filter);
        reported += info.current_rate * (double)lookups;
        overfull += info.overfull;
        uint8_t bytes[300];
        for (uint64_t i = 0; i < lookups; i++)
            hits += petal_bloom_may_contain(filter, styled(look, ABSENT + (round * lookups) + i, bytes));
    }
    petal_bloom_free(filter);
    EXPECT(overfull <= filters / 100);
    EXPECT(reported <= 1.001 * options->error_rate * (double)(filters * lookups));
    if (fabs(hits - reported) > (4.5 * sqrt(reported)) + 2)
        FAIL("%g false positives, but the filters report %g", hits, reported);
}

START_TEST(every_kind_meets_its_rate_at_capacity)
{
    static const uint64_t capacities[] = {1, 2, 10, 100, 1000, 50000};
    static const double rates[] = {0.5, 0.1, 0.01, 1e-3, 1e-6};
    unsigned look = 0;
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++)
        for (size_t c = 0; c < 6; c++)
            for (size_t r = 0; r < 5; r++)
                expect_rate(PETAL_BLOOM(.kind = kind, .capacity = capacities[c], .error_rate = rates[r]),
                            capacities[c], look++ % LOOKS);
}
END_TEST

START_TEST(a_scalable_filter_keeps_its_rate_however_far_it_grows)
{
    expect_rate(PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 1, .error_rate = 0.01), 50000, 1);
    expect_rate(PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 3, .error_rate = 0.3), 2000, 2);
    expect_rate(PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 10, .error_rate = 1e-3, .growth = 16),
                50000, 0);
}
END_TEST

/* Counts the filters of ten items, out of 2,000, whose rate is above 1%. */
static unsigned count_misses(const petal_bloom_options *options)
{
    petal_bloom *filter = make(options);
    unsigned misses = 0;
    for (uint64_t round = 0; round < 2000; round++) {
        petal_bloom_clear(filter);
        add_range(filter, round * 10, (round + 1) * 10);
        misses += info_of(filter).current_rate > 0.01;
    }
    petal_bloom_free(filter);
    return misses;
}

START_TEST(tiny_filters_meet_a_rate_that_the_textbook_size_misses)
{
    EXPECT(count_misses(PETAL_BLOOM(.bits = 96, .probes = 7)) > 800);
    EXPECT(count_misses(PETAL_BLOOM(.capacity = 10, .error_rate = 0.01)) <= 1);
}
END_TEST

START_TEST(the_count_is_estimated_and_overfull_is_noticed)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .capacity = 20000));
        petal_bloom_info info = info_of(filter);
        EXPECT(info.items == 0 && info.fill == 0 && info.current_rate == 0 && !info.overfull);
        for (uint64_t count = 6000; count <= 60000; count += 6000) {
            add_range(filter, 0, count); /* Repeats must not count. */
            info = info_of(filter);
            EXPECT(fabs((double)info.items - (double)count) < 0.015 * (double)count);
            EXPECT(info.overfull == (count > 20000 && kind != PETAL_BLOOM_SCALABLE));
        }
        petal_bloom_free(filter);
    }
}
END_TEST

START_TEST(different_seeds_make_independent_mistakes)
{
    for (petal_bloom_kind kind = 0; kind < KINDS; kind++) {
        petal_bloom *a = make(PETAL_BLOOM(.kind = kind, .capacity = 1000, .error_rate = 0.1));
        petal_bloom *b = make(PETAL_BLOOM(.kind = kind, .capacity = 1000, .error_rate = 0.1, .seed = 1));
        add_range(a, 0, 1000);
        add_range(b, 0, 1000);
        double both = 0;
        for (uint64_t i = 1000; i < 101000; i++)
            both += petal_bloom_may_contain(a, ITEM(i)) && petal_bloom_may_contain(b, ITEM(i));
        const double by_chance = info_of(a).current_rate * info_of(b).current_rate * 100000;
        EXPECT(fabs(both - by_chance) < 4 * sqrt(by_chance));
        petal_bloom_free(a);
        petal_bloom_free(b);
    }
}
END_TEST

START_TEST(positions_spread_over_more_than_32_bits)
{
    const pt_stage stage = {.bits = UINT64_C(1) << 40};
    const pt_blocked blocked = pt_blocked_shape(UINT64_C(1) << 35, 1);
    unsigned high[2] = {0};
    unsigned odd[2] = {0};
    for (uint64_t i = 0; i < 10000; i++) {
        uint64_t hash = pt_hash(ITEM(i));
        const uint64_t line = pt_fastrange(hash, blocked.lines);
        const uint64_t position = pt_next_position(&stage, &hash);
        EXPECT(position < stage.bits && line < blocked.lines);
        high[0] += position >= stage.bits / 2;
        high[1] += line >= blocked.lines / 2;
        odd[0] += (unsigned)(position % 2);
        odd[1] += (unsigned)(line % 2);
    }
    for (size_t i = 0; i < 2; i++)
        EXPECT(high[i] > 4800 && high[i] < 5200 && odd[i] > 4800 && odd[i] < 5200);
}
END_TEST

/* It takes 768 MiB, so it runs only under PETAL_LONG. With one probe, wrapping at 2^32 would show in the
 * rate. */
START_TEST(a_filter_of_more_than_32_bits_uses_them_all)
{
    const uint64_t bits = UINT64_C(3) << 31;
    const uint64_t count = 4000000;
    for (petal_bloom_kind kind = 0; kind <= PETAL_BLOOM_BLOCKED && test_setting("PETAL_LONG", 1) > 1;
         kind++) {
        petal_bloom *filter = make(PETAL_BLOOM(.kind = kind, .bits = bits, .probes = 1));
        add_range(filter, 0, count);
        EXPECT(count_maybes(filter, 0, count) == count);
        const double expected = (double)count * (double)count / (double)bits;
        EXPECT(fabs((double)count_maybes(filter, count, 2 * count) - expected) < 4 * sqrt(expected));
        const petal_bloom_info info = info_of(filter);
        EXPECT(info.bits == bits && fabs((double)info.items - (double)count) < 1000);
        petal_bloom_free(filter);
    }
}
END_TEST

TEST_SUITE(every_kind_meets_its_rate_at_capacity, a_scalable_filter_keeps_its_rate_however_far_it_grows,
           tiny_filters_meet_a_rate_that_the_textbook_size_misses,
           the_count_is_estimated_and_overfull_is_noticed, different_seeds_make_independent_mistakes,
           positions_spread_over_more_than_32_bits, a_filter_of_more_than_32_bits_uses_them_all)
