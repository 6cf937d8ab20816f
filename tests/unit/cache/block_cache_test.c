#include "cache/block_cache.h"
#include "support/allocator.h"
#include "support/test.h"

#define BLOCK 4096
#define CAPACITY (1 << 20)

/* Uses a block as a table's reader would. True on a hit. */
static bool touch(pt_block_cache *cache, uint64_t table, uint64_t number, bool is_index)
{
    const pt_block_id id = {table, number * BLOCK};
    bool wanted = false;
    pt_block *block = pt_block_cache_get(cache, id, is_index, &wanted);
    const bool hit = block != NULL;
    if (!hit) {
        block = pt_block_new(id, BLOCK);
        if (wanted)
            pt_block_cache_insert(cache, block, is_index ? PT_BLOCK_INDEX : PT_BLOCK_DATA);
    }
    EXPECT(block->id.table == table && block->id.offset == id.offset);
    pt_block_unref(block);
    return hit;
}

static size_t touch_all(pt_block_cache *cache, uint64_t table, size_t count, bool is_index)
{
    size_t hits = 0;
    for (size_t i = 0; i < count; i++)
        hits += touch(cache, table, i, is_index);
    return hits;
}

START_TEST(blocks_that_are_read_once_leave_the_working_set_alone)
{
    pt_block_cache *cache = pt_block_cache_new(CAPACITY);
    touch_all(cache, 1, 100, false);
    EXPECT(touch_all(cache, 1, 100, false) == 100);
    touch_all(cache, 2, 10000, false);
    EXPECT(touch_all(cache, 1, 100, false) >= 95);
    const pt_cache_stats stats = pt_block_cache_stats(cache);
    EXPECT(stats.rejections > 9500 && stats.bytes <= CAPACITY && stats.bytes > CAPACITY * 9 / 10);
    pt_block_cache_free(cache);
}
END_TEST

START_TEST(a_full_cache_admits_a_block_on_its_second_miss)
{
    pt_block_cache *cache = pt_block_cache_new(CAPACITY);
    touch_all(cache, 1, 1000, false);
    EXPECT(touch_all(cache, 2, 50, false) == 0);
    EXPECT(touch_all(cache, 2, 50, false) <= 2);
    EXPECT(touch_all(cache, 2, 50, false) >= 45);
    pt_block_cache_free(cache);
}
END_TEST

START_TEST(while_new_blocks_are_hit_again_the_first_miss_admits_them_and_a_scan_ends_that)
{
    pt_block_cache *cache = pt_block_cache_new(CAPACITY);
    touch_all(cache, 1, 1000, false);
    size_t hits = 0;
    for (size_t i = 0; i < 3 * 500; i++)
        hits += touch(cache, 2, i / 3, false);
    EXPECT(hits > 2 * 480);
    const uint64_t before = pt_block_cache_stats(cache).evictions;
    touch_all(cache, 3, 1000, false);
    EXPECT(pt_block_cache_stats(cache).evictions - before < 50);
    pt_block_cache_free(cache);
}
END_TEST

START_TEST(a_working_set_that_comes_back_does_not_let_in_the_blocks_that_drove_it_out)
{
    pt_block_cache *cache = pt_block_cache_new(CAPACITY);
    touch_all(cache, 1, 1000, false);
    for (size_t i = 0; i < 3 * 500; i++)
        touch(cache, 2, i / 3, false);
    uint64_t random = 1;
    size_t misses = 0;
    for (size_t i = 0; i < 100000; i++) {
        misses += !touch(cache, 3, test_below(&random, 220), false) && i >= 20000;
        if (i % 4 == 0)
            touch(cache, 4, i, false);
    }
    ck_assert_uint_lt(misses, 100);
    pt_block_cache_free(cache);
}
END_TEST

START_TEST(reserved_bytes_come_out_of_the_capacity_until_they_are_released)
{
    pt_block_cache *cache = pt_block_cache_new(CAPACITY);
    touch_all(cache, 1, 1000, true);
    EXPECT(pt_block_cache_reserve(cache, CAPACITY / 3) && !pt_block_cache_reserve(cache, CAPACITY / 3));
    EXPECT(pt_block_cache_stats(cache).bytes <= CAPACITY);
    touch_all(cache, 2, 1000, true);
    pt_cache_stats stats = pt_block_cache_stats(cache);
    EXPECT(stats.bytes <= CAPACITY && stats.reserved_bytes == CAPACITY / 3);
    pt_block_cache_release(cache, CAPACITY / 3);
    touch_all(cache, 3, 1000, true);
    stats = pt_block_cache_stats(cache);
    EXPECT(stats.bytes > CAPACITY * 9 / 10 && stats.bytes <= CAPACITY && stats.reserved_bytes == 0);
    pt_block_cache_free(cache);
}
END_TEST

START_TEST(index_blocks_are_admitted_at_once_and_outlast_data)
{
    pt_block_cache *cache = pt_block_cache_new(CAPACITY);
    touch_all(cache, 1, 1000, false);
    touch_all(cache, 2, 50, true);
    for (size_t i = 0; i < 400; i++)
        for (int times = 0; times < 2; times++)
            touch(cache, 3, i, false);
    EXPECT(touch_all(cache, 2, 50, true) == 50 && touch_all(cache, 1, 200, false) < 10);
    pt_block_cache_free(cache);
}
END_TEST

START_TEST(forgetting_a_table_frees_its_blocks_and_no_others)
{
    const uint64_t before = allocator_live_bytes();
    pt_block_cache *cache = pt_block_cache_new(64 * CAPACITY);
    for (uint64_t table = 1; table <= 3; table++)
        touch_all(cache, table, 2000, false);
    bool wanted = false;
    pt_block *held = pt_block_cache_get(cache, (pt_block_id){2, 0}, false, &wanted);
    pt_block_cache_forget(cache, 2);
    EXPECT(held->size == BLOCK && allocator_live_bytes() - before < 4200 * BLOCK);
    pt_block_unref(held);
    EXPECT(touch_all(cache, 1, 2000, false) == 2000 && touch_all(cache, 3, 2000, false) == 2000 &&
           touch_all(cache, 2, 2000, false) == 0);
    pt_block_cache_free(cache);
    EXPECT(allocator_live_bytes() == before);
}
END_TEST

START_TEST(forgetting_many_tables_is_linear_in_their_blocks)
{
    for (uint64_t tables = 100; tables <= 1000; tables *= 10) {
        pt_block_cache *cache = pt_block_cache_new(tables * 4 * BLOCK);
        for (uint64_t table = 0; table < tables; table++)
            touch_all(cache, table, 8, true); /* Twice what fits, so evictions cut into the chains. */
        const uint64_t blocks = 8 * tables - pt_block_cache_stats(cache).evictions;
        EXPECT(blocks > 3 * tables && blocks < 4 * tables);
        for (uint64_t table = 0; table < tables; table++)
            pt_block_cache_forget(cache, table);
        const pt_cache_stats empty = pt_block_cache_stats(cache);
        EXPECT(empty.bytes == 0 && empty.forget_steps >= blocks && empty.forget_steps < 6 * blocks);
        pt_block_cache_free(cache);
    }
}
END_TEST

TEST_SUITE(a_working_set_that_comes_back_does_not_let_in_the_blocks_that_drove_it_out,
           while_new_blocks_are_hit_again_the_first_miss_admits_them_and_a_scan_ends_that,
           reserved_bytes_come_out_of_the_capacity_until_they_are_released,
           forgetting_many_tables_is_linear_in_their_blocks,
           blocks_that_are_read_once_leave_the_working_set_alone,
           a_full_cache_admits_a_block_on_its_second_miss, index_blocks_are_admitted_at_once_and_outlast_data,
           forgetting_a_table_frees_its_blocks_and_no_others)
