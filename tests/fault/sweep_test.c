/* Fail the Nth allocation, or the Nth file operation, of a workload, for every N; once, and from then on.
 *
 * Each run must give only the fault's own status and no wrong answer, work again on the same handle once the
 * fault is gone, lose no acknowledged write to a crash, and leave no memory or descriptor behind. */
#include "support/allocator.h"
#include "support/workload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define STEPS 70
#define STEPS_AFTER_FAULT 12

static const workload_plan plan = {.keys = 32,
                                   .mix = {.write = 44,
                                           .transaction = 10,
                                           .read = 16,
                                           .snapshot = 3,
                                           .walk = 5,
                                           .view = 3,
                                           .clock = 3,
                                           .background_work = 8,
                                           .reopen = 4}};

typedef struct sweep {
    const char *name;
    disk_fault fault; /* With no error, allocations fail. */
    petal_status status;
    bool threads;
    bool formats; /* As in model_keys. */
    bool shared;
} sweep;

static uint64_t faults_so_far(const workload *w)
{
    return allocator_failures() + disk_failures(w->store.disk);
}

/* Returns whether the workload got as far as the fault. */
static bool run_once(const sweep *kind, uint64_t seed, uint64_t skip, bool persist, uint64_t *failed_calls)
{
    workload_plan own = plan;
    own.threads = kind->threads;
    own.formats = kind->formats;
    own.shared = kind->shared;
    workload *w = workload_new(own, seed);
    (void)snprintf(w->title, sizeof w->title, "%s %s call %" PRIu64 ",", kind->name, persist ? "from" : "at",
                   skip + 1);
    w->tolerated = kind->status;
    w->stay_on_disk = true;
    disk_fault fault = kind->fault;
    fault.skip = skip;
    fault.persist = persist;
    fault.lands = skip % 2;
    disk_fail(w->store.disk, fault);
    allocator_fail_at(fault.error ? 0 : skip + 1, persist);

    while (w->steps < STEPS && !faults_so_far(w)) {
        EXPECT(w->failures == 0);
        workload_run(w, 1);
    }
    const bool reached = faults_so_far(w) > 0;
    (void)workload_crash(w, DISK_APPEND, "the step after the fault");
    workload_run(w, STEPS_AFTER_FAULT);

    disk_fail(w->store.disk, (disk_fault){0});
    allocator_fail_at(0, false);
    *failed_calls += w->failures;
    workload_finish(w);
    workload_free(w);
    EXPECT(allocator_live_bytes() == 0);
    return reached;
}

static void run_sweep(sweep kind, uint64_t usual_seeds)
{
    uint64_t runs = 0;
    uint64_t failed_calls = 0;
    const size_t stride = test_stride() * (kind.threads ? 7 : kind.formats ? 5 : kind.shared ? 3 : 1);
    FOR_EACH_SEED(seed, usual_seeds)
    {
        /* A call that is interrupted for ever never ends. */
        for (int persist = 0; persist < (kind.fault.error == EINTR ? 1 : 2); persist++)
            for (uint64_t skip = 0; run_once(&kind, seed, skip, persist, &failed_calls); skip += stride)
                runs++;
    }
    printf("%s: %" PRIu64 " runs, %" PRIu64 " failed calls\n", kind.name, runs, failed_calls);
    EXPECT(runs > 0 && (failed_calls > 0 || kind.status == PETAL_OK));
}

START_TEST(any_allocation_may_fail)
{
    run_sweep((sweep){"no memory", {0}, PETAL_NO_MEMORY, false, false, false}, 1);
}
END_TEST

START_TEST(any_file_operation_may_fail)
{
    run_sweep((sweep){"EIO", {.error = EIO}, PETAL_IO, false, false, false}, 2);
}
END_TEST

START_TEST(any_change_may_find_the_disk_full)
{
    run_sweep((sweep){"ENOSPC",
                      {.error = ENOSPC, .calls = DISK_CHANGES | DISK_CLOSE},
                      PETAL_NO_SPACE,
                      false,
                      false,
                      false},
              3);
}
END_TEST

START_TEST(any_open_may_find_no_descriptor_free)
{
    run_sweep((sweep){"EMFILE",
                      {.error = EMFILE, .calls = DISK_OPEN | DISK_CREATE | DISK_LIST},
                      PETAL_IO,
                      false,
                      false,
                      false},
              3);
}
END_TEST

START_TEST(short_and_interrupted_transfers_change_nothing)
{
    run_sweep(
        (sweep){
            "short", {.error = DISK_SHORT, .calls = DISK_READ | DISK_APPEND}, PETAL_OK, false, false, false},
        1);
    run_sweep((sweep){"EINTR", {.error = EINTR}, PETAL_OK, false, false, false}, 1);
}
END_TEST

START_TEST(faults_on_background_threads_neither_hang_nor_lose_a_write)
{
    run_sweep((sweep){"EIO, threads", {.error = EIO}, PETAL_IO, true, false, false}, 2);
    run_sweep((sweep){"no memory, threads", {0}, PETAL_NO_MEMORY, true, false, false}, 1);
}
END_TEST

START_TEST(faults_among_ingests_large_values_and_zstd_lose_nothing)
{
    run_sweep((sweep){"EIO, formats", {.error = EIO}, PETAL_IO, false, true, false}, 2);
    run_sweep((sweep){"no memory, formats", {0}, PETAL_NO_MEMORY, false, true, false}, 2);
}
END_TEST

START_TEST(nor_do_faults_in_one_of_several_shared_handles)
{
    const disk_fault full = {.error = ENOSPC, .calls = DISK_CHANGES | DISK_CLOSE};
    run_sweep((sweep){"EIO, shared", {.error = EIO}, PETAL_IO, .shared = true}, 1);
    run_sweep((sweep){"ENOSPC, shared", full, PETAL_NO_SPACE, .shared = true}, 2);
    run_sweep((sweep){"no memory, shared", {0}, PETAL_NO_MEMORY, .shared = true}, 1);
}
END_TEST

TEST_SUITE(nor_do_faults_in_one_of_several_shared_handles,
           faults_among_ingests_large_values_and_zstd_lose_nothing, any_allocation_may_fail,
           any_file_operation_may_fail, any_change_may_find_the_disk_full,
           any_open_may_find_no_descriptor_free, short_and_interrupted_transfers_change_nothing,
           faults_on_background_threads_neither_hang_nor_lose_a_write)
