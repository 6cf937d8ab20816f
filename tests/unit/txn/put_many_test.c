/* petal_put_many. The model, crash and fault tests make such calls too. */
#include "unit/txn/queue.h"

#define OPTIONS PETAL_OPTIONS(.create = true, .no_threads = true)
#define IF_ABSENT PETAL_WRITE(.if_absent = true)
#define MOST_LETTERS 16

/* Each letter is a key, and its value is its place. The results are "+" for stored and "=" for there. */
typedef struct letters {
    petal_db *db;
    const petal_write_options *options;
    const char *keys;
    char results[MOST_LETTERS + 1];
    pthread_t thread;
} letters;

static void *put_letters(void *argument)
{
    letters *call = argument;
    const size_t count = strlen(call->keys);
    petal_slice keys[MOST_LETTERS] = {0};
    petal_slice values[MOST_LETTERS] = {0};
    petal_status results[MOST_LETTERS];
    for (size_t i = 0; i < count; i++) {
        keys[i] = (petal_slice){call->keys + i, 1};
        values[i] = (petal_slice){&"0123456789abcdef"[i], 1};
    }
    (void)petal_put_many(call->db, call->options, count, keys, values, results, NULL);
    for (size_t i = 0; i < count; i++)
        call->results[i] = (char)(results[i] == PETAL_OK ? '+' : results[i] == PETAL_EXISTS ? '=' : '!');
    return NULL;
}

static void expect_results(petal_db *db, const petal_write_options *options, const char *keys,
                           const char *results)
{
    letters call = {.db = db, .options = options, .keys = keys};
    put_letters(&call);
    ck_assert_str_eq(call.results, results);
}

START_TEST(each_put_is_judged_after_those_before_it_and_all_make_one_commit)
{
    store s = store_new(OPTIONS);
    store_put(s.db, "t", "in a table");
    store_put(s.db, "d", "deleted");
    EXPECT_OK(petal_flush(s.db, &error));
    store_put(s.db, "d", NULL);
    store_put(s.db, "m", "in the memtable");
    const petal_store_stats before = store_stats(s.db);
    expect_results(s.db, IF_ABSENT, "atmdatb", "+==+==+");
    EXPECT(store_stats(s.db).commits == before.commits + 1 && store_stats(s.db).writes == before.writes + 3);
    store_expect(s.db, "a", "0");
    store_expect(s.db, "d", "3");
    store_expect(s.db, "t", "in a table");

    expect_results(s.db, IF_ABSENT, "abt", "===");
    EXPECT(store_stats(s.db).commits == before.commits + 1);
    expect_results(s.db, NULL, "tat", "+++");
    store_expect(s.db, "t", "2");
    store_free(&s);
}
END_TEST

START_TEST(an_expiry_applies_to_each_and_one_that_is_past_leaves_the_key_absent)
{
    store s = store_new(OPTIONS);
    expect_results(s.db, PETAL_WRITE(.if_absent = true, .ttl_ms = 1500), "aba", "++=");
    disk_set_time(s.disk, DISK_FIRST_TIME + 1);
    expect_results(s.db, PETAL_WRITE(.if_absent = true, .expires_at = DISK_FIRST_TIME), "acc", "=++");
    disk_set_time(s.disk, DISK_FIRST_TIME + 2);
    expect_results(s.db, IF_ABSENT, "abc", "+++");
    store_free(&s);
}
END_TEST

START_TEST(values_and_results_may_be_null_and_bad_arguments_store_nothing)
{
    store s = store_new(OPTIONS);
    const petal_slice keys[] = {{"a", 1}, {"", 0}, {NULL, 1}};
    petal_status results[3];
    petal_error why = {0};
    EXPECT(petal_put_many(s.db, IF_ABSENT, 3, keys, NULL, results, &why) == PETAL_INVALID);
    EXPECT(strstr(why.message, "put 2") && results[0] == PETAL_INVALID && results[2] == PETAL_INVALID);
    EXPECT_STATUS(PETAL_INVALID, petal_put_many(s.db, NULL, 1, NULL, NULL, NULL, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_put_many(NULL, NULL, 1, keys, NULL, NULL, &error));
    const petal_slice same[] = {keys[0], keys[0], keys[0], keys[0], keys[0]};
    const petal_slice huge = {"never read", PETAL_MAX_VALUE_SIZE};
    const petal_slice values[] = {huge, huge, huge, huge, huge};
    EXPECT_STATUS(PETAL_INVALID, petal_put_many(s.db, NULL, 5, same, values, NULL, &error));
    EXPECT_OK(petal_put_many(s.db, IF_ABSENT, 0, NULL, NULL, NULL, &error));
    EXPECT(store_stats(s.db).writes == 0);

    EXPECT_OK(petal_put_many(s.db, IF_ABSENT, 2, keys, NULL, NULL, &error));
    store_expect(s.db, "a", "");
    store_expect(s.db, "", "");
    store_close(&s);
    store_open(&s, PETAL_OPTIONS(.read_only = true));
    EXPECT_STATUS(PETAL_READ_ONLY, petal_put_many(s.db, NULL, 1, keys, NULL, NULL, &error));
    store_free(&s);
}
END_TEST

START_TEST(with_sync_a_key_that_was_there_is_as_durable_as_one_that_was_stored)
{
    store s = store_new(OPTIONS);
    store_put(s.db, "a", "unsynced");
    expect_results(s.db, PETAL_WRITE(.if_absent = true, .sync = true), "a", "=");
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, OPTIONS);
    store_expect(s.db, "a", "unsynced");
    store_free(&s);
}
END_TEST

START_TEST(calls_in_one_group_see_the_writes_ahead_of_them_and_not_their_probes)
{
    store s = store_new(OPTIONS);
    expect_results(s.db, NULL, "xy", "++");
    lineup line;
    lineup_begin(&line, &s, "put a held; delete x");
    (void)lineup_add(&line, NULL, batch_of("put b ahead; delete y"));
    letters calls[] = {{.keys = "abcxyy"}, {.keys = "c"}, {.keys = "cdx"}};
    const petal_write_options *options = PETAL_WRITE(.if_absent = true, .sync = true);
    for (size_t i = 0; i < 3; i++) {
        calls[i].db = s.db;
        calls[i].options = options;
        EXPECT(pthread_create(&calls[i].thread, NULL, put_letters, &calls[i]) == 0);
        gate_await_writers(&line.gate, s.db, 3 + i);
    }
    const uint64_t commits = store_stats(s.db).commits;
    gate_open(&line.gate);
    for (size_t i = 0; i < 3; i++)
        EXPECT(pthread_join(calls[i].thread, NULL) == 0);
    lineup_run(&line);
    EXPECT(store_stats(s.db).commits == commits + 2);
    ck_assert_str_eq(calls[0].results, "==+++=");
    ck_assert_str_eq(calls[1].results, "=");
    ck_assert_str_eq(calls[2].results, "=+=");
    store_expect(s.db, "y", "4");
    EXPECT(store_count_keys(s.db) == 6);
    lineup_free(&line);
    store_free(&s);
}
END_TEST

#define EVENTS ((size_t)6000)
#define EVENTS_PER_CALL 50

typedef struct racer {
    petal_db *db;
    size_t step, stored;
    pthread_t thread;
} racer;

static void *offer_every_event(void *argument)
{
    racer *self = argument;
    store_text texts[EVENTS_PER_CALL];
    petal_slice keys[EVENTS_PER_CALL];
    petal_status results[EVENTS_PER_CALL];
    for (size_t first = 0; first < EVENTS; first += EVENTS_PER_CALL) {
        for (size_t i = 0; i < EVENTS_PER_CALL; i++) {
            texts[i] = store_key((first + i * self->step % EVENTS_PER_CALL) * 7919 % EVENTS);
            keys[i] = petal_str(texts[i].text);
        }
        (void)petal_put_many(self->db, IF_ABSENT, EVENTS_PER_CALL, keys, NULL, results, NULL);
        for (size_t i = 0; i < EVENTS_PER_CALL; i++)
            self->stored += results[i] == PETAL_OK;
    }
    return NULL;
}

START_TEST(of_threads_that_offer_the_same_keys_through_flushes_exactly_one_stores_each)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 8 << 10));
    racer racers[] = {{.step = 1}, {.step = 3}, {.step = 7}, {.step = 9}};
    size_t stored = 0;
    for (size_t i = 0; i < 4; i++) {
        racers[i].db = s.db;
        EXPECT(pthread_create(&racers[i].thread, NULL, offer_every_event, &racers[i]) == 0);
    }
    for (size_t i = 0; i < 4; i++) {
        EXPECT(pthread_join(racers[i].thread, NULL) == 0);
        stored += racers[i].stored;
    }
    EXPECT(stored == EVENTS && store_stats(s.db).writes == EVENTS && store_count_keys(s.db) == EVENTS);
    store_free(&s);
}
END_TEST

TEST_SUITE(each_put_is_judged_after_those_before_it_and_all_make_one_commit,
           an_expiry_applies_to_each_and_one_that_is_past_leaves_the_key_absent,
           values_and_results_may_be_null_and_bad_arguments_store_nothing,
           with_sync_a_key_that_was_there_is_as_durable_as_one_that_was_stored,
           calls_in_one_group_see_the_writes_ahead_of_them_and_not_their_probes,
           of_threads_that_offer_the_same_keys_through_flushes_exactly_one_stores_each)
