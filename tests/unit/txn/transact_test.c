/* petal_transact: retries, a body's failures, and who goes first. */
#include "db/db.h"
#include "os/clock.h"
#include "support/store.h"
#include "unit/txn/words.h"

#include <pthread.h>

typedef struct contest {
    petal_db *db;
    size_t attempts;
    _Atomic bool is_over;
    _Atomic size_t rival_commits;
} contest;

static void *put_plainly(void *db)
{
    store_put(db, "n", "5");
    return NULL;
}

static void run_in_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, argument) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
}

static petal_status lose_five_times(petal_txn *txn, void *context, petal_error *error)
{
    contest *self = context;
    TRY(run_words(txn, "add n 1", error));
    if (++self->attempts <= 5) {
        const uint64_t turn = self->db->commit_turns.current;
        run_in_thread(put_plainly, self->db);
        EXPECT(self->db->commit_turns.current == turn); /* The put did not have to wait the turn out. */
    }
    return PETAL_OK;
}

START_TEST(it_retries_until_it_wins_and_plain_writes_never_wait_for_it)
{
    store s = store_new(TINY_OPTIONS());
    contest self = {.db = s.db};
    petal_error untouched = {.message = "untouched"};
    EXPECT(petal_transact(s.db, NULL, lose_five_times, &self, &untouched) == PETAL_OK);
    EXPECT(self.attempts == 6 && untouched.status == PETAL_OK && strcmp(untouched.message, "untouched") == 0);
    store_expect(s.db, "n", "6");
    store_free(&s);
}
END_TEST

static petal_status fail_with(petal_txn *txn, void *status, petal_error *error)
{
    TRY(run_words(txn, "put a 1", error));
    EXPECT(petal_txn_commit(txn, NULL, NULL) == PETAL_INVALID);
    petal_txn_free(txn); /* It is not the body's to free, so this does nothing. */
    return *(petal_status *)status;
}

START_TEST(a_bodys_failure_rolls_back_and_is_returned)
{
    store s = store_new(TINY_OPTIONS());
    petal_status statuses[] = {PETAL_NOT_FOUND, PETAL_IO, PETAL_CONFLICT};
    petal_error failure;
    for (size_t i = 0; i < 3; i++) {
        EXPECT(petal_transact(s.db, NULL, fail_with, &statuses[i], &failure) == statuses[i]);
        EXPECT(failure.status == statuses[i] && strstr(failure.message, "body"));
    }
    EXPECT(petal_transact(s.db, NULL, run_words, "put a x; add a 1", &failure) == PETAL_INVALID);
    EXPECT(strstr(failure.message, "not a counter"));
    EXPECT(petal_transact(s.db, NULL, run_words, "put a x; add a 1", NULL) == PETAL_INVALID);
    EXPECT(store_count_keys(s.db) == 0);
    store_free(&s);
}
END_TEST

#define RIVALS 3

static void *compete(void *context)
{
    contest *self = context;
    while (!self->is_over) {
        EXPECT_OK(petal_transact(self->db, NULL, run_words, "add n 1", &error));
        self->rival_commits++;
    }
    return NULL;
}

static uint64_t waiting_rivals(petal_db *db)
{
    pt_commit_turns *turns = &db->commit_turns;
    pt_mutex_lock(&turns->mutex);
    const uint64_t count = turns->holder == pt_thread_self() ? turns->waiting_commits + turns->turns - 1 : 0;
    pt_mutex_unlock(&turns->mutex);
    return count;
}

/* So slow that it ends only when it has surely lost, or when every rival is waiting for it. */
static petal_status dawdle(petal_txn *txn, void *context, petal_error *error)
{
    contest *self = context;
    EXPECT(++self->attempts <= 3);
    TRY(run_words(txn, "add n 1000000000", error));
    const size_t before = self->rival_commits;
    while (self->rival_commits <= before + RIVALS && waiting_rivals(self->db) < RIVALS)
        pt_thread_yield();
    return PETAL_OK;
}

START_TEST(a_caller_that_has_lost_twice_goes_first)
{
    store s = store_new(PETAL_OPTIONS(.create = true));
    contest self = {.db = s.db};
    pthread_t rivals[RIVALS];
    for (size_t i = 0; i < RIVALS; i++)
        EXPECT(pthread_create(&rivals[i], NULL, compete, &self) == 0);
    for (size_t round = 0; round < 20; round++) {
        self.attempts = 0;
        EXPECT_OK(petal_transact(s.db, NULL, dawdle, &self, &error));
        EXPECT(self.attempts == 3);
    }
    self.is_over = true;
    for (size_t i = 0; i < RIVALS; i++)
        EXPECT(pthread_join(rivals[i], NULL) == 0);
    int64_t sum = 0;
    EXPECT_OK(petal_add(s.db, NULL, petal_str("n"), 0, &sum, &error));
    EXPECT(sum == (20 * INT64_C(1000000000)) + (int64_t)self.rival_commits);
    store_free(&s);
}
END_TEST

static void *transact_elsewhere(void *db)
{
    EXPECT_OK(petal_transact(db, NULL, run_words, "add elsewhere 1", &error));
    return NULL;
}

/* During its turn it runs one transaction itself, and waits for another thread's. */
static petal_status depend_on_others(petal_txn *txn, void *context, petal_error *error)
{
    contest *self = context;
    TRY(run_words(txn, "add n 1", error));
    if (++self->attempts <= 2) {
        store_put(self->db, "n", "5");
        return PETAL_OK;
    }
    pt_commit_turns *turns = &self->db->commit_turns;
    (void)transact_elsewhere(self->db);
    EXPECT(turns->holder == pt_thread_self());
    turns->deadline = pt_stopwatch() + PT_MILLISECOND; /* The test need not last the usual second. */
    run_in_thread(transact_elsewhere, self->db);
    return PETAL_OK;
}

START_TEST(a_body_that_depends_on_other_transactions_does_not_deadlock)
{
    store s = store_new(TINY_OPTIONS());
    contest self = {.db = s.db};
    EXPECT_OK(petal_transact(s.db, NULL, depend_on_others, &self, &error));
    (void)transact_elsewhere(s.db);
    EXPECT_OK(write_words(s.db, "expect n 6; expect elsewhere 3", NULL, &error));
    EXPECT(s.db->commit_turns.turns == 0 && s.db->commit_turns.commits == 0);
    store_free(&s);
}
END_TEST

TEST_SUITE(it_retries_until_it_wins_and_plain_writes_never_wait_for_it,
           a_bodys_failure_rolls_back_and_is_returned, a_caller_that_has_lost_twice_goes_first,
           a_body_that_depends_on_other_transactions_does_not_deadlock)
