/* What to do on a full disk, where a flush or a merge cannot bring deletes down to what they hide.
 *
 * Each table is instead evaluated where it lies, against all later writes, the memtables' too. First go the
 * tables that a range tombstone hides whole. Then those with much that is dead are rewritten alone, the one
 * with the least left first. That takes no room if nothing is left, and each one makes room for the next.
 *
 * Invariant: every plan that succeeds removes something dead, so the plans end. */
#ifndef PT_COMPACTION_RECLAIM_H
#define PT_COMPACTION_RECLAIM_H

#include "compaction/picker.h"

/* A table that seemed wholly dead may turn out to need room after all. `*tried` is the number of the last
 * such table that failed, or 0, and becomes the number of the one picked. For any other plan it becomes
 * UINT64_MAX: if that fails, no later one would fit. The view must take no writes meanwhile. */
PT_MUST_USE petal_status pt_pick_to_reclaim(const pt_view *view, const pt_horizon *horizon, uint64_t *tried,
                                            pt_plan *plan, petal_error *error);

#endif
