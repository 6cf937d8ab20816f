/* An experiment in words and tables, for the terminal and for the page alike. Functions that take a buffer
 * append lines to it, with `code` in backquotes. None of it is a user's text. */
#ifndef COMMAND_REPLAY_REPLAY_TEXT_H
#define COMMAND_REPLAY_REPLAY_TEXT_H

#include "cli/text_table.h"
#include "replay/experiment.h"

phrase format_saving(double saving);                     /* 3.6%; -1.2%; or a dash for NaN. */
phrase format_ratio(double ratio);                       /* 2.31; or a dash. */
phrase format_filters(const petal_options *options);     /* bloom at 10 bits per key; no filters */
phrase format_filter_kind(const petal_options *options); /* bloom; ribbon, uniform; none */

/* What was replayed, and with which settings. */
void replay_heading(const experiment *result, buffer *out);
/* What the filters saved of the whole workload. */
void replay_headline(const experiment *result, buffer *out);

text_table replay_figures(const experiment *result);
text_table replay_course(const experiment *result);
text_table replay_choices(const experiment *result);
text_table replay_sample_error(const experiment *result); /* If the sample was checked. */

/* The recommendation, its reason, and how to follow it. */
void replay_advice(const experiment *result, buffer *out);

/* What the trace cannot tell, and where the replay departs from it. */
void replay_notes(const experiment *result, buffer *out);

#endif
