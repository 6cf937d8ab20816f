#include "measure/saving.h"

#include "cli/store.h"

#include <math.h>

uint64_t table_read_calls(const petal_read_counts *reads)
{
    return reads->block_reads + reads->index_reads + reads->filter_reads + reads->merge_reads;
}

petal_status add_table_reads(petal_db *db, uint64_t *reads, petal_error *error)
{
    petal_store_stats totals;
    TRY(store_totals(db, &totals, error));
    *reads += table_read_calls(&totals.reads);
    return PETAL_OK;
}

uint64_t stats_raw_bytes(const petal_stats *stats)
{
    uint64_t bytes = 0;
    for (size_t i = 0; petal_stats_run(stats, i); i++)
        bytes += petal_stats_run(stats, i)->raw_bytes;
    return bytes;
}

double ratio_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : (double)NAN;
}

double saving_of(uint64_t with, uint64_t without)
{
    return 1 - ratio_of(with, without);
}

phrase format_share(double share)
{
    return isnan(share) ? phrase_of("-")
                        : phrase_of("%s%s", share < 0 ? "-" : "", format_percent(fabs(share)).text);
}

void add_comparison(text_table *table, const char *title, phrase off, phrase on, double saving)
{
    text_table_text(table, title);
    text_table_phrase(table, table->align[2] ? off : on);
    if (!table->align[2])
        return;
    text_table_phrase(table, on);
    table->look = saving > 0 ? STYLE_GREEN : STYLE_PLAIN;
    text_table_text(table, isnan(saving) ? "" : format_share(saving).text);
    table->look = STYLE_PLAIN;
}

void add_counts(text_table *table, const char *title, phrase (*format)(uint64_t), uint64_t off, uint64_t on)
{
    add_comparison(table, title, format(off), format(on), NAN);
}
