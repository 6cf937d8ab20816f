/* Restores, checkpoints and seedings, with the power cut before each sync, and with each allocation and each
 * sync failing. The allocations are those of Petal's two libraries, on the caller's thread. */
#include "replica/fixture.h"
#include "replica/power.h"
#include "support/allocator.h"

#include <errno.h>
#include <stdatomic.h>

#define KEYS 300

/* ---- The three jobs ---- */

typedef struct job {
    void (*prepare)(const char *path);
    petal_status (*run)(const char *path, petal_error *error);
} job;

static petal_db *model, *original; /* What a store must come to hold; and where each job starts. */
static jsStreamInfo *settings;     /* Of the log. */

static const char *numbered_path(const char *stem, size_t number)
{
    static char path[600];
    static const char *folder;
    folder = folder ? folder : test_path("");
    (void)snprintf(path, sizeof path, "%s%s%zu", folder, stem, number);
    return path;
}

static petal_db *follow_into(const char *path)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_replica_close(open_replica(path, NULL), &error));
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.read_only = true), &db, &error));
    return db;
}

static void expect_follows(const char *path)
{
    petal_replica *replica = open_replica(path, NULL);
    EXPECT(expect_equal_contents(petal_replica_db(replica), model) == KEYS);
    EXPECT_OK(petal_replica_close(replica, &error));
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
}

static void copy_original(const char *path)
{
    EXPECT_OK(petal_backup(original, path, &error));
}

static petal_status restore(const char *path, petal_error *error)
{
    petal_replica *replica = NULL;
    const petal_status status = petal_replica_open(path, log_url(), NULL, &replica, error);
    return status == PETAL_OK ? petal_replica_close(replica, error) : status;
}

static petal_status checkpoint(const char *path, petal_error *error)
{
    return make_checkpoint(path, PETAL_CHECKPOINT(.seed = true), error);
}

/* It is the same log as before, with the same id, but has never had a message. */
static void empty_the_log(void)
{
    EXPECT(js_DeleteStream(cluster_client(&servers), LOG_NAME, NULL, NULL) == NATS_OK);
    EXPECT(js_AddStream(NULL, cluster_client(&servers), settings->Config, NULL, NULL) == NATS_OK);
    EXPECT(js_PurgeStream(cluster_client(&servers), LOG_NAME "_checkpoints", NULL, NULL) == NATS_OK);
}

static void prepare_seeding(const char *path)
{
    empty_the_log();
    copy_original(path);
    EXPECT_OK(petal_detach(path, &error));
}

static const job restoring = {copy_original, restore};
static const job checkpointing = {copy_original, checkpoint};
static const job seeding = {prepare_seeding, checkpoint};

static void start(const job *work)
{
    start_with_log(1, NULL);
    settings = stream_info(LOG_NAME);
    fill_log(0, work == &restoring ? KEYS / 3 : KEYS);
    original = follow_into(test_path("original"));
    if (work == &restoring)
        fill_log(KEYS / 3, KEYS);
    model = follow_into(test_path("model"));
    if (work == &restoring)
        EXPECT_OK(make_checkpoint(test_path("model"), NULL, &error));
}

static void stop(void)
{
    jsStreamInfo_Destroy(settings);
    EXPECT_OK(petal_close(model, &error));
    EXPECT_OK(petal_close(original, &error));
    cluster_stop(&servers);
}

/* Whatever the log now has is whole. The job can be run again, and then this store has every key too. */
static void expect_recovery(const job *work, const char *path)
{
    static size_t new_stores;
    const bool was_unseeded = log_info().last_index == 0;
    if (work != &restoring && !was_unseeded)
        expect_follows(numbered_path("new", new_stores++));
    EXPECT_OK(work->run(path, &error));
    expect_follows(path);
    if (was_unseeded)
        expect_follows(numbered_path("new", new_stores++));
}

/* ---- Power cuts ---- */

static size_t cuts, cuts_before_seed;

static int cut_the_power(void)
{
    jsStreamInfo *log = stream_info(LOG_NAME);
    for (uint64_t seed = 0; seed <= test_rounds(3); seed++, cuts++)
        power_cut(numbered_path("cut", cuts), seed ? cuts : 0);
    if (log->State.LastSeq == 0)
        cuts_before_seed = cuts;
    jsStreamInfo_Destroy(log);
    return 0;
}

static void sweep_power_cuts(const job *work)
{
    start(work);
    const char *path = test_path("store");
    work->prepare(path);
    power_watch(path, cut_the_power);
    EXPECT_OK(work->run(path, &error));
    cut_the_power();
    power_unwatch();
    EXPECT(cuts > 10 && (work != &seeding || (cuts_before_seed > 0 && cuts_before_seed < cuts)));
    for (size_t cut = cuts; cut-- > 0;) { /* Backwards, so that each finds the log as it was then. */
        test_context("cut %zu of %zu", cut, cuts);
        if (cut < cuts_before_seed)
            empty_the_log();
        char copy[600];
        (void)snprintf(copy, sizeof copy, "%s", numbered_path("cut", cut));
        expect_recovery(work, copy);
    }
    stop();
}

/* ---- Failures ---- */

static _Thread_local uint64_t allocations_left; /* The last of them fails. */
static _Atomic uint64_t syncs_left;

static bool must_fail(void)
{
    return !test_spared && allocations_left && --allocations_left == 0;
}

WRAP(void *, malloc, (size_t size))
{
    return must_fail() ? NULL : real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return must_fail() ? NULL : real_calloc(count, size);
}

WRAP(void *, realloc, (void *memory, size_t size))
{
    return must_fail() ? NULL : real_realloc(memory, size);
}

WRAP(char *, strdup, (const char *text))
{
    return must_fail() ? NULL : real_strdup(text);
}

WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size))
{
    return must_fail() ? ENOMEM : real_posix_memalign(memory, alignment, size);
}

static int fail_a_sync(void)
{
    return syncs_left && --syncs_left == 0 ? EIO : 0;
}

static void sweep_failures(const job *work, petal_status expected)
{
    static size_t stores;
    const bool of_memory = expected == PETAL_NO_MEMORY;
    size_t reported = 0;
    for (uint64_t nth = 1, left = 0; !left; nth += of_memory ? test_stride() : 1) {
        test_context("%s %" PRIu64 " fails", of_memory ? "allocation" : "sync", nth);
        char path[600];
        (void)snprintf(path, sizeof path, "%s", numbered_path("failing", stores++));
        work->prepare(path);
        const uint64_t live_bytes = allocator_live_bytes();
        power_watch(path, fail_a_sync);
        allocations_left = of_memory ? nth : 0;
        syncs_left = of_memory ? 0 : nth;
        petal_error error = {0};
        const petal_status status = work->run(path, &error);
        left = allocations_left + syncs_left;
        allocations_left = 0;
        syncs_left = 0;
        power_unwatch();
        if (status != PETAL_OK && (status != expected || error.status != expected || left))
            FAIL("it gave \"%s\": %s", petal_status_name(status), error.message);
        EXPECT(allocator_live_bytes() == live_bytes);
        reported += status != PETAL_OK;
        expect_recovery(work, path);
    }
    EXPECT(reported > 2);
}

static void sweep_all_failures(const job *work)
{
    start(work);
    sweep_failures(work, PETAL_NO_MEMORY);
    sweep_failures(work, PETAL_IO);
    stop();
}

#define SWEEP(name, sweep, work)                                                                             \
    START_TEST(name)                                                                                         \
    {                                                                                                        \
        SKIP_UNLESS(TEST_ON_LINUX, "the model of the disk reads /proc");                                     \
        sweep(&work);                                                                                        \
    }                                                                                                        \
    END_TEST

SWEEP(a_restore_survives_a_power_cut_at_every_step, sweep_power_cuts, restoring)
SWEEP(a_checkpoint_survives_a_power_cut_at_every_step, sweep_power_cuts, checkpointing)
SWEEP(a_seeding_survives_a_power_cut_at_every_step, sweep_power_cuts, seeding)
SWEEP(a_restore_survives_each_allocation_or_sync_failing, sweep_all_failures, restoring)
SWEEP(a_checkpoint_survives_each_allocation_or_sync_failing, sweep_all_failures, checkpointing)
SWEEP(a_seeding_survives_each_allocation_or_sync_failing, sweep_all_failures, seeding)

TEST_SUITE(a_restore_survives_a_power_cut_at_every_step, a_checkpoint_survives_a_power_cut_at_every_step,
           a_seeding_survives_a_power_cut_at_every_step, a_restore_survives_each_allocation_or_sync_failing,
           a_checkpoint_survives_each_allocation_or_sync_failing,
           a_seeding_survives_each_allocation_or_sync_failing)
