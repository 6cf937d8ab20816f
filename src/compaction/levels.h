/* The shape of the tree under levelled compaction, as pure functions: how large each level may be, and how
 * tables move down.
 *
 * Sizes are counted up from the last level, a tenth each time, so that it holds most of the data. A store
 * needs only the levels that this gives a worthwhile size.
 *
 * Invariant: a plan made here is bounded. It takes level 0 or a few neighbouring tables, and a limited part
 * of the run beneath. */
#ifndef PT_COMPACTION_LEVELS_H
#define PT_COMPACTION_LEVELS_H

#include "compaction/plan.h"

/* The compaction that is due because level 0 has too many runs, or a deeper level too many bytes. */
pt_plan pt_plan_by_size(const pt_version *version, const pt_settings *settings);

/* A close gives up a running merge, so processes that each open, write and close would never get one done.
 * So it merges level 0 itself at this many runs: on time if they are small, and late if that is slow. */
size_t pt_level0_limit_at_close(const pt_version *version, const pt_settings *settings);

/* The next step in taking a table down the tree; for a table of level 0, in taking all of that level down.
 * Usually that is a merge with the next run. But a table that is spread thinly over much of that run is first
 * split at its tables' boundaries. Each piece can then go down alone, if and when that pays. A table of the
 * last level is rewritten where it is. */
pt_plan pt_plan_push_down(const pt_version *version, const pt_settings *settings, size_t run, size_t index);

/* The same for a table of level 0, in steps that need little room. Each takes the oldest runs there, up to a
 * tenth of the store, and none that is newer than the table's. */
pt_plan pt_plan_drain_level0(const pt_version *version, const pt_settings *settings, size_t newest,
                             size_t index);

/* Whether a table is much smaller than `full_bytes`, which is pt_plan_table_bytes, and not much larger than
 * what it would be joined with. So each byte is joined a logarithmic number of times. */
bool pt_table_may_be_joined(const pt_table *table, uint64_t full_bytes, uint64_t other_bytes);

/* The bytes that overlap a table in the runs first <= r < end. */
uint64_t pt_overlap_bytes(const pt_version *version, const pt_table *table, size_t first, size_t end);

#endif
