/* Commits under power cuts, failing file calls and failing allocations.
 *
 * Step n of the workload moves a token from "t<n-1>" to "t<n>" and counts to n in two keys, by a transaction
 * or by a conditional batch. So any state that is not the result of a whole number of steps shows. */
#include "db/db.h"
#include "support/allocator.h"
#include "support/store.h"
#include "unit/txn/words.h"

#include <errno.h>

#define STEPS 12

static int64_t counter(petal_db *db, const char *key)
{
    petal_buffer value = {0};
    const petal_status status = petal_get(db, NULL, petal_str(key), &value, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
    const int64_t number = status == PETAL_OK ? strtoll(value.data, NULL, 10) : 0;
    petal_buffer_free(&value);
    return number;
}

static int64_t steps_done(petal_db *db)
{
    const int64_t done = counter(db, "count");
    char token[32];
    snprintf(token, sizeof token, "t%lld", (long long)done);
    EXPECT(counter(db, "double") == 2 * done && counter(db, token) == done);
    EXPECT(store_count_keys(db) == (done ? 3 : 0));
    return done;
}

static petal_status write_batch(petal_db *db, const petal_write_options *options, const char *text)
{
    petal_batch *batch = NULL;
    petal_batch *copy = NULL;
    petal_buffer bytes = {0};
    petal_status status = petal_batch_new(&batch, NULL);
    for (phrase words; status == PETAL_OK && phrase_next(&text, &words);)
        status = phrase_to_batch(&words, batch, NULL);
    for (size_t i = 0; status == PETAL_OK && i < 20; i++) /* Enough for the leader to index them. */
        status = petal_batch_add(batch, NULL, petal_str("count"), 0, NULL);
    if (status == PETAL_OK)
        status = petal_batch_encode(batch, &bytes, NULL);
    if (status == PETAL_OK)
        status = petal_batch_decode(pt_slice(bytes.data, bytes.size), &copy, NULL);
    if (status == PETAL_OK)
        status = petal_write(db, options, copy, NULL);
    petal_buffer_free(&bytes);
    petal_batch_free(copy);
    petal_batch_free(batch);
    return status;
}

typedef struct attempt {
    petal_db *db;
    char text[160];
    bool flushes; /* Between its reads and its commit, so that validation must read a table. */
} attempt;

static petal_status run_attempt(petal_txn *txn, void *context, petal_error *error)
{
    attempt *self = context;
    TRY(run_words(txn, self->text, error));
    if (!self->flushes)
        return PETAL_OK;
    TRY(petal_delete(self->db, NULL, petal_str("a"), error));
    TRY(petal_delete(self->db, NULL, petal_str("z"), error));
    return petal_flush(self->db, error);
}

static bool is_synced(int64_t step)
{
    return step % 4 < 2;
}

static petal_status take_step(petal_db *db, int64_t step)
{
    petal_write_result result = {0};
    const petal_write_options *options = PETAL_WRITE(.sync = is_synced(step), .result = &result);
    attempt self = {.db = db, .flushes = step % 6 == 3};
    const long long n = step;
    if (step % 2)
        snprintf(self.text, sizeof self.text,
                 "add count 1; scan t u; delete-range t u; put t%lld %lld; scan-back t u; add double 2", n,
                 n);
    else
        snprintf(self.text, sizeof self.text,
                 "expect t%lld %lld; add count 1; delete t%lld; insert t%lld %lld; add double 2", n - 1,
                 n - 1, n - 1, n, n);
    const petal_status status = step % 2 ? petal_transact(db, options, run_attempt, &self, NULL)
                                         : write_batch(db, options, self.text);
    EXPECT(status != PETAL_OK || step % 2 || result.sums[0] == step);
    petal_write_result_free(&result);
    return status;
}

typedef struct progress {
    disk *disk;
    int64_t returned, synced;
    uint64_t cuts;
} progress;

static void expect_recovery(disk *crashed, int64_t least, int64_t most)
{
    store s = {.disk = crashed};
    store_open(&s, TINY_OPTIONS());
    const int64_t done = steps_done(s.db);
    EXPECT(done >= least && done <= most);
    EXPECT_OK(take_step(s.db, done + 1));
    store_free(&s);
}

static int crash_here(void *context, disk_call call, const char *name)
{
    progress *self = context;
    if (!(call & DISK_CHANGES) || ++self->cuts % test_stride() != 0)
        return 0;
    test_context("before %s of %s, after step %lld", disk_call_name(call), name, (long long)self->returned);
    expect_recovery(disk_after_kill(self->disk), self->returned, self->returned + 1);
    for (uint64_t seed = DISK_LOSE_ALL; seed < 3; seed++)
        expect_recovery(disk_after_power_cut(self->disk, seed * self->cuts), self->synced,
                        self->returned + 1);
    return 0;
}

START_TEST(a_crash_leaves_whole_commits_and_every_synced_one)
{
    store s = store_new(TINY_OPTIONS());
    progress self = {.disk = s.disk};
    disk_watch(s.disk, crash_here, &self);
    while (self.returned < STEPS) {
        EXPECT_OK(take_step(s.db, self.returned + 1));
        self.returned++;
        if (is_synced(self.returned))
            self.synced = self.returned;
    }
    store_free(&s);
    EXPECT(self.cuts > 50);
}
END_TEST

/* Runs the workload with a fault that has been set up. A step that fails is whole or absent, and can be
 * retried. */
static void survive(store *s, petal_status expected)
{
    for (int64_t step = 1; step <= STEPS / 3;) {
        const petal_status status = take_step(s->db, step);
        test_spared = true;
        const int64_t done = steps_done(s->db);
        test_spared = false;
        EXPECT(status == PETAL_OK ? done == step : status == expected && (done == step || done == step - 1));
        step = done + 1;
    }
}

START_TEST(any_allocation_may_fail)
{
    const uint64_t live = allocator_live_bytes();
    uint64_t nth = 1;
    for (bool failed = true; failed; nth += test_stride()) {
        test_context("allocation %llu", (unsigned long long)nth);
        store s = store_new(TINY_OPTIONS());
        allocator_fail_at(nth, false);
        survive(&s, PETAL_NO_MEMORY);
        failed = allocator_failures() > 0;
        allocator_fail_at(0, false);
        store_free(&s);
        EXPECT(allocator_live_bytes() == live);
    }
    EXPECT(nth > 100);
}
END_TEST

START_TEST(any_file_call_may_fail)
{
    uint64_t skip = 0;
    for (bool failed = true; failed; skip += test_stride()) {
        test_context("file call %llu", (unsigned long long)skip);
        store s = store_new(TINY_OPTIONS(.cache_size = PETAL_NO_CACHE));
        disk_fail(s.disk, (disk_fault){.error = EIO, .skip = skip, .lands = skip % 2});
        survive(&s, PETAL_IO);
        failed = disk_failures(s.disk) > 0;
        disk_fail(s.disk, (disk_fault){0});
        store_free(&s);
    }
    EXPECT(skip > 30);
}
END_TEST

START_TEST(a_read_that_could_not_be_noted_fails_the_commit)
{
    store s = store_new(TINY_OPTIONS());
    petal_txn *txn = txn_of(s.db, "put a 1");
    allocator_fail_at(1, false);
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_txn_get(txn, NULL, petal_str("b"), NULL, &error));
    EXPECT(allocator_failures() == 1);
    store_put(s.db, "b", "1");
    expect_commit(txn, PETAL_NO_MEMORY);
    store_expect(s.db, "a", NULL);
    store_free(&s);
}
END_TEST

TEST_SUITE(a_crash_leaves_whole_commits_and_every_synced_one, any_allocation_may_fail, any_file_call_may_fail,
           a_read_that_could_not_be_noted_fails_the_commit)
