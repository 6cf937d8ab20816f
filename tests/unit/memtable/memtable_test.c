#include "entry/batch.h"
#include "memtable/memtable.h"
#include "support/allocator.h"
#include "support/keys.h"
#include "support/test.h"

#include "base/hash.h"
#include "os/thread.h"

#define ENTRIES 3000

static awkward_key keys[ENTRIES];
static pt_entry sorted[ENTRIES];

static int in_order(const void *a, const void *b)
{
    return pt_entry_compare(a, b);
}

/* Adds the keys in batches of random sizes. Once room is reserved, no failed allocation may lose one. */
static void add_all(pt_memtable *memtable, uint64_t *random)
{
    static uint8_t batch[ENTRIES * (sizeof(awkward_key) + PT_BATCH_OVERHEAD + 8)];
    for (size_t first = 0, count = 0; first < ENTRIES; first += count) {
        count = 1 + test_below(random, test_below(random, 2) ? 1 : ENTRIES - first);
        uint8_t *end = batch;
        for (size_t i = first; i < first + count; i++) {
            sorted[i] = (pt_entry){awkward_slice(&keys[i]),
                                   pt_slice("12345678", i % 9),
                                   i + 1,
                                   i % 2 * i,
                                   i % 2 ? PT_PUT_EXPIRING : PT_PUT,
                                   NULL};
            end = pt_batch_encode(end, &sorted[i]);
        }
        EXPECT_OK(pt_memtable_reserve(memtable, (size_t)(end - batch), count, &error));
        allocator_fail_at(test_below(random, 8), test_below(random, 2));
        pt_memtable_add(memtable, pt_slice(batch, (size_t)(end - batch)), count, first + 1);
        allocator_fail_at(0, false);
        EXPECT(memtable->front <= memtable->back);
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
        pt_memtable *memtable = pt_memtable_new(seed % 5 ? 1 << 20 : 4096);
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

typedef struct race {
    pt_memtable *memtable;
    uint64_t keys;
    _Atomic uint64_t added;
    uint64_t wrong;
} race;

/* Eight rising series, and random keys, all behind one prefix. */
static petal_slice numbered_key(uint64_t number, uint8_t bytes[16])
{
    pt_store_u64(bytes, 7);
    pt_store_u64(bytes + 8, __builtin_bswap64(number % 2 ? pt_mix(number) : number << 60 | number));
    return pt_slice(bytes, 16);
}

static void add_numbered(pt_memtable *memtable, uint64_t number)
{
    uint8_t key[16], batch[64];
    const pt_entry entry = {numbered_key(number, key), petal_str("1234"), .kind = PT_PUT};
    const size_t size = (size_t)(pt_batch_encode(batch, &entry) - batch);
    if (pt_memtable_reserve(memtable, size, 1, NULL) == PETAL_OK)
        pt_memtable_add(memtable, pt_slice(batch, size), 1, number);
}

/* Recent keys lie in the pages that are changing. */
static void *look_up_recent_keys(void *argument)
{
    race *shared = argument;
    for (uint64_t added = 0, random = 1; added < shared->keys;) {
        added = atomic_load(&shared->added);
        const uint64_t number = added - pt_random(&random) % PT_MIN(added, 400);
        uint8_t key[16];
        pt_entry found = {0};
        const pt_search result = pt_memtable_get(shared->memtable, numbered_key(number, key), added, &found);
        shared->wrong += result != PT_SEARCH_HIT || found.sequence != number;
    }
    return NULL;
}

START_TEST(a_reader_finds_every_key_while_the_writer_changes_the_index)
{
    for (size_t round = 0; round <= 40 / test_stride(); round++) {
        race shared = {.memtable = pt_memtable_new(8 << 20), .keys = 30000, .added = 1};
        pt_thread reader = {0};
        add_numbered(shared.memtable, 1);
        EXPECT_OK(pt_thread_start(&reader, look_up_recent_keys, &shared, &error));
        for (uint64_t number = 2; number <= shared.keys; number++) {
            add_numbered(shared.memtable, number);
            atomic_store(&shared.added, number);
        }
        pt_thread_join(&reader);
        EXPECT(shared.wrong == 0);
        pt_memtable_unref(shared.memtable);
    }
}
END_TEST

START_TEST(the_index_stays_within_its_share_and_estimates_a_range)
{
    const uint64_t count = 100000;
    pt_memtable *memtable = pt_memtable_new(4096); /* Far overfull, as in a recovery. */
    for (uint64_t number = 1; number <= count; number++)
        add_numbered(memtable, number);
    const uint64_t per_node = memtable->index.bytes / count;
    EXPECT(per_node >= 12 && per_node <= PT_INDEX_BYTES_PER_NODE);

    /* A quarter of the random keys, and two of the series. */
    const pt_bounds quarter = {pt_slice("\7\0\0\0\0\0\0\0\x40", 9), pt_slice("\7\0\0\0\0\0\0\0\x80", 9),
                               true};
    const uint64_t estimate = pt_index_estimate_size(&memtable->index, &quarter);
    EXPECT(estimate > count / 4 * 19 && estimate < count / 4 * 21);
    pt_memtable_unref(memtable);
}
END_TEST

TEST_SUITE(keys_in_any_order_come_out_sorted_and_each_version_is_found,
           a_reader_finds_every_key_while_the_writer_changes_the_index,
           the_index_stays_within_its_share_and_estimates_a_range)
