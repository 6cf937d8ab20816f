/* One bit budget for the store, shared out between its runs. */
#ifndef PT_FILTER_BUDGET_H
#define PT_FILTER_BUDGET_H

#include <petal/petal.h>

/* The bits per key for run `index`, such that the runs' false-positive rates add up to the least that a mean
 * of `mean_bits` allows. Runs may be empty. */
double pt_budget_bits(petal_filter_kind kind, double mean_bits, const uint64_t *run_keys, size_t run_count,
                      size_t index);

#endif
