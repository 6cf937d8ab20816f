/* A measurement and its study of other filters in words and tables, for the terminal and the report alike; as
 * JSON; and in pictures. */
#ifndef COMMAND_MEASURE_MEASUREMENT_OUTPUT_H
#define COMMAND_MEASURE_MEASUREMENT_OUTPUT_H

#include "measure/filter_study.h"
#include "report/page.h"

/* Each appends lines: what was measured, and what the filters save. */
void measurement_heading(const measurement *measured, buffer *out);
void measurement_headline(const measurement *measured, buffer *out);

/* On a page, or with NULL on the terminal: filters off against filters on, and whatever might mislead; and
 * the other filters, with the advice. */
void measurement_show(buffer *page, const measurement *measured);
void filter_study_show(buffer *page, const measurement *measured, const filter_study *study);

/* What the filters did with the absent keys. */
text_table measurement_by_run(const measurement *measured);
text_table measurement_by_table(const measurement *measured);

/* Two cells: a rate of false positives, and its interval. */
void measurement_add_rate(text_table *rows, filter_trials trials);

/* Whether one key makes so many of the lookups that its luck shows in the totals. */
bool measurement_is_skewed(const measurement *measured);
/* Whether some choice gave the runs different bits per key. */
bool filter_study_shares_bits(const measurement *measured, const filter_study *study);

/* Appends the command line that follows the advice. False if there is nothing to do. */
bool filter_study_command(const measurement *measured, const filter_study *study, buffer *out);

/* `study` may be NULL. A figure that is not known, or a rate of no events, is null. */
petal_status measurement_print_json(const measurement *measured, const filter_study *study,
                                    petal_error *error);

/* A card with the rate of false positives against bits per key. */
void add_chart_card(buffer *page, const measurement *measured, const filter_study *study);

/* Two cards on one axis of keys: the tree, and lookups through it. The data of `key` may be NULL; if not, its
 * lookup comes first. */
petal_status add_tree_cards(buffer *page, const measurement *measured, petal_slice key, petal_error *error);

/* The bytes of the largest table, and the start of its filter. */
petal_status add_bytes_card(buffer *page, const measurement *measured, petal_error *error);

#endif
