/* A comparison of filters as a table and as advice. The terminal and the report show the same ones. */
#ifndef COMMAND_MEASURE_FILTER_STUDY_TEXT_H
#define COMMAND_MEASURE_FILTER_STUDY_TEXT_H

#include "cli/text_table.h"
#include "measure/filter_study.h"

text_table filter_study_table(const measurement *measured, const filter_study *study);

/* Whether some choice gave the runs different bits per key. */
bool filter_study_shares_bits(const measurement *measured, const filter_study *study);

/* Each appends lines of text: how to read the table; and the recommendation, with what it promises. */
void filter_study_legend(const measurement *measured, const filter_study *study, buffer *out);
void filter_study_advice(const measurement *measured, const filter_study *study, buffer *out);

/* Appends the command line that follows the advice. False if there is nothing to do. */
bool filter_study_command(const measurement *measured, const filter_study *study, buffer *out);

#endif
