/* The flags that list other filters to try. */
#ifndef COMMAND_MEASURE_WHAT_IF_H
#define COMMAND_MEASURE_WHAT_IF_H

#include "cli/arguments.h"

extern const flag what_if_bits_flag, what_if_filter_flag, what_if_budget_flag;

#define MAX_CHOICES 128

typedef struct filter_choices {
    petal_options each[MAX_CHOICES];
    size_t count;
} filter_choices;

/* Every mix of what the three flags list; none if none was given. `bits` and `filters` stand in for flags
 * that were not given, and may be NULL. Empty `bits` leave them as the store has them, and let --filter list
 * "none", which adds no choice. */
petal_status filter_choices_from_flags(const arguments *args, const char *bits, const char *filters,
                                       filter_choices *out, petal_error *error);

#endif
