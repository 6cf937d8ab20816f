/* How many filter bits a new table gets: pure functions of the tree.
 *
 * filter/budget.h gives each run its ideal share. But the shares shift with every flush, and a table's filter
 * is fixed when it is written. So a new table gets its ideal only as far as that keeps the store's mean near
 * the budget, which makes it rare that a table must be rewritten for its filter's sake. */
#ifndef PT_COMPACTION_FILTER_BUDGET_H
#define PT_COMPACTION_FILTER_BUDGET_H

#include "compaction/plan.h"

/* For the output of a plan. A flush has no plan, and `new_keys` from its memtable. */
double pt_filter_bits_for_output(const pt_version *version, const pt_settings *settings, const pt_plan *plan,
                                 uint64_t new_keys);

/* If the store's mean has strayed from the budget, rewrites the table that is most to blame. */
pt_plan pt_filter_bits_rebalance(const pt_version *version, const pt_settings *settings);

#endif
