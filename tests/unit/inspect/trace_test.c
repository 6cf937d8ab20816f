/* The trace of a lookup, for each fate that a key can have. */
#include "unit/inspect/starve.h"

#define EXPIRY (DISK_FIRST_TIME + 60)

/* A letter for each step, in the order of petal_step_verdict. */
static const char letters[] = "-onmtFDRX.";

static petal_trace *expect_steps(petal_db *db, const petal_read_options *options, const char *key,
                                 const char *expected)
{
    petal_trace *trace = NULL;
    char steps[8] = "";
    EXPECT_OK(petal_trace_new(db, options, petal_str(key), &trace, &error));
    for (size_t i = 0; petal_trace_step(trace, i); i++)
        steps[i] = letters[petal_trace_step(trace, i)->verdict];
    if (strcmp(steps, expected) != 0)
        FAIL("the steps for \"%s\" are %s, not %s", key, steps, expected);
    EXPECT(petal_trace_found(trace) == (strchr(steps, 'F') != NULL));
    return trace;
}

/* The entry that ends the lookup is write number `sequence`. */
static void expect_end(petal_db *db, const char *key, const char *steps, uint64_t sequence, const char *value)
{
    petal_trace *trace = expect_steps(db, NULL, key, steps);
    ck_assert_uint_eq(petal_trace_step(trace, strcspn(steps, "FDRX"))->sequence, sequence);
    EXPECT(pt_slice_equal(petal_trace_value(trace), petal_str(value)));
    petal_trace_free(trace);
}

/* An older table of writes 1 to 7, and a newer one from "fig" to "plum". */
static store orchard(void)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true));
    static const char *const fruit[] = {"apple", "fig", "kiwi", "lime", "pear", "plum", "quince"};
    for (size_t i = 0; i < sizeof fruit / sizeof *fruit; i++)
        store_put(s.db, fruit[i], "old");
    EXPECT_OK(petal_flush(s.db, &error));
    store_put(s.db, "fig", "new");
    store_put(s.db, "plum", NULL);
    EXPECT_OK(
        petal_put(s.db, PETAL_WRITE(.expires_at = EXPIRY), petal_str("lime"), petal_str("ripe"), &error));
    EXPECT_OK(petal_flush(s.db, &error));
    return s;
}

START_TEST(a_trace_shows_where_and_why_a_lookup_ended)
{
    store s = orchard();
    petal_trace_free(expect_steps(s.db, NULL, "grape", "-nn"));
    petal_trace_free(expect_steps(s.db, NULL, "banana", "-on"));
    petal_trace_free(expect_steps(s.db, NULL, "", "-oo"));
    petal_trace_free(expect_steps(s.db, PETAL_READ(.ignore_filters = true), "grape", "-mm"));
    expect_end(s.db, "kiwi", "-nF", 3, "old");
    expect_end(s.db, "fig", "-F.", 8, "new");
    expect_end(s.db, "plum", "-D.", 9, "");
    expect_end(s.db, "lime", "-F.", 10, "ripe");
    disk_set_time(s.disk, EXPIRY);
    expect_end(s.db, "lime", "-X.", 10, "");

    /* The same fates in the memtable. */
    store_put(s.db, "kiwi", "newest");
    store_put(s.db, "apple", NULL);
    EXPECT_OK(petal_delete_prefix(s.db, NULL, petal_str("pe"), &error));
    expect_end(s.db, "kiwi", "F..", 11, "newest");
    expect_end(s.db, "apple", "D..", 12, "");
    expect_end(s.db, "pear", "nnR", 5, "");
    EXPECT_OK(petal_flush(s.db, &error));
    expect_end(s.db, "pear", "-onR", 5, "");
    store_free(&s);
}
END_TEST

START_TEST(a_snapshot_passes_later_versions_by)
{
    store s = orchard();
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    store_put(s.db, "kiwi", "new");
    petal_trace *in_memtable = expect_steps(s.db, PETAL_READ(.snapshot = snapshot), "kiwi", "tnF");
    EXPECT_OK(petal_flush(s.db, &error));
    petal_trace_free(expect_steps(s.db, PETAL_READ(.snapshot = snapshot), "kiwi", "-tnF"));
    petal_snapshot_free(snapshot);
    store_free(&s);
    EXPECT(pt_slice_equal(petal_trace_value(in_memtable), petal_str("old")));
    petal_trace_free(in_memtable);
}
END_TEST

static void expect_probe_explains(const petal_step *step, petal_slice file)
{
    const petal_filter_probe *probe = &step->probe;
    EXPECT(probe->line < probe->lines && probe->probes > 0);
    EXPECT((probe->passed < probe->probes) == (step->verdict == PETAL_STEP_FILTER_NO));
    if (step->filter != PETAL_FILTER_BLOOM)
        return;
    EXPECT(memmem(file.data, file.size, probe->bits, sizeof probe->bits));
    for (uint32_t i = 0; i < probe->probes && i <= probe->passed; i++)
        EXPECT((probe->bits[probe->positions[i] / 8] >> (probe->positions[i] % 8) & 1) ==
               (i < probe->passed));
}

static void expect_steps_match_the_disk(petal_filter_kind filter)
{
    store s = store_new(
        PETAL_OPTIONS(.create = true, .no_threads = true, .filter = filter, .filter_bits_per_key = 3));
    store_put_keys(s.db, 0, 1001, 2, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    EXPECT_OK(petal_preload(s.db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, &error));
    petal_stats *tree = NULL;
    EXPECT_OK(petal_stats_new(s.db, &tree, &error));
    const uint32_t level = petal_stats_run(tree, 0)->level;
    petal_stats_free(tree);
    size_t verdicts[PETAL_STEP_NOT_REACHED + 1] = {0};
    for (size_t key = 0; key < 1000; key++) {
        const disk_counts before = disk_count(s.disk);
        petal_trace *trace = NULL;
        EXPECT_OK(petal_trace_new(s.db, PETAL_READ(.skip_cache = true), petal_str(store_key(key).text),
                                  &trace, &error));
        const petal_step *step = petal_trace_step(trace, 1);
        EXPECT(step->level == level && step->run == 0 && step->filter == filter &&
               petal_trace_found(trace) == (key % 2 == 0));
        EXPECT(step->block_reads == disk_count(s.disk).reads - before.reads);
        EXPECT(step->block_size == disk_count(s.disk).read_bytes - before.read_bytes);
        expect_probe_explains(step, disk_get(s.disk, store_file(&s, ".sst", 0).text));
        verdicts[step->verdict]++;
        petal_trace_free(trace);
    }
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(verdicts[PETAL_STEP_MISS] > 0 && verdicts[PETAL_STEP_MISS] == stats.reads.false_positives);
    EXPECT(verdicts[PETAL_STEP_FILTER_NO] == stats.reads.filter_negatives && stats.lookups == 1000);
    store_free(&s);
}

START_TEST(the_probes_and_reads_of_a_step_are_the_real_ones)
{
    expect_steps_match_the_disk(PETAL_FILTER_BLOOM);
    expect_steps_match_the_disk(PETAL_FILTER_RIBBON);
}
END_TEST

START_TEST(damage_and_bad_arguments_give_no_trace)
{
    store s = sample_killed();
    disk_flip(s.disk, store_file(&s, ".sst", BOTTOM_TABLE).text, 300, 1);
    store_open(&s, READ_ONLY);
    petal_trace *trace = NULL;
    size_t damaged = 0;
    for (size_t key = 0; key < SAMPLE_KEYS; key++) {
        const store_text text = store_key(key);
        const bool fails = petal_get(s.db, PETAL_READ(.ignore_filters = true), petal_str(text.text), NULL,
                                     NULL) == PETAL_CORRUPT;
        EXPECT_STATUS(
            fails ? PETAL_CORRUPT : PETAL_OK,
            petal_trace_new(s.db, PETAL_READ(.ignore_filters = true), petal_str(text.text), &trace, &error));
        EXPECT(fails == !trace);
        damaged += fails;
        petal_trace_free(trace);
    }
    EXPECT(damaged > 0);
    EXPECT_STATUS(PETAL_INVALID, petal_trace_new(NULL, NULL, petal_str("k"), &trace, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_trace_new(s.db, NULL, petal_str("k"), NULL, &error));
    EXPECT(!trace && !petal_trace_found(NULL) && !petal_trace_step(NULL, 0));
    store_free(&s);
}
END_TEST

static petal_status trace_deep_key(const store *s, petal_error *error)
{
    petal_trace *trace = NULL;
    TRY(petal_trace_new(s->db, NULL, petal_str(store_key(7).text), &trace, error));
    EXPECT(pt_slice_equal(petal_trace_value(trace), petal_str(store_value(7, 1).text)));
    petal_trace_free(trace);
    return PETAL_OK;
}

START_TEST(a_failed_allocation_leaks_nothing)
{
    expect_starving_is_harmless(trace_deep_key);
}
END_TEST

TEST_SUITE(a_trace_shows_where_and_why_a_lookup_ended, a_snapshot_passes_later_versions_by,
           the_probes_and_reads_of_a_step_are_the_real_ones, damage_and_bad_arguments_give_no_trace,
           a_failed_allocation_leaks_nothing)
