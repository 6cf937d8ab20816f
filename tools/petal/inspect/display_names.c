#include "inspect/display_names.h"

#include "cli/encoding.h"
#include "cli/output.h"

#include <inttypes.h>

const char *filter_name(petal_filter_kind kind)
{
    return kind == PETAL_FILTER_BLOOM ? "bloom" : kind == PETAL_FILTER_RIBBON ? "ribbon" : "none";
}

const char *budget_name(petal_filter_budget budget)
{
    return budget == PETAL_BUDGET_UNIFORM ? "uniform" : "shared";
}

phrase table_name(uint64_t number)
{
    return phrase_of("%06" PRIu64 ".sst", number);
}

phrase run_name(const petal_stats *stats, const petal_run_stats *run)
{
    return run->level ? phrase_of("L%" PRIu32, run->level)
                      : phrase_of("L0 #%" PRIu64, petal_stats_table(stats, (size_t)run->first_table)->number);
}

phrase format_key(petal_slice key)
{
    if (key.size == 0)
        return (phrase){"\"\""};
    if (!output_is_hex())
        return format_brief(key);
    buffer digits = {0};
    hex_append(&digits, slice_of(key.data, key.size < sizeof(phrase) ? key.size : sizeof(phrase)));
    const phrase shown = format_brief(buffer_slice(&digits));
    buffer_deinit(&digits);
    return shown;
}

phrase format_position(const petal_log_position *position)
{
    if (position->log_id == 0)
        return phrase_of("before its first entry");
    return phrase_of("index %s of log %016" PRIx64 ", at %s", format_count(position->index).text,
                     position->log_id, format_time(position->time).text);
}

phrase format_rate(double rate)
{
    return rate < 1e-6 ? (phrase){"<0.0001%"} : format_percent(rate);
}
