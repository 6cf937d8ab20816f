/* Many threads on one store. These use the real file system, since the simulated disk's mutex would order the
 * threads and so hide races from TSan. The tests' own atomics are relaxed for the same reason, except where
 * a promise is about order. */
#include "support/allocator.h"
#include "support/store.h"

#include <pthread.h>
#include <stdatomic.h>

#define WRITERS 3
#define GROUP 8 /* A writer sets this many keys, which lie among the other writers' keys, in each batch. */
#define KEYS (WRITERS * GROUP)
#define MAX_THREADS 12

typedef struct shared {
    const char *path;
    petal_db *db;
    unsigned rounds;
    _Atomic unsigned acknowledged[WRITERS];
    _Atomic unsigned busy; /* Writers that have not finished. */
    _Atomic unsigned tally;
} shared;

typedef struct worker {
    shared *shared;
    void (*work)(struct worker *);
    size_t index;
    uint64_t random;
    unsigned seen[WRITERS]; /* The latest version of each writer that this thread knows of. */
    pthread_t thread;
} worker;

typedef void job(worker *);

static void *start(void *argument)
{
    worker *w = argument;
    w->work(w);
    return NULL;
}

static void run_together(shared *s, uint64_t seed, job *const *jobs)
{
    worker workers[MAX_THREADS];
    size_t count = 0;
    for (; jobs[count]; count++) {
        workers[count] =
            (worker){.shared = s, .work = jobs[count], .index = count, .random = seed * MAX_THREADS + count};
        EXPECT(pthread_create(&workers[count].thread, NULL, start, &workers[count]) == 0);
    }
    while (count)
        EXPECT(pthread_join(workers[--count].thread, NULL) == 0);
}

static void open_shared(shared *s, uint64_t seed)
{
    static const char *path;
    s->path = path = path ? path : test_path("db");
    EXPECT_OK(petal_open(s->path,
                         PETAL_OPTIONS(.create = true, .memtable_size = 16 << 10, .block_size = 256,
                                       .cache_size = 16 << 10, .max_open_files = 2,
                                       .filter = (petal_filter_kind)(1 + seed % 3)),
                         &s->db, &error));
}

static void destroy_shared(shared *s)
{
    EXPECT_OK(petal_close(s->db, &error));
    EXPECT_OK(petal_destroy(s->path, &error));
    EXPECT(allocator_live_bytes() == 0);
}

static bool writers_are_busy(const worker *w)
{
    return atomic_load_explicit(&w->shared->busy, memory_order_relaxed) > 0;
}

/* ---- Batches are atomic, and nobody goes back in time ---- */

static void add_group(petal_batch *batch, size_t writer, unsigned version, bool clear_first)
{
    for (size_t key = writer; key < KEYS; key += WRITERS) {
        const store_text name = store_key(key);
        if (clear_first)
            EXPECT_OK(petal_batch_delete_prefix(batch, NULL, petal_str(name.text), &error));
        EXPECT_OK(petal_batch_put(batch, PETAL_WRITE(.expires_at = key % 2 ? UINT32_MAX : 0),
                                  petal_str(name.text), petal_str(store_value(key, version).text), &error));
    }
}

static void write_groups(worker *w)
{
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (unsigned version = 1; version <= w->shared->rounds; version++) {
        petal_batch_clear(batch);
        add_group(batch, w->index, version, test_below(&w->random, 50) == 0);
        EXPECT_OK(
            petal_write(w->shared->db, PETAL_WRITE(.sync = test_below(&w->random, 50) == 0), batch, &error));
        w->shared->acknowledged[w->index] = version;
        store_expect_keys(w->shared->db, w->index, w->index + 1, 1, version);
    }
    petal_batch_free(batch);
    atomic_fetch_sub_explicit(&w->shared->busy, 1, memory_order_relaxed);
}

static unsigned version_of(size_t key, petal_slice value)
{
    store_text text = {""};
    EXPECT(value.size > strlen("version ") && value.size < sizeof text.text);
    memcpy(text.text, value.data, value.size);
    const unsigned version = (unsigned)strtoul(text.text + strlen("version "), NULL, 10);
    EXPECT(strcmp(text.text, store_value(key, version).text) == 0);
    return version;
}

/* A read that starts after a write has returned must see it. */
static void note_acknowledged(worker *w)
{
    for (size_t i = 0; i < WRITERS && test_below(&w->random, 8) == 0; i++) {
        const unsigned version = w->shared->acknowledged[i];
        w->seen[i] = version > w->seen[i] ? version : w->seen[i];
    }
}

static void expect_no_older(worker *w, size_t key, unsigned version)
{
    if (version < w->seen[key % WRITERS])
        FAIL("key %zu went back from version %u to %u", key, w->seen[key % WRITERS], version);
    w->seen[key % WRITERS] = version;
}

static void expect_one_moment(worker *w, const unsigned versions[KEYS])
{
    for (size_t key = 0; key < KEYS; key++) {
        if (versions[key] != versions[key % WRITERS])
            FAIL("part of a batch shows: versions %u and %u", versions[key], versions[key % WRITERS]);
        expect_no_older(w, key, versions[key]);
    }
}

static unsigned get_version(petal_db *db, const petal_snapshot *snapshot, size_t key)
{
    petal_buffer value = {0};
    petal_error error = {0};
    const petal_status status =
        petal_get(db, PETAL_READ(.snapshot = snapshot), petal_str(store_key(key).text), &value, &error);
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        FAIL("%s", error.message);
    const unsigned version = status == PETAL_OK ? version_of(key, (petal_slice){value.data, value.size}) : 0;
    petal_buffer_free(&value);
    return version;
}

static void read_singly(worker *w)
{
    while (writers_are_busy(w)) {
        const size_t key = test_below(&w->random, KEYS);
        note_acknowledged(w);
        EXPECT(!w->seen[key % WRITERS] ||
               petal_may_contain(w->shared->db, NULL, petal_str(store_key(key).text)));
        expect_no_older(w, key, get_version(w->shared->db, NULL, key));
        store_expect(w->shared->db, "key00000003, which nobody writes", NULL);
    }
}

static void read_many(petal_db *db, unsigned versions[KEYS])
{
    store_text names[KEYS];
    petal_slice keys[KEYS];
    petal_buffer values[KEYS] = {0};
    petal_status results[KEYS];
    for (size_t key = 0; key < KEYS; key++) {
        names[key] = store_key(key);
        keys[key] = petal_str(names[key].text);
    }
    EXPECT_OK(petal_get_many(db, NULL, KEYS, keys, values, results, &error));
    for (size_t key = 0; key < KEYS; key++) {
        versions[key] =
            results[key] == PETAL_OK ? version_of(key, (petal_slice){values[key].data, values[key].size}) : 0;
        petal_buffer_free(&values[key]);
    }
}

static void read_through_snapshot(petal_db *db, unsigned versions[KEYS])
{
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(db, &snapshot, &error));
    for (size_t key = 0; key < KEYS; key++)
        versions[key] = get_version(db, snapshot, key);
    petal_snapshot_free(snapshot);
}

static void scan(petal_db *db, bool backwards, unsigned versions[KEYS])
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    petal_status status = (backwards ? petal_iter_last : petal_iter_first)(iter, NULL);
    for (size_t i = 0; i < KEYS; i++) {
        const size_t key = backwards ? KEYS - 1 - i : i;
        const petal_slice found = petal_iter_key(iter);
        const bool here = status == PETAL_OK && memcmp(found.data, store_key(key).text, found.size) == 0;
        versions[key] = here ? version_of(key, petal_iter_value(iter)) : 0;
        if (here)
            status = (backwards ? petal_iter_prev : petal_iter_next)(iter, NULL);
    }
    EXPECT(status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
}

static void read_moments(worker *w)
{
    while (writers_are_busy(w)) {
        unsigned versions[KEYS];
        const size_t kind = test_below(&w->random, 4);
        note_acknowledged(w);
        if (kind == 0)
            read_many(w->shared->db, versions);
        else if (kind == 1)
            read_through_snapshot(w->shared->db, versions);
        else
            scan(w->shared->db, kind == 2, versions);
        expect_one_moment(w, versions);
    }
}

static void read_through_views(worker *w)
{
    while (writers_are_busy(w)) {
        petal_db *view = NULL;
        unsigned versions[KEYS];
        note_acknowledged(w);
        EXPECT_OK(petal_open(w->shared->path, PETAL_OPTIONS(.read_only = true), &view, &error));
        scan(view, false, versions);
        EXPECT_OK(petal_close(view, &error));
        expect_one_moment(w, versions);
    }
}

static void keep_house(worker *w)
{
    petal_db *db = w->shared->db;
    while (writers_are_busy(w)) {
        uint64_t bytes = 0;
        EXPECT_OK(test_below(&w->random, 4) ? petal_flush(db, &error) : petal_compact(db, &error));
        EXPECT_OK(petal_preload(db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, &error));
        EXPECT_OK(petal_estimate_size(db, NULL, &bytes, &error));
        EXPECT(store_stats(db).background_failures == 0);
    }
}

START_TEST(batches_are_atomic_and_no_reader_goes_back_in_time)
{
    FOR_EACH_SEED(seed, 3)
    {
        shared s = {.rounds = 300, .busy = WRITERS};
        open_shared(&s, seed);
        run_together(&s, seed,
                     (job *const[]){write_groups, write_groups, write_groups, read_singly, read_moments,
                                    read_moments, read_through_views, keep_house, keep_house, NULL});
        store_expect_keys(s.db, 0, KEYS, 1, s.rounds);
        destroy_shared(&s);
    }
}
END_TEST

/* ---- Insert if absent ---- */

static void claim_keys(worker *w)
{
    for (size_t key = 0; key < w->shared->rounds; key++) {
        const unsigned mine = (unsigned)w->index + 1;
        const petal_status status =
            petal_put(w->shared->db, PETAL_WRITE(.if_absent = true, .sync = key % 64 == 0),
                      petal_str(store_key(key).text), petal_str(store_value(key, mine).text), NULL);
        const unsigned owner = get_version(w->shared->db, NULL, key);
        EXPECT(owner && status == (owner == mine ? PETAL_OK : PETAL_EXISTS));
        atomic_fetch_add_explicit(&w->shared->tally, status == PETAL_OK, memory_order_relaxed);
    }
}

START_TEST(exactly_one_thread_wins_each_absent_key)
{
    FOR_EACH_SEED(seed, 3)
    {
        shared s = {.rounds = 4000};
        open_shared(&s, seed);
        run_together(&s, seed, (job *const[]){claim_keys, claim_keys, claim_keys, claim_keys, NULL});
        EXPECT(s.tally == s.rounds && store_count_keys(s.db) == s.rounds);
        destroy_shared(&s);
    }
}
END_TEST

static void take_turns(worker *w)
{
    petal_db *db = w->shared->db;
    for (unsigned round = 0; round < w->shared->rounds; round++) {
        const petal_status status =
            petal_put(db, PETAL_WRITE(.if_absent = true), petal_str("lock"), petal_str("held"), NULL);
        if (status == PETAL_EXISTS)
            continue;
        EXPECT(status == PETAL_OK);
        store_put_keys(db, 0, 1, 1, get_version(db, NULL, 0) + 1);
        atomic_fetch_add_explicit(&w->shared->tally, 1, memory_order_relaxed);
        EXPECT_OK((round % 16 ? petal_delete : petal_delete_prefix)(db, NULL, petal_str("lock"), &error));
    }
}

START_TEST(a_lock_made_of_insert_if_absent_loses_no_update)
{
    FOR_EACH_SEED(seed, 3)
    {
        shared s = {.rounds = 4000};
        open_shared(&s, seed);
        run_together(&s, seed, (job *const[]){take_turns, take_turns, take_turns, take_turns, NULL});
        EXPECT(s.tally > 0 && get_version(s.db, NULL, 0) == s.tally);
        destroy_shared(&s);
    }
}
END_TEST

/* ---- Counters ---- */

static void put_and_get(worker *w)
{
    const size_t first = w->index * w->shared->rounds;
    store_put_keys(w->shared->db, first, first + w->shared->rounds, 1, 1);
    store_expect_keys(w->shared->db, first, first + w->shared->rounds, 1, 1);
}

START_TEST(counters_lose_no_count)
{
    shared s = {.rounds = 2000};
    open_shared(&s, 0);
    run_together(&s, 0, (job *const[]){put_and_get, put_and_get, put_and_get, put_and_get, NULL});
    const petal_store_stats stats = store_stats(s.db);
    EXPECT(stats.writes == 4 * s.rounds && stats.lookups == stats.writes && stats.found == stats.writes);
    EXPECT(stats.memtable_hits + stats.reads.true_positives == stats.found);
    destroy_shared(&s);
}
END_TEST

TEST_SUITE(batches_are_atomic_and_no_reader_goes_back_in_time, exactly_one_thread_wins_each_absent_key,
           a_lock_made_of_insert_if_absent_loses_no_update, counters_lose_no_count)
