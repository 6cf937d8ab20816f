#include "support/history.h"

#include "base/error.h"
#include "base/hash.h"
#include "db/open.h"
#include "format/file_header.h"
#include "support/store.h"
#include "verify/verify.h"

/* The first key on which `seen` rules `state` out, or the number of keys. */
static size_t first_difference(const model_keys *keys, const model_state *state, const model_state *seen,
                               uint64_t latest_time)
{
    for (size_t i = 0; i < keys->count; i++) {
        const model_cell cell = state->cells[i];
        const model_cell shown = seen->cells[i];
        const bool may_be_absent = !cell.digest || (cell.expires_at && cell.expires_at <= latest_time);
        const bool may_be_shown = !cell.expires_at || cell.expires_at > seen->now;
        if (shown.digest ? !may_be_shown || shown.digest != cell.digest || shown.expires_at != cell.expires_at
                         : !may_be_absent)
            return i;
    }
    return keys->count;
}

petal_status history_match(const history *h, history_span span, model_reader *reader, petal_error *error)
{
    TRY(model_observe(reader, error));
    model_state *seen = &reader->state;
    for (size_t index = span.end; index-- > 0;) {
        const model_state *state = &h->states.items[index];
        if (first_difference(&h->keys, state, seen, span.latest_time) < h->keys.count)
            continue;
        if (index < span.current)
            return pt_error_set(error, MODEL_WRONG, "%zu acknowledged writes are lost", span.current - index);
        /* What has expired for this handle may be seen by another, after the clock steps back. */
        for (size_t i = 0; i < h->keys.count; i++) {
            if (state->cells[i].expires_at && !seen->cells[i].digest) {
                seen->cells[i] = state->cells[i];
                seen->cells[i].expired = true;
            }
        }
        return PETAL_OK;
    }
    return pt_error_set(error, MODEL_WRONG,
                        "the store holds no prefix of its history; key %zu differs from the last",
                        first_difference(&h->keys, &h->states.items[span.current], seen, span.latest_time));
}

crash crash_of(disk *d, history_span span, uint64_t seed)
{
    if (seed == HISTORY_KILL)
        return (crash){disk_after_kill(d), span};
    span.current = span.durable;
    return (crash){disk_after_power_cut(d, seed), span};
}

typedef struct recovery {
    const history *history;
    store store;
    history_span span;
    model_reader reader;
    uint64_t *random;
    crash_counts *counts;
    LIST(crash) crashes; /* Of the recovery itself. */
} recovery;

static int crash_again(void *context, disk_call call, const char *name)
{
    (void)name;
    recovery *r = context;
    if (call & DISK_CHANGES) {
        const uint64_t seed = test_below(r->random, 4) ? pt_random(r->random) : HISTORY_KILL;
        const crash again = crash_of(r->store.disk, r->span, seed);
        *LIST_ADD(&r->crashes) = again;
        r->counts->recovery_points++;
    }
    return 0;
}

static petal_status open_store(recovery *r, bool read_only, petal_error *error)
{
    const petal_status status =
        store_try_open(&r->store,
                       PETAL_OPTIONS(.create = !r->span.created, .read_only = read_only, .no_threads = true,
                                     .cache_size = 16384, .mapped = test_below(r->random, 2) == 0),
                       error);
    r->reader.db = r->store.db;
    r->reader.state.now = disk_time(r->store.disk);
    return status;
}

static petal_status close_store(recovery *r, petal_error *error)
{
    const petal_status status = petal_close(r->store.db, error);
    r->store.db = NULL;
    return status;
}

/* On a disk of its own, since a backup's syncs would save what the crash has left unsynced. */
static petal_status check_backup(const recovery *r, petal_error *error)
{
    store source = {disk_after_kill(r->store.disk), NULL};
    const petal_options *options = PETAL_OPTIONS(.read_only = true, .cache_size = 16384);
    model_reader copy = r->reader;
    copy.db = NULL;
    store_open(&source, options);
    petal_status status = petal_backup(source.db, "copy", error);
    if (status == PETAL_OK)
        status = pt_db_open(disk_vfs(source.disk), "copy", options, &copy.db, error);
    if (status == PETAL_OK)
        status = model_check_every_key(&copy, error);
    (void)petal_close(copy.db, NULL);
    store_free(&source);
    return pt_error_wrap(error, status, "in a backup");
}

/* What a crash leaves is no damage, and can be read, verified and backed up as it lies. */
static petal_status look_read_only(recovery *r, petal_error *error)
{
    TRY(open_store(r, true, error));
    TRY(history_match(r->history, r->span, &r->reader, error));
    TRY(close_store(r, error));
    const size_t extra = test_below(r->random, 16);
    if (extra == 0)
        TRY(pt_verify(disk_vfs(r->store.disk), STORE_PATH, NULL, NULL, error));
    if (extra == 1)
        TRY(check_backup(r, error));
    return disk_count(r->store.disk).changes ? pt_error_set(error, MODEL_WRONG, "a read-only handle wrote")
                                             : PETAL_OK;
}

/* A file whose file header a power cut has garbled could be anyone's, so the store must leave it. */
static size_t count_with_header(const store *s, const char *suffix)
{
    const size_t count = store_count_files(s, suffix);
    disk_path *paths = calloc(count + 1, sizeof *paths);
    EXPECT(paths && disk_list(s->disk, STORE_PATH, suffix, paths, count) == count);
    size_t with_header = 0;
    for (size_t i = 0; i < count; i++) {
        pt_file_id named = {0};
        pt_file_id id = {0};
        with_header += pt_file_name_parse(paths[i].text + sizeof STORE_PATH, &named) &&
                       pt_file_header_decode(disk_get(s->disk, paths[i].text), &id, NULL) == PETAL_OK &&
                       id.number == named.number;
    }
    free(paths);
    return with_header;
}

static petal_status write_and_cut_again(recovery *r, petal_error *error)
{
    model_write write;
    do
        model_any_write(r->reader.keys, r->reader.state.now, r->random, &write);
    while (model_apply(r->reader.keys, &r->reader.state, &write) != PETAL_OK);
    write.sync = true;
    TRY(model_send(r->store.db, &write, error));
    store_cut_power(&r->store, pt_random(r->random));
    r->span.created = true;
    TRY(open_store(r, true, error));
    return model_check_every_key(&r->reader, error);
}

static petal_status recover(recovery *r, unsigned depth, petal_error *error)
{
    if (r->span.created && test_below(r->random, 4) == 0)
        TRY(look_read_only(r, error));
    if (depth < 2 && test_below(r->random, 48) == 0)
        disk_watch(r->store.disk, crash_again, r);
    const petal_status status = open_store(r, false, error);
    disk_watch(r->store.disk, NULL, NULL);
    TRY(status);
    TRY(history_match(r->history, r->span, &r->reader, error));

    const petal_store_stats stats = store_stats(r->store.db);
    if (count_with_header(&r->store, ".sst") != stats.tables || count_with_header(&r->store, ".wal") ||
        store_count_files(&r->store, ".tmp"))
        return pt_error_set(error, MODEL_WRONG, "recovery left a stray file");
    r->counts->recoveries++;
    r->counts->torn_logs += stats.dropped_log_bytes > 0;
    return test_below(r->random, 4) ? model_check_every_key(&r->reader, error)
                                    : write_and_cut_again(r, error);
}

static petal_status check_at_depth(const history *h, crash c, unsigned depth, uint64_t *random,
                                   crash_counts *counts, petal_error *error)
{
    recovery r = {
        .history = h, .store = {c.disk, NULL}, .span = c.span, .reader.keys = &h->keys, .counts = counts};
    r.random = random;
    petal_status status = recover(&r, depth, error);
    const petal_status closed = close_store(&r, status == PETAL_OK ? error : NULL);
    status = status == PETAL_OK ? closed : status;
    disk_free(r.store.disk);
    for (size_t i = 0; i < r.crashes.count; i++) {
        if (status != PETAL_OK) {
            disk_free(r.crashes.items[i].disk);
            continue;
        }
        status = check_at_depth(h, r.crashes.items[i], depth + 1, random, counts, error);
        pt_error_prepend(error, status, "after a crash at change %zu of recovery", i + 1);
    }
    free(r.crashes.items);
    return status;
}

petal_status crash_check(const history *h, crash c, uint64_t *random, crash_counts *counts,
                         petal_error *error)
{
    return check_at_depth(h, c, 0, random, counts, error);
}
