#include "inspect/level_summary.h"

#include "inspect/display_names.h"

#include <inttypes.h>

static void add_filter(text_table *rows, uint64_t bytes, double bits_per_key)
{
    text_table_text(rows, bytes ? format_size(bytes).text : "none");
    if (bytes)
        text_table_cell(rows, "%.1f", bits_per_key);
    else
        text_table_text(rows, "-");
}

text_table level_summary_by_run(const petal_stats *stats)
{
    text_table rows = {.align = "<>>>>>>"};
    text_table_header(&rows, "run|SSTables|entries|size|filters|bits/key|false positives");
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(stats, i)); i++) {
        text_table_phrase(&rows, run_name(stats, run));
        text_table_count(&rows, run->tables);
        text_table_count(&rows, run->entries);
        text_table_phrase(&rows, format_size(run->table_bytes));
        add_filter(&rows, run->filter_bytes, run->bits_per_key);
        text_table_phrase(&rows, format_rate(run->predicted_rate));
    }

    const petal_store_stats *store = petal_stats_store(stats);
    if (store->tables > 1 && store->runs != 1) {
        rows.look = STYLE_BOLD;
        text_table_text(&rows, "total");
        text_table_count(&rows, store->tables);
        text_table_count(&rows, store->entries);
        text_table_phrase(&rows, format_size(store->table_bytes));
        add_filter(&rows, store->filter_bytes, store->bits_per_key);
        text_table_text(&rows, "");
    }
    return rows;
}

text_table level_summary_by_table(void)
{
    text_table rows = {.align = "<<>><>>><"};
    text_table_header(&rows, "level|SSTable|entries|size|filter||bits/key|false pos.|keys");
    return rows;
}

void level_summary_add_table(text_table *rows, const petal_table_stats *table)
{
    const bool only_ranges = table->range_deletes > 0;
    if (only_ranges)
        text_table_text(rows, "-");
    else
        text_table_cell(rows, "L%" PRIu32, table->level);
    text_table_phrase(rows, table_name(table->number));
    text_table_count(rows, table->entries);
    text_table_phrase(rows, format_size(table->file_bytes));
    text_table_text(rows, table->filter_bytes ? filter_name(table->filter) : "");
    add_filter(rows, table->filter_bytes, table->bits_per_key);
    text_table_text(rows, only_ranges ? "-" : format_rate(table->predicted_rate).text);
    if (only_ranges)
        text_table_phrase(rows, format_counted(table->range_deletes, "range delete"));
    else
        text_table_cell(rows, "%s .. %s", format_key(table->smallest).text, format_key(table->largest).text);
}
