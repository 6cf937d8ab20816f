#include "compaction/drop.h"

#include "base/hash.h"
#include "tree/changes.h"

/* A stripe is known by its oldest reader: the first snapshot that can see this sequence, or else
 * PT_MAX_SEQUENCE. */
static uint64_t stripe_of(const pt_horizon *horizon, uint64_t sequence)
{
    size_t low = 0;
    for (size_t high = horizon->snapshot_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (horizon->snapshots[middle] < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low < horizon->snapshot_count ? horizon->snapshots[low] : PT_MAX_SEQUENCE;
}

static bool may_lie_beneath(const pt_drop_rules *rules, petal_slice key)
{
    bool inside = false;
    for (size_t r = 0; r < rules->older_count && !inside; r++)
        pt_run_find(&rules->older_runs[r], key, &inside);
    return inside;
}

static bool is_range_deleted(const pt_drop_rules *rules, const pt_entry *entry, uint64_t stripe)
{
    const pt_range_query query = pt_range_query_for(entry, stripe);
    return pt_range_indexes_find(rules->ranges, &query, NULL);
}

pt_drop_decision pt_drop_decide(const pt_drop_rules *rules, const pt_entry *entry, uint64_t *stripe)
{
    const uint64_t newer_stripe = *stripe;
    *stripe = stripe_of(&rules->horizon, entry->sequence);
    if (*stripe == newer_stripe)
        return PT_DROP; /* Overwritten. */
    if (rules->ranges.count && is_range_deleted(rules, entry, *stripe))
        return PT_DROP; /* The range delete stays until the older entries have gone too. */
    if (entry->kind != PT_DELETE && !pt_entry_expired(entry, &rules->horizon.time))
        return PT_KEEP;
    /* A tombstone, or an expired value, is needed for as long as there may be something for it to hide. */
    const bool hides =
        entry->sequence > pt_horizon_oldest(&rules->horizon) || may_lie_beneath(rules, entry->key);
    return hides ? PT_KEEP_AS_TOMBSTONE : PT_DROP;
}

static petal_status is_superseded(const pt_view *view, const pt_entry *entry, uint64_t stripe,
                                  bool *superseded, petal_error *error)
{
    /* If a write came after the snapshot, there is no telling whether another came before it. */
    bool after_snapshot = false;
    TRY(pt_view_key_changed(view, entry->key, entry->sequence, superseded, error));
    if (*superseded && stripe != PT_MAX_SEQUENCE)
        TRY(pt_view_key_changed(view, entry->key, stripe, &after_snapshot, error));
    *superseded = *superseded && !after_snapshot;
    return PETAL_OK;
}

petal_status pt_drop_reconsider(const pt_drop_rules *rules, const pt_view *view, const pt_entry *entry,
                                uint64_t stripe, pt_drop_decision *decision, petal_error *error)
{
    bool superseded = false;
    TRY(is_superseded(view, entry, stripe, &superseded, error));
    bool is_needed = *decision == PT_KEEP || entry->sequence > pt_horizon_oldest(&rules->horizon);
    const uint64_t hash = pt_hash(entry->key);
    for (size_t r = 0; r < rules->older_count && !is_needed && !superseded; r++)
        TRY(pt_run_key_changed(&rules->older_runs[r], entry->key, hash, 0, &is_needed, error));
    *decision = superseded || !is_needed ? PT_DROP : *decision;
    return PETAL_OK;
}

bool pt_table_is_wholly_hidden(const pt_table *table, pt_range_indexes ranges, uint64_t oldest_snapshot)
{
    const pt_properties *properties = &table->properties;
    const pt_entry newest = {.key = properties->smallest, .sequence = properties->largest_sequence};
    const pt_range_query query = pt_range_query_for(&newest, oldest_snapshot);
    pt_range_tombstone range;
    return pt_range_indexes_find(ranges, &query, &range) &&
           pt_bounds_contain(&range.bounds, properties->largest);
}
