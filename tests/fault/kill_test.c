/* Real processes on the real file system, killed with SIGKILL in the middle of a load.
 *
 * Each thread of the child writes numbered batches. Batch N sets the thread's counter to N and fills slot N %
 * SLOTS with N, so the counter says exactly what the rest must be. The child notes in shared memory each
 * batch that has returned. */
#include "support/child.h"
#include "support/store.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WRITERS 3
#define SLOTS 500

typedef struct loader {
    petal_db *db;
    size_t first_key; /* The counter's, after which come the slots. */
    _Atomic unsigned acknowledged;
} loader;

static bool add(petal_batch *batch, size_t key, unsigned version)
{
    return petal_batch_put(batch, NULL, petal_str(store_key(key).text),
                           petal_str(store_value(key, version).text), NULL) == PETAL_OK;
}

static void *load(void *argument)
{
    loader *l = argument;
    petal_batch *batch = NULL;
    if (petal_batch_new(&batch, NULL) != PETAL_OK)
        _exit(EXIT_FAILURE);
    for (unsigned n = l->acknowledged + 1;; n++) {
        petal_batch_clear(batch);
        if (!add(batch, l->first_key, n) || !add(batch, l->first_key + 1 + n % SLOTS, n) ||
            petal_write(l->db, PETAL_WRITE(.sync = n % 1000 == 0), batch, NULL) != PETAL_OK)
            _exit(EXIT_FAILURE);
        l->acknowledged = n;
    }
}

static pid_t start_child(const char *path, loader *loaders, bool mapped)
{
    const pid_t child = child_fork();
    if (child)
        return child;
    petal_db *db = NULL;
    if (petal_open(
            path,
            PETAL_OPTIONS(.create = true, .memtable_size = 32 << 10, .block_size = 512, .mapped = mapped),
            &db, NULL) != PETAL_OK)
        _exit(EXIT_FAILURE);
    for (size_t i = 0; i < WRITERS; i++) {
        pthread_t thread;
        loaders[i].db = db;
        if (pthread_create(&thread, NULL, load, &loaders[i]) != 0)
            _exit(EXIT_FAILURE);
    }
    for (;;)
        pause();
}

static unsigned total(const loader *loaders)
{
    unsigned sum = 0;
    for (size_t i = 0; i < WRITERS; i++)
        sum += loaders[i].acknowledged;
    return sum;
}

static void await_total(pid_t child, const loader *loaders, unsigned wanted)
{
    while (total(loaders) < wanted) {
        EXPECT(waitpid(child, NULL, WNOHANG) == 0);
        usleep(200);
    }
}

/* Returns the counter. */
static unsigned expect_whole_batches(petal_db *db, const loader *l)
{
    petal_buffer value = {0};
    const petal_status status = petal_get(db, NULL, petal_str(store_key(l->first_key).text), &value, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
    const unsigned counter =
        status == PETAL_OK ? (unsigned)strtoul((char *)value.data + strlen("version "), NULL, 10) : 0;
    petal_buffer_free(&value);
    for (unsigned age = 0; age < SLOTS; age++) {
        const size_t key = l->first_key + 1 + (counter + SLOTS - age) % SLOTS;
        store_expect_keys(db, key, key + 1, 1, age < counter ? counter - age : 0);
    }
    return counter;
}

static loader *share_loaders(void)
{
    loader *loaders =
        mmap(NULL, WRITERS * sizeof *loaders, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(loaders != MAP_FAILED); /* NOLINT(performance-no-int-to-ptr): the system's own constant */
    for (size_t i = 0; i < WRITERS; i++)
        loaders[i].first_key = i * (SLOTS + 1);
    return loaders;
}

START_TEST(every_write_that_returned_survives_sigkill_in_whole_batches)
{
    const char *path = test_path("db");
    loader *loaders = share_loaders();
    FOR_EACH_SEED(seed, 30)
    {
        uint64_t random = seed;
        const unsigned wanted = total(loaders) + 1 + (unsigned)test_below(&random, 5000);
        const pid_t child = start_child(path, loaders, seed % 3 != 0);
        await_total(child, loaders, wanted);
        child_kill(child);

        /* After a read-only look, recovery is left to the next child. */
        petal_db *db = NULL;
        EXPECT_OK(petal_open(path, PETAL_OPTIONS(.read_only = seed % 2, .no_threads = true), &db, &error));
        EXPECT(!store_stats(db).closed_cleanly);
        for (size_t i = 0; i < WRITERS; i++) {
            const unsigned counter = expect_whole_batches(db, &loaders[i]);
            EXPECT(counter == loaders[i].acknowledged || counter == loaders[i].acknowledged + 1);
            loaders[i].acknowledged = counter;
        }
        EXPECT_OK(petal_close(db, &error));
    }
}
END_TEST

static void look_beside_a_writer(bool mapped)
{
    const char *path = test_path("db");
    loader *loaders = share_loaders();
    const pid_t child = start_child(path, loaders, mapped);
    await_total(child, loaders, 1);
    petal_db *db = NULL;
    EXPECT_STATUS(PETAL_BUSY, petal_open(path, NULL, &db, &error));
    FOR_EACH_SEED(seed, 20)
    {
        const loader *l = &loaders[seed % WRITERS];
        const unsigned before = l->acknowledged;
        EXPECT_OK(petal_open(path,
                             PETAL_OPTIONS(.read_only = true, .max_open_files = 1,
                                           .cache_size = PETAL_NO_CACHE, .mapped = mapped),
                             &db, &error));
        const unsigned counter = expect_whole_batches(db, l);
        EXPECT(counter >= before);
        await_total(child, loaders, total(loaders) + 2000); /* Several flushes, and a compaction. */
        EXPECT(expect_whole_batches(db, l) == counter);
        EXPECT_OK(petal_close(db, &error));
    }
    child_kill(child);
}

START_TEST(a_read_only_view_beside_a_writing_process_is_whole_and_stands_still)
{
    look_beside_a_writer(false);
}
END_TEST

START_TEST(so_is_a_view_beside_a_mapped_writer)
{
    look_beside_a_writer(true);
}
END_TEST

TEST_SUITE(every_write_that_returned_survives_sigkill_in_whole_batches,
           a_read_only_view_beside_a_writing_process_is_whole_and_stands_still,
           so_is_a_view_beside_a_mapped_writer)
