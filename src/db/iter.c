/* The public iterator: it checks its arguments, keeps its view alive, and remembers how its last move ended.
 * The moves themselves are in tree/mvcc_iterator.c. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"
#include "tree/mvcc_iterator.h"

struct petal_iter {
    petal_db *db;
    pt_view *view;
    pt_mvcc_iter mvcc;
    size_t run_count; /* Among its sources. */
    petal_slice prefix;
    pt_buffer bound_bytes, prefix_end;
    pt_buffer target;

    petal_status status; /* Of the last move. */
    petal_error failure;
};

static inline petal_status finish_move(petal_iter *iter, petal_status status, petal_error *error)
{
    iter->status = status;
    return status == PETAL_OK || status == PETAL_NOT_FOUND ? status : pt_error_copy(error, &iter->failure);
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
    if (iter->run_count > 1)
        pt_counter_add(&iter->db->readers.extra_seeks, iter->run_count - 1);
}

static petal_status seek(petal_iter *iter, petal_slice key, petal_error *error)
{
    count_seek(iter);
    return finish_move(iter, pt_mvcc_iter_seek(&iter->mvcc, key, &iter->failure), error);
}

static petal_status seek_before(petal_iter *iter, const petal_slice *key, petal_error *error)
{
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
    return finish_move(iter, pt_mvcc_iter_next(&iter->mvcc, &iter->failure), error);
}

petal_status petal_iter_prev(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    TRY(finish_move(iter, iter->status, error));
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

uint64_t petal_iter_expiry(const petal_iter *iter)
{
    return on_entry(iter) ? iter->mvcc.expires_at : 0;
}

/* ---- Making and freeing ---- */

/* Points the options' bounds at copies. */
static petal_status copy_bounds(petal_iter *iter, petal_read_options *options, petal_error *error)
{
    petal_slice *const bounds[] = {&options->lower, &options->upper, &options->prefix};
    size_t size = 0;
    bool any = false;
    for (size_t i = 0; i < 3; i++) {
        TRY(pt_check_slice(*bounds[i], "bound", PETAL_MAX_VALUE_SIZE, error));
        size += bounds[i]->size;
        any = any || bounds[i]->data;
    }
    if (any && !pt_buffer_reserve(&iter->bound_bytes, size))
        return pt_error_no_memory(error);
    for (size_t i = 0; i < 3; i++) {
        if (bounds[i]->data) {
            const uint8_t *copy = iter->bound_bytes.data + iter->bound_bytes.size;
            pt_buffer_append(&iter->bound_bytes, *bounds[i]);
            bounds[i]->data = copy;
        }
    }
    iter->prefix = options->prefix;
    return pt_read_options_bounds(options, &iter->prefix_end, &iter->mvcc.bounds, error);
}

static petal_status add_sources(petal_iter *iter, const petal_read_options *options, petal_error *error)
{
    const pt_version *version = iter->view->version;
    iter->mvcc.merge = pt_merging_iter_new(PT_MEMTABLES + version->run_count);
    if (!iter->mvcc.merge)
        return pt_error_no_memory(error);
    for (unsigned m = 0; m < PT_MEMTABLES; m++) {
        pt_memtable *memtable = iter->view->memtables[m];

        if (pt_memtable_has_keys(memtable))
            TRY(pt_merging_iter_take(iter->mvcc.merge, pt_memtable_cursor_new(memtable), error));
    }
    const pt_read_mode mode = options->skip_cache ? PT_READ_UNCACHED : PT_READ_CACHED;
    const petal_slice *prefix = iter->prefix.size && !options->ignore_filters ? &iter->prefix : NULL;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_run_within(&version->runs[r], &iter->mvcc.bounds);
        iter->run_count += span.begin < span.end;
        if (span.begin < span.end)
            TRY(pt_merging_iter_take(iter->mvcc.merge,
                                     pt_run_cursor_new(&version->runs[r], span, mode, prefix), error));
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
    TRY(pt_db_check(db, error));
    TRY(pt_read_options_read(db, options, &checked, error));
    petal_iter *iter = pt_alloc_zeroed(1, sizeof *iter);
    if (!iter)
        return pt_error_no_memory(error);

    pt_counter_add(&db->iterators, 1);
    iter->db = db;
    iter->status = PETAL_NOT_FOUND;
    iter->view = pt_db_ref_view(db, checked.snapshot); /* Before the sequence, as for a lookup. */
    iter->mvcc.view = iter->view;
    iter->mvcc.visible = checked.snapshot ? checked.snapshot->sequence : pt_db_sequence(db);
    const uint64_t in_view = pt_view_sequence(iter->view);
    iter->mvcc.visible = PT_MIN(iter->mvcc.visible, in_view);
    iter->mvcc.has_ranges = pt_view_has_ranges(iter->view);
    iter->mvcc.time =
        checked.snapshot ? checked.snapshot->time : pt_clock_read(&db->clock, iter->mvcc.visible);
    petal_status status = copy_bounds(iter, &checked, error);
    if (status == PETAL_OK)
        status = add_sources(iter, &checked, error);
    if (status == PETAL_OK)
        *out = iter;
    else
        petal_iter_free(iter);
    return status;
}

void petal_iter_free(petal_iter *iter)
{
    if (check(iter, NULL) != PETAL_OK)
        return;
    if (iter->mvcc.skipped)
        pt_counter_add(&iter->db->readers.skipped_entries, iter->mvcc.skipped);
    pt_mvcc_iter_deinit(&iter->mvcc);
    pt_buffer_deinit(&iter->bound_bytes);
    pt_buffer_deinit(&iter->prefix_end);
    pt_buffer_deinit(&iter->target);
    pt_view_unref(iter->view);
    /* Released, so that a close that sees no iterator also sees that this one has let go. */
    atomic_fetch_sub_explicit(&iter->db->iterators, 1, memory_order_release);
    pt_free(iter);
}
