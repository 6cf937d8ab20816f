/* Lookups of absent keys: in a replica that is following its log, in a plain store, and in JetStream's own
 * key-value store.
 *
 * The plain store is a detached backup of the replica, so both have the very same tables, and neither
 * compacts. They take turns over the same keys, and each figure is the median of its turns. */
#include "cli/output.h"
#include "client.h"

#include <petal/inspect.h>
#include <stdlib.h>

#define TURNS 21
/* Each key of a bucket is a subject in every server's memory. Fewer keys only favour it. */
#define MAX_BUCKET_ROWS 20000

static petal_store_stats stats_of(petal_db *db)
{
    petal_stats *stats = NULL;
    MUST(petal_stats_new(db, &stats, &error));
    const petal_store_stats copy = *petal_stats_store(stats);
    petal_stats_free(stats);
    return copy;
}

static double time_turn(petal_db *db, const char *keys, size_t count)
{
    const double start = seconds_now();
    for (size_t i = 0; i < count; i++)
        if (petal_get(db, NULL, slice_of(keys + i * KEY_SIZE, KEY_SIZE), NULL, NULL) != PETAL_NOT_FOUND)
            stop("a store did not say that a key is absent");
    return (seconds_now() - start) / (double)count;
}

static void time_both(const plan *asked, petal_db *const stores[2], double seconds[2])
{
    char *keys = allocate(asked->rows, KEY_SIZE);
    for (size_t i = 0; i < asked->rows; i++)
        make_key(asked->rows + i, keys + i * KEY_SIZE);
    double turns[2][TURNS];
    for (size_t turn = 0; turn < TURNS; turn++) {
        for (size_t i = 0; i < 2; i++) {
            const size_t which = (turn + i) % 2;
            turns[which][turn] = time_turn(stores[which], keys, asked->rows);
        }
    }
    for (size_t i = 0; i < 2; i++)
        seconds[i] = quantile(turns[i], TURNS, 0.5);
    free(keys);
}

static void print_row(const char *title, double seconds, double plain)
{
    print("| %s | %s | %.2fx |\n", title, format_count((uint64_t)(seconds * 1e9)).text, seconds / plain);
}

void measure_lookups(const plan *asked, const char *url)
{
    const petal_options *frozen = PETAL_OPTIONS(.manual_compaction = true);
    petal_replica *replica = NULL;
    MUST(petal_replica_open(REPLICA_PATH, url, PETAL_REPLICA(.store = frozen), &replica, &error));
    petal_db *stores[2] = {NULL, petal_replica_db(replica)};
    MUST(petal_flush(stores[1], &error));
    MUST(petal_clone(stores[1], "plain", &error));
    MUST(petal_detach("plain", &error));
    MUST(petal_open("plain", frozen, &stores[0], &error));

    double seconds[2];
    time_both(asked, stores, seconds);
    const petal_store_stats plain = stats_of(stores[0]);
    const petal_store_stats followed = stats_of(stores[1]);
    if (plain.runs != followed.runs || plain.table_bytes != followed.table_bytes ||
        plain.memtable_entries != followed.memtable_entries)
        stop("the replica and the plain store do not have the same tree");
    MUST(petal_close(stores[0], &error));
    MUST(petal_replica_close(replica, &error));

    const size_t bucket_rows = asked->rows < MAX_BUCKET_ROWS ? asked->rows : MAX_BUCKET_ROWS;
    client *alone = client_open(asked);
    const double remote = client_time_absent_get(alone, bucket_rows, asked->seconds);
    client_close(alone);

    print("\n| a lookup of an absent key | ns | time |\n|---|--:|--:|\n");
    print_row(phrase_of("A plain store, with %s", format_counted(plain.runs, "sorted run").text).text,
              seconds[0], seconds[0]);
    print_row("A replica with the same tables", seconds[1], seconds[0]);
    print_row(phrase_of("JetStream's key-value store, with %s", format_counted(bucket_rows, "key").text).text,
              remote, seconds[0]);
}
