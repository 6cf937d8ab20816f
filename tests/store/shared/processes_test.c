/* Real processes, which stop or die at a chosen place, or which never let go of their own accord. */
#include "db/open.h"
#include "os/thread.h"
#include "store/shared/pair.h"
#include "support/child.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .shared = true, .memtable_size = 16 << 10, __VA_ARGS__)

/* In memory that the children share. */
typedef struct progress {
    _Atomic uint64_t commits;
    _Atomic pid_t grandchild;
} progress;

static progress *shared;
static const char *path;

/* In a child: what it does before it appends bytes that start so. */
static const char *trigger = "";
static void (*act)(void);

static int append_after_act(const pt_vfs *self, int file, const void *bytes, size_t size, size_t *done)
{
    if (act && size >= strlen(trigger) && memcmp(bytes, trigger, strlen(trigger)) == 0)
        act();
    return pt_vfs_system()->append(self, file, bytes, size, done);
}

static petal_db *open_here(const petal_options *options)
{
    path = test_path("db");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(shared != MAP_FAILED); /* NOLINT(performance-no-int-to-ptr): the system's own constant */
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, options, &db, &error));
    return db;
}

/* The parent's handle must have no threads, since a child of several may not start any under TSan. */
static pid_t start(petal_db *inherited, void (*work)(petal_db *db))
{
    const pid_t child = child_fork();
    if (child)
        return child;
    EXPECT_OK(petal_close(inherited, &error));
    pt_vfs vfs = *pt_vfs_system();
    vfs.append = append_after_act;
    petal_db *db = NULL;
    EXPECT_OK(pt_db_open(&vfs, path, OPTIONS(.no_threads = true), &db, &error));
    for (;;)
        work(db);
}

static void stop(void)
{
    (void)raise(SIGSTOP);
}

static void await_stop(pid_t child)
{
    int outcome = 0;
    EXPECT(waitpid(child, &outcome, WUNTRACED) == child && WIFSTOPPED(outcome));
}

static void expect_blame(const petal_error *error, pid_t holder, const char *doing)
{
    char words[96];
    (void)snprintf(words, sizeof words, "process %d, which holds the lock for %s", (int)holder, doing);
    expect_message(error, PETAL_BUSY, words);
}

static void stop_in_a_commit(petal_db *db)
{
    store_put(db, "acknowledged", "yes");
    act = stop;
    store_put(db, "under way", "yes");
}

START_TEST(a_process_that_stops_in_a_commit_is_named_and_holds_up_no_read_and_no_close)
{
    petal_db *db = open_here(OPTIONS(.no_threads = true, .lock_timeout_ms = 20));
    petal_db *closing = NULL;
    const pid_t child = start(db, stop_in_a_commit);
    await_stop(child);
    store_expect(db, "acknowledged", "yes");
    petal_error failure;
    EXPECT(petal_put(db, NULL, petal_str("refused"), petal_str(""), &failure) == PETAL_BUSY);
    expect_blame(&failure, child, "committing");
    EXPECT(petal_open(path, OPTIONS(.lock_timeout_ms = 20), &closing, &failure) == PETAL_BUSY);
    expect_blame(&failure, child, "committing");
    EXPECT_OK(petal_close(db, &error));

    child_kill(child);
    EXPECT_OK(petal_open(path, OPTIONS(.no_threads = true), &db, &error));
    store_expect(db, "acknowledged", "yes");
    store_expect(db, "refused", NULL);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

static void stop_in_a_flush(petal_db *db)
{
    store_put(db, "acknowledged", "yes");
    trigger = "petalSST";
    act = stop;
    EXPECT_OK(petal_flush(db, &error));
}

START_TEST(one_that_stops_in_a_flush_blocks_others_only_once_they_need_it_and_not_once_it_is_dead)
{
    petal_db *db = open_here(OPTIONS(.no_threads = true, .lock_timeout_ms = 20));
    const pid_t child = start(db, stop_in_a_flush);
    await_stop(child);
    petal_error failure;
    size_t count = 0;
    while (petal_put(db, NULL, petal_str(store_key(count).text), petal_str(store_value(count, 1).text),
                     &failure) == PETAL_OK)
        EXPECT(++count < 10000);
    EXPECT(count > 50);
    expect_blame(&failure, child, "flushing");

    child_kill(child);
    store_put_keys(db, count, 2000, 1, 1);
    store_expect_keys(db, 0, 2000, 1, 1);
    store_expect(db, "acknowledged", "yes");
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
}
END_TEST

static void *flush(void *db)
{
    (void)petal_flush(db, NULL);
    return NULL;
}

/* One thread waits for the flush's lock, and the other for that thread, with the commit lock. */
static void flush_and_fill(petal_db *db)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, flush, db) == 0);
    pt_thread_sleep(50 * PT_MILLISECOND);
    store_put_keys(db, 0, SIZE_MAX, 1, 1);
}

START_TEST(the_stopped_process_is_named_and_not_one_that_waits_for_it)
{
    petal_db *db = open_here(OPTIONS(.no_threads = true, .lock_timeout_ms = 100));
    const pid_t stopped = start(db, stop_in_a_flush);
    await_stop(stopped);
    const pid_t waiting = start(db, flush_and_fill);
    petal_error failure;
    while (petal_write(db, PETAL_WRITE(.sync = true), NULL, &failure) == PETAL_OK)
        pt_thread_sleep(PT_MILLISECOND);
    char words[32];
    (void)snprintf(words, sizeof words, "process %d,", (int)stopped);
    /* On a slow machine, the waiting one may first have been late with an ordinary commit. */
    for (int tries = 0; tries < 20 && !strstr(failure.message, words); tries++)
        (void)petal_write(db, PETAL_WRITE(.sync = true), NULL, &failure);
    expect_blame(&failure, stopped, "flushing");
    child_kill(waiting);
    child_kill(stopped);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

static void fork_and_stop_in_a_commit(petal_db *db)
{
    const pid_t child = child_fork();
    if (child == 0)
        pause();
    shared->grandchild = child;
    stop_in_a_commit(db);
}

START_TEST(a_forked_child_that_keeps_a_dead_holders_lock_is_named)
{
    SKIP_UNLESS(TEST_ON_LINUX, "only Linux says who has inherited a lock");
    petal_db *db = open_here(OPTIONS(.no_threads = true, .lock_timeout_ms = 20));
    const pid_t child = start(db, fork_and_stop_in_a_commit);
    await_stop(child);
    child_kill(child);
    petal_error failure;
    EXPECT(petal_put(db, NULL, petal_str("k"), petal_str("v"), &failure) == PETAL_BUSY);
    expect_blame(&failure, shared->grandchild, "committing");
    EXPECT(kill(shared->grandchild, SIGKILL) == 0);
    for (int tries = 0; petal_put(db, NULL, petal_str("k"), petal_str("v"), NULL) != PETAL_OK; tries++)
        EXPECT(tries < 1000);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

/* ---- Fairness ---- */

static void dawdle(void)
{
    pt_thread_sleep(PT_MILLISECOND);
}

/* It has the lock for all but a microsecond of each millisecond. */
static void hog(petal_db *db)
{
    act = dawdle;
    store_put(db, "hog", "");
    shared->commits++;
}

static void await_commits(uint64_t more)
{
    for (const uint64_t before = shared->commits; shared->commits < before + more;)
        dawdle();
}

START_TEST(no_writer_starves_beside_ones_that_hardly_let_go)
{
    petal_db *db = open_here(OPTIONS(.no_threads = true));
    const pid_t hogs[] = {start(db, hog), start(db, hog)};
    unsigned quick = 0;
    for (int i = 0; i < 20; i++) {
        await_commits(2);
        const uint64_t before = shared->commits;
        store_put(db, "k", "v");
        quick += shared->commits - before < 20;
    }
    EXPECT(quick >= 15); /* Not all, since a waiter that the system does not run is forgotten. */
    child_kill(hogs[0]);
    child_kill(hogs[1]);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

static petal_status count(petal_txn *txn, void *attempts, petal_error *error)
{
    const petal_status status = petal_txn_add(txn, NULL, petal_str("n"), 1, NULL, error);
    if (attempts) {
        EXPECT(++*(unsigned *)attempts < 50);
        pt_thread_sleep(10 * PT_MILLISECOND);
    }
    return status;
}

static void transact_quickly(petal_db *db)
{
    EXPECT_OK(petal_transact(db, NULL, count, NULL, &error));
    shared->commits++;
}

START_TEST(nor_does_a_slow_transaction_beside_quick_ones)
{
    petal_db *db = open_here(OPTIONS(.no_threads = true));
    const pid_t quick[] = {start(db, transact_quickly), start(db, transact_quickly)};
    for (int i = 0; i < 5; i++) {
        await_commits(10);
        EXPECT_OK(petal_transact(db, NULL, count, &(unsigned){0}, &error));
    }
    child_kill(quick[0]);
    child_kill(quick[1]);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

TEST_SUITE(the_stopped_process_is_named_and_not_one_that_waits_for_it,
           a_process_that_stops_in_a_commit_is_named_and_holds_up_no_read_and_no_close,
           one_that_stops_in_a_flush_blocks_others_only_once_they_need_it_and_not_once_it_is_dead,
           a_forked_child_that_keeps_a_dead_holders_lock_is_named,
           no_writer_starves_beside_ones_that_hardly_let_go, nor_does_a_slow_transaction_beside_quick_ones)
