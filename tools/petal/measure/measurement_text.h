/* A measurement's results as tables and sentences. The terminal and the report show the same ones. */
#ifndef COMMAND_MEASURE_MEASUREMENT_TEXT_H
#define COMMAND_MEASURE_MEASUREMENT_TEXT_H

#include "cli/text_table.h"
#include "measure/measurement.h"

/* Each of these appends lines of text. */
void measurement_heading(const measurement *measured, buffer *out);
void measurement_notes(const measurement *measured,
                       buffer *out); /* The loading cost, and whatever might mislead. */

/* Filters off against filters on. */
text_table measurement_absent_table(const measurement *measured);
text_table measurement_present_table(const measurement *measured);

/* What the filters did with the absent keys. */
text_table measurement_by_run(const measurement *measured);
text_table measurement_by_table(const measurement *measured);

/* Two cells: a rate of false positives, and its interval. */
void measurement_add_rate(text_table *rows, const measurement *measured, uint64_t false_positives,
                          uint64_t negatives);

#endif
