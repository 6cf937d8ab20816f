/* How many filter bits a new table gets: pure functions of the tree.
 *
 * filter/budget.h gives each run its ideal share. But a table's filter is fixed when it is written, and level
 * 0 fills and empties many times in its life. So while writes go on, a table gets its share of a tree whose
 * level 0 is half full. The store's mean then swings about the budget: below it just after a merge, and above
 * it just before. A merge that leaves one run gives it the whole budget, unless more flushes are expected. */
#ifndef PT_COMPACTION_FILTER_BUDGET_H
#define PT_COMPACTION_FILTER_BUDGET_H

#include "compaction/plan.h"

/* New tables take the mean at most this share above the budget. */
#define PT_FILTER_BITS_SWING 0.12

/* For the output of a plan. A flush has no plan, and `new_keys` from its memtable. */
double pt_filter_bits_for_output(const pt_version *version, const pt_settings *settings, const pt_plan *plan,
                                 uint64_t new_keys);

/* If the store's mean has strayed from the budget, rewrites the table that is most to blame. */
pt_plan pt_filter_bits_rebalance(const pt_version *version, const pt_settings *settings);

#endif
