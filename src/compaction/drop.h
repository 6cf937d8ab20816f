/* What to drop: a pure function of an entry, the one before it, and who may still be reading.
 *
 * Snapshots cut history into stripes. All readers of a stripe see a key's newest entry in it or before it, so
 * the others in that stripe are dead:
 *
 *   sequence:   3    7  | snapshot 8 |  9    12    15  | the present
 *                  kept                           kept
 *
 * Invariant: no reader, at any snapshot or in the present, can tell that anything was dropped. */
#ifndef PT_COMPACTION_DROP_H
#define PT_COMPACTION_DROP_H

#include "entry/timeline.h"
#include "tree/view.h"

/* Who may still be reading. */
typedef struct pt_horizon {
    const uint64_t *snapshots; /* Their sequences, oldest first. */
    size_t snapshot_count;
    pt_timeline time; /* What has expired by this has expired for every reader. */
} pt_horizon;

static inline uint64_t pt_horizon_oldest(const pt_horizon *horizon)
{
    return horizon->snapshot_count ? horizon->snapshots[0] : PT_MAX_SEQUENCE;
}

typedef struct pt_drop_rules {
    pt_horizon horizon;
    pt_range_indexes ranges;
    const pt_run *older_runs; /* Those that stay beneath the output. */
    size_t older_count;
} pt_drop_rules;

typedef enum pt_drop_decision { PT_KEEP, PT_KEEP_AS_TOMBSTONE, PT_DROP } pt_drop_decision;

/* `*stripe` is carried from each of a key's entries to the next. Set it to 0 before the first. */
pt_drop_decision pt_drop_decide(const pt_drop_rules *rules, const pt_entry *entry, uint64_t *stripe);

/* A second look at an entry that pt_drop_decide would keep, at the cost of some lookups. It is dropped after
 * all if a later write in the view hides it from every reader, or if it is a tombstone and no older run has
 * its key. The view must take no writes meanwhile. */
PT_MUST_USE petal_status pt_drop_reconsider(const pt_drop_rules *rules, const pt_view *view,
                                            const pt_entry *entry, uint64_t stripe,
                                            pt_drop_decision *decision, petal_error *error);

/* Whether one of these range tombstones hides all of a table from every reader, so that it can be dropped
 * unread. */
bool pt_table_is_wholly_hidden(const pt_table *table, pt_range_indexes ranges, uint64_t oldest_snapshot);

#endif
