/* The tree of a store, as tables of text. */
#ifndef COMMAND_INSPECT_LEVEL_SUMMARY_H
#define COMMAND_INSPECT_LEVEL_SUMMARY_H

#include "cli/text_table.h"

#include <petal/inspect.h>

/* A row for each run, newest first, and their total. */
grid tree_by_run(const petal_stats *stats);

/* A grid that is ready for a row for each table, and such a row. */
grid tree_by_table(void);
void tree_add_table(grid *rows, const petal_table_stats *table);

#endif
