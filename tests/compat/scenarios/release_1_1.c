/* Scenarios for the features that came with release 1.1. That release writes them too, so this file must
 * compile against its headers. */
#include "scenario.h"

/* Only the WAL differs from a plain store's, and a closed store has none. */
static void mapped_log(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.mapped = true));
    stage_put_keys(s, 0, 200, 1, 40);
    stage_flush(s);
    stage_delete_keys(s, 0, 200, 7);
    stage_put_keys(s, 200, 201, 1, 9000); /* Appended past the end of the mapping. */
    stage_put_keys(s, 150, 250, 3, 20);
}

static void large_values(stage *s)
{
    key_text text;
    stage_open(s, PETAL_OPTIONS(.block_size = 256));
    stage_put_keys(s, 0, 200, 1, 40);
    stage_put_keys(s, 0, 200, 20, PETAL_LARGE_VALUE_SIZE);
    stage_put(s, stage_key(&text, 7), 100000, UINT64_C(1) << 40);
    stage_flush(s);
    stage_delete_keys(s, 0, 200, 7);
}

/* A WAL holds such a value as it does any other. It is the flush that sets it apart. */
static void large_value_in_the_log(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 1, 1, PETAL_LARGE_VALUE_SIZE);
}

#ifdef PT_HAVE_ZSTD
static void zstd(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 200, 1, 40);
    stage_open(s, PETAL_OPTIONS(.compression = PETAL_COMPRESSION_ZSTD));
    stage_put_keys(s, 100, 400, 1, 60);
    stage_flush(s);
    stage_delete_keys(s, 0, 400, 7);
}

static void zstd_tables_alone(stage *s)
{
    zstd(s);
    stage_open(s, PETAL_OPTIONS(.compression = PETAL_COMPRESSION_LZ4));
}
#endif

static void range_deletes(stage *s, unsigned first, unsigned count)
{
    for (unsigned key = first; key < first + count; key++)
        stage_delete_range(s, 2 * key, 2 * key + 1);
    stage_flush(s);
}

/* Release 1.1 keeps one table of range tombstones until it passes 64 KiB, here at the second flush. */
static void several_range_tables(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.manual_compaction = true));
    stage_put_keys(s, 0, 9000, 15, 4);
    stage_flush(s);
    range_deletes(s, 0, 1000);
    range_deletes(s, 1000, 2200);
    range_deletes(s, 3200, 100);
}

static void ingest_keys(stage *s, unsigned first, unsigned end, unsigned stride)
{
    petal_ingest *ingest = NULL;
    stage_require(s, petal_ingest_new(s->db, NULL, &ingest, &s->error));
    s->puts++;
    for (unsigned number = first; number < end; number += stride) {
        key_text text;
        const petal_slice key = stage_key(&text, number);
        const uint8_t bytes[] = {(uint8_t)s->puts, (uint8_t)number};
        const petal_slice value = {bytes, sizeof bytes};
        const uint64_t expires_at = number % 50 == 0 ? UINT64_C(1) << 40 : 0;
        stage_require(s,
                      petal_ingest_put(ingest, PETAL_WRITE(.expires_at = expires_at), key, value, &s->error));
        contents_put(&s->expected, key, value, expires_at);
    }
    stage_require(s, petal_ingest_commit(ingest, &s->error));
    petal_ingest_free(ingest);
}

/* Its tables go to level 0, as one run, and to the last level. The writes after it follow its sequence. */
static void ingest(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.memtable_size = 2048, .block_size = 256, .manual_compaction = true));
    stage_put_keys(s, 0, 600, 60, 20);
    stage_delete_range(s, 100, 300);
    ingest_keys(s, 50, 900, 1);
    stage_put_keys(s, 60, 70, 3, 20);
    stage_delete_range(s, 80, 90);
}

/* One entry for each key, which is put if it is absent. */
static void apply_keys(stage *s, unsigned first, unsigned end)
{
    petal_log_position position;
    stage_require(s, petal_get_log_position(s->db, &position, &s->error));
    for (unsigned number = first; number < end; number++) {
        key_text text;
        const petal_slice key = stage_key(&text, number);
        const uint8_t byte = (uint8_t)++s->puts;
        const petal_slice value = {&byte, 1};
        position = (petal_log_position){REPLICA_LOG_ID, position.index + 1, REPLICA_TIME, REPLICA_CHECK};
        petal_batch *batch = NULL;
        petal_error outcome;
        stage_require(s, petal_batch_new(&batch, &s->error));
        stage_require(s, petal_batch_put(batch, PETAL_WRITE(.if_absent = true), key, value, &s->error));
        stage_require(s, petal_apply(s->db, NULL, &position, batch, &outcome, &s->error));
        petal_batch_free(batch);
        if (outcome.status == PETAL_OK)
            contents_put(&s->expected, key, value, 0);
    }
}

static void replica_at_no_position(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 100, 10, 20);
    stage_open(s, PETAL_OPTIONS(.replica = true));
}

/* Every tenth entry fails, and is a record of its position alone. */
static void replica(stage *s)
{
    replica_at_no_position(s);
    apply_keys(s, 0, 60);
    stage_flush(s);
    apply_keys(s, 60, REPLICA_INDEX);
}

static void replica_detached(stage *s)
{
    replica(s);
    stage_require(s, petal_close(s->db, &s->error));
    s->db = NULL;
    stage_require(s, petal_detach(s->path, &s->error));
    stage_open(s, NULL);
    stage_delete_keys(s, 0, 100, 7);
}

const scenario scenarios_of_1_1[] = {
    {"several_range_tables", several_range_tables},
    {"mapped_log", mapped_log},
    {"large_values", large_values},
    {"large_value_in_the_log", large_value_in_the_log},
#ifdef PT_HAVE_ZSTD
    {"zstd", zstd},
    {"zstd_tables_alone", zstd_tables_alone},
#endif
    {"ingest", ingest},
    {"replica", replica},
    {"replica_at_no_position", replica_at_no_position},
    {"replica_detached", replica_detached},
    {0},
};
