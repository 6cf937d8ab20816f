/* The public iterator: it checks its arguments, keeps its view alive, and remembers how its last move ended.
 * The moves themselves are in tree/mvcc_iterator.c. */
#include "db/iter.h"

#include "base/alloc.h"
#include "db/options.h"
#include "db/state/lookups.h"
#include "table/large_value.h"
#include "tree/mvcc_iterator.h"

typedef struct bound_storage {
    pt_buffer bytes, prefix_end;
} bound_storage;

typedef struct run_source {
    pt_cursor *cursor; /* The merging iterator owns it. */
    pt_span span;
} run_source;

struct petal_iter {
    petal_db *db;
    pt_view *view;
    pt_mvcc_iter mvcc;
    /* A transaction's. If it is set, it makes the moves, and `mvcc` only holds the entry. */
    pt_cursor *source;
    size_t run_count; /* Of those that meet the bounds. */
    bound_storage storage[2];
    bool spare_storage; /* The index of the one that the bounds do not use. */
    bool ignore_filters;
    pt_read_mode mode;
    pt_prefix_window window;
    pt_block *large_value;
    pt_buffer target;

    petal_status status; /* Of the last move. */
    petal_error failure;
    run_source runs[]; /* As in the view's version. */
};

/* This comes last in a move, so that only the value that is shown is read. */
static petal_status read_large_value(petal_iter *iter)
{
    TRY(pt_large_value_read(&iter->mvcc.large, iter->mode, PT_NO_SLOT, &iter->large_value, &iter->failure));
    iter->mvcc.value = pt_block_bytes(iter->large_value);
    iter->mvcc.large.table = NULL;
    return PETAL_OK;
}

static inline petal_status finish_move(petal_iter *iter, petal_status status, petal_error *error)
{
    if (iter->mvcc.large.table && status == PETAL_OK)
        status = read_large_value(iter);
    iter->status = status;
    return status == PETAL_OK || status == PETAL_NOT_FOUND ? status : pt_error_copy(error, &iter->failure);
}

static petal_status finish_source_move(petal_iter *iter, petal_status status, petal_error *error)
{
    if (status == PETAL_OK) {
        const pt_entry *entry = iter->source->entry;
        status = pt_buffer_set(&iter->mvcc.key, entry->key, &iter->failure);
        iter->mvcc.value = iter->mvcc.keys_only ? pt_slice("", 0) : entry->value;
        iter->mvcc.expires_at = entry->expires_at;
    }
    return finish_move(iter, status, error);
}

static inline petal_status check(const petal_iter *iter, petal_error *error)
{
    return iter ? pt_db_check(iter->db, error) : pt_error_null(error, "the iterator");
}

/* The caller's key may be our own value, which a seek takes away, so seeks use a copy. */
static petal_status copy_target(petal_iter *iter, petal_slice *key, petal_error *error)
{
    TRY(check(iter, error));
    TRY(pt_check_slice(*key, "key", SIZE_MAX, error));
    if (pt_buffer_set(&iter->target, *key, &iter->failure) != PETAL_OK)
        return finish_move(iter, PETAL_NO_MEMORY, error);
    *key = pt_buffer_slice(&iter->target);
    return PETAL_OK;
}

static void count_seek(const petal_iter *iter)
{
    pt_state_add_waste(&iter->db->state, &iter->db->state.readers.seek_checks,
                       iter->run_count > 1 ? PT_CHECKS_PER_SEEK * (iter->run_count - 1) : 0);
}

static petal_status seek(petal_iter *iter, petal_slice key, petal_error *error)
{
    if (iter->source)
        return finish_source_move(iter, iter->source->calls->seek(iter->source, key, &iter->failure), error);
    count_seek(iter);
    return finish_move(iter, pt_mvcc_iter_seek(&iter->mvcc, key, &iter->failure), error);
}

static petal_status seek_before(petal_iter *iter, const petal_slice *key, petal_error *error)
{
    if (iter->source)
        return finish_source_move(iter, iter->source->calls->seek_before(iter->source, key, &iter->failure),
                                  error);
    count_seek(iter);
    return finish_move(iter, pt_mvcc_iter_seek_before(&iter->mvcc, key, &iter->failure), error);
}

petal_status petal_iter_first(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    return seek(iter, iter->mvcc.bounds.lower, error);
}

petal_status petal_iter_last(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    return seek_before(iter, NULL, error);
}

petal_status petal_iter_seek(petal_iter *iter, petal_slice key, petal_error *error)
{
    TRY(copy_target(iter, &key, error));
    return seek(iter, key, error);
}

petal_status petal_iter_seek_before(petal_iter *iter, petal_slice key, petal_error *error)
{
    TRY(copy_target(iter, &key, error));
    return seek_before(iter, &key, error);
}

petal_status petal_iter_next(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    TRY(finish_move(iter, iter->status, error));
    if (iter->source)
        return finish_source_move(iter, iter->source->calls->next(iter->source, &iter->failure), error);
    return finish_move(iter, pt_mvcc_iter_next(&iter->mvcc, &iter->failure), error);
}

petal_status petal_iter_prev(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    TRY(finish_move(iter, iter->status, error));
    if (iter->source)
        return finish_source_move(iter, iter->source->calls->prev(iter->source, &iter->failure), error);
    return finish_move(iter, pt_mvcc_iter_prev(&iter->mvcc, &iter->failure), error);
}

static bool on_entry(const petal_iter *iter)
{
    return iter && iter->status == PETAL_OK;
}

petal_slice petal_iter_key(const petal_iter *iter)
{
    return on_entry(iter) ? pt_buffer_slice(&iter->mvcc.key) : pt_slice("", 0);
}

petal_slice petal_iter_value(const petal_iter *iter)
{
    return on_entry(iter) ? iter->mvcc.value : pt_slice("", 0);
}

uint64_t pt_iter_expiry(const petal_iter *iter)
{
    return on_entry(iter) ? iter->mvcc.expires_at : 0;
}

uint64_t petal_iter_expiry(const petal_iter *iter)
{
    return pt_time_to_seconds(pt_iter_expiry(iter));
}

/* ---- Making and freeing ---- */

/* Copies the options' bounds to the spare storage, so that the ones in force outlast a failure. */
static petal_status copy_bounds(petal_iter *iter, petal_read_options *options, pt_bounds *out,
                                petal_error *error)
{
    bound_storage *storage = &iter->storage[iter->spare_storage];
    petal_slice *const bounds[] = {&options->lower, &options->upper, &options->prefix};
    size_t size = 0;
    bool any = false;
    for (size_t i = 0; i < 3; i++) {
        TRY(pt_check_slice(*bounds[i], "bound", PETAL_MAX_VALUE_SIZE, error));
        size += bounds[i]->size;
        any = any || bounds[i]->data;
    }
    pt_buffer_clear(&storage->bytes);
    if (any && !pt_buffer_reserve(&storage->bytes, size))
        return pt_error_no_memory(error);
    for (size_t i = 0; i < 3; i++) {
        if (bounds[i]->data) {
            const uint8_t *copy = storage->bytes.data + storage->bytes.size;
            pt_buffer_append(&storage->bytes, *bounds[i]);
            bounds[i]->data = copy;
        }
    }
    return pt_read_options_bounds(options, &storage->prefix_end, out, error);
}

/* A run gets its cursor once the bounds first meet it. */
static petal_status add_run_cursors(petal_iter *iter, const pt_bounds *bounds, petal_error *error)
{
    const pt_version *version = iter->view->version;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = iter->runs[r].span = pt_run_within(&version->runs[r], bounds);
        if (span.begin < span.end && !iter->runs[r].cursor) {
            iter->runs[r].cursor = pt_run_cursor_new(&version->runs[r], (pt_span){0, 0}, iter->mode,
                                                     iter->ignore_filters ? NULL : &iter->window);
            TRY(pt_merging_iter_take(iter->mvcc.merge, iter->runs[r].cursor, error));
        }
    }
    return PETAL_OK;
}

static void use_bounds(petal_iter *iter, const pt_bounds *bounds)
{
    iter->mvcc.bounds = *bounds;
    iter->spare_storage = !iter->spare_storage;
    iter->status = PETAL_NOT_FOUND;
}

static petal_status set_bounds(petal_iter *iter, petal_read_options *options, petal_error *error)
{
    pt_bounds bounds;
    TRY(copy_bounds(iter, options, &bounds, error));
    TRY(add_run_cursors(iter, &bounds, error));

    use_bounds(iter, &bounds);
    pt_prefix_window_reset(&iter->window, &iter->mvcc.bounds);
    iter->run_count = 0;
    for (size_t r = 0; r < iter->view->version->run_count; r++) {
        iter->run_count += iter->runs[r].span.begin < iter->runs[r].span.end;
        if (iter->runs[r].cursor)
            pt_run_cursor_set_span(iter->runs[r].cursor, iter->runs[r].span, iter->mvcc.visible);
    }
    return PETAL_OK;
}

static petal_status set_source_bounds(petal_iter *iter, petal_read_options *options, petal_error *error)
{
    pt_bounds bounds;
    TRY(copy_bounds(iter, options, &bounds, error));
    pt_iter_source *source = (pt_iter_source *)iter->source;
    if (source)
        TRY(source->set_bounds(source, options, error));
    use_bounds(iter, &bounds);
    return PETAL_OK;
}

petal_status petal_iter_set_bounds(petal_iter *iter, const petal_read_options *bounds, petal_error *error)
{
    petal_read_options checked;
    TRY(check(iter, error));
    TRY(pt_read_options_read(iter->db, bounds, &checked, error));
    return (iter->source ? set_source_bounds : set_bounds)(iter, &checked, error);
}

static petal_status add_memtables(petal_iter *iter, petal_error *error)
{
    iter->mvcc.merge = pt_merging_iter_new(PT_MEMTABLES + iter->view->version->run_count);
    if (!iter->mvcc.merge)
        return pt_error_no_memory(error);
    pt_memtable *const *memtables = iter->view->memtables;
    for (unsigned m = 0; m < PT_MEMTABLES; m++) {
        const uint64_t before = m == PT_ACTIVE && memtables[PT_FLUSHING]
                                    ? pt_counter_get(&memtables[PT_FLUSHING]->largest_sequence)
                                    : iter->view->version->sequence;
        if (pt_memtable_has_keys(memtables[m]) && before < iter->mvcc.visible)
            TRY(pt_merging_iter_take(iter->mvcc.merge, pt_memtable_cursor_new(memtables[m]), error));
    }
    return PETAL_OK;
}

petal_status petal_iter_new(petal_db *db, const petal_read_options *options, petal_iter **out,
                            petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_read_options checked;
    TRY(pt_db_begin_read(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    /* The view before the sequence, as for a lookup. */
    pt_view *view = checked.snapshot && checked.snapshot->view ? pt_view_ref(checked.snapshot->view)
                                                               : pt_state_ref_view(&db->state);
    petal_iter *iter = pt_alloc_zeroed(1, sizeof *iter + view->version->run_count * sizeof(run_source));
    if (!iter) {
        pt_view_unref(view);
        return pt_error_no_memory(error);
    }

    pt_counter_add(&db->iterators, 1);
    iter->db = db;
    iter->view = view;
    iter->mode = checked.skip_cache ? PT_READ_UNCACHED : PT_READ_CACHED;
    iter->ignore_filters = checked.ignore_filters;
    iter->mvcc.keys_only = checked.keys_only;
    iter->mvcc.view = iter->view;
    iter->mvcc.visible = checked.snapshot ? checked.snapshot->sequence : pt_state_sequence(&db->state);
    const uint64_t in_view = pt_view_sequence(iter->view);
    iter->mvcc.visible = PT_MIN(iter->mvcc.visible, in_view);
    iter->mvcc.has_ranges = pt_view_has_ranges(iter->view);
    iter->mvcc.time =
        checked.snapshot ? checked.snapshot->time : pt_expiry_for_reads(&db->state, iter->mvcc.visible);
    petal_status status = add_memtables(iter, error);
    if (status == PETAL_OK)
        status = set_bounds(iter, &checked, error);
    if (status == PETAL_OK)
        *out = iter;
    else
        petal_iter_free(iter);
    return status;
}

petal_status pt_iter_wrap(petal_db *db, const petal_read_options *options, pt_iter_source *source,
                          petal_iter **out, petal_error *error)
{
    petal_iter *iter = pt_alloc_zeroed(1, sizeof *iter);
    if (!iter)
        return pt_error_no_memory(error);
    pt_counter_add(&db->iterators, 1);
    iter->db = db;
    iter->mvcc.keys_only = options->keys_only;
    petal_read_options copy = *options;
    const petal_status status = set_source_bounds(iter, &copy, error);
    if (status != PETAL_OK) {
        petal_iter_free(iter);
        return status;
    }
    iter->source = &source->cursor;
    source->bounds = &iter->mvcc.bounds;
    *out = iter;
    return PETAL_OK;
}

void petal_iter_free(petal_iter *iter)
{
    if (check(iter, NULL) != PETAL_OK)
        return;
    pt_state_add_waste(&iter->db->state, &iter->db->state.readers.skipped_entries, iter->mvcc.skipped);
    pt_cursor_free(iter->source);
    pt_mvcc_iter_deinit(&iter->mvcc);
    for (size_t i = 0; i < 2; i++) {
        pt_buffer_deinit(&iter->storage[i].bytes);
        pt_buffer_deinit(&iter->storage[i].prefix_end);
    }
    pt_prefix_window_deinit(&iter->window);
    pt_block_unref(iter->large_value);
    pt_buffer_deinit(&iter->target);
    pt_view_unref(iter->view);
    /* Released, so that a close that sees no iterator also sees that this one has let go. */
    atomic_fetch_sub_explicit(&iter->db->iterators, 1, memory_order_release);
    pt_free(iter);
}
