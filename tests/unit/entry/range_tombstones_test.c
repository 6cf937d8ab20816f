#include "entry/range_tombstones.h"
#include "support/keys.h"
#include "support/test.h"

#define MOST_RANGES 200

static bool any_hides(const pt_range_tombstone *ranges, size_t count, const pt_entry *entry, uint64_t visible)
{
    for (size_t i = 0; i < count; i++)
        if (ranges[i].sequence > entry->sequence && ranges[i].sequence <= visible &&
            pt_bounds_contain(&ranges[i].bounds, entry->key))
            return true;
    return false;
}

static bool any_overlaps(const pt_range_tombstone *ranges, size_t count, const pt_range_query *query)
{
    for (size_t i = 0; i < count; i++) {
        const pt_bounds *bounds = &ranges[i].bounds;
        const bool starts_within =
            pt_bounds_contain(&query->keys, bounds->lower) ||
            (query->includes_upper && pt_slice_equal(bounds->lower, query->keys.upper));
        if (ranges[i].sequence > query->after && ranges[i].sequence <= query->visible &&
            (starts_within || pt_bounds_contain(bounds, query->keys.lower)))
            return true;
    }
    return false;
}

START_TEST(the_index_of_ranges_agrees_with_asking_each_one_also_after_a_trip_through_bytes)
{
    FOR_EACH_SEED(seed, 300)
    {
        uint64_t random = seed;
        awkward_key keys[MOST_RANGES][2];
        pt_range_tombstone plain[MOST_RANGES];
        pt_range_tombstones written = {0};
        size_t count = 0;
        for (size_t tries = test_below(&random, MOST_RANGES); tries > 0; tries--) {
            awkward_keys_draw_sorted(&random, 1, keys[count], 2);
            const pt_entry entry = {awkward_slice(&keys[count][0]),
                                    test_below(&random, 20) ? awkward_slice(&keys[count][1])
                                                            : pt_slice("", 0),
                                    1 + test_below(&random, 100),
                                    0,
                                    PT_DELETE_RANGE,
                                    NULL};
            if (!pt_slice_equal(entry.key, entry.value)) {
                plain[count] = pt_range_tombstone_of(&entry);
                pt_range_tombstones_add(&written, &plain[count++]);
            }
        }
        pt_buffer bytes = {0};
        pt_range_tombstones ranges = {0};
        pt_range_tombstones_encode(&written, &bytes);
        EXPECT_OK(pt_range_tombstones_decode(pt_buffer_slice(&bytes), &ranges, &error));
        EXPECT_OK(pt_range_tombstones_seal(&ranges, &error));

        for (unsigned round = 0; round < 200; round++) {
            const awkward_key key = count && round % 3 == 0 ? keys[test_below(&random, count)][round % 2]
                                                            : awkward_key_draw(&random, 1);
            const pt_entry entry = {.key = awkward_slice(&key), .sequence = test_below(&random, 100)};
            const uint64_t visible = entry.sequence + test_below(&random, round % 2 ? 12 : 100);
            const pt_range_query query = pt_range_query_for(&entry, visible);
            pt_range_tombstone found;
            const bool hidden = pt_range_index_find(&ranges.index, &query, &found);
            EXPECT(hidden == any_hides(plain, count, &entry, visible));
            EXPECT(!hidden || any_hides(&found, 1, &entry, visible));

            /* All that the result claims to hide is hidden. */
            const awkward_key other = awkward_key_draw(&random, 1);
            const pt_entry neighbour = {.key = awkward_slice(&other), .sequence = entry.sequence};
            EXPECT(!hidden || !any_hides(&found, 1, &neighbour, visible) ||
                   any_hides(plain, count, &neighbour, visible));

            const pt_range_query span = {
                {entry.key, neighbour.key, round % 7 != 0}, round % 2, entry.sequence, visible};
            if (pt_slice_compare(entry.key, neighbour.key) < 0)
                EXPECT(pt_range_index_find(&ranges.index, &span, NULL) == any_overlaps(plain, count, &span));
        }
        pt_range_tombstones_deinit(&ranges);
        pt_range_tombstones_deinit(&written);
        pt_buffer_deinit(&bytes);
    }
}
END_TEST

START_TEST(the_bounds_of_a_prefix_hold_exactly_the_keys_that_start_with_it)
{
    uint64_t random = 1;
    pt_buffer storage = {0};
    for (unsigned round = 0; round < 100000; round++) {
        awkward_key prefix = awkward_key_draw(&random, 0);
        const awkward_key key = awkward_key_draw(&random, 0);
        prefix.size %= 4;
        pt_bounds bounds;
        EXPECT_OK(pt_bounds_of_prefix(awkward_slice(&prefix), &storage, &bounds, &error));
        EXPECT(pt_bounds_contain(&bounds, awkward_slice(&key)) ==
               pt_slice_starts_with(awkward_slice(&key), awkward_slice(&prefix)));
    }
    pt_buffer_deinit(&storage);
}
END_TEST

TEST_SUITE(the_index_of_ranges_agrees_with_asking_each_one_also_after_a_trip_through_bytes,
           the_bounds_of_a_prefix_hold_exactly_the_keys_that_start_with_it)
