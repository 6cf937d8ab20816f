/* Conditions and counters, alone and in commit groups. */
#include "unit/txn/queue.h"
#include "unit/txn/words.h"

#include <errno.h>

static void expect_blame(const petal_write_result *result, size_t index, const char *key)
{
    EXPECT(result->failed_index == index && pt_slice_equal(result->failed_key, petal_str(key)));
    EXPECT(result->sum_count == 0);
}

START_TEST(a_failed_condition_writes_nothing_and_is_named)
{
    store s = store_new(TINY_OPTIONS());
    petal_write_result result = {0};
    EXPECT_OK(write_words(s.db, "absent a; put a 1; put empty", &result, &error));
    EXPECT(result.failed_index == PETAL_NO_INDEX);
    for (int flushed = 0; flushed < 2; flushed++) {
        EXPECT_STATUS(PETAL_CONFLICT, write_words(s.db, "put x 1; expect a 1; expect a 12", &result, &error));
        expect_blame(&result, 2, "a");
        EXPECT_STATUS(PETAL_CONFLICT, write_words(s.db, "expect none; put x 1", &result, &error));
        expect_blame(&result, 0, "none");
        EXPECT_STATUS(PETAL_CONFLICT, write_words(s.db, "add x 1; absent empty", &result, &error));
        expect_blame(&result, 1, "empty");
        EXPECT_STATUS(PETAL_EXISTS, write_words(s.db, "insert x 1; delete y; insert a 2", &result, &error));
        expect_blame(&result, 2, "a");
        EXPECT_STATUS(PETAL_EXISTS, petal_put(s.db, PETAL_WRITE(.if_absent = true, .result = &result),
                                              petal_str("empty"), petal_str("v"), &error));
        expect_blame(&result, 0, "empty");
        EXPECT_OK(write_words(s.db, "expect empty; expect a 1; absent x", &result, &error));
        EXPECT(result.failed_index == PETAL_NO_INDEX && result.failed_key.size == 0);
        EXPECT(store_count_keys(s.db) == 2);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    petal_write_result_free(&result);
    store_free(&s);
}
END_TEST

START_TEST(conditions_see_the_store_before_their_batch)
{
    store s = store_new(TINY_OPTIONS());
    EXPECT_OK(write_words(s.db, "insert a first; insert a second; absent a", NULL, &error));
    store_expect(s.db, "a", "second");
    EXPECT_STATUS(PETAL_CONFLICT, write_words(s.db, "put a third; expect a third", NULL, &error));
    EXPECT_STATUS(PETAL_EXISTS, write_words(s.db, "delete a; insert a third", NULL, &error));
    EXPECT_OK(write_words(s.db, "delete-range a b; expect a second", NULL, &error));
    EXPECT_OK(write_words(s.db, "absent a", NULL, &error));
    store_free(&s);
}
END_TEST

START_TEST(an_add_sees_the_earlier_writes_of_its_batch)
{
    store s = store_new(TINY_OPTIONS());
    petal_write_result result = {0};
    EXPECT_OK(write_words(s.db, "put n 10; put text hello; put p 7", NULL, &error));
    EXPECT_OK(write_words(
        s.db, "add n 1; add n -20; put text 5; add text 1; delete n; add n 3; delete-range o q; add p 2",
        &result, &error));
    const int64_t sums[] = {11, -9, 6, 3, 2};
    EXPECT(result.sum_count == 5 && memcmp(result.sums, sums, sizeof sums) == 0);
    store_expect(s.db, "n", "3");
    EXPECT_STATUS(PETAL_INVALID, write_words(s.db, "add n 1; put p x; add p 1", &result, &error));
    expect_blame(&result, 2, "p");
    store_expect(s.db, "n", "3");

    /* Enough of them that the batch is indexed. */
    petal_batch *batch = batch_of("");
    for (size_t i = 0; i < 20000; i++)
        EXPECT_OK(petal_batch_add(batch, NULL, petal_str(store_key(i % 100).text), 2, &error));
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.result = &result), batch, &error));
    for (size_t i = 0; i < 20000; i++)
        EXPECT(result.sums[i] == (int64_t)((i / 100) + 1) * 2);
    petal_batch_free(batch);
    petal_write_result_free(&result);
    store_free(&s);
}
END_TEST

START_TEST(a_counter_is_decimal_text_and_never_wraps)
{
    store s = store_new(TINY_OPTIONS());
    const petal_slice key = petal_str("n");
    int64_t sum = 0;
    EXPECT_OK(petal_add(s.db, NULL, key, INT64_MIN, &sum, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_add(s.db, NULL, key, -1, &sum, &error));
    store_expect(s.db, "n", "-9223372036854775808");
    EXPECT_OK(petal_add(s.db, NULL, key, INT64_MAX, &sum, &error));
    EXPECT_OK(petal_add(s.db, NULL, key, 1, NULL, &error));
    store_expect(s.db, "n", "0");
    EXPECT_OK(petal_add(s.db, NULL, key, INT64_MAX, &sum, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_add(s.db, NULL, key, 1, &sum, &error));
    EXPECT(sum == INT64_MAX);
    store_put(s.db, "n", "-007");
    EXPECT_OK(petal_add(s.db, NULL, key, 0, &sum, &error));
    EXPECT(sum == -7);

    const char *const others[] = {
        "", "-", "+1", " 1", "1\n", "1.0", "0x1", "--1", "9223372036854775808", "-9223372036854775809"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        store_put(s.db, "n", others[i]);
        EXPECT_STATUS(PETAL_INVALID, petal_add(s.db, NULL, key, 0, NULL, &error));
        store_expect(s.db, "n", others[i]);
    }
    EXPECT_STATUS(PETAL_INVALID,
                  petal_add(s.db, PETAL_WRITE(.if_absent = true), petal_str("m"), 1, NULL, &error));
    store_free(&s);
}
END_TEST

START_TEST(a_counter_keeps_the_expiry_of_the_add_that_created_it)
{
    store s = store_new(TINY_OPTIONS());
    const petal_slice key = petal_str("n");
    int64_t sum = 0;
    uint64_t expires_at = 0;
    for (uint64_t second = 0; second < 25; second++) {
        const uint64_t now = DISK_FIRST_TIME + second;
        disk_set_time(s.disk, now);
        EXPECT_OK(petal_add(s.db, PETAL_WRITE(.expires_at = now + 10), key, 1, &sum, &error));
        EXPECT_OK(petal_get_with_expiry(s.db, NULL, key, NULL, &expires_at, &error));
        EXPECT(sum == (int64_t)(second % 10) + 1 && expires_at == now - (second % 10) + 10);
    }
    store_put(s.db, "n", "1");
    EXPECT_OK(petal_add(s.db, PETAL_WRITE(.expires_at = DISK_FIRST_TIME), key, 1, NULL, &error));
    store_expect(s.db, "n", "2");
    store_free(&s);
}
END_TEST

START_TEST(reading_a_counter_takes_one_block_however_many_adds_it_has_had)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 65536,
                                      .cache_size = PETAL_NO_CACHE));
    uint64_t reads[2];
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < (round ? 49999 : 1); i++)
            EXPECT_OK(petal_add(s.db, NULL, petal_str("n"), 1, NULL, &error));
        EXPECT_OK(petal_flush(s.db, &error));
        store_expect(s.db, "n", round ? "50000" : "1");
        const uint64_t before = disk_count(s.disk).read_bytes;
        store_expect(s.db, "n", round ? "50000" : "1");
        reads[round] = disk_count(s.disk).read_bytes - before;
    }
    EXPECT(reads[0] > 0 && reads[1] <= reads[0] + 8); /* Its value and its sequence are longer. */
    store_free(&s);
}
END_TEST

START_TEST(synced_adds_to_one_key_share_a_sync)
{
    store s = store_new(PETAL_OPTIONS(.create = true));
    lineup line;
    lineup_begin(&line, &s, "put n 100");
    while (line.count < MOST_CALLERS)
        (void)lineup_add(&line, NULL, batch_of("add n 1"));
    lineup_run(&line);
    for (size_t i = 1; i < MOST_CALLERS; i++)
        EXPECT(line.callers[i].status == PETAL_OK && line.callers[i].result.sums[0] == 100 + (int64_t)i);
    EXPECT(store_stats(s.db).log_syncs == 2);
    lineup_free(&line);
    store_free(&s);
}
END_TEST

START_TEST(a_group_is_judged_as_if_its_writers_ran_one_by_one)
{
    const struct {
        const char *batch, *txn;
        petal_status status;
    } cases[] = {
        {"expect a old; put a mine", NULL, PETAL_CONFLICT}, /* It lost to the leader that is held. */
        {"expect b 1; put b 2", NULL, PETAL_OK},
        {"expect b 1; put b 3", NULL, PETAL_CONFLICT},
        {"add c 1; put z x; add z 1", NULL, PETAL_INVALID},
        {"add c 1; absent z", NULL, PETAL_OK},
        {NULL, "get c; put y 1", PETAL_CONFLICT},
        {NULL, "scan m o; put p 1", PETAL_OK},
        {NULL, "scan o q; put n 1", PETAL_CONFLICT},
        {"delete-range d f", NULL, PETAL_OK},
        {NULL, "get e; put y 1", PETAL_CONFLICT},
        {NULL, "scan ee ef; put y 1", PETAL_CONFLICT},
        {"expect d 1", NULL, PETAL_CONFLICT},
        {"add d 5", NULL, PETAL_OK},
        {NULL, "get y; get f; put y 2", PETAL_OK},
    };
    store s = store_new(PETAL_OPTIONS(.create = true));
    EXPECT_OK(write_words(s.db, "put a old; put b 1; put c 1; put d 1", NULL, &error));
    lineup line;
    lineup_begin(&line, &s, "put a new");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        (void)lineup_add(&line, cases[i].txn ? txn_of(s.db, cases[i].txn) : NULL,
                         cases[i].batch ? batch_of(cases[i].batch) : NULL);
    lineup_run(&line);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_context("case %zu", i);
        EXPECT(line.callers[i + 1].status == cases[i].status);
    }
    EXPECT(store_stats(s.db).commits == 3);
    lineup_free(&line);
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, NULL);
    EXPECT_OK(write_words(s.db, "expect a new; expect b 2; expect c 2; expect d 5; expect p 1; expect y 2",
                          NULL, &error));
    EXPECT(store_count_keys(s.db) == 6);
    store_free(&s);
}
END_TEST

START_TEST(a_writer_that_waits_sees_what_became_of_keys_in_tables)
{
    store s = store_new(PETAL_OPTIONS(.create = true));
    EXPECT_OK(write_words(s.db, "put a 1; put b 1; put c 1; put d 1", NULL, &error));
    EXPECT_OK(petal_flush(s.db, &error));
    lineup line;
    lineup_begin(&line, &s, "delete a; delete-range b c; put c 5");
    const caller *deleted = lineup_add(&line, NULL, batch_of("expect a 1"));
    const caller *range_deleted = lineup_add(&line, NULL, batch_of("expect b 1"));
    const caller *adds = lineup_add(&line, NULL, batch_of("expect d 1; add a 1; add b 1; add c 1; add d 1"));
    lineup_run(&line);
    const int64_t sums[] = {1, 1, 6, 2};
    EXPECT(deleted->status == PETAL_CONFLICT && range_deleted->status == PETAL_CONFLICT);
    EXPECT(adds->status == PETAL_OK && memcmp(adds->result.sums, sums, sizeof sums) == 0);
    lineup_free(&line);
    store_free(&s);
}
END_TEST

START_TEST(a_value_that_expires_while_its_writer_waits_is_gone)
{
    store s = store_new(PETAL_OPTIONS(.create = true));
    const petal_write_options *brief = PETAL_WRITE(.expires_at = DISK_FIRST_TIME + 1);
    EXPECT_OK(petal_put(s.db, brief, petal_str("n"), petal_str("7"), &error));
    lineup line;
    lineup_begin(&line, &s, "put other 1");
    const caller *renewal = lineup_add(&line, NULL, batch_of("expect n 7; put x 1"));
    const caller *add = lineup_add(&line, NULL, batch_of("add n 1"));
    disk_set_time(s.disk, DISK_FIRST_TIME + 1);
    lineup_run(&line);
    EXPECT(renewal->status == PETAL_CONFLICT && add->status == PETAL_OK && add->result.sums[0] == 1);
    lineup_free(&line);
    store_free(&s);
}
END_TEST

START_TEST(no_one_is_told_of_a_write_that_its_group_failed_to_make)
{
    store s = store_new(PETAL_OPTIONS(.create = true));
    lineup line;
    lineup_begin(&line, &s, "put other 1");
    const caller *first = lineup_add(&line, NULL, batch_of("insert k 1"));
    const caller *second = lineup_add(&line, NULL, batch_of("insert k 2"));
    disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_APPEND, .suffix = ".wal"});
    lineup_run(&line);
    EXPECT(first->status == PETAL_IO && second->status == PETAL_IO);
    EXPECT(second->result.failed_index == PETAL_NO_INDEX);
    store_expect(s.db, "k", NULL);
    lineup_free(&line);
    store_free(&s);
}
END_TEST

static void *get_from_disk(void *db)
{
    store_expect(db, "cold", "1");
    return NULL;
}

START_TEST(the_leader_judges_conditions_while_every_lookup_slot_waits_for_the_disk)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .cache_size = PETAL_NO_CACHE));
    store_put(s.db, "cold", "1");
    EXPECT_OK(petal_flush(s.db, &error));
    lineup line;
    lineup_begin(&line, &s, "put taken 1");
    const caller *winner = lineup_add(&line, NULL, batch_of("insert free 1"));
    const caller *loser = lineup_add(&line, NULL, batch_of("insert taken 2"));

    gate reads;
    pthread_t threads[PT_LOOKUP_SLOTS];
    gate_shut(&reads, s.disk, DISK_READ, ".sst");
    for (size_t i = 0; i < PT_LOOKUP_SLOTS; i++)
        EXPECT(pthread_create(&threads[i], NULL, get_from_disk, s.db) == 0);
    gate_await_many(&reads, PT_LOOKUP_SLOTS);
    lineup_run(&line); /* It would never return if the leader needed one of those slots. */
    EXPECT(winner->status == PETAL_OK && loser->status == PETAL_EXISTS);

    gate_open(&reads);
    for (size_t i = 0; i < PT_LOOKUP_SLOTS; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    lineup_free(&line);
    store_free(&s);
}
END_TEST

#define ROUNDS 1500

/* Counts in "added" by adds, and in "swapped" by compare-and-swap. */
static void *count_both_ways(void *db)
{
    petal_buffer value = {0};
    int64_t last = 0;
    for (size_t done = 0; done < ROUNDS;) {
        EXPECT_OK(petal_get(db, NULL, petal_str("swapped"), &value, &error));
        const long long seen = strtoll(value.data, NULL, 10);
        char text[96];
        snprintf(text, sizeof text, "expect swapped %lld; put swapped %lld; add together 1", seen, seen + 1);
        const petal_status status = write_words(db, text, NULL, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_CONFLICT);
        if (status == PETAL_OK) {
            const int64_t before = last;
            EXPECT_OK(petal_add(db, NULL, petal_str("added"), 1, &last, &error));
            EXPECT(last > before);
            done++;
        }
    }
    petal_buffer_free(&value);
    return NULL;
}

START_TEST(no_increment_is_lost_among_threads_and_flushes)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 2048));
    store_put(s.db, "swapped", "0");
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        EXPECT(pthread_create(&threads[i], NULL, count_both_ways, s.db) == 0);
    for (size_t i = 0; i < 4; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    EXPECT_OK(
        write_words(s.db, "expect swapped 6000; expect together 6000; expect added 6000", NULL, &error));
    store_free(&s);
}
END_TEST

TEST_SUITE(a_failed_condition_writes_nothing_and_is_named, conditions_see_the_store_before_their_batch,
           an_add_sees_the_earlier_writes_of_its_batch, a_counter_is_decimal_text_and_never_wraps,
           a_counter_keeps_the_expiry_of_the_add_that_created_it,
           reading_a_counter_takes_one_block_however_many_adds_it_has_had,
           synced_adds_to_one_key_share_a_sync, a_group_is_judged_as_if_its_writers_ran_one_by_one,
           a_writer_that_waits_sees_what_became_of_keys_in_tables,
           a_value_that_expires_while_its_writer_waits_is_gone,
           no_one_is_told_of_a_write_that_its_group_failed_to_make,
           the_leader_judges_conditions_while_every_lookup_slot_waits_for_the_disk,
           no_increment_is_lost_among_threads_and_flushes)
