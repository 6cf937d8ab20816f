/* Dropping events that arrive twice, in two ways. A scalable filter needs no disk and no guess at the count,
 * and wrongly drops a few new events. Insert-if-absent in a store is exact, and the tables' own filters spare
 * it nearly every read. */
#include "example.h"

#include <petal/bloom.h>

enum { DELIVERIES = 200000 };

static bool is_first_exactly(petal_db *db, petal_slice id)
{
    petal_status status = PETAL_OK;
    MUST((status = petal_put(db, PETAL_WRITE(.if_absent = true), id, petal_str(""), &error)) == PETAL_EXISTS
             ? PETAL_OK
             : status);
    return status == PETAL_OK;
}

int main(int count, char **words)
{
    petal_db *db = open_new_store(count, words);
    petal_bloom *seen = NULL;
    MUST(petal_bloom_new(PETAL_BLOOM(.kind = PETAL_BLOOM_SCALABLE, .capacity = 1000, .error_rate = 0.001),
                         &seen, &error));

    unsigned events = 0;
    unsigned by_filter = 0;
    unsigned by_store = 0;
    uint64_t random = 1;
    for (unsigned delivery = 0; delivery < DELIVERIES; delivery++) {
        const bool is_repeat = events > 0 && random_below(&random, 5) == 0;
        char id[32];
        snprintf(id, sizeof id, "event-%u", is_repeat ? random_below(&random, events) : events++);

        bool was_new = false;
        MUST(petal_bloom_add(seen, petal_str(id), &was_new, &error));
        by_filter += was_new;
        by_store += is_first_exactly(db, petal_str(id));
    }

    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    MUST(petal_bloom_get_info(seen, &info, &error));
    printf("%d deliveries of %u events.\n", DELIVERIES, events);
    printf("Scalable filter:  %u passed, %u wrongly dropped (%.3f%%), in %.0f KiB and %u stages.\n",
           by_filter, events - by_filter, 100.0 * (events - by_filter) / events, (double)info.bytes / 1024,
           (unsigned)info.stages);
    printf("Insert-if-absent: %u passed, %u wrongly dropped.\n", by_store, events - by_store);

    petal_bloom_free(seen);
    MUST(petal_close(db, &error));
    return by_store == events && events - by_filter <= events / 1000 ? EXIT_SUCCESS : EXIT_FAILURE;
}
