#include "support/model_io.h"

#include "base/error.h"
#include "base/slice.h"
#include "support/test.h"

#include "db/db.h"
#include <petal/inspect.h>

#include <stdio.h>
#include <stdlib.h>

#define MAX_MANY 80

petal_write_options model_expiry(const petal_db *db, const model_edit *edit)
{
    const uint64_t now = db->state.folder.vfs->now(db->state.folder.vfs);
    const uint64_t time = 1000 * edit->expires_at;
    return time > now && edit->value_seed % 2 ? *PETAL_WRITE(.ttl_ms = time - now - edit->value_seed % 1000)
                                              : *PETAL_WRITE(.expires_at = edit->expires_at);
}

/* To the batch if there is one, or else to the store. */
static petal_status send_edit(petal_db *db, petal_batch *batch, const model_edit *edit, bool sync,
                              petal_error *error)
{
    /* A batch would count a .ttl_ms from the real clock. */
    petal_write_options chosen =
        batch ? *PETAL_WRITE(.expires_at = edit->expires_at) : model_expiry(db, edit);
    chosen.sync = sync;
    chosen.if_absent = edit->if_absent;
    const petal_write_options *options = &chosen;
    const petal_slice key = model_slice(&edit->key);
    const petal_slice upper = model_slice(&edit->upper);
    uint8_t room[MODEL_MAX_VALUE_SIZE];
    switch (edit->verb) {
    case MODEL_PUT:
        return batch ? petal_batch_put(batch, options, key, model_value(edit->value_seed, room), error)
                     : petal_put(db, options, key, model_value(edit->value_seed, room), error);
    case MODEL_DELETE:
        return batch ? petal_batch_delete(batch, options, key, error) : petal_delete(db, options, key, error);
    case MODEL_DELETE_RANGE:
        return batch ? petal_batch_delete_range(batch, options, key, upper, error)
                     : petal_delete_range(db, options, key, upper, error);
    case MODEL_DELETE_FROM:
        return batch ? petal_batch_delete_from(batch, options, key, error)
                     : petal_delete_from(db, options, key, error);
    default:
        return batch ? petal_batch_delete_prefix(batch, options, key, error)
                     : petal_delete_prefix(db, options, key, error);
    }
}

static petal_status send_ingest(petal_db *db, const model_write *write, petal_error *error)
{
    petal_ingest *ingest = NULL;
    uint8_t room[MODEL_MAX_VALUE_SIZE];
    petal_status status = petal_ingest_new(db, NULL, &ingest, error);
    for (const model_edit *edit = write->edits; status == PETAL_OK && edit < write->edits + write->count;
         edit++) {
        const petal_write_options options = model_expiry(db, edit);
        status = petal_ingest_put(ingest, &options, model_slice(&edit->key),
                                  model_value(edit->value_seed, room), error);
    }
    if (status == PETAL_OK)
        status = petal_ingest_commit(ingest, error);
    petal_ingest_free(ingest);
    return status;
}

static petal_status wrong(petal_error *error, const char *call, petal_slice key, const char *fault)
{
    char hex[2 * 32 + 1] = "";
    for (size_t i = 0; i < PT_MIN(key.size, 32); i++)
        (void)snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)key.data)[i]);
    return pt_error_set(error, MODEL_WRONG, "%s: the key x'%s' %s", call, hex, fault);
}

static petal_status send_many(petal_db *db, const model_write *write, petal_error *error)
{
    uint8_t *room = malloc(MODEL_MAX_EDITS * MODEL_MAX_VALUE_SIZE);
    EXPECT(room);
    petal_slice keys[MODEL_MAX_EDITS];
    petal_slice values[MODEL_MAX_EDITS];
    petal_status results[MODEL_MAX_EDITS];
    for (size_t i = 0; i < write->offered; i++) {
        keys[i] = model_slice(&write->offers[i].key);
        values[i] = model_value(write->offers[i].value_seed, room + i * MODEL_MAX_VALUE_SIZE);
    }
    petal_write_options options = model_expiry(db, &write->offers[0]);
    options.sync = write->sync;
    options.if_absent = write->offers[0].if_absent;
    const petal_status status = petal_put_many(db, &options, write->offered, keys, values, results, error);
    free(room);
    for (size_t i = 0; i < write->offered; i++)
        if (results[i] != (status == PETAL_OK ? write->results[i] : status))
            return wrong(error, "petal_put_many", keys[i], "has a wrong result");
    return status;
}

petal_status model_send(petal_db *db, const model_write *write, petal_error *error)
{
    if (write->offered)
        return send_many(db, write, error);
    if (write->ingest)
        return send_ingest(db, write, error);
    if (!write->batch)
        return send_edit(db, NULL, &write->edits[0], write->sync, error);
    petal_batch *batch = NULL;
    petal_status status = petal_batch_new(&batch, error);
    for (size_t i = 0; status == PETAL_OK && i < write->count; i++)
        status = send_edit(db, batch, &write->edits[i], false, error);
    if (status == PETAL_OK)
        status = petal_write(db, PETAL_WRITE(.sync = write->sync), batch, error);
    petal_batch_free(batch);
    return status;
}

petal_status model_judge(const char *call, petal_slice key, model_cell expected, petal_status status,
                         const petal_slice *value, const uint64_t *expires_at, petal_error *error)
{
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        return status;
    if ((status == PETAL_OK) != (expected.digest != 0))
        return wrong(error, call, key, expected.digest ? "is missing" : "should be absent");
    if (value && (expected.digest ? model_digest(*value) != expected.digest : value->size != 0))
        return wrong(error, call, key, "has a wrong value");
    if (expires_at && expected.digest && *expires_at != expected.expires_at)
        return wrong(error, call, key, "has a wrong expiry time");
    return PETAL_OK;
}

static model_cell expected_of(const model_reader *reader, petal_slice key)
{
    return model_visible(reader->keys, &reader->state, model_find(reader->keys, key));
}

static petal_status scan_into(model_reader *reader, petal_iter *iter, petal_error *error)
{
    size_t first_free = 0;
    petal_status status = petal_iter_first(iter, error);
    for (; status == PETAL_OK; status = petal_iter_next(iter, error)) {
        const size_t index = model_find(reader->keys, petal_iter_key(iter));
        if (index == reader->keys->count || index < first_free)
            return wrong(error, "scan", petal_iter_key(iter), "was never written, or is out of order");
        reader->state.cells[index] = (model_cell){.digest = model_digest(petal_iter_value(iter)),
                                                  .expires_at = petal_iter_expiry(iter)};
        first_free = index + 1;
    }
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status model_observe(model_reader *reader, petal_error *error)
{
    memset(reader->state.cells, 0, sizeof reader->state.cells);
    petal_iter *iter = NULL;
    TRY(petal_iter_new(reader->db, PETAL_READ(.snapshot = reader->snapshot), &iter, error));
    const petal_status status = scan_into(reader, iter, error);
    petal_iter_free(iter);
    return status;
}

petal_status model_check_key(const model_reader *reader, const petal_read_options *options, petal_slice key,
                             petal_error *error)
{
    const model_cell expected = expected_of(reader, key);
    if (expected.digest && !petal_may_contain(reader->db, options, key))
        return wrong(error, "petal_may_contain", key, "is missing");
    petal_buffer buffer = {0};
    uint64_t expires_at = 0;
    petal_status status = petal_get_with_expiry(reader->db, options, key, &buffer, &expires_at, error);
    status = model_judge("petal_get", key, expected, status, &(petal_slice){buffer.data, buffer.size},
                         &expires_at, error);
    petal_buffer_free(&buffer);
    return status;
}

petal_status model_check_every_key(const model_reader *reader, petal_error *error)
{
    const petal_read_options *options = PETAL_READ(.snapshot = reader->snapshot);
    for (size_t i = 0; i < reader->keys->count; i++) {
        const petal_slice key = model_slice(&reader->keys->sorted[i]);
        if (reader->keys->warm && i % 32 == 0)
            TRY(petal_preload_key(reader->db, key, error));
        if (reader->keys->warm)
            TRY(model_judge("petal_get", key, expected_of(reader, key),
                            petal_get(reader->db, options, key, NULL, error), NULL, NULL, error));
        TRY(model_check_key(reader, options, key, error));
    }
    return PETAL_OK;
}

static petal_status check_many(const model_reader *reader, const petal_read_options *options,
                               uint64_t *random, petal_error *error)
{
    model_key keys[MAX_MANY];
    petal_slice slices[MAX_MANY];
    petal_buffer values[MAX_MANY] = {0};
    petal_status results[MAX_MANY];
    const size_t count = test_below(random, test_below(random, 8) ? 8 : MAX_MANY);
    const bool with_values = test_below(random, 4);
    for (size_t i = 0; i < MAX_MANY; i++) {
        keys[i] = i < count ? model_any_key(reader->keys, random) : (model_key){0};
        slices[i] = model_slice(&keys[i]);
    }
    const petal_status status =
        petal_get_many(reader->db, options, count, slices, with_values ? values : NULL, results, error);
    petal_status verdict = PETAL_OK;
    for (size_t i = 0; i < count; i++) {
        const petal_slice value = {values[i].data, values[i].size};
        const bool answered = results[i] == PETAL_OK || results[i] == PETAL_NOT_FOUND;
        if (!answered && results[i] != status)
            verdict = wrong(error, "petal_get_many", slices[i], "has a failure of its own");
        else if (answered && verdict == PETAL_OK)
            verdict = model_judge("petal_get_many", slices[i], expected_of(reader, slices[i]), results[i],
                                  with_values ? &value : NULL, NULL, error);
        petal_buffer_free(&values[i]);
    }
    return verdict != PETAL_OK ? verdict : status;
}

static petal_status check_trace(const model_reader *reader, const petal_read_options *options,
                                petal_slice key, petal_error *error)
{
    petal_trace *trace = NULL;
    TRY(petal_trace_new(reader->db, options, key, &trace, error));
    const petal_slice value = petal_trace_value(trace);
    const petal_status status =
        model_judge("petal_trace_new", key, expected_of(reader, key),
                    petal_trace_found(trace) ? PETAL_OK : PETAL_NOT_FOUND, &value, NULL, error);
    petal_trace_free(trace);
    return status;
}

static petal_read_options any_options(const model_reader *reader, uint64_t *random)
{
    petal_read_options options = *PETAL_READ(.snapshot = reader->snapshot);
    options.ignore_filters = test_below(random, 8) == 0;
    options.skip_cache = test_below(random, 8) == 0;
    return options;
}

petal_status model_check_any_read(const model_reader *reader, uint64_t *random, petal_error *error)
{
    petal_read_options options = any_options(reader, random);
    const model_key any = model_any_key(reader->keys, random);
    const petal_slice key = model_slice(&any);
    uint64_t bytes = 0;
    model_walk walk;
    if (reader->keys->warm && test_below(random, 8) == 0)
        TRY(petal_preload_key(reader->db, key, error));
    switch (test_below(random, 12)) {
    case 0:
        return check_trace(reader, &options, key, error);
    case 1:
        options.lower = key;
        return petal_estimate_size(reader->db, &options, &bytes, error);
    case 2:
        return model_judge("petal_get", key, expected_of(reader, key),
                           petal_get(reader->db, &options, key, NULL, error), NULL, NULL, error);
    case 3:
    case 4:
        return check_many(reader, &options, random, error);
    case 5:
    case 6:
    case 7:
        break;
    default:
        return model_check_key(reader, &options, key, error);
    }
    TRY(model_walk_init(&walk, reader, random, error));
    const petal_status status = model_walk_on(&walk, 1 + test_below(random, 30), random, error);
    model_walk_deinit(&walk);
    return status;
}

/* Gives the twin random bounds, and the iterator too; with no iterator yet, makes one. */
static petal_status bound_walk(model_walk *walk, const model_reader *reader, uint64_t *random,
                               petal_error *error)
{
    const model_keys *keys = walk->keys;
    const model_key lower = model_any_key(keys, random);
    const model_key upper = model_any_key(keys, random);
    const model_key prefix = model_any_prefix(keys, random);
    petal_read_options options = reader ? any_options(reader, random) : *PETAL_READ(.skip_cache = false);
    const size_t odds = keys->formats ? 2 : 4;
    if (test_below(random, odds) == 0)
        options.lower = model_slice(&lower);
    if (test_below(random, odds) == 0)
        options.upper = model_slice(&upper);
    if (test_below(random, 3) == 0)
        options.prefix = model_slice(&prefix);
    options.keys_only = walk->keys_only;
    TRY(reader ? petal_iter_new(reader->db, &options, &walk->iter, error)
               : petal_iter_set_bounds(walk->iter, &options, error));

    walk->state = (model_state){0};
    walk->position = keys->count;
    walk->failed = false;
    const size_t end = options.upper.data ? model_seek(keys, options.upper) : keys->count;
    for (size_t i = model_seek(keys, options.lower); i < end; i++) {
        model_cell *cell = &walk->state.cells[i];
        if (pt_slice_starts_with(model_slice(&keys->sorted[i]), options.prefix))
            *cell = model_visible(keys, &walk->unbounded, i);
        if (cell->digest && walk->keys_only)
            cell->digest = model_digest(pt_slice("", 0));
    }
    return PETAL_OK;
}

petal_status model_walk_init(model_walk *walk, const model_reader *reader, uint64_t *random,
                             petal_error *error)
{
    *walk = (model_walk){.keys = reader->keys,
                         .unbounded = reader->state,
                         .keys_only = reader->keys->formats && test_below(random, 4) == 0};
    return bound_walk(walk, reader, random, error);
}

static size_t first_from(const model_walk *walk, size_t index)
{
    while (index < walk->keys->count && !walk->state.cells[index].digest)
        index++;
    return index;
}

static size_t last_before(const model_walk *walk, size_t index)
{
    while (index && !walk->state.cells[index - 1].digest)
        index--;
    return index ? index - 1 : walk->keys->count;
}

typedef enum move { MOVE_FIRST, MOVE_LAST, MOVE_SEEK, MOVE_SEEK_BEFORE, MOVE_NEXT, MOVE_PREV } move;

static petal_status make_move(model_walk *walk, move kind, petal_slice target, petal_error *error)
{
    const size_t none = walk->keys->count;
    switch (kind) {
    case MOVE_FIRST:
        walk->position = first_from(walk, 0);
        return petal_iter_first(walk->iter, error);
    case MOVE_LAST:
        walk->position = last_before(walk, none);
        return petal_iter_last(walk->iter, error);
    case MOVE_SEEK:
        walk->position = first_from(walk, model_seek(walk->keys, target));
        return petal_iter_seek(walk->iter, target, error);
    case MOVE_SEEK_BEFORE:
        walk->position = last_before(walk, model_seek(walk->keys, target));
        return petal_iter_seek_before(walk->iter, target, error);
    case MOVE_NEXT:
        walk->position = walk->position == none ? none : first_from(walk, walk->position + 1);
        return petal_iter_next(walk->iter, error);
    default:
        walk->position = walk->position == none ? none : last_before(walk, walk->position);
        return petal_iter_prev(walk->iter, error);
    }
}

static petal_status check_move(model_walk *walk, move kind, petal_slice target, petal_error *error)
{
    static const char *const names[] = {"first", "last", "seek", "seek_before", "next", "prev"};
    const petal_status status = make_move(walk, kind, target, error);
    const bool placed = walk->position < walk->keys->count;
    const petal_slice expected = placed ? model_slice(&walk->keys->sorted[walk->position]) : petal_str("");
    const petal_slice key = petal_iter_key(walk->iter);
    const petal_slice value = petal_iter_value(walk->iter);
    const uint64_t expires_at = petal_iter_expiry(walk->iter);
    walk->failed = status != PETAL_OK && status != PETAL_NOT_FOUND;
    if (walk->failed && petal_iter_next(walk->iter, NULL) != status)
        return wrong(error, names[kind], key, "follows a failure");
    if (status == PETAL_OK && !pt_slice_equal(key, expected))
        return wrong(error, names[kind], key, "is not the one to land on");
    return model_judge(names[kind], placed ? expected : key,
                       model_visible(walk->keys, &walk->state, walk->position), status, &value, &expires_at,
                       error);
}

petal_status model_walk_on(model_walk *walk, size_t moves, uint64_t *random, petal_error *error)
{
    const size_t forward_eighths = test_below(random, 9);
    for (; moves; moves--) {
        if (walk->keys->formats && test_below(random, 10) == 0)
            TRY(bound_walk(walk, NULL, random, error));
        const bool placed = walk->position < walk->keys->count;
        const bool jumps = walk->failed || test_below(random, 12) < (placed ? 1U : 10U);
        const move step = test_below(random, 8) < forward_eighths ? MOVE_NEXT : MOVE_PREV;
        const move kind = jumps ? (move)test_below(random, MOVE_NEXT) : step;
        const model_key target = model_any_key(walk->keys, random);
        /* A caller may seek to the iterator's own key, which the move overwrites. */
        const bool own = placed && !walk->failed && test_below(random, 4) == 0;
        TRY(check_move(walk, kind, own ? petal_iter_key(walk->iter) : model_slice(&target), error));
    }
    return PETAL_OK;
}

void model_walk_deinit(model_walk *walk)
{
    petal_iter_free(walk->iter);
    walk->iter = NULL;
}
