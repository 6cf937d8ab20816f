/* What the tests of cost share. Each of them counts work, and holds it to what the caller did. */
#ifndef TESTS_COST_COST_H
#define TESTS_COST_COST_H

#include "base/hash.h"
#include "support/store.h"

#define COST_OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, __VA_ARGS__)
#define KEY(number) petal_str(store_key(number).text)
#define LARGEST_NOISE ((size_t)256 << 10)

/* Bytes that do not compress, different each time. Good until the test ends. */
static inline petal_slice noise(size_t size)
{
    static uint64_t words[2 * LARGEST_NOISE / 8];
    static uint64_t random;
    for (size_t i = random ? SIZE_MAX : 0; i < sizeof words / sizeof *words; i++)
        words[i] = pt_random(&random);
    return (petal_slice){(const uint8_t *)words + test_below(&random, LARGEST_NOISE), size};
}

/* Puts `count` keys, `step` apart, and compacts them. */
static inline void fill(petal_db *db, size_t count, size_t step, size_t value_size)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_OK(petal_put(db, NULL, KEY(i * step), noise(value_size), &error));
    EXPECT_OK(petal_compact(db, &error));
}

static inline uint64_t table_bytes_written(petal_db *db)
{
    const petal_store_stats stats = store_stats(db);
    return stats.flush_bytes + stats.compaction_bytes;
}

static inline uint64_t blocks_visited(const petal_store_stats *stats)
{
    return stats->reads.block_reads + stats->reads.cache_hits;
}

static inline void settle(petal_db *db)
{
    EXPECT_OK(petal_flush(db, &error));
    EXPECT_OK(petal_wait_idle(db, &error));
}

#endif
