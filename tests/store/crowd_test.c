/* More lookups at once than the store has reader slots, all of them waiting for the disk. */
#include "support/gate.h"
#include "support/store.h"
#include "table/read_counts.h"

#define CROWD (PT_LOOKUP_SLOTS + 8)

static void *get_a_key(void *db)
{
    store_expect_keys(db, 0, 1, 1, 1);
    return NULL;
}

START_TEST(lookups_that_wait_for_the_disk_hold_up_no_call_that_needs_none)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .cache_size = PETAL_NO_CACHE));
    store_put_keys(s.db, 0, 10, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));

    gate g;
    pthread_t threads[CROWD];
    gate_shut(&g, s.disk, DISK_READ, ".sst");
    for (size_t i = 0; i < CROWD; i++)
        EXPECT(pthread_create(&threads[i], NULL, get_a_key, s.db) == 0);
    gate_await_many(&g, CROWD); /* None waits for a slot. */

    EXPECT(petal_may_contain(s.db, NULL, petal_str(store_key(0).text)));
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(s.db, NULL, &iter, &error));
    petal_iter_free(iter);
    EXPECT(store_stats(s.db).found == 0);

    gate_open(&g);
    for (size_t i = 0; i < CROWD; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    EXPECT(store_stats(s.db).found == CROWD && !petal_may_contain(s.db, NULL, petal_str("absent")));
    store_free(&s);
}
END_TEST

TEST_SUITE(lookups_that_wait_for_the_disk_hold_up_no_call_that_needs_none)
