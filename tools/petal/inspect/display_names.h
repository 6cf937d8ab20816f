/* The names and short forms under which SSTables, runs, filters and keys are shown. */
#ifndef COMMAND_INSPECT_DISPLAY_NAMES_H
#define COMMAND_INSPECT_DISPLAY_NAMES_H

#include "cli/format.h"

#include <petal/inspect.h>

const char *filter_name(petal_filter_kind kind);     /* As `config` takes it. */
const char *budget_name(petal_filter_budget budget); /* Likewise. */
phrase table_name(uint64_t number);                  /* 000023.sst */

/* "L6"; or "L0 #23", since each table of level 0 is a run of its own. */
phrase run_name(const petal_stats *stats, const petal_run_stats *run);

/* A key or a value, cut short and safe to print; in hex with --hex. */
phrase format_key(petal_slice key);

/* "index 42 of log 00000000000000a7, at 2030-01-31T12:00:00Z"; or "before its first entry". */
phrase format_position(const petal_log_position *position);

/* A predicted rate. That of a nearly empty filter is too small to be worth its digits. */
phrase format_rate(double rate);

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

#endif
