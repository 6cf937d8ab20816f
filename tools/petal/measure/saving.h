/* What `measure` and `replay` have in common: the same lookups run without filters and with them, and how
 * the two are set side by side. */
#ifndef COMMAND_MEASURE_SAVING_H
#define COMMAND_MEASURE_SAVING_H

#include "cli/text_table.h"

#include <petal/inspect.h>

/* Every read of a table, whatever it was for. The second adds those that a handle has made. */
uint64_t table_read_calls(const petal_read_counts *reads);
petal_status add_table_reads(petal_db *db, uint64_t *reads, petal_error *error);
uint64_t stats_raw_bytes(const petal_stats *stats); /* Of the keys and values in tables. */

static inline uint64_t cache_bytes(const petal_options *options)
{
    return options->cache_size == PETAL_NO_CACHE ? 0 : options->cache_size;
}

/* Each is NaN where there is nothing to divide by. With a cache, a saving may be negative. */
double ratio_of(uint64_t part, uint64_t whole);
double saving_of(uint64_t with, uint64_t without);
phrase format_share(double share); /* 3.6%; -1.2%; or a dash for NaN. */

/* A row of a table whose columns are a title, filters off, filters on and the saving, which is left blank if
 * it is NaN. A table of two columns gets only `on`. */
void add_comparison(text_table *table, const char *title, phrase off, phrase on, double saving);
void add_counts(text_table *table, const char *title, phrase (*format)(uint64_t), uint64_t off, uint64_t on);

#endif
