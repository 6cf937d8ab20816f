/* Beginning and ending a lookup: it holds a reader slot, and leaves its counts there. */
#ifndef PT_DB_STATE_LOOKUPS_H
#define PT_DB_STATE_LOOKUPS_H

#include "db/state/expiry.h"
#include "db/state/snapshots.h"
#include "tree/lookup_many.h"

/* For a caller who has claimed the slot, and found the current view in it.
 *
 * The view before the sequence. The other way round, a compaction in between could drop a version that this
 * sequence needs. This way the view may merely lack writes that began after the call did. */
static inline void pt_lookup_begin_in_slot(pt_state *state, const petal_read_options *options,
                                           const pt_view *current, unsigned slot, pt_lookup *lookup)
{
    PT_ASSERT(slot == PT_NO_SLOT || pt_readers_view_in(&state->readers, slot) == current);
    const petal_snapshot *snapshot = options->snapshot;
    const pt_view *view = snapshot && snapshot->view ? snapshot->view : current;
    /* The summary lives in the cache's budget, so a read that passes the cache by does without. */
    const bool has_summary = !options->ignore_filters && !options->skip_cache;
    *lookup = (pt_lookup){.view = view,
                          .summary = has_summary ? pt_summary_get(&view->version->summary) : NULL,
                          .visible = snapshot ? snapshot->sequence : pt_state_sequence(state),
                          .time = pt_expiry_for_lookup(state, snapshot ? &snapshot->time : NULL),
                          .slot = slot,
                          .ignore_filters = options->ignore_filters,
                          .skip_cache = options->skip_cache,
                          .keys_only = options->keys_only};
}

void pt_lookup_begin(pt_state *state, const petal_read_options *options, pt_lookup *lookup);

/* The leader has a slot of its own, and so never waits for one. */
void pt_lookup_begin_as_leader(pt_state *state, pt_lookup *lookup);

/* Releases the slot, counting `keys` and `found`. */
void pt_lookup_end(pt_state *state, const pt_lookup *lookup, uint64_t keys, uint64_t found);

/* Answers the queries in a lookup that has just begun, and ends it. */
PT_MUST_USE petal_status pt_lookup_answer_all(pt_state *state, pt_lookup *lookup, pt_queries *queries,
                                              petal_error *error);

/* Adds to a slot's extra filter checks. Whether they have passed a multiple of PT_WASTE_PER_WAKE. */
static inline bool pt_lookup_add_checks(pt_reader_slot *slot, uint64_t checks, uint64_t *before)
{
    *before = pt_counter_get(&slot->extra_checks);
    pt_counter_set(&slot->extra_checks, *before + checks);
    return *before / PT_WASTE_PER_WAKE != (*before + checks) / PT_WASTE_PER_WAKE;
}

/* If so, they pay for a summary of level 0, and later for merging runs. */
void pt_lookup_spend_checks(pt_state *state, const pt_view *view, bool may_summarise, uint64_t before,
                            uint64_t after);

/* For an iterator: adds to one of the readers' shared counts of wasted work. */
void pt_state_add_waste(pt_state *state, pt_counter *counter, uint64_t amount);

#endif
