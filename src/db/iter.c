/* The public iterator. Beneath it is a merge of every entry in a view; it shows, for each key, the newest one
 * that its sequence can see, unless that is deleted or has expired.
 *
 * Going forwards, a key's newest entry comes first, and the merge stays on it. Going backwards it comes last,
 * so the merge has already moved on to an earlier key, and the value is a copy. */
#include "base/alloc.h"
#include "db/db.h"
#include "db/options.h"
#include "entry/merging_iterator.h"

/* After this many dead entries in a row it is worth seeking past the rest, and telling compaction. */
#define MANY_STEPS 32

struct petal_iter {
    petal_db *db;
    pt_view *view;
    pt_merging_iter *merge;
    size_t run_count; /* Among the merge's sources. */
    uint64_t visible;
    pt_timeline time;
    pt_range_tombstones memtable_ranges;
    bool has_ranges;
    pt_bounds bounds;
    petal_slice prefix;
    pt_buffer bound_bytes, prefix_end;

    petal_status status; /* Of the last move. */
    petal_status merge_status;
    pt_buffer target, key;
    petal_slice value;
    pt_buffer value_copy;
    uint64_t expires_at;
    petal_error failure;
};

/* What one move has had to step over. */
typedef struct skipped_entries {
    uint64_t steps;
    uint64_t steps_since_seek;
    pt_counter *blamed;
    const pt_range_tombstone *range; /* That hid the last key, if one did. */
} skipped_entries;

static inline bool is_live(const petal_iter *iter, const pt_entry *entry, skipped_entries *skipped)
{
    skipped->range = NULL;
    if (iter->has_ranges) {
        skipped->range = pt_range_tombstones_find(&iter->memtable_ranges, entry, iter->visible);
        if (!skipped->range)
            skipped->range = pt_range_tombstones_find(&iter->view->version->ranges, entry, iter->visible);
    }
    if (entry->kind != PT_DELETE && !skipped->range && !pt_entry_expired(entry, &iter->time))
        return true;
    skipped->blamed = iter->merge->cursor.stepped_over;
    return false;
}

static inline void report(const petal_iter *iter, const skipped_entries *skipped)
{
    pt_counter *blamed = skipped->blamed ? skipped->blamed : iter->merge->cursor.stepped_over;
    if (skipped->steps >= MANY_STEPS && blamed)
        pt_counter_add(blamed, skipped->steps);
}

/* Seeks past the current key. The next that can exist is the same with a zero byte added. */
static petal_status seek_past_key(petal_iter *iter)
{
    pt_cursor *merge = &iter->merge->cursor;
    iter->key.data[iter->key.size] = 0; /* A buffer always has one byte to spare. */
    return merge->calls->seek(merge, pt_slice(iter->key.data, iter->key.size + 1), &iter->failure);
}

/* From where the merge is, to the next live key. With `has_key`, iter->key is already dealt with. */
static inline petal_status settle_forward(petal_iter *iter, petal_status status, bool has_key,
                                          skipped_entries *skipped)
{
    pt_cursor *merge = &iter->merge->cursor;
    for (unsigned same_key = 0; status == PETAL_OK; skipped->steps++) {
        const pt_entry *entry = merge->entry;
        if (!pt_bounds_end_after(&iter->bounds, entry->key))
            return PETAL_NOT_FOUND;
        if (has_key && pt_slice_equal(entry->key, pt_buffer_slice(&iter->key))) {
            same_key++;
        } else if (entry->sequence <= iter->visible) {
            TRY(pt_buffer_set(&iter->key, entry->key, &iter->failure));
            has_key = true;
            same_key = 0;
            if (is_live(iter, entry, skipped)) {
                iter->value = entry->value;
                iter->expires_at = entry->expires_at;
                return PETAL_OK;
            }
        }
        if (same_key == MANY_STEPS) {
            same_key = 0;
            status = seek_past_key(iter);
        } else if (skipped->range && ++skipped->steps_since_seek % MANY_STEPS == 0) {
            status = pt_merging_iter_skip_range(iter->merge, skipped->range, &iter->failure);
        } else {
            status = merge->calls->next(merge, &iter->failure);
        }
    }
    return status;
}

/* From where the merge is, back to the next live key. */
static petal_status settle_backward(petal_iter *iter, skipped_entries *skipped)
{
    pt_cursor *merge = &iter->merge->cursor;
    bool live = false; /* The newest visible entry, so far, of iter->key. */
    for (; iter->merge_status == PETAL_OK; skipped->steps++) {
        const pt_entry *entry = merge->entry;
        if ((live && !pt_slice_equal(entry->key, pt_buffer_slice(&iter->key))) ||
            pt_slice_compare(entry->key, iter->bounds.lower) < 0)
            return live ? PETAL_OK : PETAL_NOT_FOUND;
        if (entry->sequence <= iter->visible && (live = is_live(iter, entry, skipped))) {
            TRY(pt_buffer_set(&iter->key, entry->key, &iter->failure));
            TRY(pt_buffer_set(&iter->value_copy, entry->value, &iter->failure));
            iter->value = pt_buffer_slice(&iter->value_copy);
            iter->expires_at = entry->expires_at;
        }
        if (skipped->range && ++skipped->steps_since_seek % MANY_STEPS == 0)
            iter->merge_status = pt_merging_iter_skip_range(iter->merge, skipped->range, &iter->failure);
        else
            iter->merge_status = merge->calls->prev(merge, &iter->failure);
    }
    return iter->merge_status == PETAL_NOT_FOUND && live ? PETAL_OK : iter->merge_status;
}

static inline petal_status finish_move(petal_iter *iter, petal_status status, petal_error *error)
{
    iter->status = status;
    return status == PETAL_OK || status == PETAL_NOT_FOUND ? status : pt_error_copy(error, &iter->failure);
}

static inline petal_status go_forward(petal_iter *iter, petal_status moved, bool has_key, petal_error *error)
{
    skipped_entries skipped = {0};
    const petal_status status = settle_forward(iter, moved, has_key, &skipped);
    report(iter, &skipped);
    return finish_move(iter, status, error);
}

static petal_status go_backward(petal_iter *iter, petal_error *error)
{
    skipped_entries skipped = {0};
    const petal_status status = settle_backward(iter, &skipped);
    report(iter, &skipped);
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
    if (iter->run_count > 1)
        pt_counter_add(&iter->db->readers.extra_seeks, iter->run_count - 1);
}

static petal_status seek(petal_iter *iter, petal_slice key, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    if (pt_slice_compare(key, iter->bounds.lower) < 0)
        key = iter->bounds.lower;
    count_seek(iter);
    return go_forward(iter, merge->calls->seek(merge, key, &iter->failure), false, error);
}

static petal_status seek_before(petal_iter *iter, const petal_slice *key, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    if (iter->bounds.has_upper && (!key || !pt_bounds_end_after(&iter->bounds, *key)))
        key = &iter->bounds.upper;
    count_seek(iter);
    iter->merge_status = merge->calls->seek_before(merge, key, &iter->failure);
    return go_backward(iter, error);
}

petal_status petal_iter_first(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    return seek(iter, iter->bounds.lower, error);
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
    pt_cursor *merge = &iter->merge->cursor;
    return go_forward(iter,
                      iter->merge->backward ? seek_past_key(iter) : merge->calls->next(merge, &iter->failure),
                      true, error);
}

petal_status petal_iter_prev(petal_iter *iter, petal_error *error)
{
    TRY(check(iter, error));
    TRY(finish_move(iter, iter->status, error));
    const petal_slice key = pt_buffer_slice(&iter->key);
    return iter->merge->backward ? go_backward(iter, error) : seek_before(iter, &key, error);
}

static bool on_entry(const petal_iter *iter)
{
    return iter && iter->status == PETAL_OK;
}

petal_slice petal_iter_key(const petal_iter *iter)
{
    return on_entry(iter) ? pt_buffer_slice(&iter->key) : pt_slice("", 0);
}

petal_slice petal_iter_value(const petal_iter *iter)
{
    return on_entry(iter) ? iter->value : pt_slice("", 0);
}

uint64_t petal_iter_expiry(const petal_iter *iter)
{
    return on_entry(iter) ? iter->expires_at : 0;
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
    return pt_read_options_bounds(options, &iter->prefix_end, &iter->bounds, error);
}

static petal_status add_sources(petal_iter *iter, const petal_read_options *options, petal_error *error)
{
    const pt_version *version = iter->view->version;
    iter->merge = pt_merging_iter_new(PT_MEMTABLES + version->run_count);
    if (!iter->merge)
        return pt_error_no_memory(error);
    for (unsigned m = 0; m < PT_MEMTABLES; m++) {
        pt_memtable *memtable = iter->view->memtables[m];
        pt_memtable_add_ranges(memtable, iter->visible, &iter->memtable_ranges);
        if (pt_memtable_has_keys(memtable))
            TRY(pt_merging_iter_take(iter->merge, pt_memtable_cursor_new(memtable), error));
    }
    const pt_read_mode mode = options->skip_cache ? PT_READ_UNCACHED : PT_READ_CACHED;
    const petal_slice *prefix = iter->prefix.size && !options->ignore_filters ? &iter->prefix : NULL;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_run_within(&version->runs[r], &iter->bounds);
        iter->run_count += span.begin < span.end;
        if (span.begin < span.end)
            TRY(pt_merging_iter_take(iter->merge, pt_run_cursor_new(&version->runs[r], span, mode, prefix),
                                     error));
    }
    iter->has_ranges =
        pt_range_tombstones_count(&iter->memtable_ranges) || pt_range_tombstones_count(&version->ranges);
    return pt_range_tombstones_seal(&iter->memtable_ranges, error);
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
    iter->view = pt_readers_ref_view(&db->readers); /* Before the sequence, as for a lookup. */
    iter->visible = checked.snapshot ? checked.snapshot->sequence : pt_db_sequence(db);
    iter->time = checked.snapshot ? checked.snapshot->time : pt_clock_read(&db->clock, iter->visible);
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
    pt_cursor_free(iter->merge ? &iter->merge->cursor : NULL);
    pt_range_tombstones_deinit(&iter->memtable_ranges);
    pt_buffer *const buffers[] = {&iter->bound_bytes, &iter->prefix_end, &iter->target, &iter->key,
                                  &iter->value_copy};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        pt_buffer_deinit(buffers[i]);
    pt_view_unref(iter->view);
    /* Released, so that a close that sees no iterator also sees that this one has let go. */
    atomic_fetch_sub_explicit(&iter->db->iterators, 1, memory_order_release);
    pt_free(iter);
}
