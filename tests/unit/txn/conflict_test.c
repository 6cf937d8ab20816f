/* When a commit conflicts, and when it must not. */
#include "support/allocator.h"
#include "support/gate.h"
#include "support/store.h"
#include "unit/txn/words.h"

/* What happens to the store between the other write and the commit. */
typedef enum upheaval { NOTHING, FLUSH, COMPACT, CHURN, UPHEAVALS } upheaval;

static void cause(petal_db *db, upheaval what)
{
    if (what == CHURN)
        for (size_t i = 0; i < 200; i++)
            store_put(db, i % 2 ? "a" : "zz", store_value(i, 1).text);
    if (what == FLUSH)
        EXPECT_OK(petal_flush(db, &error));
    if (what == COMPACT)
        EXPECT_OK(petal_compact(db, &error));
    if (what != NOTHING)
        EXPECT_OK(petal_wait_idle(db, &error));
}

/* The store has d, h and m; f was deleted, and so was all from p to t. */
static const struct {
    const char *reads, *other;
    bool conflicts;
} cases[] = {
    {"get d", "put d 1", true}, /* Even with the same value. */
    {"get d", "put da 1; delete c; delete-range b d; delete-range da z", false},
    {"get d", "delete d", true},
    {"get d", "delete-range d da", true},
    {"get e", "put e 1", true},
    {"get e", "delete e", true},
    {"get e", "put e 1; delete e", true},
    {"get e", "put e 1; delete-range e ea", true},
    {"get x", "delete-range w y", true}, /* It hides nothing, so only the snapshot keeps it. */
    {"get f; get q", "put g 1", false},
    {"add h 1", "add h 1", true},
    {"put d 2; get d", "put d 3", false},
    {"delete-range c e; get d", "put d 3", false},
    {"scan d m", "put e 1", true},
    {"scan d m", "delete h", true},
    {"scan d m", "delete-range lz n", true},
    {"scan d m", "put cz 1; put m 1; delete-range b d; delete-range m z", false},
    {"scan-back d m", "put d 1", true},
    {"scan-back d m", "put lz 1", true},
    {"scan-back d m", "put cz 1; put m 1; delete-range b d; delete-range m z", false},
    {"scan i k", "put j 1", true},
    {"scan p t", "put q 1", true},
    {"scan p t", "put t 1", false},
    {"scan w y", "delete-range x xa", true},
    {"scan k k", "delete-range b z", false},
    {"first e z", "put g 1", true},
    {"first e z", "put h 1", true},
    {"first e z", "put ha 1; put d 1", false},
    {"put g 1; first e z", "put ga 1; delete h", false}, /* It stopped at its own key. */
    {"last b l", "put k 1", true},
    {"last b l", "delete h", true},
    {"last b l", "put gz 1; delete d; put l 1", false},
};

static void run_case(size_t index, bool starts_flushed, upheaval between)
{
    test_context("%s / %s, flushed %d, upheaval %d", cases[index].reads, cases[index].other, starts_flushed,
                 (int)between);
    store s = store_new(TINY_OPTIONS());
    EXPECT_OK(write_words(s.db, "put d 1; put f 1; put h 1; put m 1; put q 1; delete f; delete-range p t",
                          NULL, &error));
    cause(s.db, starts_flushed ? FLUSH : NOTHING);
    petal_txn *reader = txn_of(s.db, cases[index].reads);
    petal_txn *writer = txn_of(s.db, cases[index].reads);
    EXPECT_OK(petal_txn_put(writer, NULL, petal_str("result"), petal_str("1"), &error));
    EXPECT_OK(write_words(s.db, cases[index].other, NULL, &error));
    cause(s.db, between);
    expect_commit(writer, cases[index].conflicts ? PETAL_CONFLICT : PETAL_OK);
    store_expect(s.db, "result", cases[index].conflicts ? NULL : "1");
    if (!strstr(cases[index].reads, "put") && !strstr(cases[index].reads, "add") &&
        !strstr(cases[index].reads, "delete"))
        EXPECT_OK(petal_txn_commit(reader, NULL, &error));
    petal_txn_free(reader);
    store_free(&s);
}

START_TEST(a_flush_or_compaction_neither_hides_a_conflict_nor_invents_one)
{
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int flushed = 0; flushed < 2; flushed++)
            for (upheaval between = NOTHING; between < UPHEAVALS; between++)
                run_case(i, flushed, between);
}
END_TEST

static void ingest_keys(petal_db *db, const char *first, const char *second)
{
    petal_ingest *ingest = NULL;
    EXPECT_OK(petal_ingest_new(db, NULL, &ingest, &error));
    EXPECT_OK(petal_ingest_put(ingest, NULL, petal_str(first), petal_str("1"), &error));
    EXPECT_OK(petal_ingest_put(ingest, NULL, petal_str(second), petal_str("1"), &error));
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
}

START_TEST(an_ingest_conflicts_with_reads_of_its_keys_and_not_of_those_between)
{
    for (upheaval between = NOTHING; between < UPHEAVALS; between++) {
        store s = store_new(TINY_OPTIONS());
        ingest_keys(s.db, "d", "h");
        petal_txn *by_get = txn_of(s.db, "get m; put x 1");
        petal_txn *by_scan = txn_of(s.db, "scan b d; put x 1");
        petal_txn *in_between = txn_of(s.db, "get d; get e; scan ca m; put x 1");
        ingest_keys(s.db, "c", "m");
        cause(s.db, between);
        expect_commit(by_get, PETAL_CONFLICT);
        expect_commit(by_scan, PETAL_CONFLICT);
        expect_commit(in_between, PETAL_OK);
        EXPECT_OK(write_words(s.db, "expect c 1; add m 1", NULL, &error));
        store_expect(s.db, "m", "2");
        store_free(&s);
    }
}
END_TEST

START_TEST(of_two_that_insert_into_each_others_empty_range_one_conflicts)
{
    for (int deleted = 0; deleted < 2; deleted++) {
        store s = store_new(TINY_OPTIONS());
        if (deleted)
            EXPECT_OK(write_words(s.db, "put a1 1; put b1 1; delete a1; delete-range b c", NULL, &error));
        petal_txn *one = txn_of(s.db, "scan a b; put b2 1");
        petal_txn *other = txn_of(s.db, "scan-back b c; put a2 1");
        expect_commit(one, PETAL_OK);
        expect_commit(other, PETAL_CONFLICT);
        store_free(&s);
    }
}
END_TEST

typedef struct held_compaction {
    petal_db *db;
    gate gate;
    pthread_t thread;
} held_compaction;

static void *compact(void *argument)
{
    const held_compaction *self = argument;
    EXPECT_OK(petal_compact(self->db, &error));
    return NULL;
}

START_TEST(a_compaction_that_began_before_the_transaction_drops_no_later_range_delete)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .manual_compaction = true, .no_threads = true,
                                      .cache_size = PETAL_NO_CACHE));
    for (unsigned version = 1; version <= 2; version++) {
        store_put_keys(s.db, 0, 10, 1, version);
        EXPECT_OK(petal_flush(s.db, &error));
    }
    held_compaction held = {.db = s.db};
    gate_shut(&held.gate, s.disk, DISK_READ, ".sst");
    EXPECT(pthread_create(&held.thread, NULL, compact, &held) == 0);
    gate_await(&held.gate);
    disk_watch(s.disk, NULL, NULL);

    petal_txn *txn = txn_of(s.db, "get x; put y 1");
    EXPECT_OK(write_words(s.db, "put x 1; delete-range x xa", NULL, &error));
    EXPECT_OK(petal_flush(s.db, &error));
    gate_open(&held.gate);
    EXPECT(pthread_join(held.thread, NULL) == 0);
    expect_commit(txn, PETAL_CONFLICT);
    store_free(&s);
}
END_TEST

START_TEST(a_value_that_was_read_and_has_expired_is_a_conflict)
{
    store s = store_new(TINY_OPTIONS());
    const petal_write_options *brief = PETAL_WRITE(.expires_at = DISK_FIRST_TIME + 10);
    EXPECT_OK(petal_put(s.db, brief, petal_str("lease"), petal_str("mine"), &error));
    petal_txn *in_time = txn_of(s.db, "get lease; put x 1");
    petal_txn *by_get = txn_of(s.db, "get lease; put x 1");
    petal_txn *by_scan = txn_of(s.db, "scan l m; put x 1");
    petal_txn *never_shown = txn_of(s.db, "put k 1; first k m");
    petal_txn *only_reads = txn_of(s.db, "get lease");
    petal_txn *after_spike = txn_of(s.db, "get lease; put x 1");
    disk_set_time(s.disk, DISK_FIRST_TIME + 9);
    expect_commit(in_time, PETAL_OK);
    disk_set_time(s.disk, DISK_FIRST_TIME + 10);
    EXPECT_OK(petal_txn_get(only_reads, NULL, petal_str("lease"), NULL, &error));
    expect_commit(by_get, PETAL_CONFLICT);
    expect_commit(by_scan, PETAL_CONFLICT);
    expect_commit(never_shown, PETAL_OK);
    expect_commit(only_reads, PETAL_OK);

    /* What has expired stays so when the clock is put back, and a new lease goes by the new time. */
    disk_set_time(s.disk, DISK_FIRST_TIME);
    expect_commit(after_spike, PETAL_CONFLICT);
    EXPECT_OK(petal_put(s.db, brief, petal_str("lease"), petal_str("again"), &error));
    expect_commit(txn_of(s.db, "get lease; put x 2"), PETAL_OK);
    store_free(&s);
}
END_TEST

START_TEST(an_open_transaction_pins_no_memtable)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 65536,
                                      .cache_size = PETAL_NO_CACHE));
    petal_txn *txn = txn_of(s.db, "get a; scan b c; put d 1");
    uint64_t peaks[2];
    for (size_t half = 0; half < 2; half++) {
        (void)allocator_take_peak_bytes();
        for (unsigned round = 1; round <= (half ? 200 : 20); round++)
            store_put_keys(s.db, 0, 500, 1, round);
        for (size_t i = 0; i < 50000 * half; i++)
            EXPECT_STATUS(PETAL_NOT_FOUND, petal_txn_get(txn, NULL, petal_str("a"), NULL, &error));
        peaks[half] = allocator_take_peak_bytes();
    }
    EXPECT(peaks[1] < peaks[0] + 65536);
    expect_commit(txn, PETAL_OK);
    store_free(&s);
}
END_TEST

TEST_SUITE(an_ingest_conflicts_with_reads_of_its_keys_and_not_of_those_between,
           a_flush_or_compaction_neither_hides_a_conflict_nor_invents_one,
           of_two_that_insert_into_each_others_empty_range_one_conflicts,
           a_compaction_that_began_before_the_transaction_drops_no_later_range_delete,
           a_value_that_was_read_and_has_expired_is_a_conflict, an_open_transaction_pins_no_memtable)
