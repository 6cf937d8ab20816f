/* Random transactions in real processes with shared handles, under SIGKILL and SIGSTOP, and then the checker.
 *
 * Each commit also writes a key of its own that no one reads. Afterwards that says whether it happened, also
 * if its process never heard, and in which order. */
#include "db/open.h"
#include "support/child.h"
#include "txn/txn.h"
#include "unit/txn/marker.h"
#include "unit/txn/script.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 4
#define RECORDS 2500

typedef enum fate { RUNNING, ASKED, ACKNOWLEDGED, UNWRITTEN } fate;

/* In memory that the processes share. */
typedef struct ledger {
    _Atomic uint64_t begun, seconds;
    _Atomic uint64_t acknowledged; /* The latest sequence among the commits that have returned. */
    _Atomic fate fates[RECORDS];
    record records[RECORDS];
} ledger;

static ledger *shared;

static uint64_t shared_time(const pt_vfs *self)
{
    (void)self;
    return 1000 * shared->seconds;
}

static petal_status open_store(const char *path, petal_db **db, petal_error *error)
{
    static pt_vfs vfs;
    vfs = *pt_vfs_system();
    vfs.now = shared_time;
    return pt_db_open(&vfs, path,
                      PETAL_OPTIONS(.create = true, .shared = true, .memtable_size = 8192, .block_size = 64,
                                    .lock_timeout_ms = 10),
                      db, error);
}

static petal_slice marker_of(uint64_t index, uint8_t bytes[9])
{
    bytes[0] = '!';
    pt_store_u64(bytes + 1, index);
    return pt_slice(bytes, 9);
}

static void run_one(petal_db *db, uint64_t index, uint64_t *random)
{
    record *txn = &shared->records[index];
    uint8_t bytes[9];
    const petal_slice marker = marker_of(index, bytes);
    const uint64_t must_see = shared->acknowledged;
    script running;
    script_begin(&running, db, txn, true, random);
    EXPECT(txn->snapshot >= must_see);
    while (script_step(&running, random))
        if (test_below(random, 8) == 0)
            pt_thread_yield();
    if (!running.only_reads)
        EXPECT_OK(petal_txn_put(running.txn, NULL, marker, marker, &error));
    txn->commit_time = shared->seconds;
    shared->fates[index] = ASKED;
    petal_error failure;
    const petal_status status =
        petal_txn_commit(running.txn, PETAL_WRITE(.sync = test_below(random, 16) == 0), &failure);
    if (status != PETAL_OK && status != PETAL_CONFLICT && status != PETAL_BUSY)
        FAIL("%s", failure.message);
    const bool has_written = status == PETAL_OK && !running.only_reads;
    shared->fates[index] = has_written ? ACKNOWLEDGED : UNWRITTEN;
    if (has_written)
        pt_raise(&shared->acknowledged, marker_sequence(db, marker));
    script_end(&running, random);
}

static pid_t start_worker(const char *path, uint64_t random)
{
    const pid_t child = child_fork();
    if (child)
        return child;
    for (petal_db *db = NULL;;) {
        petal_error failure;
        const petal_status status = db ? PETAL_OK : open_store(path, &db, &failure);
        if (status == PETAL_BUSY)
            continue;
        if (status != PETAL_OK)
            FAIL("%s", failure.message);
        const uint64_t index = shared->begun++;
        if (index >= RECORDS)
            for (;;)
                pause();
        run_one(db, index, &random);
        shared->seconds += index % 32 == 0;
        if (test_below(&random, 200) == 0) {
            (void)petal_close(db, NULL); /* A stopped process may keep it from flushing. */
            db = NULL;
        }
    }
}

/* After every few transactions, so that a slow machine has as many kills as a fast one. */
static void disturb_until_done(const char *path, uint64_t *random)
{
    pid_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = start_worker(path, pt_random(random));
    while (shared->begun < RECORDS) {
        const uint64_t next = PT_MIN(shared->begun + 1 + test_below(random, 40), RECORDS);
        for (unsigned waits = 0; shared->begun < next; waits++) {
            EXPECT(waits < 300000);
            usleep(100);
        }
        pid_t *victim = &workers[test_below(random, WORKERS)];
        const size_t dice = test_below(random, 3);
        if (dice > 0) {
            EXPECT(kill(*victim, SIGSTOP) == 0);
            usleep((useconds_t)test_below(random, 15000));
        }
        if (dice == 1) {
            EXPECT(kill(*victim, SIGCONT) == 0);
        } else {
            child_kill(*victim);
            *victim = start_worker(path, pt_random(random));
        }
    }
    for (size_t i = 0; i < WORKERS; i++)
        child_kill(workers[i]);
}

static void check_history(const char *path)
{
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
    petal_db *db = NULL;
    EXPECT_OK(open_store(path, &db, &error));
    size_t commits = 0;
    for (uint64_t i = 0; i < RECORDS; i++) {
        uint8_t bytes[9];
        const uint64_t sequence = marker_sequence(db, marker_of(i, bytes));
        EXPECT(shared->fates[i] == ASKED || (shared->fates[i] == ACKNOWLEDGED) == (sequence != 0));
        if (shared->fates[i] == RUNNING)
            shared->records[i] = (record){0};
        shared->records[i].commit = sequence;
        commits += sequence != 0;
    }
    EXPECT(commits > RECORDS / 4);
    world last = {0};
    EXPECT(checker_accepts(shared->records, RECORDS, &last));
    script_expect_world(db, &last, shared->seconds);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_destroy(path, &error));
}

START_TEST(transactions_of_processes_that_are_killed_and_stopped_are_serializable)
{
    const char *path = test_path("db");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(shared != MAP_FAILED); /* NOLINT(performance-no-int-to-ptr): the system's own constant */
    FOR_EACH_SEED(seed, 4)
    {
        memset(shared, 0, sizeof *shared);
        shared->seconds = 1700000000;
        uint64_t random = seed;
        disturb_until_done(path, &random);
        check_history(path);
    }
}
END_TEST

TEST_SUITE(transactions_of_processes_that_are_killed_and_stopped_are_serializable)
