/* What a trial found, in tables and sentences. The terminal and the report show the same ones. */
#ifndef COMMAND_MEASURE_MEASUREMENT_TEXT_H
#define COMMAND_MEASURE_MEASUREMENT_TEXT_H

#include "cli/text_table.h"
#include "measure/measurement.h"

/* Each of these appends lines of text. */
void findings_heading(const trial *test, buffer *out);
void findings_remarks(const trial *test, buffer *out); /* The loading cost, and whatever might mislead. */

/* Filters off against filters on. */
grid findings_absent(const trial *test);
grid findings_present(const trial *test);

/* What the filters did with the absent keys. */
grid findings_by_run(const trial *test);
grid findings_by_table(const trial *test);

/* Two cells: a rate of false positives, and its interval. */
void findings_add_rate(grid *rows, const trial *test, uint64_t false_positives, uint64_t negatives);

#endif
