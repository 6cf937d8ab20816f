/* Random transactions, with tiny memtables, range deletes and expiry, under the checker. */
#include "support/store.h"
#include "txn/txn.h"
#include "unit/txn/marker.h"
#include "unit/txn/script.h"

#include <pthread.h>

#define OPEN_AT_ONCE 4
#define RECORDS 400

/* ---- One thread takes turns among several transactions, so that a seed always gives the same history
 * ---- */

/* What the commit is made to forget. */
typedef enum weakness {
    SOUND,
    FORGETS_KEYS,
    FORGETS_SPANS,
    FORGETS_GAPS,
    FORGETS_EXPIRY,
    WEAKNESSES
} weakness;

static void weaken(petal_txn *txn, weakness flaw)
{
    pt_txn_detach_iterators(txn);
    pt_read_set kept = {.sequence = txn->reads.sequence,
                        .first_expiry = flaw == FORGETS_EXPIRY ? 0 : txn->reads.first_expiry};
    pt_read read;
    for (pt_reader reader = pt_reader_over(pt_buffer_slice(&txn->reads.bytes));
         pt_read_set_next(&reader, &read);)
        if (read.is_key ? flaw != FORGETS_KEYS : flaw != FORGETS_SPANS && flaw != FORGETS_GAPS)
            pt_read_set_add(&kept, &read);
    pt_buffer_deinit(&txn->reads.bytes);
    txn->reads = kept;
}

/* As engines do that track the keys which a scan returned, and not its range. */
static void note_keys_shown(const script *running)
{
    const step *last = &running->record->steps[running->record->step_count - 1];
    if (last->kind >= STEP_FIRST && last->answer.status == PETAL_OK)
        pt_txn_note_read(running->txn,
                         &(pt_read){.bounds.lower = petal_iter_key(running->iter), .is_key = true});
}

typedef struct interleaving {
    store store;
    weakness flaw;
    uint64_t random;
    script scripts[OPEN_AT_ONCE];
    world worlds[OPEN_AT_ONCE];     /* As each snapshot has it. */
    uint64_t touched[OPEN_AT_ONCE]; /* The keys and gaps that were written since. */
    world present;
    size_t commits, conflicts;
} interleaving;

/* A sound commit conflicts exactly when the rules say so. */
static void commit(interleaving *run, size_t slot)
{
    script *running = &run->scripts[slot];
    record *txn = running->record;
    txn->commit_time = disk_time(run->store.disk);
    const footprint did = checker_replay(&run->worlds[slot], txn, txn->snapshot_time);
    if (run->flaw != SOUND)
        weaken(running->txn, run->flaw);
    const petal_status status = petal_txn_commit(running->txn, NULL, NULL);
    const bool must_conflict =
        did.written && ((did.read & run->touched[slot]) || did.first_expiry <= txn->commit_time);
    EXPECT(run->flaw != SOUND || (did.agrees && status == (must_conflict ? PETAL_CONFLICT : PETAL_OK)));
    run->conflicts += status == PETAL_CONFLICT;
    if (status == PETAL_OK && did.written) {
        run->commits++;
        txn->commit = pt_state_sequence(&run->store.db->state);
        (void)checker_replay(&run->present, txn, txn->commit_time);
        for (size_t other = 0; other < OPEN_AT_ONCE; other++)
            run->touched[other] |= did.written;
    }
    script_end(running, &run->random);
}

static void disturb(interleaving *run)
{
    const size_t dice = test_below(&run->random, 200);
    if (dice < 5)
        disk_set_time(run->store.disk, disk_time(run->store.disk) + 1);
    else if (dice < 8)
        EXPECT_OK(petal_flush(run->store.db, &error));
    else if (dice < 10)
        EXPECT_OK(petal_compact(run->store.db, &error));
}

static bool interleaved_history_is_serializable(uint64_t seed, weakness flaw)
{
    interleaving run = {.store = store_new(TINY_OPTIONS()), .flaw = flaw, .random = seed};
    record *records = calloc(RECORDS, sizeof *records);
    EXPECT(records);
    for (size_t begun = 0, ended = 0; ended < RECORDS; disturb(&run)) {
        const size_t slot = test_below(&run.random, OPEN_AT_ONCE);
        script *running = &run.scripts[slot];
        if (!running->txn && begun < RECORDS) {
            script_begin(running, run.store.db, &records[begun++], false, &run.random);
            run.worlds[slot] = run.present;
            run.touched[slot] = 0;
        } else if (running->txn && !script_step(running, &run.random)) {
            commit(&run, slot);
            ended++;
        } else if (running->txn && flaw == FORGETS_GAPS) {
            note_keys_shown(running);
        }
    }
    world last = {0};
    const bool accepted = checker_accepts(records, RECORDS, &last);
    if (flaw == SOUND) {
        EXPECT(run.commits > RECORDS / 4 && run.conflicts > RECORDS / 50);
        script_expect_world(run.store.db, &last, disk_time(run.store.disk));
    }
    free(records);
    store_free(&run.store);
    return accepted;
}

START_TEST(interleaved_transactions_are_serializable_and_conflict_exactly_when_the_rules_say)
{
    FOR_EACH_SEED(seed, 40)
    {
        EXPECT(interleaved_history_is_serializable(seed, SOUND));
    }
}
END_TEST

START_TEST(the_checker_catches_each_weakened_validation)
{
    for (weakness flaw = FORGETS_KEYS; flaw < WEAKNESSES; flaw++) {
        test_context("weakness %d", (int)flaw);
        for (uint64_t seed = 1; interleaved_history_is_serializable(seed, flaw); seed++)
            EXPECT(seed < 20);
    }
}
END_TEST

/* ---- Real threads, with flushes and compactions in the background ---- */

typedef struct worker {
    pthread_t thread;
    store *store;
    size_t number;
    uint64_t random;
    record *records;
} worker;

/* Each commit also writes a key that no one reads. That key's sequence tells the order of the commits. */
static void run_one(worker *self, record *txn)
{
    petal_db *db = self->store->db;
    const uint8_t marker_bytes[] = {'!', (uint8_t)self->number};
    const petal_slice marker = pt_slice(marker_bytes, sizeof marker_bytes);
    script running;
    script_begin(&running, db, txn, true, &self->random);
    while (script_step(&running, &self->random))
        if (test_below(&self->random, 8) == 0)
            pt_thread_yield();
    if (!running.only_reads)
        EXPECT_OK(petal_txn_put(running.txn, NULL, marker, marker, &error));
    txn->commit_time = disk_time(self->store->disk);
    const petal_status status =
        petal_txn_commit(running.txn, PETAL_WRITE(.sync = test_below(&self->random, 2)), NULL);
    EXPECT(status == PETAL_OK || (status == PETAL_CONFLICT && !running.only_reads));
    if (status == PETAL_OK && !running.only_reads) {
        txn->commit = marker_sequence(db, marker);
        EXPECT(txn->commit > 0);
    }
    script_end(&running, &self->random);
}

static void *work(void *argument)
{
    worker *self = argument;
    for (size_t i = 0; i < RECORDS; i++) {
        run_one(self, &self->records[i]);
        if (self->number == 0 && i % 8 == 0)
            disk_set_time(self->store->disk, disk_time(self->store->disk) + 1);
    }
    return NULL;
}

/* So that writers pile up behind a leader, and are judged in groups. */
static int yield_in_syncs(void *context, disk_call call, const char *name)
{
    (void)context, (void)name;
    if (call == DISK_SYNC)
        pt_thread_yield();
    return 0;
}

START_TEST(concurrent_transactions_are_serializable)
{
    enum { THREADS = 6 };
    FOR_EACH_SEED(seed, 8)
    {
        store s = store_new(PETAL_OPTIONS(.create = true, .memtable_size = 2048, .block_size = 64));
        disk_watch(s.disk, yield_in_syncs, NULL);
        record *records = calloc((size_t)THREADS * RECORDS, sizeof *records);
        EXPECT(records);
        worker workers[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            workers[i] = (worker){
                .store = &s, .number = i, .random = seed << 8 | i, .records = records + (i * RECORDS)};
            EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
        }
        for (size_t i = 0; i < THREADS; i++)
            EXPECT(pthread_join(workers[i].thread, NULL) == 0);
        world last = {0};
        EXPECT(checker_accepts(records, (size_t)THREADS * RECORDS, &last));
        script_expect_world(s.db, &last, disk_time(s.disk));
        free(records);
        store_free(&s);
    }
}
END_TEST

TEST_SUITE(interleaved_transactions_are_serializable_and_conflict_exactly_when_the_rules_say,
           the_checker_catches_each_weakened_validation, concurrent_transactions_are_serializable)
