/* Lists a store's runs or its SSTables, with their sizes and filters. */
#ifndef COMMAND_INSPECT_LEVEL_SUMMARY_H
#define COMMAND_INSPECT_LEVEL_SUMMARY_H

#include "cli/text_table.h"

#include <petal/inspect.h>

/* A row for each run, newest first, and their total. */
text_table level_summary_by_run(const petal_stats *stats);

/* Starts a list with one row for each SSTable, and adds such a row. */
text_table level_summary_by_table(void);
void level_summary_add_table(text_table *rows, const petal_table_stats *table);

#endif
