/* A small store with one of everything, for the tests of verify, repair and backup to damage. */
#ifndef TESTS_REPAIR_SAMPLE_H
#define TESTS_REPAIR_SAMPLE_H

#include "base/slice.h"
#include "db/db.h"
#include "db/open.h"
#include "repair/repair.h"
#include "support/store.h"
#include "verify/verify.h"

#include <stdio.h>

#define SAMPLE_KEYS 30
#define SAMPLE_OPTIONS                                                                                       \
    PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true, .block_size = 128,          \
                  .memtable_size = 16384, .prefix_length = 10)
#define READ_ONLY PETAL_OPTIONS(.read_only = true, .cache_size = PETAL_NO_CACHE)

/* Its tables, in the order of their names. */
enum { BOTTOM_TABLE, UPPER_TABLE, RANGE_TABLE, SAMPLE_TABLES };

/* The version that a key should have, or 0. */
static inline unsigned sample_version(size_t key)
{
    if (key == 1 || key == 2 || key == 4)
        return 3;
    if (key % 5 == 0 || (key >= 21 && key < 24))
        return 0;
    return key % 3 == 0 ? 2 : 1;
}

/* Left open, with three synced writes in its log. */
static inline store sample_new(void)
{
    store s = store_new(SAMPLE_OPTIONS);
    store_put_keys(s.db, 0, SAMPLE_KEYS, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));

    /* The snapshot keeps values behind their tombstones in the same table. */
    petal_snapshot *snapshot = NULL;
    store_put_keys(s.db, 0, SAMPLE_KEYS, 3, 2);
    store_put_keys(s.db, 0, SAMPLE_KEYS, 5, 2);
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    store_put_keys(s.db, 0, SAMPLE_KEYS, 5, 0);
    EXPECT_OK(
        petal_delete_range(s.db, NULL, petal_str(store_key(21).text), petal_str(store_key(24).text), &error));
    EXPECT_OK(petal_flush(s.db, &error));
    petal_snapshot_free(snapshot);

    for (size_t key = 1; key <= 4; key *= 2)
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.sync = true), petal_str(store_key(key).text),
                            petal_str(store_value(key, 3).text), &error));
    EXPECT(store_count_files(&s, ".sst") == SAMPLE_TABLES);
    return s;
}

static inline store sample_killed(void)
{
    store s = sample_new();
    store_kill(&s);
    return s;
}

static inline store copy_of(const store *s)
{
    return (store){disk_after_kill(s->disk), NULL};
}

static inline petal_status verify(const store *s, petal_findings **out, petal_error *error)
{
    return pt_verify(disk_vfs(s->disk), STORE_PATH, NULL, out, error);
}

static inline petal_status repair(const store *s, petal_findings **out, petal_error *error)
{
    return pt_repair(disk_vfs(s->disk), STORE_PATH, NULL, out, error);
}

static inline const char *name_of(const disk_path *path)
{
    return strrchr(path->text, '/') + 1;
}

/* `file` may be NULL, for any. */
static inline size_t count_findings(const petal_findings *findings, petal_finding_kind kind, const char *file)
{
    size_t count = 0;
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        const petal_finding *finding = petal_findings_get(findings, i);
        count += finding->kind == kind && (!file || strcmp(finding->file, file) == 0);
    }
    return count;
}

static inline bool is_at_risk(const petal_findings *findings, const char *text)
{
    const petal_slice key = petal_str(text);
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        const petal_finding *f = petal_findings_get(findings, i);
        if (f->kind == PETAL_FINDING_AT_RISK &&
            (!f->smallest.data || pt_slice_compare(f->smallest, key) <= 0) &&
            (!f->largest.data || pt_slice_compare(key, f->largest) <= 0))
            return true;
    }
    return false;
}

static inline petal_db *open_at(const store *s, const char *path)
{
    petal_db *db = NULL;
    EXPECT_OK(pt_db_open(disk_vfs(s->disk), path, READ_ONLY, &db, &error));
    return db;
}

/* The store verifies, no deleted key is back, and every key that is not at risk has its value. */
static inline void expect_sample(const store *s, const char *path, const petal_findings *findings)
{
    EXPECT_OK(pt_verify(disk_vfs(s->disk), path, NULL, NULL, &error));
    petal_db *db = open_at(s, path);
    for (size_t key = 0; key < SAMPLE_KEYS; key++)
        if (sample_version(key) == 0 || !is_at_risk(findings, store_key(key).text))
            store_expect_keys(db, key, key + 1, 1, sample_version(key));
    EXPECT_OK(petal_close(db, &error));
}

#endif
