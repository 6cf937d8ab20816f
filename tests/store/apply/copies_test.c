/* A replica's backups, and its repair. */
#include "os/thread.h"
#include "repair/repair.h"
#include "store/apply/script.h"
#include "verify/verify.h"

#define CLOCK (START - DAY)

static uint64_t check_copy(const store *s, const script *log)
{
    EXPECT_OK(pt_verify(disk_vfs(s->disk), "copy", NULL, NULL, &error));
    petal_db *copy = store_open_at(s, "copy", READER_OPTIONS);
    script_check(log, copy, CLOCK);
    const uint64_t index = position_of(copy).index;
    EXPECT_OK(petal_close(copy, &error));
    return index;
}

START_TEST(an_updated_backup_has_the_position_of_its_contents)
{
    FOR_EACH_SEED(seed, 8)
    {
        script log = script_new(seed, 300);
        store s = store_new(REPLICA_OPTIONS);
        for (uint64_t random = seed, index = 0; index < log.length; index += test_below(&random, 12)) {
            script_run_to(&log, s.db, index);
            disk_set_time(s.disk, START + DAY);
            petal_db *source = index % 2 ? s.db : store_open_at(&s, STORE_PATH, READER_OPTIONS);
            EXPECT_OK(petal_backup_update(source, "copy", NULL, &error));
            if (source != s.db)
                EXPECT_OK(petal_close(source, &error));
            disk_set_time(s.disk, CLOCK);
            EXPECT(check_copy(&s, &log) == index);
        }
        store_free(&s);
        script_free(&log);
    }
}
END_TEST

typedef struct applier {
    const script *log;
    petal_db *db;
} applier;

static void *apply_all(void *argument)
{
    const applier *self = argument;
    script_run_to(self->log, self->db, self->log->length);
    return NULL;
}

START_TEST(a_backup_beside_a_running_log_has_the_position_of_its_contents)
{
    script log = script_new(1, test_rounds(8000));
    store s = store_new(PETAL_OPTIONS(.create = true, .replica = true, .memtable_size = 32768));
    disk_set_time(s.disk, CLOCK);
    pt_thread thread = {0};
    applier work = {&log, s.db};
    EXPECT_OK(pt_thread_start(&thread, apply_all, &work, &error));
    for (uint64_t index = 0; index < log.length;) {
        const uint64_t before = position_of(s.db).index;
        EXPECT_OK(petal_backup_update(s.db, "copy", NULL, &error));
        index = check_copy(&s, &log);
        EXPECT(index >= before);
    }
    pt_thread_join(&thread);
    store_free(&s);
    script_free(&log);
}
END_TEST

START_TEST(a_backup_that_has_followed_the_log_itself_is_not_replaced)
{
    store s = store_new(REPLICA_OPTIONS);
    apply_keys(s.db, START, 0, 3, 0);
    EXPECT_OK(petal_backup(s.db, "copy", &error));
    petal_db *copy = store_open_at(&s, "copy", REPLICA_OPTIONS);
    EXPECT(apply_next(copy, START, NULL) == PETAL_OK);
    EXPECT_OK(petal_close(copy, &error));
    EXPECT_STATUS(PETAL_EXISTS, petal_backup_update(s.db, "copy", NULL, &error));
    store_free(&s);
}
END_TEST

/* ---- Repair ---- */

#define IN_TABLES 200
#define IN_ALL 230

/* One table, and a synced WAL. The clock is far ahead of the log. */
static store killed_replica(const script *log)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .replica = true, .no_threads = true, .block_size = 64));
    script_run_to(log, s.db, IN_TABLES);
    EXPECT_OK(petal_compact(s.db, &error));
    while (position_of(s.db).index < IN_ALL)
        EXPECT(script_try_next(log, s.db, true) == PETAL_OK);
    store_kill(&s);
    disk_set_time(s.disk, START + DAY);
    return s;
}

/* Returns whether the store is still a replica. Then it must be as good as any other. */
static bool repair_and_check(store *s, const script *log)
{
    petal_findings *findings = NULL;
    EXPECT_OK(pt_repair(disk_vfs(s->disk), STORE_PATH, NULL, &findings, &error));
    bool at_risk = false, says_detached = false;
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        at_risk |= petal_findings_get(findings, i)->kind == PETAL_FINDING_AT_RISK;
        says_detached |= strstr(petal_findings_get(findings, i)->message, "detached") != NULL;
    }
    petal_findings_free(findings);
    EXPECT(says_detached == at_risk);
    disk_set_time(s->disk, CLOCK);
    store_open(s, PETAL_OPTIONS(.replica = !at_risk, .no_threads = true));
    if (at_risk) {
        expect_plain(s->db);
    } else {
        EXPECT(position_of(s->db).index >=
               IN_ALL - 1); /* Damage to the last record looks like a torn tail. */
        script_check(log, s->db, CLOCK);
        script_run_to(log, s->db, log->length);
    }
    store_free(s);
    return !at_risk;
}

START_TEST(repair_keeps_a_replica_only_if_it_loses_nothing)
{
    script log = script_new(3, IN_ALL + 40);
    const char *const suffixes[] = {".sst", ".wal", PT_MANIFEST_NAME};
    for (size_t i = 0; i < 3; i++) {
        store original = killed_replica(&log);
        const disk_path path = store_file(&original, suffixes[i], 0);
        uint64_t kept = 0, detached = 0;
        for (size_t offset = 0; offset < disk_get(original.disk, path.text).size;
             offset += 13 * test_stride()) {
            test_context("%s is damaged at offset %zu", path.text, offset);
            store s = {disk_after_kill(original.disk), NULL};
            disk_flip(s.disk, path.text, offset, 0x10);
            ++*(repair_and_check(&s, &log) ? &kept : &detached);
        }
        EXPECT(detached > 0 && (kept > 0) == (i < 2));
        store_free(&original);
    }
    script_free(&log);
}
END_TEST

TEST_SUITE(an_updated_backup_has_the_position_of_its_contents,
           a_backup_beside_a_running_log_has_the_position_of_its_contents,
           a_backup_that_has_followed_the_log_itself_is_not_replaced,
           repair_keeps_a_replica_only_if_it_loses_nothing)
