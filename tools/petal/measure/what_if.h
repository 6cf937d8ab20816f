/* Other filters, tried on a measurement's absent keys, and which of them to choose. */
#ifndef COMMAND_MEASURE_WHAT_IF_H
#define COMMAND_MEASURE_WHAT_IF_H

#include "cli/text_table.h"
#include "measure/measurement.h"

extern const flag what_if_bits_flag, what_if_filter_flag, what_if_budget_flag;

#define MAX_CHOICES 128

typedef struct filter_choices {
    petal_options each[MAX_CHOICES];
    size_t count;
} filter_choices;

/* Every mix of what the three flags list; none if none was given. `bits` and `filters` stand in for flags
 * that were not given, and may be NULL. */
petal_status filter_choices_from_flags(const arguments *args, const char *bits, const char *filters,
                                       filter_choices *out, petal_error *error);

petal_status what_if_run(const measurement *measured, const filter_choices *list, petal_what_if **out,
                         petal_error *error);

/* The share of the absent keys' block reads that a choice saves. */
double what_if_saved(const petal_what_if_result *result);

/* The smallest filters that are predicted to waste at most one read per 100 absent keys, or else those that
 * come nearest. At equal size Bloom wins, being faster. NULL if no key met a filter. */
const petal_what_if_result *what_if_best(const measurement *measured, const petal_what_if *what_if);

/* Whether some choice gave the runs different bits per key, and what to say under the table if so. */
#define WHAT_IF_SHARES "Each run got its ideal share of the bits, which today's SSTables may not have."
bool what_if_shares_bits(const measurement *measured, const petal_what_if *what_if);

text_table what_if_table(const measurement *measured, const petal_what_if *what_if);

/* Appends lines of text. */
void what_if_recommend(const measurement *measured, const petal_what_if *what_if, buffer *out);

#endif
