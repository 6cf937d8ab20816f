#include "db/state/lookups.h"

void pt_lookup_begin(pt_state *state, const petal_read_options *options, pt_lookup *lookup)
{
    pt_view *view = NULL;
    const unsigned slot = pt_readers_claim(&state->readers, &view);
    if (slot == PT_NO_SLOT)
        view = pt_readers_ref_view_without_slot(&state->readers);
    pt_lookup_begin_in_slot(state, options, view, slot, lookup);
    lookup->held = slot == PT_NO_SLOT ? view : NULL;
}

void pt_lookup_begin_as_leader(pt_state *state, pt_lookup *lookup)
{
    PT_ASSERT(pt_state_is_leader(state));
    pt_lookup_begin_in_slot(state, &(petal_read_options){0}, pt_readers_claim_for_leader(&state->readers),
                            PT_LEADER_SLOT, lookup);
}

static void report_waste(const pt_state *state, uint64_t before, uint64_t after)
{
    if (before / PT_WASTE_PER_WAKE != after / PT_WASTE_PER_WAKE && state->on_waste)
        state->on_waste(state->waste_context);
}

void pt_state_add_waste(pt_state *state, pt_counter *counter, uint64_t amount)
{
    if (amount == 0)
        return;
    const uint64_t before = atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
    report_waste(state, before, before + amount);
}

void pt_lookup_spend_checks(pt_state *state, const pt_view *view, bool may_summarise, uint64_t before,
                            uint64_t after)
{
    pt_version *version = view->version;
    const uint64_t checks = (after / PT_WASTE_PER_WAKE - before / PT_WASTE_PER_WAKE) * PT_WASTE_PER_WAKE;
    if (may_summarise)
        pt_summary_note_checks(&version->summary, version->runs, version->run_count, checks);
    report_waste(state, before, after);
}

PT_NO_INLINE static void end_without_slot(pt_state *state, const pt_lookup *lookup, uint64_t keys,
                                          uint64_t found)
{
    pt_reader_slot *spare = &state->readers.slots[PT_NO_SLOT];
    pt_counter_add(&spare->lookups, keys);
    pt_counter_add(&spare->found, found);
    pt_counter_add(&spare->memtable_hits, lookup->memtable_hits);
    pt_state_add_waste(state, &state->readers.seek_checks, lookup->extra_checks);
    pt_view_unref(lookup->held);
}

void pt_lookup_end(pt_state *state, const pt_lookup *lookup, uint64_t keys, uint64_t found)
{
    if (lookup->slot == PT_NO_SLOT) {
        end_without_slot(state, lookup, keys, found);
        return;
    }
    PT_ASSERT(pt_readers_view_in(&state->readers, lookup->slot) && found <= keys);
    pt_reader_slot *slot = &state->readers.slots[lookup->slot];
    pt_counter_bump(&slot->lookups, keys);
    pt_counter_bump(&slot->found, found);
    pt_counter_bump(&slot->memtable_hits, lookup->memtable_hits);
    uint64_t before = 0;
    if (pt_lookup_add_checks(slot, lookup->extra_checks, &before) && !lookup->memory_only)
        pt_lookup_spend_checks(state, lookup->view, pt_lookup_may_load_filters(lookup), before,
                               before + lookup->extra_checks);
    pt_readers_release(&state->readers, lookup->slot);
}

petal_status pt_lookup_answer_all(pt_state *state, pt_lookup *lookup, pt_queries *queries, petal_error *error)
{
    /* Direct reads pass the page cache by, so prefetching cannot help them. */
    lookup->watch_waits = queries->count > 2 && !state->options.direct_reads;
    const petal_status status = pt_lookup_many(lookup, queries, error);
    pt_lookup_end(state, lookup, queries->answered, queries->found);
    return status;
}
