/* A transaction's iterator merges two sorted streams: an ordinary iterator at the snapshot, and the
 * transaction's own writes, which win. It is a cursor that shows only live keys and may turn round anywhere;
 * db/iter.c puts the public calls around it.
 *
 * Each run of moves in one direction reads a span of keys, from where it began to where it stands, or to the
 * iterator's bound if it went past the end:
 *
 *   seek("b"), next:    b . . . [d] . . [g] . . . k      reads  b <= key <= g, the gaps included
 *
 * A move that crosses many keys which the transaction has deleted leaves a dead span in its index, as the
 * store's own iterators do (memtable/dead_spans.h). So popping a queue does not slow with each pop.
 *
 * Invariant: by the time of the commit, every such span is in the read set. The snapshot's iterator may stand
 * further ahead, but what the caller has not been shown has not been read. */
#include "db/iter.h"
#include "base/alloc.h"
#include "db/state/lookups.h"
#include "txn/txn.h"

typedef struct txn_cursor {
    pt_iter_source source;
    pt_entry entry;
    petal_txn *txn; /* NULL once the transaction is over. */
    pt_list link;

    /* The current run. */
    bool is_running, backward;
    bool is_on_entry;
    pt_buffer start; /* Its lower bound; or going backwards its upper one, */
    bool has_start;  /* which it may lack. */
    pt_buffer key;   /* The last one that it has shown or skipped, */
    bool has_key;    /* if there is one. */

    petal_iter *stored;
    bool has_stored;     /* It is on an entry, */
    bool stored_is_used; /* and must move before it is looked at again. */

    pt_cursor *own_cursor;    /* NULL until the transaction has written. */
    pt_entry own;             /* The nearest own write ahead, */
    bool has_own;             /* if there is one, */
    uint64_t own_count;       /* among this many. 0 means that it must be looked for again. */
    uint64_t cursor_count;    /* The writes when own_cursor was made. It would jump over later ones. */
    pt_memtable *kept_writes; /* Once the transaction is over. */
    pt_buffer first_dead_key;
} txn_cursor;

/* What one move has crossed. */
typedef struct crossing {
    uint64_t steps;
    pt_range_skip skip; /* Over `span`, if that is set. */
    pt_dead_span *span;
    bool has_jumped;
} crossing;

/* The keys that the run has still to visit. */
static pt_bounds keys_ahead(txn_cursor *self)
{
    pt_bounds ahead = *self->source.bounds;
    if (!self->backward)
        ahead.lower = self->has_key ? pt_key_successor(&self->key) : pt_buffer_slice(&self->start);
    else if (self->has_key || self->has_start)
        ahead = (pt_bounds){ahead.lower, pt_buffer_slice(self->has_key ? &self->key : &self->start), true};
    return ahead;
}

static void end_run(txn_cursor *self)
{
    if (!self->is_running)
        return;
    self->is_running = false;
    pt_bounds span = *self->source.bounds;
    if (self->backward) {
        span = (pt_bounds){self->is_on_entry ? pt_buffer_slice(&self->key) : span.lower,
                           pt_buffer_slice(&self->start), self->has_start};
    } else {
        span.lower = pt_buffer_slice(&self->start);
        if (self->is_on_entry)
            span = (pt_bounds){span.lower, pt_key_successor(&self->key), true};
    }
    if (pt_bounds_end_after(&span, span.lower))
        pt_txn_note_read(self->txn, &(pt_read){.bounds = span});
}

/* ---- The two streams ---- */

static petal_status stored_moved(txn_cursor *self, petal_status status)
{
    self->has_stored = status == PETAL_OK;
    self->stored_is_used = false;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status skip_range(txn_cursor *self, const pt_bounds *range, petal_error *error)
{
    if (self->backward)
        return petal_iter_seek_before(self->stored, range->lower, error);
    return range->has_upper ? petal_iter_seek(self->stored, range->upper, error) : PETAL_NOT_FOUND;
}

/* To the last write of the nearest key ahead that the transaction has written. */
static petal_status find_own(txn_cursor *self, crossing *crossed, petal_error *error)
{
    petal_txn *txn = self->txn;
    if (self->own_count == txn->batch.count)
        return PETAL_OK;
    TRY(pt_batch_index_catch_up(&txn->index, pt_txn_writes(txn), error));
    if (!self->own_cursor || self->cursor_count != txn->batch.count) {
        pt_cursor_free(self->own_cursor);
        self->own_cursor = pt_memtable_cursor_new(txn->index.memtable);
        self->cursor_count = txn->batch.count;
    }
    pt_cursor *own = self->own_cursor;
    if (!own)
        return pt_error_no_memory(error);

    const pt_bounds ahead = keys_ahead(self);
    petal_status status = self->backward
                              ? own->calls->seek_before(own, ahead.has_upper ? &ahead.upper : NULL, error)
                              : own->calls->seek(own, ahead.lower, error);
    const bool jumps = status == PETAL_OK && crossed->span &&
                       pt_bounds_contain(&crossed->skip.range.bounds, own->entry->key);
    if (jumps)
        status = own->calls->skip_range(own, &crossed->skip, error);
    self->has_own = status == PETAL_OK && pt_bounds_contain(&ahead, own->entry->key);
    if (self->has_own)
        self->own = *own->entry;
    if (self->has_own && (self->backward || jumps)) /* The cursor may not be on the key's last write. */
        pt_memtable_get(txn->index.memtable, own->entry->key, PT_MAX_SEQUENCE, &self->own);
    self->own_count = txn->batch.count;
    return PETAL_OK;
}

/* Negative if the own write comes first, and zero if it replaces the stored key. */
static int own_against_stored(const txn_cursor *self)
{
    if (!self->has_own || !self->has_stored)
        return self->has_own ? -1 : 1;
    const int order = pt_slice_compare(self->own.key, petal_iter_key(self->stored));
    return self->backward ? -order : order;
}

/* Takes the nearer of the two streams' keys, whether or not that is live. */
static petal_status step(txn_cursor *self, crossing *crossed, petal_error *error)
{
    TRY(find_own(self, crossed, error));
    if (self->stored_is_used)
        TRY(stored_moved(self, (self->backward ? petal_iter_prev : petal_iter_next)(self->stored, error)));
    if (!self->has_own && !self->has_stored)
        return PETAL_NOT_FOUND;
    const int order = own_against_stored(self);
    self->stored_is_used = order >= 0;
    self->entry = order <= 0 ? self->own
                             : (pt_entry){.key = petal_iter_key(self->stored),
                                          .value = petal_iter_value(self->stored),
                                          .expires_at = pt_iter_expiry(self->stored)};
    self->own_count = order <= 0 ? 0 : self->own_count;
    TRY(pt_buffer_set(&self->key, self->entry.key, error));
    self->has_key = true;

    pt_range_tombstone range;
    const bool is_hidden = self->own_cursor && pt_batch_index_hides(&self->txn->index, &self->entry, &range);
    self->is_on_entry = !is_hidden && (order > 0 || pt_txn_write_is_live(self->txn, &self->own));
    if (order > 0 && is_hidden)
        return stored_moved(self, skip_range(self, &range.bounds, error));
    if (order > 0)
        pt_txn_note_expiry(self->txn, self->entry.expires_at);
    return PETAL_OK;
}

/* After every few dead keys: if an earlier move has crossed these too, both streams jump. */
static petal_status look_for_dead_span(txn_cursor *self, crossing *crossed, petal_error *error)
{
    const petal_slice key = pt_buffer_slice(&self->key);
    if (crossed->steps == PT_STEPS_PER_SEEK)
        TRY(pt_buffer_set(&self->first_dead_key, key, error));
    pt_dead_span_unref(crossed->span);
    crossed->span = pt_dead_spans_find(self->txn->index.memtable->dead_spans, key, self->txn->batch.count,
                                       (pt_dead_since){0});
    crossed->skip.credit += (uint64_t)PT_STEPS_PER_SEEK * PT_STEPS_PER_SEEK;
    if (!crossed->span)
        return PETAL_OK;
    crossed->has_jumped = true;
    crossed->skip.range = crossed->span->range;
    self->own_count = 0;
    const pt_bounds *dead = &crossed->span->range.bounds;
    return self->has_stored && pt_bounds_contain(dead, petal_iter_key(self->stored))
               ? stored_moved(self, skip_range(self, dead, error))
               : PETAL_OK;
}

static void leave_dead_span(txn_cursor *self)
{
    const petal_slice start = pt_buffer_slice(&self->first_dead_key);
    pt_range_tombstone dead = {.bounds = *self->source.bounds, .sequence = self->txn->batch.count + 1};
    if (self->backward)
        dead.bounds =
            (pt_bounds){self->is_on_entry ? pt_key_successor(&self->key) : dead.bounds.lower, start, true};
    else if (self->is_on_entry)
        dead.bounds = (pt_bounds){start, pt_buffer_slice(&self->key), true};
    else
        dead.bounds.lower = start;
    pt_dead_spans_add(self->txn->index.memtable->dead_spans, &dead, (pt_dead_since){0});
}

static petal_status advance(txn_cursor *self, petal_error *error)
{
    crossing crossed = {.skip.backward = self->backward};
    petal_status status = PETAL_OK;
    for (self->is_on_entry = false; status == PETAL_OK && !self->is_on_entry;) {
        status = step(self, &crossed, error);
        if (status == PETAL_OK && !self->is_on_entry && ++crossed.steps % PT_STEPS_PER_SEEK == 0)
            status = look_for_dead_span(self, &crossed, error);
    }
    if ((status == PETAL_OK || status == PETAL_NOT_FOUND) &&
        (crossed.has_jumped || crossed.steps >= PT_MANY_STEPS))
        leave_dead_span(self);
    pt_dead_span_unref(crossed.span);
    pt_state_add_waste(&self->txn->db->state, &self->txn->db->state.readers.skipped_entries, crossed.steps);
    return status;
}

/* ---- Moves ---- */

static petal_status check(const txn_cursor *self, petal_error *error)
{
    return self->txn ? PETAL_OK : pt_error_set(error, PETAL_INVALID, "the iterator's transaction is over");
}

static petal_status begin_run(txn_cursor *self, bool backward, const petal_slice *start, petal_error *error)
{
    TRY(check(self, error));
    end_run(self);
    TRY(pt_buffer_set(&self->start, start ? *start : pt_slice("", 0), error));
    self->has_start = start != NULL;
    self->backward = backward;
    self->is_running = true;
    self->is_on_entry = self->has_key = false;
    self->own_count = 0;
    TRY(stored_moved(self, !start     ? petal_iter_last(self->stored, error)
                           : backward ? petal_iter_seek_before(self->stored, *start, error)
                                      : petal_iter_seek(self->stored, *start, error)));
    return advance(self, error);
}

static petal_status txn_seek(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    txn_cursor *self = (txn_cursor *)cursor;
    const petal_slice *lower = &self->source.bounds->lower;
    return begin_run(self, false, pt_slice_compare(key, *lower) < 0 ? lower : &key, error);
}

static petal_status txn_seek_before(pt_cursor *cursor, const petal_slice *key, petal_error *error)
{
    txn_cursor *self = (txn_cursor *)cursor;
    if (self->source.bounds->has_upper && (!key || !pt_bounds_end_after(self->source.bounds, *key)))
        key = &self->source.bounds->upper;
    return begin_run(self, true, key, error);
}

static petal_status txn_next(pt_cursor *cursor, petal_error *error)
{
    txn_cursor *self = (txn_cursor *)cursor;
    TRY(check(self, error));
    return self->backward ? txn_seek(cursor, pt_key_successor(&self->key), error) : advance(self, error);
}

static petal_status txn_prev(pt_cursor *cursor, petal_error *error)
{
    txn_cursor *self = (txn_cursor *)cursor;
    TRY(check(self, error));
    const petal_slice key = pt_buffer_slice(&self->key);
    return self->backward ? advance(self, error) : txn_seek_before(cursor, &key, error);
}

static petal_status txn_set_bounds(pt_iter_source *source, const petal_read_options *options,
                                   petal_error *error)
{
    txn_cursor *self = (txn_cursor *)source;
    TRY(check(self, error));
    const petal_read_options bounds = {.struct_size = sizeof bounds,
                                       .lower = options->lower,
                                       .upper = options->upper,
                                       .prefix = options->prefix};
    TRY(petal_iter_set_bounds(self->stored, &bounds, error));
    end_run(self);
    return PETAL_OK;
}

/* ---- Making and freeing ---- */

/* The current value may lie among the transaction's writes, so the cursor keeps those until it is freed. */
static void detach(const petal_txn *txn, txn_cursor *self)
{
    end_run(self);
    pt_list_remove(&self->link);
    self->kept_writes = pt_memtable_ref(txn->index.memtable);
    self->txn = NULL;
}

void pt_txn_detach_iterators(petal_txn *txn)
{
    while (txn->iterators.next != &txn->iterators)
        detach(txn, PT_LIST_OWNER(txn->iterators.next, txn_cursor, link));
}

static void txn_free(pt_cursor *cursor)
{
    txn_cursor *self = (txn_cursor *)cursor;
    if (self->txn)
        detach(self->txn, self);
    pt_cursor_free(self->own_cursor);
    pt_memtable_unref(self->kept_writes);
    petal_iter_free(self->stored);
    pt_buffer_deinit(&self->start);
    pt_buffer_deinit(&self->key);
    pt_buffer_deinit(&self->first_dead_key);
    pt_free(self);
}

petal_status pt_txn_iter_new(petal_txn *txn, const petal_read_options *options, petal_iter **out,
                             petal_error *error)
{
    static const pt_cursor_calls calls = {.seek = txn_seek,
                                          .seek_before = txn_seek_before,
                                          .next = txn_next,
                                          .prev = txn_prev,
                                          .free = txn_free};
    txn_cursor *self = pt_alloc_zeroed(1, sizeof *self);
    if (!self)
        return pt_error_no_memory(error);
    self->source =
        (pt_iter_source){.cursor = {.calls = &calls, .entry = &self->entry}, .set_bounds = txn_set_bounds};
    self->txn = txn;
    pt_list_append(&txn->iterators, &self->link);

    petal_status status = petal_iter_new(txn->db, options, &self->stored, error);
    if (status == PETAL_OK)
        status = pt_iter_wrap(txn->db, options, &self->source, out, error);
    if (status != PETAL_OK)
        txn_free(&self->source.cursor);
    return status;
}
