/* A power cut and a kill before every file operation of random workloads: of create, write, commit, ingest,
 * log switch, flush, compaction, close, and of recovery itself. support/history.h says what each crashed disk
 * must then do. */
#include "support/allocator.h"
#include "support/workload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define STEPS 200

static workload *crash_workload(uint64_t seed, bool threads)
{
    const workload_mix mix = {.write = 84,
                              .transaction = 20,
                              .snapshot = 2,
                              .view = 2,
                              .clock = 4,
                              .background_work = 4,
                              .reopen = 3};
    return workload_new((workload_plan){.keys = (size_t)12 << seed % 3,
                                        .mix = mix,
                                        .threads = threads,
                                        .shared = !threads && seed % 3 == 2,
                                        .plain = seed % 4 == 0,
                                        .formats = seed % 5 % 2 == 1},
                        seed);
}

/* PETAL_SHORT cannot leave fewer seeds than one, so beyond that it shortens the run. */
static size_t steps_of(uint64_t usual_seeds)
{
    const uint64_t steps = test_rounds(usual_seeds * STEPS);
    return steps < STEPS ? (size_t)steps : STEPS;
}

typedef struct totals {
    crash_counts counts;
    uint64_t points_during[WORKLOAD_ACTIVITIES];
} totals;

static void finish(workload *w, totals *total)
{
    workload_finish(w);
    total->counts.points += w->counts.points;
    total->counts.recovery_points += w->counts.recovery_points;
    total->counts.recoveries += w->counts.recoveries;
    total->counts.torn_logs += w->counts.torn_logs;
    for (size_t i = 0; i < WORKLOAD_ACTIVITIES; i++)
        total->points_during[i] += w->points_during[i];
    workload_free(w);
    EXPECT(allocator_live_bytes() == 0);
}

/* tests/fault/soak adds up the numbers of these lines. */
static void report(const totals *total)
{
    const crash_counts *counts = &total->counts;
    const uint64_t *during = total->points_during;
    printf("%" PRIu64 " crash points: %" PRIu64 " in recovery, %" PRIu64
           " in a transaction's commit, %" PRIu64 " in an ingest, %" PRIu64
           " in a write of a large value, %" PRIu64 " with the WAL mapped, %" PRIu64
           " with shared handles; %" PRIu64 " disks recovered, %" PRIu64 " with a torn WAL\n",
           counts->points + counts->recovery_points, counts->recovery_points, during[WORKLOAD_COMMIT],
           during[WORKLOAD_INGEST], during[WORKLOAD_LARGE_VALUE], during[WORKLOAD_MAPPED],
           during[WORKLOAD_SHARED], counts->recoveries, counts->torn_logs);
}

static totals crash_everywhere(uint64_t usual_seeds, bool threads)
{
    totals total = {0};
    FOR_EACH_SEED(seed, usual_seeds)
    {
        workload *w = crash_workload(seed, threads);
        workload_watch(w, workload_crash, w);
        workload_run(w, steps_of(usual_seeds));
        finish(w, &total);
    }
    report(&total);
    return total;
}

START_TEST(a_crash_at_any_file_operation_leaves_a_prefix_with_every_synced_write)
{
    const totals total = crash_everywhere(36, false);
    if (test_rounds(36) < 36 || test_setting("PETAL_SEED", 0))
        return;
    EXPECT(total.counts.points >= 10000 && total.counts.recovery_points > 0 && total.counts.torn_logs > 0);
    for (size_t i = 0; i < WORKLOAD_ACTIVITIES; i++)
        EXPECT(total.points_during[i] >= 100);
}
END_TEST

START_TEST(so_does_a_crash_in_a_tree_of_several_levels)
{
    totals total = {0};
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

START_TEST(so_does_a_crash_among_tables_with_second_filters_and_key_hashes)
{
    totals total = {0};
    FOR_EACH_SEED(seed, 2)
    {
        const workload_plan plan = {.keys = MODEL_MAX_KEYS,
                                    .mix = {.write = 100, .read = 10, .background_work = 2},
                                    .plain = true,
                                    .warm = true};
        workload *w = workload_new(plan, seed);
        do
            workload_run(w, 50);
        while (w->steps < 5000 && store_stats(w->store.db).second_filter_bytes == 0);
        EXPECT(w->steps < 5000);
        workload_watch(w, workload_crash, w);
        for (const uint64_t flushes = store_stats(w->store.db).flushes;
             store_stats(w->store.db).flushes < flushes + 2;)
            workload_run(w, 1);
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

/* The same steps again and again, with the death one call later each time. Then the others go on. */
static uint64_t kill_a_handle_everywhere(uint64_t seed, size_t steps_before, size_t steps)
{
    const workload_mix mix = {
        .write = 70, .transaction = 14, .snapshot = 2, .background_work = 8, .reopen = 6};
    const workload_plan plan = {
        .keys = 24, .mix = mix, .shared = true, .plain = seed % 4 == 0, .formats = seed % 2};
    for (uint64_t call = 1, deaths = 0;; call += test_stride(), deaths++) {
        workload *w = workload_new(plan, seed);
        (void)snprintf(w->title, sizeof w->title, "death at call %" PRIu64 ",", call);
        w->stay_on_disk = true;
        w->crash_random += call;
        workload_run(w, steps_before);
        w->death.calls = call;
        workload_watch(w, workload_kill_handle, w);
        while (w->steps < steps_before + steps && !w->death.count)
            workload_run(w, 1);
        const bool has_died = w->death.count > 0;
        w->death.calls = 0;
        (void)workload_crash(w, DISK_REMOVE, "nothing, after the death");
        workload_run(w, 8);
        workload_finish(w);
        workload_free(w);
        EXPECT(allocator_live_bytes() == 0);
        if (!has_died)
            return deaths;
    }
}

START_TEST(the_death_of_one_shared_handle_at_any_file_operation_loses_nothing_and_blocks_nobody)
{
    FOR_EACH_SEED(seed, 6)
    {
        EXPECT(kill_a_handle_everywhere(seed, seed % 3 == 1 ? 0 : 30, 30) * test_stride() >= 100);
    }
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
    totals total = {0};
    FOR_EACH_SEED(seed, 18)
    {
        workload *w = crash_workload(seed, seed % 4 == 3);
        flaky f = {w, seed << 32};
        w->tolerated = PETAL_IO;
        workload_watch(w, crash_and_fail, &f);
        for (size_t i = 0; i < steps_of(18); i++) {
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
    unsigned during; /* Only when the workload has all of these activities. */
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
    const bool skip = call == s->kind.call && disk_name_ends_in(name, s->kind.suffix) &&
                      (!s->kind.after || s->primed) &&
                      (s->workload->activities & s->kind.during) == s->kind.during;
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
    while (w->steps < STEPS && !w->bad_recoveries)
        workload_run(w, 1);
    const bool missed = w->bad_recoveries > 0;
    workload_free(w);
    return missed;
}

START_TEST(without_any_one_kind_of_sync_a_power_cut_does_harm)
{
    static const sync_kind kinds[] = {
        {"a log", DISK_SYNC, ".wal", 0, "", 0},
        {"a table", DISK_SYNC, ".sst", 0, "", 0},
        {"the manifest", DISK_SYNC, "MANIFEST.tmp", 0, "", 0},
        {"a new log's name", DISK_SYNC_FOLDER, STORE_PATH, DISK_APPEND, ".wal", 0},
        {"a new table's name", DISK_SYNC_FOLDER, STORE_PATH, DISK_SYNC, "MANIFEST.tmp", 0},
        {"the manifest's rename", DISK_SYNC_FOLDER, STORE_PATH, DISK_RENAME, "", 0},
        {"the store's own name", DISK_SYNC_FOLDER, "..", 0, "", 0},
        {"a transaction's commit", DISK_SYNC, ".wal", 0, "", 1U << WORKLOAD_COMMIT},
        {"an ingest's table", DISK_SYNC, ".sst", 0, "", 1U << WORKLOAD_INGEST},
        {"an ingest's manifest", DISK_SYNC, "MANIFEST.tmp", 0, "", 1U << WORKLOAD_INGEST},
        {"a large value's log", DISK_SYNC, ".wal", 0, "", 1U << WORKLOAD_LARGE_VALUE},
        {"a mapped log", DISK_SYNC, ".wal", 0, "", 1U << WORKLOAD_MAPPED},
        {"a shared log", DISK_SYNC, ".wal", 0, "", 1U << WORKLOAD_SHARED},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i += test_stride())
        for (uint64_t seed = 1; !is_missed(kinds[i], seed); seed++)
            if (seed == 10)
                FAIL("nothing notices if %s is not synced", kinds[i].what);
}
END_TEST

TEST_SUITE(the_death_of_one_shared_handle_at_any_file_operation_loses_nothing_and_blocks_nobody,
           so_does_a_crash_among_tables_with_second_filters_and_key_hashes,
           a_crash_at_any_file_operation_leaves_a_prefix_with_every_synced_write,
           so_does_a_crash_in_a_tree_of_several_levels, so_does_a_crash_while_background_threads_work,
           so_does_a_crash_while_the_store_is_coping_with_a_failing_disk,
           without_any_one_kind_of_sync_a_power_cut_does_harm)
