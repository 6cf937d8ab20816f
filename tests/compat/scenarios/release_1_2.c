/* Scenarios for the features that come with release 1.2. */
#include "scenario.h"

#include "../history.h"

#include <time.h>

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* Each key expires inside the second before FAR_FUTURE, so reads round it up to that whenever the store is
 * written. A put that was delayed for long enough to miss that second is made again. */
static void put_keys_with_ttl(stage *s, unsigned first, unsigned end, unsigned stride)
{
    for (unsigned number = first; number < end; number += stride) {
        key_text room;
        const petal_slice key = stage_key(&room, number);
        uint64_t start_ms = 0;
        do {
            start_ms = now_ms();
            const uint64_t ttl_ms = FAR_FUTURE * 1000 - 750 - start_ms;
            stage_require(s, petal_put(s->db, PETAL_WRITE(.ttl_ms = ttl_ms), key, key, &s->error));
        } while (now_ms() - start_ms > 500);
        contents_put(&s->expected, key, key, FAR_FUTURE);
    }
}

/* If it is killed, no table has the feature, so only the WAL can warn a repair that has no manifest. */
static void ttl_in_the_log(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 200, 1, 40);
    stage_flush(s);
    stage_put_keys(s, 0, 200, 9, 20);
    put_keys_with_ttl(s, 0, 200, 3);
    stage_delete_keys(s, 0, 200, 7);
}

static void ttl(stage *s)
{
    ttl_in_the_log(s);
    stage_flush(s);
    put_keys_with_ttl(s, 100, 300, 5);
}

/* So many that they are listed in MANIFEST.tables, where some are removed and some move. */
static void table_list(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.memtable_size = 4096, .manual_compaction = true));
    for (unsigned first = 0; first < 600; first += 20) {
        stage_put_keys(s, first, first + 20, 1, 20);
        stage_flush(s);
    }
    key_text room;
    stage_require(s, petal_compact_range(s->db, PETAL_READ(.upper = stage_key(&room, 50)), &s->error));
    stage_delete_keys(s, 0, 600, 41);
}

const scenario scenarios_of_1_2[] = {
    {"ttl", ttl},
    {"ttl_in_the_log", ttl_in_the_log},
    {"table_list", table_list},
    {0},
};
