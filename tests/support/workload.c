#include "support/workload.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "support/ticks.h"

#include <inttypes.h>

/* Whether the call succeeded. A failure that the test did not provoke ends it. */
static bool succeeded(workload *w, petal_status status, const petal_error *error)
{
    w->death.may_come = false;
    if (w->death.has_come)
        return false;
    if (status == PETAL_OK && error->message[0])
        FAIL("a call succeeded, but left an error: %s", error->message);
    if (status == PETAL_OK)
        return true;
    if (status != w->tolerated || error->status != status || !error->message[0])
        FAIL("%s: %s", status == MODEL_WRONG ? "wrong" : petal_status_name(status), error->message);
    w->failures++;
    return false;
}

/* For the workload's own questions, which no fault may disturb. */
#define EXPECT_OK_SPARED(call)                                                                               \
    do {                                                                                                     \
        test_spared = true;                                                                                  \
        EXPECT_OK(call);                                                                                     \
        test_spared = false;                                                                                 \
    } while (0)

/* ---- The history ---- */

static void propose(workload *w, const model_state *state)
{
    pthread_mutex_lock(&w->mutex);
    *LIST_ADD(&w->history.states) = *state;
    w->history.span.end = w->history.states.count;
    pthread_mutex_unlock(&w->mutex);
}

/* The newest state is now the store's. */
static void acknowledge(workload *w)
{
    pthread_mutex_lock(&w->mutex);
    w->history.span.current = w->history.span.end - 1;
    w->history.span.created = true;
    pthread_mutex_unlock(&w->mutex);
}

static void make_durable(workload *w)
{
    pthread_mutex_lock(&w->mutex);
    w->history.span.durable = w->history.span.current;
    pthread_mutex_unlock(&w->mutex);
}

static void set_activities(workload *w, unsigned activities)
{
    pthread_mutex_lock(&w->mutex);
    w->activities = activities;
    pthread_mutex_unlock(&w->mutex);
}

static void match(workload *w, model_reader *reader)
{
    EXPECT_OK_SPARED(history_match(&w->history, w->history.span, reader, &error));
}

/* Asks the store which of the possible states it is in. If they differ only in expired keys it cannot say,
 * and then the clock must never go back far enough to show them. */
static void find_state(workload *w)
{
    match(w, &w->live);
    if (w->history.span.current + 1 < w->history.span.end) {
        w->earliest_time = w->live.state.now = w->view.state.now = w->history.span.latest_time;
        disk_set_time(w->store.disk, w->earliest_time);
    }
}

/* ---- Opening and closing ---- */

static void open_store(workload *w)
{
    const petal_options options = workload_any_options(w);
    set_activities(w, options.shared ? 1U << WORKLOAD_SHARED : (unsigned)options.mapped << WORKLOAD_MAPPED);
    petal_error error = {0};
    w->death.may_come = true;
    if (!succeeded(w, store_try_open(&w->store, &options, &error), &error))
        return;
    w->live.db = w->store.db;
    w->live.state.now = disk_time(w->store.disk);
    find_state(w);
    propose(w, &w->live.state);
    acknowledge(w);
}

static void close_view(workload *w)
{
    petal_error error = {0};
    (void)succeeded(w, petal_close(w->view.db, &error), &error);
    w->view.db = NULL;
}

static void drop_readers(workload *w)
{
    for (size_t i = 0; i < WORKLOAD_SNAPSHOTS; i++) {
        petal_snapshot_free(w->snapshots[i].snapshot);
        w->snapshots[i].snapshot = NULL;
    }
    for (size_t i = 0; i < WORKLOAD_WALKS; i++)
        model_walk_deinit(&w->walks[i]);
    model_txn_deinit(&w->txn);
}

static void close_store(workload *w)
{
    drop_readers(w);
    petal_error error = {0};
    w->death.may_come = true;
    if (succeeded(w, petal_close(w->store.db, &error), &error))
        make_durable(w);
    w->store.db = NULL;
}

/* Makes a peer the present handle, and that a peer. */
static void switch_to(workload *w, size_t peer)
{
    petal_db *db = w->peers[peer];
    w->peers[peer] = w->store.db;
    w->live.db = w->store.db = db;
}

static void abandon_peers(workload *w)
{
    for (size_t i = 0; i < WORKLOAD_PEERS; i++) {
        (void)petal_close(w->peers[i], NULL);
        w->peers[i] = NULL;
    }
}

/* What the dead handle was doing may take effect as late as the next commit. That one may be killed too. */
static void survive_death(workload *w)
{
    while (w->death.has_come) {
        w->death.may_come = false;
        drop_readers(w);
        workload_bury_handle(w);
        for (size_t i = 0; i < WORKLOAD_PEERS && !w->store.db; i++)
            switch_to(w, i);
        if (!w->store.db)
            return;
        match(w, &w->live);
        w->death.calls = test_below(&w->crash_random, 4) ? 0 : 1 + test_below(&w->crash_random, 24);
        w->death.may_come = true;
        petal_error error = {0};
        (void)succeeded(w, petal_write(w->store.db, PETAL_WRITE(.sync = true), NULL, &error), &error);
    }
    w->death.calls = 0;
    find_state(w);
    propose(w, &w->live.state);
    acknowledge(w);
    make_durable(w);
}

static void crash_store(workload *w, uint64_t seed)
{
    drop_readers(w);
    close_view(w);
    const crash left = crash_of(w->store.disk, w->history.span, seed);
    disk_watch(w->store.disk, NULL, NULL);
    (void)petal_close(w->store.db, NULL);
    abandon_peers(w);
    disk_free(w->store.disk);
    w->store = (store){left.disk, NULL};
    w->history.span = left.span;
    disk_watch(w->store.disk, w->watcher, w->watcher_context);
}

/* ---- The steps ---- */

/* Commits `txn`, which holds the write's edits, or else makes the write directly. */
static petal_status send_write(workload *w, const model_write *write, petal_txn *txn, petal_error *error)
{
    const unsigned before = w->activities;
    set_activities(w, before | (unsigned)(txn != NULL) << WORKLOAD_COMMIT |
                          (unsigned)write->ingest << WORKLOAD_INGEST |
                          (unsigned)model_has_large_value(write) << WORKLOAD_LARGE_VALUE);
    w->death.may_come = true;
    const petal_status status = txn ? petal_txn_commit(txn, PETAL_WRITE(.sync = write->sync), error)
                                    : model_send(w->store.db, write, error);
    w->death.may_come = false;
    set_activities(w, before);
    return status;
}

static bool is_refusal(petal_status status)
{
    return status == PETAL_EXISTS || status == PETAL_CONFLICT;
}

static void make_write(workload *w, const model_write *write, petal_txn *txn)
{
    model_state next = w->live.state;
    const bool conflicts = txn && model_txn_conflicts(&w->txn, &w->live);
    /* Among shared handles, a key that has come and gone may have left no trace. */
    const bool may_pass = conflicts && w->plan.shared && model_txn_reads_hold(&w->txn, &w->live);
    const petal_status expected =
        conflicts && !may_pass ? PETAL_CONFLICT : model_apply(&w->history.keys, &next, write);
    if (expected == PETAL_OK)
        propose(w, &next);
    petal_error error = {0};
    const petal_status status = send_write(w, write, txn, &error);
    if (w->death.has_come)
        return;
    if (may_pass && status == PETAL_CONFLICT) {
        propose(w, &w->live.state);
        acknowledge(w);
        return;
    }
    if (status != expected && (status == PETAL_OK || is_refusal(status)))
        FAIL("a write gave \"%s\", not \"%s\"", petal_status_name(status), petal_status_name(expected));
    if (is_refusal(status))
        return;
    if (succeeded(w, status, &error)) {
        w->live.state = next;
        model_txn_note(&w->txn, &w->history.keys, write);
        acknowledge(w);
        if (write->sync)
            make_durable(w);
        return;
    }
    model_txn_deinit(&w->txn); /* The model cannot tell whether the write has touched what it read. */
    /* Reading back settles the outcome, for good. For an ingest on a broken disk, a later write must too. */
    if (write->ingest) {
        test_spared = true;
        (void)petal_write(w->store.db, PETAL_WRITE(.sync = true), NULL, NULL); /* Else it does nothing. */
        test_spared = false;
    }
    find_state(w);
    propose(w, &w->live.state);
    acknowledge(w);
}

static void step_write(workload *w)
{
    model_write write;
    if (w->steps % 12 == 0)
        model_any_put_many(&w->history.keys, &w->live.state, &w->random, &write);
    else
        model_any_write(&w->history.keys, w->live.state.now, &w->random, &write);
    make_write(w, &write, NULL);
}

static void step_transaction(workload *w)
{
    petal_error error = {0};
    if (!w->txn.txn) {
        (void)succeeded(w, model_txn_begin(&w->txn, &w->live, &w->random, &error), &error);
        return;
    }
    for (size_t i = 0; i < WORKLOAD_PEERS; i++)
        if (w->peers[i] == w->txn.db)
            switch_to(w, i);
    if (test_below(&w->random, 8) != 0)
        make_write(w, &w->txn.write, w->txn.txn);
    model_txn_deinit(&w->txn);
}

static const model_reader *any_reader(workload *w)
{
    const model_reader *snapshot = &w->snapshots[test_below(&w->random, WORKLOAD_SNAPSHOTS)];
    const size_t kind = test_below(&w->random, 6);
    return kind < 3 && snapshot->snapshot ? snapshot : kind == 3 && w->view.db ? &w->view : &w->live;
}

static void step_read(workload *w)
{
    petal_error error = {0};
    const model_reader *reader = any_reader(w);
    (void)succeeded(w, model_check_any_read(reader, &w->random, &error), &error);
}

static void step_snapshot(workload *w)
{
    const size_t slot = test_below(&w->random, WORKLOAD_SNAPSHOTS);
    model_reader *reader = &w->snapshots[slot];
    petal_error error = {0};
    if (reader->snapshot) {
        (void)succeeded(w, model_check_every_key(reader, &error), &error);
        petal_snapshot_free(reader->snapshot);
        reader->snapshot = NULL;
    } else if (test_below(&w->random, 8) == 0) {
        drop_readers(w);
    } else {
        *reader = w->live;
        (void)succeeded(w, petal_snapshot_new(w->store.db, &reader->snapshot, &error), &error);
    }
}

static void step_walk(workload *w)
{
    model_walk *walk = &w->walks[test_below(&w->random, WORKLOAD_WALKS)];
    const model_reader *reader = any_reader(w);
    petal_error error = {0};
    if (!walk->iter)
        (void)succeeded(w, model_walk_init(walk, reader == &w->view ? &w->live : reader, &w->random, &error),
                        &error);
    else if (test_below(&w->random, 6) == 0)
        model_walk_deinit(walk);
    else
        (void)succeeded(w, model_walk_on(walk, 12, &w->random, &error), &error);
}

/* A snapshot that was taken before must not notice. */
static void refresh_view(workload *w)
{
    model_reader before = w->view;
    EXPECT_OK_SPARED(petal_snapshot_new(before.db, &before.snapshot, &error));
    model_read_clock(&w->view.state);
    petal_error error = {0};
    if (succeeded(w, petal_refresh(w->view.db, &error), &error))
        match(w, &w->view);
    error = (petal_error){0};
    (void)succeeded(w, model_check_every_key(&before, &error), &error);
    petal_snapshot_free(before.snapshot);
}

static void step_view(workload *w)
{
    petal_error error = {0};
    if (w->view.db) {
        (void)succeeded(w, model_check_every_key(&w->view, &error), &error);
        /* While the clock is behind, the history cannot tell which entries the view has seen expire. */
        if (w->steps % 4 != 0 && disk_time(w->store.disk) >= w->history.span.latest_time)
            refresh_view(w);
        else
            close_view(w);
        return;
    }
    petal_options options = workload_any_options(w);
    options.read_only = true;
    options.shared = false;
    store view = {w->store.disk, NULL};
    if (!succeeded(w, store_try_open(&view, &options, &error), &error))
        return;
    w->view.db = view.db;
    w->view.state.now = disk_time(view.disk);
    match(w, &w->view);
}

/* Taking a snapshot makes a handle read the clock. */
static void look_at_clock(model_reader *reader)
{
    petal_snapshot *snapshot = NULL;
    if (reader->db)
        EXPECT_OK_SPARED(petal_snapshot_new(reader->db, &snapshot, &error));
    petal_snapshot_free(snapshot);
    model_read_clock(&reader->state);
}

static void step_clock(workload *w)
{
    uint64_t time = disk_time(w->store.disk);
    /* Each handle remembers for itself what it has seen expire. */
    if (test_below(&w->random, 5) == 0 && !w->plan.shared) {
        look_at_clock(&w->live);
        look_at_clock(&w->view);
        time -= test_below(&w->random, 20);
    } else {
        time += test_below(&w->random, 10);
    }
    time = PT_MAX(time, w->earliest_time);
    pthread_mutex_lock(&w->mutex);
    w->history.span.latest_time = PT_MAX(w->history.span.latest_time, time);
    disk_set_time(w->store.disk, time);
    pthread_mutex_unlock(&w->mutex);
}

static petal_status compact_some(workload *w, petal_error *error)
{
    const model_key bound = model_any_key(&w->history.keys, &w->random);
    const petal_read_options *const ranges[] = {NULL, PETAL_READ(.lower = model_slice(&bound)),
                                                PETAL_READ(.upper = model_slice(&bound))};
    const size_t kind = test_below(&w->random, 4);
    if (kind == 3)
        return petal_rewrite_tables(w->store.db, error);
    const petal_read_options *range = ranges[kind];
    return range ? petal_compact_range(w->store.db, range, error) : petal_compact(w->store.db, error);
}

static void step_background_work(workload *w)
{
    petal_error error = {0};
    petal_stats *stats = NULL;
    const size_t kind = test_below(&w->random, 10);
    w->death.may_come = true;
    if (kind < 4 && succeeded(w, petal_flush(w->store.db, &error), &error))
        make_durable(w);
    if (kind == 4)
        (void)succeeded(w, compact_some(w, &error), &error);
    if (kind == 5)
        (void)succeeded(w, petal_preload(w->store.db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, &error),
                        &error);
    if (kind == 6)
        (void)succeeded(w, petal_stats_new(w->store.db, &stats, &error), &error);
    if (kind > 6)
        (void)succeeded(w, petal_wait_idle(w->store.db, &error), &error);
    petal_stats_free(stats);
}

static void step_reopen(workload *w)
{
    const size_t kind = test_below(&w->random, 4);
    if (kind < 2 || w->stay_on_disk)
        close_store(w);
    else
        crash_store(w, kind == 2 ? HISTORY_KILL : pt_random(&w->random));
}

static void step(workload *w)
{
    const workload_mix *mix = &w->plan.mix;
    const struct {
        unsigned weight;
        void (*take)(workload *w);
    } kinds[] = {{mix->write, step_write},  {mix->transaction, step_transaction},
                 {mix->read, step_read},    {mix->snapshot, step_snapshot},
                 {mix->walk, step_walk},    {mix->view, step_view},
                 {mix->clock, step_clock},  {mix->background_work, step_background_work},
                 {mix->reopen, step_reopen}};
    size_t total = 0;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        total += kinds[i].weight;
    size_t kind = 0;
    for (size_t ticket = test_below(&w->random, total); ticket >= kinds[kind].weight; kind++)
        ticket -= kinds[kind].weight;
    kinds[kind].take(w);
}

/* ---- The workload ---- */

workload *workload_new(workload_plan plan, uint64_t seed)
{
    workload *w = calloc(1, sizeof *w);
    EXPECT(w && pthread_mutex_init(&w->mutex, NULL) == 0);
    w->plan = plan;
    w->random = pt_mix(seed);
    w->crash_random = pt_mix(~seed);
    w->store.disk = disk_new(seed);
    model_keys_init(&w->history.keys, plan.keys, &w->random);
    w->history.keys.plain = plan.plain;
    w->history.keys.bulky = plan.bulky;
    w->history.keys.formats = plan.formats;
    w->history.keys.warm = plan.warm;
    w->live.keys = w->view.keys = &w->history.keys;
    w->history.span.latest_time = DISK_FIRST_TIME;
    propose(w, &w->live.state);
    return w;
}

void workload_watch(workload *w, disk_watcher *watcher, void *context)
{
    w->watcher = watcher;
    w->watcher_context = context;
    disk_watch(w->store.disk, watcher, context);
}

enum { STEPS_PER_TICK = 4 }; /* Few enough that some ticks see no write. */

void workload_run(workload *w, size_t steps)
{
    for (; steps; steps--) {
        test_context("%s step %" PRIu64, w->title, ++w->steps);
        if (w->plan.shared && test_below(&w->random, 2))
            switch_to(w, test_below(&w->random, WORKLOAD_PEERS));
        if (w->store.db)
            step(w);
        else
            open_store(w);
        if (w->death.has_come)
            survive_death(w);
        if (w->plan.threads && w->store.db && w->steps % STEPS_PER_TICK == 0)
            store_begin_tick(&w->store);
        w->live.state.now = w->view.state.now = disk_time(w->store.disk);
        workload_check_crashes(w);
    }
}

void workload_finish(workload *w)
{
    w->tolerated = PETAL_OK;
    w->death.calls = 0;
    test_context("%s finishing", w->title);
    if (!w->store.db)
        open_store(w);
    step_write(w);
    EXPECT_OK(model_check_every_key(&w->live, &error));
    for (size_t i = 0; i < WORKLOAD_SNAPSHOTS; i++)
        if (w->snapshots[i].snapshot)
            EXPECT_OK(model_check_every_key(&w->snapshots[i], &error));
    if (w->view.db)
        step_view(w);
    close_store(w);
    for (size_t i = 0; i < WORKLOAD_PEERS; i++) {
        switch_to(w, i);
        if (w->store.db) {
            EXPECT_OK(model_check_every_key(&w->live, &error));
            close_store(w);
        }
    }
    (void)workload_crash(w, DISK_REMOVE, "nothing, after the close");
    workload_check_crashes(w);
}

void workload_free(workload *w)
{
    disk_watch(w->store.disk, NULL, NULL);
    drop_readers(w);
    close_view(w);
    abandon_peers(w);
    store_free(&w->store);
    for (size_t i = 0; i < w->crashes.count; i++)
        disk_free(w->crashes.items[i].crash.disk);
    free(w->crashes.items);
    free(w->history.states.items);
    pthread_mutex_destroy(&w->mutex);
    free(w);
}
