/* A measurement's results as tables and sentences. The terminal and the report show the same ones. */
#ifndef COMMAND_MEASURE_MEASUREMENT_TEXT_H
#define COMMAND_MEASURE_MEASUREMENT_TEXT_H

#include "cli/text_table.h"
#include "measure/measurement.h"

/* Each of these appends lines of text. */
void measurement_heading(const measurement *measured, buffer *out);
void measurement_headline(const measurement *measured, buffer *out); /* What the filters save. */
void measurement_notes(const measurement *measured,
                       buffer *out); /* The loading cost, and whatever might mislead. */

/* Filters off against filters on: for the whole workload, and for each sort of key if it has both. Returns
 * how many tables that is. */
size_t measurement_cost_tables(const measurement *measured, text_table tables[3]);

/* What the filters did with the absent keys. */
text_table measurement_by_run(const measurement *measured);
text_table measurement_by_table(const measurement *measured);

/* Two cells: a rate of false positives, and its interval. */
void measurement_add_rate(text_table *rows, filter_trials trials);

phrase format_saved(uint64_t with, uint64_t without); /* 3.6%; -0.20%; or "-" if there was nothing to save. */

/* Whether one key makes so many of the lookups that its luck shows in the totals. */
bool measurement_is_skewed(const measurement *measured);

#endif
