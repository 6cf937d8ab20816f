#include "inspect/level_summary.h"

#include "inspect/display_names.h"

#include <inttypes.h>

static void add_filter(grid *rows, uint64_t bytes, double bits_per_key)
{
    grid_text(rows, bytes ? format_size(bytes).text : "none");
    if (bytes)
        grid_cell(rows, "%.1f", bits_per_key);
    else
        grid_text(rows, "-");
}

grid tree_by_run(const petal_stats *stats)
{
    grid rows = {.align = "<>>>>>>"};
    grid_header(&rows, "run|tables|entries|size|filters|bits/key|false positives");
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(stats, i)); i++) {
        grid_phrase(&rows, run_name(stats, run));
        grid_count(&rows, run->tables);
        grid_count(&rows, run->entries);
        grid_phrase(&rows, format_size(run->table_bytes));
        add_filter(&rows, run->filter_bytes, run->bits_per_key);
        grid_phrase(&rows, format_rate(run->predicted_rate));
    }

    const petal_store_stats *store = petal_stats_store(stats);
    if (store->tables > 1 && store->runs != 1) {
        rows.look = STYLE_BOLD;
        grid_text(&rows, "total");
        grid_count(&rows, store->tables);
        grid_count(&rows, store->entries);
        grid_phrase(&rows, format_size(store->table_bytes));
        add_filter(&rows, store->filter_bytes, store->bits_per_key);
        grid_text(&rows, "");
    }
    return rows;
}

grid tree_by_table(void)
{
    grid rows = {.align = "<<>><>>><"};
    grid_header(&rows, "level|table|entries|size|filter||bits/key|false pos.|keys");
    return rows;
}

void tree_add_table(grid *rows, const petal_table_stats *table)
{
    const bool only_ranges = table->range_deletes > 0;
    if (only_ranges)
        grid_text(rows, "-");
    else
        grid_cell(rows, "L%" PRIu32, table->level);
    grid_phrase(rows, table_name(table->number));
    grid_count(rows, table->entries);
    grid_phrase(rows, format_size(table->file_bytes));
    grid_text(rows, table->filter_bytes ? filter_name(table->filter) : "");
    add_filter(rows, table->filter_bytes, table->bits_per_key);
    grid_text(rows, only_ranges ? "-" : format_rate(table->predicted_rate).text);
    if (only_ranges)
        grid_phrase(rows, format_counted(table->range_deletes, "range delete"));
    else
        grid_cell(rows, "%s .. %s", format_key(table->smallest).text, format_key(table->largest).text);
}
