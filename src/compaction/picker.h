/* What to compact: a pure function of the tree and a few facts about its use. In order of urgency:
 *
 *   1. Tables that a range delete hides entirely are deleted unread.
 *   2. Level 0 has too many tables, or a deeper level too many bytes. Sizes are counted up from the last
 *      level, a tenth each time, so that it holds most of the data.
 *   3. A table is thick with dead entries, or iterators keep stepping over them.
 *   4. Small tables lie side by side.
 *   5. Writes have paused, and lookups have wasted enough on asking several runs to pay for merging them.
 *   6. Writes have paused, and the filters' mean size has strayed from the budget. */
#ifndef PT_COMPACTION_PICKER_H
#define PT_COMPACTION_PICKER_H

#include "compaction/drop.h"
#include "compaction/plan.h"
#include "memtable/memtable.h"

typedef struct pt_picker_state {
    const pt_settings *settings;
    pt_horizon horizon;
    bool writes_paused;
    uint64_t extra_probes; /* Tables that recent lookups asked beyond their first. */
} pt_picker_state;

/* Sets `*spent` if the plan is paid for by the state's extra probes. */
pt_plan pt_pick_compaction(const pt_version *version, const pt_picker_state *state, bool *spent);

/* Whether a memtable that is not full should be flushed, so that compaction can give space back. */
bool pt_pick_flush(const pt_memtable *memtable, const pt_version *version, uint64_t now);

/* The one impure step, before picking: measures, from their indexes, how much of each table the range deletes
 * hide from everyone, and notes that in the tables. */
PT_MUST_USE petal_status pt_measure_range_coverage(const pt_version *version, const pt_horizon *horizon,
                                                   petal_error *error);

#endif
