/* A follower against a live writer, on the real disk. The writer's batch number n sets "count" and slot n mod
 * SLOTS to n. So the count tells what every slot must hold, if the view is a prefix of the history. */
#include "support/store.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLOTS 40
#define READERS 2

typedef struct race {
    const char *path;
    petal_db *follower;
    _Atomic uint64_t acknowledged; /* The last batch whose write has returned. */
    _Atomic uint64_t refreshed;    /* What was acknowledged before the last refresh that has returned. */
    _Atomic bool over;
} race;

static uint64_t number_in(petal_slice value)
{
    uint64_t number = 0;
    EXPECT(value.size == sizeof number);
    memcpy(&number, value.data, sizeof number);
    return number;
}

static uint64_t get_count(petal_db *db, const petal_snapshot *snapshot)
{
    petal_buffer value = {0};
    EXPECT_OK(petal_get(db, PETAL_READ(.snapshot = snapshot), petal_str("count"), &value, &error));
    const uint64_t count = number_in((petal_slice){value.data, value.size});
    petal_buffer_free(&value);
    return count;
}

static void write_batch(petal_db *db, uint64_t number)
{
    petal_batch *batch = NULL;
    const petal_slice value = {&number, sizeof number};
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_put(batch, NULL, petal_str("count"), value, &error));
    EXPECT_OK(petal_batch_put(batch, NULL, petal_str(store_key(number % SLOTS).text), value, &error));
    EXPECT_OK(petal_write(db, NULL, batch, &error));
    petal_batch_free(batch);
}

/* Opens the store, writes, flushes and compacts, and closes it. */
static void write_for_a_while(race *shared, uint64_t batches, bool threads, bool mapped)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(shared->path, PETAL_OPTIONS(.no_threads = !threads, .mapped = mapped), &db, &error));
    const uint64_t first = get_count(db, NULL) + 1;
    for (uint64_t number = first; number - first < batches; number++) {
        write_batch(db, number);
        shared->acknowledged = number;
        if (number % 150 == 0)
            EXPECT_OK(petal_compact(db, &error));
    }
    EXPECT_OK(petal_close(db, &error));
}

static void check_view(race *shared, bool use_snapshot)
{
    const uint64_t least = shared->refreshed;
    petal_snapshot *snapshot = NULL;
    petal_iter *iter = NULL;
    EXPECT_OK(use_snapshot ? petal_snapshot_new(shared->follower, &snapshot, &error) : PETAL_OK);
    EXPECT_OK(petal_iter_new(shared->follower, PETAL_READ(.snapshot = snapshot), &iter, &error));
    EXPECT_OK(petal_iter_first(iter, &error));
    const uint64_t count = number_in(petal_iter_value(iter));
    EXPECT(count >= least);
    for (uint64_t slot = 0; slot < SLOTS; slot++) {
        EXPECT_OK(petal_iter_next(iter, &error));
        EXPECT(number_in(petal_iter_value(iter)) == count - (count - slot) % SLOTS);
    }
    const uint64_t later = get_count(shared->follower, snapshot);
    EXPECT(use_snapshot ? later == count : later >= count);
    petal_iter_free(iter);
    petal_snapshot_free(snapshot);
}

static void refresh(race *shared)
{
    const uint64_t acknowledged = shared->acknowledged;
    EXPECT_OK(petal_refresh(shared->follower, &error));
    shared->refreshed = acknowledged;
}

/* In memory that a child process shares. */
static race *race_new(const char *name, uint32_t max_open_files)
{
    race *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(shared != MAP_FAILED);
    shared->path = test_path(name);
    petal_db *db = NULL;
    EXPECT_OK(petal_open(shared->path, PETAL_OPTIONS(.create = true, .memtable_size = 8192), &db, &error));
    for (uint64_t number = 0; number < SLOTS; number++)
        write_batch(db, number);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_open(shared->path, PETAL_OPTIONS(.read_only = true, .max_open_files = max_open_files),
                         &shared->follower, &error));
    return shared;
}

static void race_free(race *shared)
{
    refresh(shared);
    check_view(shared, false);
    EXPECT_OK(petal_close(shared->follower, &error));
    munmap(shared, sizeof *shared);
}

static void *read_until_over(void *context)
{
    race *shared = context;
    for (unsigned round = 0; !shared->over; round++) {
        if (round % 3 == 0)
            refresh(shared);
        check_view(shared, round % 2);
        petal_options options = *PETAL_OPTIONS(.read_only = true);
        EXPECT_OK(petal_get_options(shared->follower, &options, &error));
        EXPECT(options.memtable_size == 8192 && store_stats(shared->follower).sequence >= SLOTS);
    }
    return NULL;
}

START_TEST(threads_read_and_refresh_one_handle_beside_a_writer)
{
    for (uint32_t max_open_files = 0; max_open_files <= 2; max_open_files += 2) {
        race *shared = race_new(max_open_files ? "few" : "many", max_open_files);
        pthread_t readers[READERS];
        for (size_t i = 0; i < READERS; i++)
            EXPECT(pthread_create(&readers[i], NULL, read_until_over, shared) == 0);
        for (uint64_t round = 0; round < test_rounds(4); round++)
            write_for_a_while(shared, 300, true, round % 2);
        shared->over = true;
        for (size_t i = 0; i < READERS; i++)
            pthread_join(readers[i], NULL);
        race_free(shared);
    }
}
END_TEST

START_TEST(a_follower_outlives_writers_that_are_killed)
{
    race *shared = race_new("db", 0);
    FOR_EACH_SEED(seed, 8)
    {
        uint64_t random = seed;
        const uint64_t goal = shared->acknowledged + 1 + test_below(&random, 400);
        const pid_t writer = fork();
        EXPECT(writer >= 0);
        if (writer == 0) {
            write_for_a_while(shared, 100000, false, seed % 2);
            _exit(0);
        }
        while (shared->acknowledged < goal) {
            EXPECT(waitpid(writer, NULL, WNOHANG) == 0);
            refresh(shared);
            check_view(shared, seed % 3 == 0);
        }
        EXPECT(kill(writer, SIGKILL) == 0 && waitpid(writer, NULL, 0) == writer);
    }
    race_free(shared);
}
END_TEST

TEST_SUITE(threads_read_and_refresh_one_handle_beside_a_writer, a_follower_outlives_writers_that_are_killed)
