#include "base/bytes.h"
#include "base/slice.h"
#include "filter/filter.h"
#include "filter/maths.h"
#include "support/allocator.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

static const petal_filter_kind kinds[] = {PETAL_FILTER_BLOOM, PETAL_FILTER_RIBBON};

typedef uint64_t key_hash(uint64_t index);

static uint64_t random_key(uint64_t index)
{
    uint8_t key[8];
    pt_store_u64(key, pt_mix(index));
    return pt_hash(pt_slice(key, sizeof key));
}

static uint64_t counted_key(uint64_t index)
{
    uint8_t key[16] = "user:000";
    pt_store_u64(key + 8, __builtin_bswap64(index));
    return pt_hash(pt_slice(key, sizeof key));
}

/* No hash at all: the remix alone must do. */
static uint64_t bare_number(uint64_t index)
{
    return index << 12;
}

typedef struct built {
    pt_filter filter;
    uint8_t *bytes;
    size_t size;
} built;

/* Of the keys 0, 2, 4 and so on, and checked to hold them all. */
static built build(petal_filter_kind kind, size_t count, double bits, uint64_t seed, key_hash *hash_of)
{
    built result = {.size = pt_filter_size(kind, count, bits)};
    result.bytes = malloc(result.size);
    uint64_t *hashes = calloc(count + 1, sizeof *hashes);
    EXPECT(result.bytes && hashes);
    memset(result.bytes, 0xa5, result.size);
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_of(2 * i);
    EXPECT_OK(pt_filter_build(kind, bits, seed, hashes, count, result.bytes, &error));
    EXPECT_OK(pt_filter_parse(pt_slice(result.bytes, result.size), &result.filter, &error));
    EXPECT(result.filter.kind == kind);
    for (size_t i = 0; i < count; i++)
        EXPECT(pt_filter_may_contain(&result.filter, hashes[i]));
    free(hashes);
    return result;
}

/* Small filters differ from each other, so their rate is taken over many. */
static void expect_predicted_rate(petal_filter_kind kind, size_t count, double bits, key_hash *hash_of)
{
    const uint64_t filters = PT_MIN(1 + (20000 / count), 200);
    const uint64_t lookups = test_rounds(300000) / filters;
    double hits = 0;
    for (uint64_t seed = 0; seed < filters; seed++) {
        const built table = build(kind, count, bits, seed, hash_of);
        for (uint64_t i = 0; i < lookups; i++)
            hits += pt_filter_may_contain(&table.filter, hash_of((2 * i) + 1));
        free(table.bytes);
    }
    const double expected = pt_filter_predicted_rate(kind, count, bits) * (double)(filters * lookups);
    const double spread = kind == PETAL_FILTER_BLOOM && count < 100000 ? 0.06 + (bits / 100) : 0.04;
    if (fabs(hits - expected) > (spread * expected) + (4 * sqrt(expected)) + 1)
        test_fail(__FILE__, __LINE__, "kind %d, %zu keys, %g bits: %g false positives, not %g", (int)kind,
                  count, bits, hits, expected);
}

START_TEST(measured_rates_agree_with_predicted_ones)
{
    static const size_t counts[] = {1, 7, 50, 161, 1000, 100000};
    static const double bits[] = {1, 4, 7.5, 10, 16, 24};
    static key_hash *const looks[] = {random_key, counted_key, bare_number};
    for (size_t k = 0; k < 2; k++)
        for (size_t c = 0; c < 6; c++)
            for (size_t b = 0; b < 6; b++)
                expect_predicted_rate(kinds[k], counts[c], bits[b], looks[(b + c) % 3]);
}
END_TEST

START_TEST(a_table_of_millions_keeps_its_rate)
{
    const size_t count = test_setting("PETAL_LONG", 1) > 1 ? 10000000 : 1000000;
    for (size_t k = 0; k < 2; k++)
        expect_predicted_rate(kinds[k], count, 10, counted_key);
}
END_TEST

START_TEST(a_ribbon_seed_that_crowds_its_keys_is_replaced)
{
    const uint64_t unlucky = 577; /* Of the first 700. */
    const size_t count = 50000, lookups = 200000;
    const built table = build(PETAL_FILTER_RIBBON, count, 10, unlucky, random_key);
    double hits = 0;
    for (uint64_t j = 0; j < lookups; j++)
        hits += pt_filter_may_contain(&table.filter, random_key((2 * j) + 1));
    EXPECT(hits < 1.3 * pt_filter_predicted_rate(PETAL_FILTER_RIBBON, count, 10) * (double)lookups);
    EXPECT(table.filter.seed != unlucky);
    free(table.bytes);
}
END_TEST

START_TEST(bits_per_key_is_the_memory_spent)
{
    for (size_t k = 0; k < 2; k++) {
        double previous_rate = 1;
        for (int quarters = 4; quarters <= 96; quarters++) {
            const double bits = quarters / 4.0;
            EXPECT(fabs(((double)pt_filter_size(kinds[k], 100000, bits) * 8 / 100000) - bits) < 0.01);
            const double rate = pt_filter_predicted_rate(kinds[k], 100000, bits);
            EXPECT(rate < previous_rate);
            previous_rate = rate;
        }
        EXPECT(pt_filter_size(kinds[k], 1000, 1e9) == pt_filter_size(kinds[k], 1000, PT_MAX_FILTER_BITS));
        EXPECT(pt_filter_size(kinds[k], 1000, NAN) == pt_filter_size(kinds[k], 1000, PT_MIN_FILTER_BITS));
    }
    EXPECT(fabs(pt_filter_predicted_rate(PETAL_FILTER_BLOOM, 1000000, 10) - 0.00966) < 0.00005);
    EXPECT(fabs(pt_filter_predicted_rate(PETAL_FILTER_RIBBON, 1000000, 10) - 0.00145) < 0.00005);
}
END_TEST

START_TEST(a_bloom_filter_makes_the_best_number_of_probes)
{
    const uint64_t lines = 10000;
    for (int halves = 2; halves <= 48; halves++) {
        const uint64_t count = lines * PT_LINE_BITS * 2 / (uint64_t)halves;
        const double rate = pt_filter_predicted_rate(PETAL_FILTER_BLOOM, count, halves / 2.0);
        for (uint32_t probes = 1; probes <= 16; probes++)
            EXPECT(rate <= 1.002 * pt_blocked_rate(lines, count, probes).mean);
    }
}
END_TEST

START_TEST(a_key_that_fools_one_seed_is_no_likelier_to_fool_the_next)
{
    for (size_t k = 0; k < 2; k++) {
        const built first = build(kinds[k], 20000, 4, 1, counted_key);
        const built second = build(kinds[k], 20000, 4, 2, counted_key);
        const uint64_t lookups = 500000;
        double fooled[3] = {0};
        for (uint64_t i = 0; i < lookups; i++) {
            const bool a = pt_filter_may_contain(&first.filter, counted_key((2 * i) + 1));
            const bool b = pt_filter_may_contain(&second.filter, counted_key((2 * i) + 1));
            fooled[0] += a;
            fooled[1] += b;
            fooled[2] += a && b;
        }
        const double by_chance = fooled[0] * fooled[1] / (double)lookups;
        EXPECT(fabs(fooled[2] - by_chance) < 4 * sqrt(by_chance));
        free(first.bytes);
        free(second.bytes);
    }
}
END_TEST

static uint64_t one_of_three_keys(uint64_t index)
{
    return counted_key(index % 3);
}

START_TEST(every_small_size_and_repeated_keys_are_held)
{
    for (size_t k = 0; k < 2; k++) {
        for (size_t count = 0; count < 400; count++)
            free(build(kinds[k], count, 1 + ((double)(count % 47) / 2), count, random_key).bytes);
        free(build(kinds[k], 5000, 10, 0, one_of_three_keys).bytes);
    }
}
END_TEST

START_TEST(vector_and_portable_kernels_agree)
{
    SKIP_UNLESS(pt_blocked_shape(1, 1).vector, "this CPU has no vector kernel");
    uint64_t state = 1;
    uint8_t unaligned[PT_LINE_BYTES + 1];
    uint8_t *line = unaligned + 1;
    for (uint32_t round = 0; round < 20000; round++) {
        const uint32_t probes = 1 + (round % PETAL_MAX_PROBES);
        const uint32_t hash = (uint32_t)pt_random(&state);
        for (size_t i = 0; i < PT_LINE_BYTES; i += 8)
            pt_store_u64(line + i, pt_random(&state));
        EXPECT(pt_blocked_test_vector(line, hash, probes) == pt_blocked_test_portable(line, hash, probes));
        pt_blocked_set(line, hash, probes);
        EXPECT(pt_blocked_test_vector(line, hash, probes) && pt_blocked_test_portable(line, hash, probes));
        const uint32_t position = pt_blocked_position(hash, (uint32_t)(pt_random(&state) % probes));
        line[position / 8] ^= (uint8_t)(1U << (position % 8));
        EXPECT(!pt_blocked_test_vector(line, hash, probes) && !pt_blocked_test_portable(line, hash, probes));
    }
}
END_TEST

static void expect_explained(const pt_filter *filter, uint64_t hash)
{
    petal_filter_probe probe;
    pt_filter_prefetch(filter, hash);
    pt_filter_explain(filter, hash, &probe);
    EXPECT(probe.line < probe.lines && probe.passed <= probe.probes && probe.probes <= PETAL_MAX_PROBES);
    EXPECT((probe.passed == probe.probes) == pt_filter_may_contain(filter, hash));
}

START_TEST(the_explanation_agrees_with_the_answer)
{
    for (size_t k = 0; k < 2; k++) {
        const built table = build(kinds[k], 3000, 6.3, 5, counted_key);
        for (uint64_t i = 0; i < 20000; i++)
            expect_explained(&table.filter, counted_key(i));
        free(table.bytes);
    }
}
END_TEST

START_TEST(any_bytes_are_refused_or_safe_to_ask)
{
    uint64_t state = test_setting("PETAL_SEED", 1);
    unsigned seen[PETAL_UNSUPPORTED + 1] = {0};
    for (size_t round = 0; round < 40000; round++) {
        const size_t size = round % 2 ? 1 + (pt_random(&state) % 300) : 13 + (8 * (pt_random(&state) % 130));
        uint8_t *bytes = malloc(size);
        EXPECT(bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)pt_random(&state);
        if (size >= 13 && round % 8) {
            pt_store_u32(bytes + size - 5, (uint32_t)(pt_random(&state) % 40));
            bytes[size - 1] %= 4;
        }
        pt_filter filter;
        const petal_status status = pt_filter_parse(pt_slice(bytes, size), &filter, NULL);
        const bool unknown_kind = size >= 13 && bytes[size - 1] != 1 && bytes[size - 1] != 2;
        EXPECT(unknown_kind ? status == PETAL_UNSUPPORTED : status == PETAL_OK || status == PETAL_CORRUPT);
        seen[status]++;
        for (int i = 0; status == PETAL_OK && i < 50; i++)
            expect_explained(&filter, pt_random(&state));
        free(bytes);
    }
    EXPECT(seen[PETAL_OK] > 1000 && seen[PETAL_CORRUPT] > 1000 && seen[PETAL_UNSUPPORTED] > 1000);
    pt_filter filter;
    EXPECT_STATUS(PETAL_CORRUPT, pt_filter_parse(pt_slice(NULL, 0), &filter, &error));
}
END_TEST

START_TEST(a_ribbon_build_reports_a_failed_allocation)
{
    uint8_t bytes[512];
    const uint64_t hash = 1;
    EXPECT(pt_filter_size(PETAL_FILTER_RIBBON, 1, 10) <= sizeof bytes);
    allocator_fail_at(1, false);
    EXPECT_STATUS(PETAL_NO_MEMORY, pt_filter_build(PETAL_FILTER_RIBBON, 10, 0, &hash, 1, bytes, &error));
}
END_TEST

/* A change here would make the filters in existing stores hide their keys. */
START_TEST(the_bytes_are_the_same_on_every_machine_and_in_every_release)
{
    static const uint64_t checksums[2][2] = {{0x2dac680d2208769b, 0xd08f48996b436268},
                                             {0x0277e1aa170ed402, 0xbf2a1bf99ce3f177}};
    for (size_t k = 0; k < 2; k++)
        for (size_t b = 0; b < 2; b++) {
            const built table = build(kinds[k], 5000, b ? 23.3 : 10, 42, counted_key);
            const uint64_t checksum = pt_hash(pt_slice(table.bytes, table.size));
            free(table.bytes);
            EXPECT(checksum == checksums[k][b]);
        }
}
END_TEST

TEST_SUITE(measured_rates_agree_with_predicted_ones, a_table_of_millions_keeps_its_rate,
           a_ribbon_seed_that_crowds_its_keys_is_replaced, bits_per_key_is_the_memory_spent,
           a_bloom_filter_makes_the_best_number_of_probes,
           a_key_that_fools_one_seed_is_no_likelier_to_fool_the_next,
           every_small_size_and_repeated_keys_are_held, vector_and_portable_kernels_agree,
           the_explanation_agrees_with_the_answer, any_bytes_are_refused_or_safe_to_ask,
           a_ribbon_build_reports_a_failed_allocation,
           the_bytes_are_the_same_on_every_machine_and_in_every_release)
