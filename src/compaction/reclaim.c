#include "compaction/reclaim.h"

#include "table/key_sample.h"

#define MOST_LIVE_SHARES (PT_SAMPLE_SIZE * 3 / 4)

static pt_plan pick_deletion(const pt_view *view, uint64_t oldest_snapshot)
{
    pt_plan plan = pt_pick_deletion(view->version, view->version->ranges, oldest_snapshot);
    for (unsigned m = 0; plan.action == PT_DO_NOTHING && m < PT_MEMTABLES && view->memtables[m]; m++) {
        const pt_range_index *const unflushed = &view->memtables[m]->ranges;
        plan = pt_pick_deletion(view->version, (pt_range_indexes){&unflushed, 1}, oldest_snapshot);
    }
    return plan;
}

/* How many of the shares of a table's sample a rewrite would keep. */
static petal_status count_live_shares(const pt_view *view, const pt_drop_rules *rules, pt_table *table,
                                      unsigned *live, petal_error *error)
{
    *live = PT_SAMPLE_SIZE;
    TRY(pt_table_load_sample(table, error));
    for (size_t i = 0; i < table->sample->count; i++) {
        const pt_entry *entry = &table->sample->entries[i].entry;
        uint64_t stripe = 0;
        pt_drop_decision decision = pt_drop_decide(rules, entry, &stripe);
        const bool is_dead =
            decision == PT_DROP || (decision == PT_KEEP_AS_TOMBSTONE && entry->kind != PT_DELETE);
        const petal_status status =
            is_dead ? PETAL_OK : pt_drop_reconsider(rules, view, entry, stripe, &decision, error);
        if (status != PETAL_CORRUPT) /* Damage elsewhere only keeps this entry alive. */
            TRY(status);
        *live -= is_dead || decision == PT_DROP ? table->sample->entries[i].shares : 0;
    }
    return PETAL_OK;
}

petal_status pt_pick_to_reclaim(const pt_view *view, const pt_horizon *horizon, uint64_t *tried,
                                pt_plan *plan, petal_error *error)
{
    const pt_version *version = view->version;
    *plan = pick_deletion(view, pt_horizon_oldest(horizon));
    if (plan->action != PT_DO_NOTHING) {
        *tried = UINT64_MAX;
        return PETAL_OK;
    }
    uint64_t least_bytes = UINT64_MAX;
    uint64_t chosen = UINT64_MAX;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_drop_rules rules = {*horizon, version->ranges, version->runs + r + 1,
                                     version->run_count - r - 1};
        for (size_t i = 0; i < version->runs[r].count; i++) {
            pt_table *table = version->runs[r].tables[i];
            unsigned live = 0;
            TRY(count_live_shares(view, &rules, table, &live, error));
            const uint64_t bytes = live * table->file_size;
            if (live > MOST_LIVE_SHARES || table->merge_met_damage ||
                (live == 0 && table->id.number <= *tried) || bytes > least_bytes ||
                (bytes == least_bytes && table->id.number > chosen))
                continue;
            least_bytes = bytes;
            chosen = table->id.number;
            *plan = pt_plan_rewrite(version, r, (pt_span){i, i + 1});
            plan->reason = PETAL_REASON_DEAD_DATA;
        }
    }
    *tried = least_bytes == 0 ? chosen : UINT64_MAX;
    return PETAL_OK;
}
