/* Scenarios that use only what release 1.0 has. Every release writes them, so this file must compile against
 * 1.0's headers. */
#include "scenario.h"

#include "../history.h"

static void only_a_wal(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 300, 1, 20);
    stage_delete_keys(s, 0, 300, 7);
    stage_delete_range(s, 100, 150);
}

static void several_levels(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.memtable_size = 16 << 10, .block_size = 256));
    for (unsigned round = 0; round < 7; round++)
        stage_put_keys(s, round * 3 % 7, 6000, 7, 60);
    stage_put_keys(s, 0, 6000, 11, 30);
    stage_delete_keys(s, 0, 6000, 13);
}

static void every_setting(stage *s)
{
    const petal_options *const settings[] = {
        PETAL_OPTIONS(.filter = PETAL_FILTER_RIBBON, .filter_bits_per_key = 7.5, .prefix_length = 4),
        PETAL_OPTIONS(.filter = PETAL_FILTER_NONE, .compression = PETAL_COMPRESSION_NONE, .block_size = 64),
        PETAL_OPTIONS(.filter = PETAL_FILTER_BLOOM, .filter_budget = PETAL_BUDGET_UNIFORM,
                      .compression = PETAL_COMPRESSION_LZ4, .prefix_delimiter = '/'),
    };
    for (unsigned i = 0; i < sizeof settings / sizeof settings[0]; i++) {
        stage_open(s, settings[i]);
        stage_put_keys(s, i, 1000, i + 2, 40);
        stage_flush(s);
    }
    stage_put_keys(s, 0, 1000, 50, 10);
}

static void range_tombstones(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.manual_compaction = true));
    stage_put_keys(s, 0, 200, 1, 30);
    for (unsigned first = 0; first < 200; first += 50) {
        stage_flush(s);
        stage_delete_range(s, first + 10, first + 30);
        stage_put_keys(s, first + 15, first + 35, 4, 12);
    }
}

static void expiry(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 400, 1, 30);
    for (unsigned number = 0; number < 400; number += 3) {
        if (number % 150 == 0)
            stage_flush(s);
        key_text key;
        stage_put(s, stage_key(&key, number), 16, number % 2 ? FAR_FUTURE : LONG_AGO);
    }
}

/* Releases before 1.2 took a time as early as this, and their stores still hold such entries. Later ones
 * refuse it as a duration that was mistaken for a time. */
static void put_until_1970(stage *s, unsigned number)
{
    key_text room;
    const petal_slice key = stage_key(&room, number);
    const petal_status status = petal_put(s->db, PETAL_WRITE(.expires_at = 1000), key, key, &s->error);
    if (status != PETAL_INVALID) {
        stage_require(s, status);
        contents_delete(&s->expected, key);
    }
}

static void expiry_in_1970(stage *s)
{
    stage_open(s, NULL);
    stage_put_keys(s, 0, 20, 1, 30);
    stage_flush(s);
    put_until_1970(s, 5);
    stage_flush(s);
    put_until_1970(s, 15);
}

static void awkward_keys(stage *s)
{
    static const uint8_t zeros[PETAL_MAX_KEY_SIZE];
    stage_open(s, NULL);
    for (unsigned round = 0; round < 2; round++) {
        stage_flush(s);
        stage_put(s, petal_str(""), 5, 0);
        stage_put(s, petal_str("\xff\xff"), 0, 0);
        stage_put(s, (petal_slice){zeros, 1 + round}, 10000, 0);
        stage_put(s, (petal_slice){zeros, sizeof zeros - round}, 8, 0);
    }
}

/* The kill finds flushes and compactions under way. */
static void background_threads(stage *s)
{
    const petal_options *options = PETAL_OPTIONS(.create = true, .memtable_size = 16 << 10);
    stage_require(s, petal_open(s->path, options, &s->db, &s->error));
    for (unsigned round = 0; round < 5; round++)
        stage_put_keys(s, round, 4000, 5, 60);
}

const scenario scenarios_of_1_0[] = {
    {"only_a_wal", only_a_wal},
    {"several_levels", several_levels},
    {"every_setting", every_setting},
    {"range_tombstones", range_tombstones},
    {"expiry", expiry},
    {"expiry_in_1970", expiry_in_1970},
    {"awkward_keys", awkward_keys},
    {"background_threads", background_threads},
    {0},
};
