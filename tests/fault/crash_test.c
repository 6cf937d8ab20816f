/* A power cut and a kill before every file operation of random workloads: of create, write, log switch,
 * flush, compaction, close, and of recovery itself. support/history.h says what each crashed disk must then
 * do. */
#include "support/allocator.h"
#include "support/workload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static workload *crash_workload(uint64_t seed, bool threads)
{
    const workload_mix mix = {
        .write = 100, .snapshot = 2, .view = 2, .clock = 4, .background_work = 4, .reopen = 3};
    return workload_new(
        (workload_plan){
            .keys = (size_t)12 << seed % 3, .mix = mix, .threads = threads, .plain = seed % 4 == 0},
        seed);
}

static void finish(workload *w, crash_counts *total)
{
    workload_finish(w);
    total->points += w->counts.points;
    total->recovery_points += w->counts.recovery_points;
    total->recoveries += w->counts.recoveries;
    total->torn_logs += w->counts.torn_logs;
    workload_free(w);
    EXPECT(allocator_live_bytes() == 0);
}

/* tests/fault/soak adds these lines up. */
static void report(const crash_counts *total)
{
    printf("%" PRIu64 " crash points, %" PRIu64 " of them in recovery; %" PRIu64 " disks recovered, %" PRIu64
           " with a torn log\n",
           total->points + total->recovery_points, total->recovery_points, total->recoveries,
           total->torn_logs);
}

static crash_counts crash_everywhere(uint64_t usual_seeds, bool threads)
{
    crash_counts total = {0};
    FOR_EACH_SEED(seed, usual_seeds)
    {
        workload *w = crash_workload(seed, threads);
        workload_watch(w, workload_crash, w);
        workload_run(w, 200);
        finish(w, &total);
    }
    report(&total);
    return total;
}

START_TEST(a_crash_at_any_file_operation_leaves_a_prefix_with_every_synced_write)
{
    const crash_counts total = crash_everywhere(24, false);
    const bool whole = test_rounds(24) >= 24 && !test_setting("PETAL_SEED", 0);
    EXPECT(!whole || (total.points >= 10000 && total.recovery_points > 0 && total.torn_logs > 0));
}
END_TEST

START_TEST(so_does_a_crash_among_ingests_large_values_and_zstd)
{
    crash_counts total = {0};
    FOR_EACH_SEED(seed, 4)
    {
        workload *w = crash_workload(seed, seed % 4 == 3);
        w->plan.formats = w->history.keys.formats = true;
        workload_watch(w, workload_crash, w);
        workload_run(w, 100);
        finish(w, &total);
    }
    report(&total);
}
END_TEST

START_TEST(so_does_a_crash_in_a_tree_of_several_levels)
{
    crash_counts total = {0};
    FOR_EACH_SEED(seed, 2)
    {
        const workload_plan plan = {
            .keys = MODEL_MAX_KEYS, .mix = {.write = 100, .snapshot = 2}, .plain = true, .bulky = true};
        workload *w = workload_new(plan, seed);
        workload_run(w, 300);
        workload_watch(w, workload_crash, w);
        workload_run(w, 12);
        finish(w, &total);
    }
    report(&total);
}
END_TEST

START_TEST(so_does_a_crash_while_background_threads_work)
{
    (void)crash_everywhere(8, true);
}
END_TEST

typedef struct flaky {
    workload *workload;
    _Atomic uint64_t calls;
} flaky;

/* Syncs fail far more often than the rest, since their failures are the hardest to survive. */
static int crash_and_fail(void *context, disk_call call, const char *name)
{
    flaky *f = context;
    (void)workload_crash(f->workload, call, name);
    uint64_t random = ++f->calls;
    const size_t one_in = call & (DISK_SYNC | DISK_SYNC_FOLDER | DISK_RENAME) ? 16 : 80;
    return !test_spared && test_below(&random, one_in) == 0 ? EIO : 0;
}

START_TEST(so_does_a_crash_while_the_store_is_coping_with_a_failing_disk)
{
    crash_counts total = {0};
    FOR_EACH_SEED(seed, 12)
    {
        workload *w = crash_workload(seed, seed % 4 == 3);
        flaky f = {w, seed << 32};
        w->tolerated = PETAL_IO;
        workload_watch(w, crash_and_fail, &f);
        for (size_t i = 0; i < 200; i++) {
            disk_fail(w->store.disk, (disk_fault){.lands = i % 2});
            workload_run(w, 1);
        }
        workload_watch(w, workload_crash, w);
        finish(w, &total);
    }
    report(&total);
}
END_TEST

/* ---- The harness bites: without any one kind of sync, it finds a loss ---- */

typedef struct sync_kind {
    const char *what;
    disk_call call;
    const char *suffix;
    disk_call after; /* If not 0, only when the last change was this. */
    const char *after_suffix;
} sync_kind;

typedef struct saboteur {
    workload *workload;
    sync_kind kind;
    bool primed;
} saboteur;

static int crash_and_skip_sync(void *context, disk_call call, const char *name)
{
    saboteur *s = context;
    (void)workload_crash(s->workload, call, name);
    const bool skip =
        call == s->kind.call && disk_name_ends_in(name, s->kind.suffix) && (!s->kind.after || s->primed);
    if (call & DISK_CHANGES)
        s->primed = call == s->kind.after && disk_name_ends_in(name, s->kind.after_suffix);
    return skip ? DISK_IGNORE : 0;
}

static bool is_missed(sync_kind kind, uint64_t seed)
{
    saboteur s = {crash_workload(seed, false), kind, false};
    workload *w = s.workload;
    w->keep_going = w->stay_on_disk = true;
    workload_watch(w, crash_and_skip_sync, &s);
    while (w->steps < 200 && !w->bad_recoveries)
        workload_run(w, 1);
    const bool missed = w->bad_recoveries > 0;
    workload_free(w);
    return missed;
}

START_TEST(without_any_one_kind_of_sync_a_power_cut_does_harm)
{
    static const sync_kind kinds[] = {
        {"a log", DISK_SYNC, ".wal", 0, ""},
        {"a table", DISK_SYNC, ".sst", 0, ""},
        {"the manifest", DISK_SYNC, "MANIFEST.tmp", 0, ""},
        {"a new log's name", DISK_SYNC_FOLDER, STORE_PATH, DISK_APPEND, ".wal"},
        {"a new table's name", DISK_SYNC_FOLDER, STORE_PATH, DISK_SYNC, "MANIFEST.tmp"},
        {"the manifest's rename", DISK_SYNC_FOLDER, STORE_PATH, DISK_RENAME, ""},
        {"the store's own name", DISK_SYNC_FOLDER, "..", 0, ""},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        for (uint64_t seed = 1; !is_missed(kinds[i], seed); seed++)
            if (seed == 10)
                FAIL("nothing notices if %s is not synced", kinds[i].what);
}
END_TEST

TEST_SUITE(a_crash_at_any_file_operation_leaves_a_prefix_with_every_synced_write,
           so_does_a_crash_among_ingests_large_values_and_zstd, so_does_a_crash_in_a_tree_of_several_levels,
           so_does_a_crash_while_background_threads_work,
           so_does_a_crash_while_the_store_is_coping_with_a_failing_disk,
           without_any_one_kind_of_sync_a_power_cut_does_harm)
