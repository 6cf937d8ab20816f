/* What repair promises beyond single bytes: whose files it touches, and what becomes of deleted keys. */
#include "sample.h"

static void expect_text(const store *s, const char *path, const char *text)
{
    EXPECT(pt_slice_equal(disk_get(s->disk, path), petal_str(text)));
}

START_TEST(a_healthy_store_is_left_as_it_is)
{
    store s = sample_killed();
    for (int closed = 0; closed < 2; closed++) {
        const uint64_t before = disk_fingerprint(s.disk);
        petal_findings *findings = NULL;
        EXPECT_OK(repair(&s, &findings, &error));
        EXPECT(findings && petal_findings_count(findings) == 0 && !petal_findings_get(findings, 0));
        EXPECT(disk_fingerprint(s.disk) == before);
        petal_findings_free(findings);
        store_open(&s, SAMPLE_OPTIONS);
        store_close(&s);
    }
    disk_set_read_only(s.disk, true);
    EXPECT_OK(verify(&s, NULL, &error));
    store_free(&s);
}
END_TEST

START_TEST(an_open_store_is_verified_but_not_repaired)
{
    store s = sample_new();
    EXPECT_OK(verify(&s, NULL, &error));
    EXPECT_STATUS(PETAL_BUSY, repair(&s, NULL, &error));
    store_close(&s);
    store_open(&s, READ_ONLY);
    EXPECT_STATUS(PETAL_BUSY, repair(&s, NULL, &error));
    EXPECT_STATUS(PETAL_READ_ONLY, pt_repair(disk_vfs(s.disk), STORE_PATH, READ_ONLY, NULL, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_folder_that_is_no_store_is_not_touched)
{
    store s = {disk_new(1), NULL};
    EXPECT_STATUS(PETAL_NOT_FOUND, repair(&s, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_verify(NULL, NULL, NULL, &error));
    disk_make_folder(s.disk, STORE_PATH);
    disk_put(s.disk, STORE_PATH "/MANIFEST", petal_str("lib/Some/Module.pm\nMakefile.PL\nREADME\n"));
    disk_put(s.disk, STORE_PATH "/000007.sst", petal_str("a table of some other engine's, no doubt"));
    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT_STATUS(PETAL_NOT_FOUND, verify(&s, NULL, &error));
    EXPECT_STATUS(PETAL_NOT_FOUND, repair(&s, NULL, &error));
    EXPECT(disk_fingerprint(s.disk) == before);
    store_free(&s);
}
END_TEST

START_TEST(foreign_files_and_those_of_other_stores_are_left_alone)
{
    static const char *const names[] = {STORE_PATH "/notes.txt", STORE_PATH "/20240101.log",
                                        STORE_PATH "/000050.sst", STORE_PATH "/000051.wal",
                                        STORE_PATH "/999999999999999999.sst"};
    store other = {disk_new(2), NULL};
    store_open(&other, SAMPLE_OPTIONS);
    store_put_keys(other.db, 0, SAMPLE_KEYS, 1, 9);
    store_close(&other);
    const petal_slice foreign = disk_get(other.disk, store_file(&other, ".sst", 0).text);

    for (int lose_manifest = 0; lose_manifest < 2; lose_manifest++) {
        store s = sample_killed();
        disk_flip(s.disk, lose_manifest ? STORE_PATH "/MANIFEST" : store_file(&s, ".sst", 0).text, 9, 1);
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            disk_put(s.disk, names[i],
                     petal_str("someone else's work, and more than a file header's length"));
        disk_put(s.disk, STORE_PATH "/000060.sst", foreign);
        EXPECT_OK(repair(&s, NULL, &error));
        expect_sample(&s, STORE_PATH, NULL);
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            expect_text(&s, names[i], "someone else's work, and more than a file header's length");
        EXPECT(pt_slice_equal(disk_get(s.disk, STORE_PATH "/000060.sst"), foreign));
        store_free(&s);
    }
    store_free(&other);
}
END_TEST

START_TEST(nothing_in_the_damaged_folder_is_overwritten)
{
    store s = sample_killed();
    disk_make_folder(s.disk, STORE_PATH "/damaged");
    disk_put(s.disk, STORE_PATH "/damaged/MANIFEST", petal_str("first"));
    disk_put(s.disk, STORE_PATH "/damaged/MANIFEST.1", petal_str("second"));
    disk_put(s.disk, STORE_PATH "/MANIFEST", petal_str("third"));
    EXPECT_OK(repair(&s, NULL, &error));
    expect_text(&s, STORE_PATH "/damaged/MANIFEST", "first");
    expect_text(&s, STORE_PATH "/damaged/MANIFEST.1", "second");
    expect_text(&s, STORE_PATH "/damaged/MANIFEST.2", "third");
    store_free(&s);
}
END_TEST

START_TEST(a_missing_table_brings_no_deleted_key_back_and_destroys_no_value)
{
    for (size_t table = UPPER_TABLE; table <= RANGE_TABLE; table++) {
        store s = sample_killed();
        disk_remove(s.disk, store_file(&s, ".sst", table).text);
        petal_findings *findings = NULL;
        EXPECT_OK(repair(&s, &findings, &error));
        expect_sample(&s, STORE_PATH, findings);
        EXPECT(!is_at_risk(findings, store_key(29).text));

        petal_db *withheld = open_at(&s, STORE_PATH "/damaged/withheld");
        EXPECT_OK(pt_verify(disk_vfs(s.disk), STORE_PATH "/damaged/withheld", NULL, NULL, &error));
        store_open(&s, SAMPLE_OPTIONS);
        store_expect_keys(s.db, 1, 3, 1, 3); /* Newer than what was lost, so in no doubt. */
        for (size_t key = 0; key < SAMPLE_KEYS; key++) {
            const store_text text = store_key(key);
            if (sample_version(key) && petal_get(s.db, NULL, petal_str(text.text), NULL, NULL) != PETAL_OK)
                store_expect_keys(withheld, key, key + 1, 1, 1);
        }
        EXPECT_OK(petal_close(withheld, &error));
        petal_findings_free(findings);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_whole_filter_spares_the_keys_that_a_lost_block_never_had)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true));
    store_put_keys(s.db, 0, 1000, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    store_put_keys(s.db, 0, 1000, 10, 0);
    store_close(&s);
    disk_flip(s.disk, store_file(&s, ".sst", 1).text, 50, 1);
    EXPECT_OK(repair(&s, NULL, &error));
    store_open(&s, NULL);
    store_expect_keys(s.db, 0, 1000, 10, 0);
    ck_assert_uint_ge(store_count_keys(s.db), 880);
    store_free(&s);
}
END_TEST

START_TEST(a_lost_expired_key_uncovers_no_older_value_however_few_keys_expire)
{
    for (int whole_file = 0; whole_file < 2; whole_file++) {
        store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true));
        store_put_keys(s.db, 0, 1, 1, 1);
        EXPECT_OK(petal_compact(s.db, &error));
        store_put_keys(s.db, 1, 1000, 1, 1);
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.expires_at = DISK_FIRST_TIME + 60),
                            petal_str(store_key(0).text), petal_str("brief"), &error));
        store_close(&s);
        disk_set_time(s.disk, DISK_FIRST_TIME + 60);
        if (whole_file)
            disk_remove(s.disk, store_file(&s, ".sst", 1).text);
        else
            disk_flip(s.disk, store_file(&s, ".sst", 1).text, 50, 1);
        EXPECT_OK(repair(&s, NULL, &error));
        store_open(&s, NULL);
        store_expect_keys(s.db, 0, 1, 1, 0);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_very_large_value_beyond_the_damage_is_salvaged)
{
    enum { LARGE = 5 << 20 };
    char *value = calloc(LARGE, 1);
    EXPECT(value);
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .block_size = 64,
                                      .compression = PETAL_COMPRESSION_NONE));
    store_put(s.db, "a", "lost, with the data block that it fills before the large value");
    EXPECT_OK(petal_put(s.db, NULL, petal_str("b"), pt_slice(value, LARGE), &error));
    store_put(s.db, "c", "kept");
    store_close(&s);
    disk_flip(s.disk, store_file(&s, ".sst", 0).text, 50, 1);
    EXPECT_OK(repair(&s, NULL, &error));
    store_open(&s, NULL);
    petal_buffer found = {0};
    EXPECT_OK(petal_get(s.db, NULL, petal_str("b"), &found, &error));
    EXPECT(found.size == LARGE && store_count_keys(s.db) == 2);
    petal_buffer_free(&found);
    store_free(&s);
    free(value);
}
END_TEST

START_TEST(records_beyond_a_damaged_one_are_salvaged)
{
    store s = sample_killed();
    disk_flip(s.disk, store_file(&s, ".wal", 0).text, PT_FILE_HEADER_SIZE + 30, 1);
    EXPECT_STATUS(PETAL_CORRUPT, store_try_open(&s, NULL, &error));
    petal_findings *findings = NULL;
    EXPECT_OK(repair(&s, &findings, &error));
    EXPECT(is_at_risk(findings, store_key(1).text));
    petal_findings_free(findings);
    store_open(&s, NULL);
    store_expect_keys(s.db, 1, 2, 1, 1);
    store_expect_keys(s.db, 2, 5, 2, 3);
    store_free(&s);
}
END_TEST

START_TEST(tables_that_an_old_manifest_does_not_list_are_kept)
{
    store s = sample_killed();
    store old = copy_of(&s);
    store_open(&s, SAMPLE_OPTIONS);
    EXPECT_OK(petal_compact(s.db, &error));
    store_close(&s);
    const disk_path newest = store_file(&s, ".sst", 0);
    disk_put(s.disk, STORE_PATH "/MANIFEST", disk_get(old.disk, STORE_PATH "/MANIFEST"));
    EXPECT_OK(repair(&s, NULL, &error));
    store_open(&s, SAMPLE_OPTIONS);
    EXPECT(disk_list(s.disk, STORE_PATH "/damaged", name_of(&newest), NULL, 0) == 1);
    store_free(&old);
    store_free(&s);
}
END_TEST

START_TEST(settings_in_the_options_apply_only_if_the_manifest_is_lost)
{
    for (int lose_manifest = 0; lose_manifest < 2; lose_manifest++) {
        store s = sample_killed();
        disk_remove(s.disk, lose_manifest ? STORE_PATH "/MANIFEST" : store_file(&s, ".sst", 0).text);
        EXPECT_OK(pt_repair(disk_vfs(s.disk), STORE_PATH, PETAL_OPTIONS(.block_size = 999), NULL, &error));
        store_open(&s, NULL);
        ck_assert_uint_eq(pt_state_settings(&s.db->state).block_size, lose_manifest ? 999 : 128);
        store_free(&s);
    }
}
END_TEST

START_TEST(an_empty_store_survives_the_loss_of_its_file_header)
{
    store s = store_new(SAMPLE_OPTIONS);
    store_close(&s);
    disk_flip(s.disk, STORE_PATH "/MANIFEST", 3, 1);
    EXPECT_STATUS(PETAL_CORRUPT, verify(&s, NULL, &error));
    EXPECT_OK(repair(&s, NULL, &error));
    store_open(&s, NULL);
    store_free(&s);
}
END_TEST

/* ---- Random trees ---- */

#define RANDOM_KEYS 200

static void write_at_random(petal_db *db, unsigned *versions, uint64_t *random)
{
    petal_snapshot *snapshot = NULL;
    for (unsigned step = 1; step <= 800; step++) {
        const size_t key = test_below(random, RANDOM_KEYS);
        const size_t roll = test_below(random, 100);
        if (roll < 2) {
            const size_t end = PT_MIN(key + 1 + roll * 20, RANDOM_KEYS);
            EXPECT_OK(petal_delete_range(db, NULL, petal_str(store_key(key).text),
                                         petal_str(store_key(end).text), &error));
            memset(versions + key, 0, (end - key) * sizeof *versions);
        } else if (roll < 4) {
            petal_snapshot_free(snapshot);
            EXPECT_OK(petal_snapshot_new(db, &snapshot, &error));
        } else {
            versions[key] = roll < 35 ? 0 : step;
            store_put_keys(db, key, key + 1, 1, versions[key]);
        }
    }
    petal_snapshot_free(snapshot);
}

static void damage_at_random(const store *s, uint64_t *random)
{
    const disk_path path = store_file(s, ".sst", test_below(random, store_count_files(s, ".sst")));
    const size_t size = disk_get(s->disk, path.text).size;
    const size_t roll = test_below(random, 6);
    if (roll == 0 || size == 0)
        disk_remove(s->disk, path.text);
    else if (roll == 1)
        disk_truncate(s->disk, path.text, test_below(random, size));
    else
        disk_flip(s->disk, path.text, test_below(random, size), (uint8_t)roll);
}

START_TEST(in_any_tree_no_deleted_key_returns_and_only_reported_keys_differ)
{
    FOR_EACH_SEED(seed, 40)
    {
        uint64_t random = seed;
        unsigned versions[RANDOM_KEYS] = {0};
        store whole = store_new(TINY_OPTIONS(.filter = (petal_filter_kind)(1 + seed % 3)));
        write_at_random(whole.db, versions, &random);
        store_kill(&whole);
        EXPECT_OK(verify(&whole, NULL, &error));
        for (size_t round = 0; round < 10; round++) {
            store s = copy_of(&whole);
            for (size_t i = 0; i <= round % 3 && store_count_files(&s, ".sst"); i++)
                damage_at_random(&s, &random);
            petal_findings *findings = NULL;
            EXPECT_OK(repair(&s, &findings, &error));
            EXPECT_OK(verify(&s, NULL, &error));
            store_open(&s, TINY_OPTIONS());
            if (round % 2)
                EXPECT_OK(petal_compact(s.db, &error));
            for (size_t key = 0; key < RANDOM_KEYS; key++)
                if (versions[key] == 0 || !is_at_risk(findings, store_key(key).text))
                    store_expect_keys(s.db, key, key + 1, 1, versions[key]);
            petal_findings_free(findings);
            store_free(&s);
        }
        disk_remove(whole.disk, STORE_PATH "/MANIFEST");
        EXPECT_OK(repair(&whole, NULL, &error));
        store_open(&whole, TINY_OPTIONS());
        for (size_t key = 0; key < RANDOM_KEYS; key++)
            store_expect_keys(whole.db, key, key + 1, 1, versions[key]);
        store_free(&whole);
    }
}
END_TEST

TEST_SUITE(a_healthy_store_is_left_as_it_is, an_open_store_is_verified_but_not_repaired,
           a_folder_that_is_no_store_is_not_touched, foreign_files_and_those_of_other_stores_are_left_alone,
           nothing_in_the_damaged_folder_is_overwritten,
           a_missing_table_brings_no_deleted_key_back_and_destroys_no_value,
           a_whole_filter_spares_the_keys_that_a_lost_block_never_had,
           a_lost_expired_key_uncovers_no_older_value_however_few_keys_expire,
           a_very_large_value_beyond_the_damage_is_salvaged, records_beyond_a_damaged_one_are_salvaged,
           tables_that_an_old_manifest_does_not_list_are_kept,
           settings_in_the_options_apply_only_if_the_manifest_is_lost,
           an_empty_store_survives_the_loss_of_its_file_header,
           in_any_tree_no_deleted_key_returns_and_only_reported_keys_differ)
