#include "tree/mvcc_iterator.h"

/* What one move has stepped over. */
typedef struct move {
    uint64_t steps;
    uint64_t checked_at; /* `steps` at the last look for a shortcut; 0 before the first. */
    uint64_t credit;     /* As in pt_range_skip. */
    bool used_dead_span;
    uint64_t latest_expiry;
    uint64_t tombstones; /* In tables, of which the last has `blamed` as its counter. */
    pt_counter *blamed;
} move;

void pt_mvcc_iter_deinit(pt_mvcc_iter *iter)
{
    pt_cursor_free(iter->merge ? &iter->merge->cursor : NULL);
    pt_dead_span_unref(iter->dead_span);
    pt_buffer *const buffers[] = {&iter->key, &iter->value_copy, &iter->first_dead_key,
                                  &iter->last_checked_key};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        pt_buffer_deinit(buffers[i]);
}

/* ---- Dead keys ---- */

static bool in_dead_span(const pt_mvcc_iter *iter, petal_slice key)
{
    return iter->dead_span && pt_bounds_contain(&iter->dead_span->range.bounds, key);
}

static void use_dead_span(const pt_mvcc_iter *iter, move *m)
{
    m->used_dead_span = true;
    m->latest_expiry = PT_MAX(m->latest_expiry, iter->dead_span->since.time);
}

PT_NO_INLINE static bool is_hidden(const pt_mvcc_iter *iter, const pt_entry *entry, move *m)
{
    if (in_dead_span(iter, entry->key) && entry->sequence < iter->dead_span->range.sequence) {
        use_dead_span(iter, m);
        return true;
    }
    const pt_range_query query = pt_range_query_for(entry, iter->visible);
    return iter->has_ranges && pt_view_find_range(iter->view, &query, NULL);
}

/* For the entry that the merging iterator is on. */
static inline bool is_live(const pt_mvcc_iter *iter, const pt_entry *entry, move *m)
{
    if (entry->kind == PT_DELETE) {
        if (iter->merge->cursor.skipped_tombstones) {
            m->blamed = iter->merge->cursor.skipped_tombstones;
            m->tombstones++;
        }
        return false;
    }
    if (pt_entry_expired(entry, &iter->time)) {
        m->latest_expiry = PT_MAX(m->latest_expiry, entry->expires_at);
        return false;
    }
    return !(iter->has_ranges || iter->dead_span) || !is_hidden(iter, entry, m);
}

static inline void take_value(pt_mvcc_iter *iter, const pt_entry *entry)
{
    iter->value = entry->value;
    iter->expires_at = entry->expires_at;
    iter->large.table = NULL;
    if (iter->keys_only || entry->large) {
        iter->value = pt_slice("", 0);
        if (!iter->keys_only)
            iter->large = *entry->large;
    }
}

static pt_dead_spans *dead_spans_of(const pt_mvcc_iter *iter)
{
    return iter->view->memtables[PT_ACTIVE]->dead_spans;
}

static petal_status skip_range(pt_mvcc_iter *iter, const pt_range_tombstone *range, move *m,
                               petal_error *error)
{
    pt_range_skip skip = {*range, iter->merge->backward, m->credit};
    const petal_status status = iter->merge->cursor.calls->skip_range(&iter->merge->cursor, &skip, error);
    m->credit = skip.credit;
    return status;
}

static bool is_time_for_shortcut(const move *m)
{
    return m->steps >= m->checked_at + PT_STEPS_PER_SEEK;
}

/* Jumps ahead if the current entry lies in a dead span or under a range tombstone. It may stay
 * where it is. */
static petal_status skip_dead_keys(pt_mvcc_iter *iter, move *m, petal_error *error)
{
    const pt_entry *entry = iter->merge->cursor.entry;
    TRY(pt_loop_guard_jump(&iter->loop_guard, entry, error));
    if (m->checked_at == 0)
        TRY(pt_buffer_set(&iter->first_dead_key, entry->key, error));
    m->credit += PT_STEPS_PER_SEEK * (m->steps - m->checked_at);
    m->checked_at = m->steps;

    pt_range_tombstone range;
    const pt_range_query query = pt_range_query_for(entry, iter->visible);
    const bool covered = iter->has_ranges && pt_view_find_range(iter->view, &query, &range);
    if (!in_dead_span(iter, entry->key)) {
        pt_dead_span_unref(iter->dead_span);
        iter->dead_span = pt_dead_spans_find(dead_spans_of(iter), entry->key, iter->visible,
                                             (pt_dead_since){iter->time.now, iter->view->number});
    }
    if (iter->dead_span) {
        use_dead_span(iter, m);
        TRY(skip_range(iter, &iter->dead_span->range, m, error));
    }
    return covered ? skip_range(iter, &range, m, error) : PETAL_OK;
}

/* After a move that ended on a key, or past the bounds. */
PT_NO_INLINE static void report(pt_mvcc_iter *iter, const move *m, bool on_key)
{
    if (m->tombstones >= PT_MANY_STEPS)
        pt_counter_add(m->blamed, m->tombstones);
    if (m->steps < PT_MANY_STEPS && !m->used_dead_span)
        return;
    const petal_slice start = pt_buffer_slice(&iter->first_dead_key);
    pt_range_tombstone dead = {.bounds = iter->bounds, .sequence = iter->visible + 1};
    if (iter->merge->backward)
        dead.bounds = (pt_bounds){on_key ? pt_key_successor(&iter->key) : iter->bounds.lower, start, true};
    else if (on_key)
        dead.bounds = (pt_bounds){start, pt_buffer_slice(&iter->key), true};
    else
        dead.bounds.lower = start;
    pt_dead_spans_add(dead_spans_of(iter), &dead, (pt_dead_since){m->latest_expiry, iter->view->number});
}

static inline petal_status finish(pt_mvcc_iter *iter, const move *m, petal_status status)
{
    iter->skipped += m->steps;
    if (m->checked_at && (status == PETAL_OK || status == PETAL_NOT_FOUND))
        report(iter, m, status == PETAL_OK);
    return status;
}

/* ---- Forwards ---- */

static petal_status skip_older_versions(pt_mvcc_iter *iter, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    TRY(pt_loop_guard_jump(&iter->loop_guard, merge->entry, error));
    return merge->calls->seek(merge, pt_key_successor(&iter->key), error);
}

/* From where the merging iterator is, to the next live key. With `has_key`, iter->key is
 * already dealt with. */
static inline petal_status find_next(pt_mvcc_iter *iter, petal_status status, bool has_key, move *m,
                                     petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    for (unsigned older_versions = 0; status == PETAL_OK; m->steps++) {
        const pt_entry *entry = merge->entry;
        if (!pt_bounds_end_after(&iter->bounds, entry->key))
            return PETAL_NOT_FOUND;
        if (has_key && pt_slice_equal(entry->key, pt_buffer_slice(&iter->key))) {
            status = ++older_versions < PT_STEPS_PER_SEEK ? merge->calls->next(merge, error)
                                                          : skip_older_versions(iter, error);
        } else if (entry->sequence > iter->visible) {
            TRY(pt_loop_guard_jump(&iter->loop_guard, entry, error));
            status = merge->calls->skip_newer(merge, iter->visible, error);
        } else {
            TRY(pt_buffer_set(&iter->key, entry->key, error));
            if (is_live(iter, entry, m)) {
                take_value(iter, entry);
                return PETAL_OK;
            }
            has_key = true;
            older_versions = 0;
            status =
                is_time_for_shortcut(m) ? skip_dead_keys(iter, m, error) : merge->calls->next(merge, error);
        }
    }
    return status;
}

static inline petal_status go_forward(pt_mvcc_iter *iter, petal_status moved, bool has_key,
                                      petal_error *error)
{
    move m = {0};
    return finish(iter, &m, find_next(iter, moved, has_key, &m, error));
}

petal_status pt_mvcc_iter_seek(pt_mvcc_iter *iter, petal_slice key, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    if (pt_slice_compare(key, iter->bounds.lower) < 0)
        key = iter->bounds.lower;
    iter->loop_guard = (pt_loop_guard){0};
    return go_forward(iter, merge->calls->seek(merge, key, error), false, error);
}

/* Out of line, so that the usual step does not pay for its stack frame. */
PT_NO_INLINE static petal_status go_on(pt_mvcc_iter *iter, petal_status moved, petal_error *error)
{
    return go_forward(iter, moved, true, error);
}

/* Most steps land on such an entry: a visible put of another key, which nothing can hide. */
static inline bool is_plainly_next(const pt_mvcc_iter *iter, const pt_entry *entry)
{
    return entry->kind == PT_PUT && entry->sequence <= iter->visible && !iter->has_ranges &&
           !iter->dead_span && !pt_slice_equal(entry->key, pt_buffer_slice(&iter->key)) &&
           pt_bounds_end_after(&iter->bounds, entry->key);
}

static petal_status turn_forward(pt_mvcc_iter *iter, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    iter->loop_guard = (pt_loop_guard){0};
    return merge->calls->seek(merge, pt_key_successor(&iter->key), error);
}

petal_status pt_mvcc_iter_next(pt_mvcc_iter *iter, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    const petal_status moved =
        iter->merge->backward ? turn_forward(iter, error) : pt_merging_iter_next(iter->merge, error);
    if (moved != PETAL_OK || !is_plainly_next(iter, merge->entry))
        return go_on(iter, moved, error);
    take_value(iter, merge->entry);
    return pt_buffer_set(&iter->key, merge->entry->key, error);
}

/* ---- Backwards ---- */

/* Takes the entry that the merging iterator is on as its key's newest so far. */
static petal_status take_version(pt_mvcc_iter *iter, move *m, bool *live, petal_error *error)
{
    const pt_entry *entry = iter->merge->cursor.entry;
    *live = is_live(iter, entry, m);
    if (!*live)
        return PETAL_OK;
    TRY(pt_buffer_set(&iter->key, entry->key, error));
    take_value(iter, entry);
    TRY(pt_buffer_set(&iter->value_copy, iter->value, error));
    iter->value = pt_buffer_slice(&iter->value_copy);
    return PETAL_OK;
}

/* For a key with many versions: finds the one that counts from the other end, and goes on before the key. */
static petal_status take_newest_version(pt_mvcc_iter *iter, petal_slice key, move *m, bool *live,
                                        petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    TRY(pt_loop_guard_jump(&iter->loop_guard, merge->entry, error));
    petal_status status = merge->calls->seek(merge, key, error);
    while (status == PETAL_OK && pt_slice_equal(merge->entry->key, key)) {
        if (merge->entry->sequence <= iter->visible) {
            TRY(take_version(iter, m, live, error));
            break;
        }
        status = merge->calls->skip_newer(merge, iter->visible, error);
    }
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    return merge->calls->seek_before(merge, &key, error);
}

/* Moves on from an entry, by more than a step if it can. */
static petal_status shortcut_back(pt_mvcc_iter *iter, move *m, bool *live, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    const petal_slice last_checked = pt_buffer_slice(&iter->last_checked_key);
    if (m->steps > PT_STEPS_PER_SEEK && pt_slice_equal(merge->entry->key, last_checked))
        return take_newest_version(iter, last_checked, m, live, error);
    TRY(pt_buffer_set(&iter->last_checked_key, merge->entry->key, error));
    return merge->calls->prev(merge, error);
}

/* From where the merging iterator is, back to the next live key. */
static petal_status find_previous(pt_mvcc_iter *iter, petal_status status, move *m, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    bool live = false; /* The newest visible entry, so far, of iter->key. */
    while (status == PETAL_OK) {
        const pt_entry *entry = merge->entry;
        if ((live && !pt_slice_equal(entry->key, pt_buffer_slice(&iter->key))) ||
            pt_slice_compare(entry->key, iter->bounds.lower) < 0)
            break;
        if (entry->sequence <= iter->visible)
            TRY(take_version(iter, m, &live, error));
        if (++m->steps % PT_STEPS_PER_SEEK == 0)
            status = shortcut_back(iter, m, &live, error);
        else if (!live && is_time_for_shortcut(m))
            status = skip_dead_keys(iter, m, error);
        else
            status = merge->calls->prev(merge, error);
    }
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    m->steps -= live; /* That entry was not skipped. */
    return live ? PETAL_OK : PETAL_NOT_FOUND;
}

static petal_status go_backward(pt_mvcc_iter *iter, petal_status moved, petal_error *error)
{
    move m = {0};
    return finish(iter, &m, find_previous(iter, moved, &m, error));
}

petal_status pt_mvcc_iter_seek_before(pt_mvcc_iter *iter, const petal_slice *key, petal_error *error)
{
    pt_cursor *merge = &iter->merge->cursor;
    if (iter->bounds.has_upper && (!key || !pt_bounds_end_after(&iter->bounds, *key)))
        key = &iter->bounds.upper;
    iter->loop_guard = (pt_loop_guard){0};
    return go_backward(iter, merge->calls->seek_before(merge, key, error), error);
}

petal_status pt_mvcc_iter_prev(pt_mvcc_iter *iter, petal_error *error)
{
    if (iter->merge->backward)
        return go_backward(iter, iter->merge->live ? PETAL_OK : PETAL_NOT_FOUND, error);
    const petal_slice key = pt_buffer_slice(&iter->key);
    return pt_mvcc_iter_seek_before(iter, &key, error);
}
