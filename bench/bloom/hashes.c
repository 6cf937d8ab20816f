/* Why the hash matters: classic filters of one size, with the same items, and three ways to pick their bits.
 *
 *   Petal           XXH3 seeds a random series, which gives each probe a position of its own.
 *   double hashing  XXH3's two halves are a and b, and probe i tests bit (a + i * b) mod m.
 *   weak hash       The same, with a and b from h = 31 * h + byte and h = 33 * h + byte. */
#include "bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#define EXPECTED_HITS 50 /* At the asked rate. The rarer a mistake, the more lookups it takes to count. */
#define MIN_LOOKUPS 2000000

typedef enum scheme { PETAL, DOUBLE_HASHING, WEAK_HASH, SCHEMES } scheme;
typedef enum look { RANDOM, COUNTER, TEXT } look;

typedef struct trial {
    const char *name;
    look keys;
    uint64_t items;
    double rate;
} trial;

/* The same filter in all three ways. The last two keep a byte for each bit. */
typedef struct filters {
    petal_bloom *petal;
    petal_bloom_info shape;
    bool *bits[SCHEMES];
} filters;

static petal_slice key_of(look keys, uint64_t number, uint8_t bytes[32])
{
    if (keys == TEXT)
        return (petal_slice){bytes, (size_t)snprintf((char *)bytes, 32, "user:%08" PRIu64, number)};
    const uint64_t value = keys == RANDOM ? scramble(number) : number;
    return (petal_slice){memcpy(bytes, &value, sizeof value), sizeof value};
}

static uint64_t weak_hash(petal_slice key)
{
    uint32_t a = 0;
    uint32_t b = 0;
    for (size_t i = 0; i < key.size; i++) {
        a = (31 * a) + ((const uint8_t *)key.data)[i];
        b = (33 * b) + ((const uint8_t *)key.data)[i];
    }
    return ((uint64_t)b << 32) | a;
}

/* Adds the key, or returns whether it may be there. */
static bool visit(const filters *all, scheme way, petal_slice key, bool adds)
{
    if (way == PETAL)
        return adds ? petal_bloom_add(all->petal, key, NULL, NULL) == PETAL_OK
                    : petal_bloom_may_contain(all->petal, key);
    const uint64_t hash = way == WEAK_HASH ? weak_hash(key) : XXH3_64bits(key.data, key.size);
    for (uint64_t probe = 0; probe < all->shape.probes; probe++) {
        bool *bit = &all->bits[way][((uint32_t)hash + (probe * (hash >> 32))) % all->shape.bits];
        *bit |= adds;
        if (!*bit)
            return false;
    }
    return true;
}

/* Adds the even numbers from `first` on, and counts the "maybe"s among the odd ones. */
static void count_mistakes(const trial *test, const filters *all, uint64_t first, uint64_t lookups,
                           uint64_t *hits)
{
    uint8_t bytes[32];
    petal_bloom_clear(all->petal);
    for (scheme way = PETAL; way < SCHEMES; way++) {
        memset(all->bits[way], 0, all->shape.bits);
        for (uint64_t i = 0; i < test->items; i++)
            visit(all, way, key_of(test->keys, first + (2 * i), bytes), true);
    }
    for (uint64_t i = 0; i < lookups; i++) {
        const petal_slice key = key_of(test->keys, first + (2 * i) + 1, bytes);
        for (scheme way = PETAL; way < SCHEMES; way++)
            hits[way] += visit(all, way, key, false);
    }
}

static void run_trial(const trial *test)
{
    filters all = {0};
    petal_bloom_info_init(&all.shape, sizeof all.shape);
    require(petal_bloom_new(PETAL_BLOOM(.capacity = test->items, .error_rate = test->rate), &all.petal,
                            NULL) == PETAL_OK &&
                petal_bloom_get_info(all.petal, &all.shape, NULL) == PETAL_OK,
            "Petal made no filter");
    for (scheme way = PETAL; way < SCHEMES; way++) {
        all.bits[way] = malloc(all.shape.bits);
        require(all.bits[way], "out of memory");
    }

    /* Small filters differ from each other, so their rate is taken over many. */
    const uint64_t rounds = test->items < 1000 ? 1000 : 2;
    const uint64_t lookups = (uint64_t)fmax(EXPECTED_HITS / test->rate, MIN_LOOKUPS) / rounds;
    uint64_t hits[SCHEMES] = {0};
    for (uint64_t round = 0; round < rounds; round++)
        count_mistakes(test, &all, round * 2 * lookups, lookups, hits);

    printf("| %-14s | %9" PRIu64 " | %7g%% |", test->name, test->items, 100 * test->rate);
    for (scheme way = PETAL; way < SCHEMES; way++) {
        printf(" %13.3g%% |", 100 * (double)hits[way] / (double)(rounds * lookups));
        free(all.bits[way]);
    }
    printf("\n");
    petal_bloom_free(all.petal);
}

void compare_hashes(void)
{
    static const trial trials[] = {
        {"random bytes", RANDOM, 1000000, 0.01}, {"counters", COUNTER, 1000000, 0.01},
        {"user:00000042", TEXT, 1000000, 0.01},  {"random bytes", RANDOM, 10, 0.001},
        {"user:00000042", TEXT, 10, 0.001},      {"random bytes", RANDOM, 100, 1e-6},
    };
    printf("False positives of filters with the same bits, probes and items.\n\n");
    printf("| keys           |     items |    asked |          Petal | double hashing |      weak hash |\n");
    printf("|---|---:|---:|---:|---:|---:|\n");
    for (size_t i = 0; i < sizeof trials / sizeof trials[0]; i++)
        run_trial(&trials[i]);
}
