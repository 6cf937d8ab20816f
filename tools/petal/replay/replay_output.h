/* An experiment in words and tables, for the terminal and the page alike; as JSON; and in pictures. Functions
 * that take `out` append lines to it, with `code` in backquotes. None of it is a user's text. */
#ifndef COMMAND_REPLAY_REPLAY_OUTPUT_H
#define COMMAND_REPLAY_REPLAY_OUTPUT_H

#include "replay/experiment.h"
#include "report/page.h"

phrase format_ratio(double ratio);                       /* 2.31; or a dash for NaN. */
phrase format_filters(const petal_options *options);     /* bloom at 10 bits per key; no filters */
phrase format_filter_kind(const petal_options *options); /* bloom; ribbon, uniform; none */

/* What was replayed, and with which settings. */
void replay_heading(const experiment *result, buffer *out);
/* On a page that has the heading, or with NULL on the terminal. */
void replay_show(const experiment *result, buffer *page);

/* The recommendation, its reason, and how to follow it. */
void replay_advice(const experiment *result, buffer *out);
/* What RocksDB's filter policy is given to do as well as the recommended pass. 0 for no filters. */
double rocksdb_bits(const experiment *result);
/* What the trace cannot tell, and where the replay departs from it. */
void replay_notes(const experiment *result, buffer *out);

void replay_print_json(const experiment *result);

void draw_reads(const experiment *result, buffer *page);
void draw_course(const experiment *result, buffer *page);
void draw_choices(const experiment *result, buffer *page);

/* As many stretches as leave some operations in each. */
static inline size_t course_parts_to_draw(const experiment *result)
{
    const uint64_t total = op_counts_total(result->work.counts);
    return total >= UINT64_C(100) * COURSE_PARTS ? COURSE_PARTS : total >= COURSE_PARTS ? 10 : 1;
}

static inline bool fits_in_memtable(const experiment *result)
{
    return filters_off(result)->end.user_bytes > 0 && filters_off(result)->flushes == 0;
}

/* The absent gets that would be present if their keys had existed before the trace began. */
static inline uint64_t gets_that_could_change(const experiment *result)
{
    return result->replayer.onto ? 0 : result->work.unknown_gets;
}

static inline double write_amplification(const replay_pass *counted)
{
    return counted->end.user_bytes ? counted->end.write_amplification : NAN;
}

#endif
