#include "entry/batch.h"
#include "memtable/memtable.h"
#include "support/allocator.h"
#include "support/keys.h"
#include "support/test.h"

#include "base/hash.h"

#define ENTRIES 3000

static awkward_key keys[ENTRIES];
static pt_entry sorted[ENTRIES];

static int in_order(const void *a, const void *b)
{
    return pt_entry_compare(a, b);
}

/* Adds the keys in batches of random sizes. No allocation may happen once room is reserved. */
static void add_all(pt_memtable *memtable, uint64_t *random)
{
    static uint8_t batch[ENTRIES * (sizeof(awkward_key) + PT_BATCH_OVERHEAD + 8)];
    for (size_t first = 0, count = 0; first < ENTRIES; first += count) {
        count = 1 + test_below(random, test_below(random, 2) ? 1 : ENTRIES - first);
        uint8_t *end = batch;
        for (size_t i = first; i < first + count; i++) {
            sorted[i] = (pt_entry){awkward_slice(&keys[i]), pt_slice("12345678", i % 9), i + 1, i % 2 * i,
                                   i % 2 ? PT_PUT_EXPIRING : PT_PUT};
            end = pt_batch_encode(end, &sorted[i]);
        }
        EXPECT_OK(pt_memtable_reserve(memtable, (size_t)(end - batch), count, &error));
        const uint64_t allocations = allocator_calls();
        pt_memtable_add(memtable, pt_slice(batch, (size_t)(end - batch)), count, first + 1);
        EXPECT(allocator_calls() == allocations && memtable->front <= memtable->back);
    }
    qsort(sorted, ENTRIES, sizeof *sorted, in_order);
}

static void expect_entry(const pt_entry *actual, const pt_entry *expected)
{
    EXPECT(pt_entry_compare(actual, expected) == 0 && pt_slice_equal(actual->value, expected->value));
    EXPECT(actual->kind == expected->kind && actual->expires_at == expected->expires_at);
}

static void expect_walks(pt_memtable *memtable)
{
    pt_cursor *cursor = pt_memtable_cursor_new(memtable);
    size_t i = 0;
    for (petal_status s = cursor->calls->seek(cursor, petal_str(""), NULL); s == PETAL_OK;
         s = cursor->calls->next(cursor, NULL))
        expect_entry(cursor->entry, &sorted[i++]);
    EXPECT(i == ENTRIES);
    for (petal_status s = cursor->calls->seek_before(cursor, NULL, NULL); s == PETAL_OK;
         s = cursor->calls->prev(cursor, NULL))
        expect_entry(cursor->entry, &sorted[--i]);
    EXPECT(i == 0);
    pt_cursor_free(cursor);
}

START_TEST(keys_in_any_order_come_out_sorted_and_each_version_is_found)
{
    FOR_EACH_SEED(seed, 30)
    {
        /* Sorted stretches, from single keys to nearly all: rising keys take a short cut. */
        uint64_t random = seed;
        const size_t longest = (size_t)1 << seed % 12;
        for (size_t first = 0, count = 0; first < ENTRIES; first += count) {
            count = 1 + test_below(&random, PT_MIN(longest, ENTRIES - first));
            awkward_keys_draw_sorted(&random, seed % 3 ? seed % 20 : test_below(&random, 20), keys + first,
                                     count);
        }
        pt_memtable *memtable = pt_memtable_new(4096);
        add_all(memtable, &random);
        expect_walks(memtable);

        for (size_t i = 0; i < ENTRIES; i++) {
            pt_entry found;
            EXPECT(pt_memtable_may_contain(memtable, pt_hash(sorted[i].key)));
            EXPECT(pt_memtable_get(memtable, sorted[i].key, sorted[i].sequence, &found) == PT_SEARCH_HIT);
            expect_entry(&found, &sorted[i]);
            EXPECT(pt_memtable_get(memtable, sorted[i].key, 0, &found) == PT_SEARCH_TOO_NEW);
        }
        EXPECT(pt_memtable_get(memtable, petal_str("cd"), ENTRIES, &(pt_entry){0}) == PT_SEARCH_MISS);
        pt_memtable_unref(memtable);
    }
}
END_TEST

TEST_SUITE(keys_in_any_order_come_out_sorted_and_each_version_is_found)
