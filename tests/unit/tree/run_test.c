#include "support/keys.h"
#include "support/test.h"
#include "tree/run.h"

#define MOST_TABLES 20

START_TEST(fences_find_the_table_that_comparing_every_key_would)
{
    static pt_table storage[MOST_TABLES];
    FOR_EACH_SEED(seed, 500)
    {
        uint64_t random = seed;
        const size_t common = test_below(&random, 12);
        const size_t wanted = 1 + test_below(&random, MOST_TABLES);
        awkward_key keys[2 * MOST_TABLES];
        awkward_keys_draw_sorted(&random, common, keys, 2 * wanted);

        pt_table *tables[MOST_TABLES];
        size_t count = 0;
        for (size_t i = 0; i < wanted; i++) {
            storage[i].properties = (pt_properties){.smallest = awkward_slice(&keys[2 * i]),
                                                    .largest = awkward_slice(&keys[2 * i + 1])};
            if (count == 0 ||
                !pt_slice_equal(tables[count - 1]->properties.largest, storage[i].properties.smallest))
                tables[count++] = &storage[i];
        }
        uint64_t fences[2 * MOST_TABLES];
        pt_run run;
        pt_run_init(&run, 1, tables, count, fences);

        for (unsigned round = 0; round < 200; round++) {
            const awkward_key drawn =
                round % 4 ? awkward_key_draw(&random, common) : keys[test_below(&random, 2 * wanted)];
            const petal_slice key = awkward_slice(&drawn);
            const pt_table *expected = NULL;
            for (size_t i = 0; i < count; i++)
                if (pt_slice_compare(tables[i]->properties.smallest, key) <= 0 &&
                    pt_slice_compare(key, tables[i]->properties.largest) <= 0)
                    expected = tables[i];
            bool inside = false;
            const pt_table *found = pt_run_find(&run, key, &inside);
            EXPECT(inside ? found == expected : !expected);
            const pt_span span = pt_run_overlap(&run, key, key);
            EXPECT(span.end - span.begin == inside);
        }
    }
}
END_TEST

TEST_SUITE(fences_find_the_table_that_comparing_every_key_would)
