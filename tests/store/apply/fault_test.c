/* A replica under crashes, failing calls and failing allocations. Whatever happens, it holds exactly what its
 * position says, and going on from there gives every outcome that the others got. */
#include "db/apply.h"
#include "store/apply/script.h"
#include "support/allocator.h"

#include <errno.h>

#define ENTRIES 60
#define CLOCK (START - DAY) /* Behind the log, so that reads show all that is live by log time. */

static store replica_new(const petal_options *options)
{
    store s = store_new(options);
    disk_set_time(s.disk, CLOCK);
    return s;
}

/* ---- Crashes ---- */

typedef struct crasher {
    const script *log;
    disk *disk;
    uint64_t applied, synced; /* What has been promised so far. */
    uint64_t calls, crashes;
} crasher;

static void recover(const script *log, disk *crashed, uint64_t promised)
{
    store s = {crashed, NULL};
    store_open(&s, REPLICA_OPTIONS);
    const uint64_t index = position_of(s.db).index;
    EXPECT(index >= promised);
    script_check(log, s.db, CLOCK);
    script_run_to(log, s.db, index + 15);
    script_check(log, s.db, CLOCK);
    store_free(&s);
}

static int crash_here(void *context, disk_call call, const char *name)
{
    crasher *self = context;
    if (!(call & DISK_CHANGES) || self->calls++ % test_stride())
        return 0;
    test_context("before change %llu, to %s", (unsigned long long)self->calls, name);
    recover(self->log, disk_after_kill(self->disk), self->applied);
    recover(self->log, disk_after_power_cut(self->disk, self->crashes++ % 2 * self->calls), self->synced);
    return 0;
}

START_TEST(every_crash_leaves_exactly_the_contents_of_its_position)
{
    FOR_EACH_SEED(seed, 2)
    {
        script log = script_new(seed, ENTRIES + 15);
        store s = replica_new(TINY_OPTIONS(.replica = true, .mapped = seed % 2 == 0));
        crasher watcher = {.log = &log, .disk = s.disk};
        disk_watch(s.disk, crash_here, &watcher);
        while (watcher.applied < ENTRIES) {
            const bool sync = watcher.applied % 11 == 5;
            EXPECT(script_try_next(&log, s.db, sync) == PETAL_OK);
            watcher.applied++;
            watcher.synced = sync ? watcher.applied : watcher.synced;
        }
        EXPECT(store_stats(s.db).compactions > 0);
        store_free(&s);
        EXPECT(watcher.calls > ENTRIES);
        script_free(&log);
    }
}
END_TEST

typedef struct detacher {
    disk *disk;
    uint64_t replicas, plain_stores;
} detacher;

static int crash_detach(void *context, disk_call call, const char *name)
{
    (void)name;
    detacher *self = context;
    for (uint64_t seed = 0; call & DISK_CHANGES && seed < 3; seed++) {
        store s = {disk_after_power_cut(self->disk, seed), NULL};
        store_open(&s, READER_OPTIONS);
        const petal_store_stats stats = store_stats(s.db);
        /* Each entry took two sequence numbers. A plain store's logs must hold none of them. */
        EXPECT(stats.sequence == 6 &&
               (stats.replica ? stats.position.index == 3 : stats.recovered_writes == 0));
        store_expect_keys(s.db, 0, 3, 1, 1);
        ++*(stats.replica ? &self->replicas : &self->plain_stores);
        store_free(&s);
    }
    return 0;
}

START_TEST(a_crash_in_a_detach_leaves_the_replica_or_the_plain_store)
{
    store s = replica_new(REPLICA_OPTIONS);
    apply_keys(s.db, START, 0, 2, 0);
    EXPECT(apply_next(s.db, START,
                      batch_of_put(PETAL_WRITE(.sync = true), store_key(2).text, store_value(2, 1).text)) ==
           PETAL_OK);
    store_kill(&s);
    detacher watcher = {.disk = s.disk};
    disk_watch(s.disk, crash_detach, &watcher);
    EXPECT_OK(pt_db_detach(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT(watcher.replicas > 0 && watcher.plain_stores > 0);
    store_free(&s);
}
END_TEST

/* ---- Failures ---- */

#define SWEPT_ENTRIES 25

/* One call or one allocation fails, and the caller does as petal.h says. Returns whether any did. */
static bool run_with_fault(const script *log, disk_fault fault, uint64_t allocation)
{
    store s = replica_new(REPLICA_OPTIONS);
    disk_fail(s.disk, fault);
    allocator_fail_at(allocation, false);
    unsigned failures = 0;
    for (uint64_t index = 0; index < SWEPT_ENTRIES; index = position_of(s.db).index) {
        const petal_status status = script_try_next(log, s.db, index % 3 == 0);
        EXPECT(status == PETAL_OK || status == (allocation           ? PETAL_NO_MEMORY
                                                : fault.error == EIO ? PETAL_IO
                                                                     : PETAL_NO_SPACE));
        failures += status != PETAL_OK;
        EXPECT(failures <= 1);
    }
    const bool failed = disk_failures(s.disk) + allocator_failures() > 0;
    disk_fail(s.disk, (disk_fault){0});
    allocator_fail_at(0, false);
    script_check(log, s.db, CLOCK);
    EXPECT(script_try_next(log, s.db, true) == PETAL_OK);
    recover(log, disk_after_power_cut(s.disk, DISK_LOSE_ALL), SWEPT_ENTRIES + 1);
    store_free(&s);
    return failed;
}

START_TEST(a_failing_call_is_never_an_outcome)
{
    script log = script_new(1, SWEPT_ENTRIES + 1);
    uint64_t skip = 0;
    for (bool failed = true; failed; skip += test_stride()) {
        test_context("call %llu fails", (unsigned long long)skip);
        failed = run_with_fault(&log, (disk_fault){.error = EIO, .skip = skip}, 0);
        run_with_fault(
            &log, (disk_fault){.error = ENOSPC, .calls = DISK_CHANGES, .skip = skip / 2, .lands = skip % 2},
            0);
    }
    EXPECT(skip > SWEPT_ENTRIES);
    script_free(&log);
}
END_TEST

START_TEST(a_failing_allocation_is_never_an_outcome)
{
    script log = script_new(2, SWEPT_ENTRIES + 1);
    uint64_t nth = 1;
    for (bool failed = true; failed; nth += test_stride()) {
        test_context("allocation %llu fails", (unsigned long long)nth);
        failed = run_with_fault(&log, (disk_fault){0}, nth);
    }
    EXPECT(nth > SWEPT_ENTRIES);
    script_free(&log);
}
END_TEST

TEST_SUITE(every_crash_leaves_exactly_the_contents_of_its_position,
           a_crash_in_a_detach_leaves_the_replica_or_the_plain_store, a_failing_call_is_never_an_outcome,
           a_failing_allocation_is_never_an_outcome)
