#include "replay/replay_text.h"

#include "inspect/display_names.h"
#include "replay/replayer.h"
#include "replay/trace_file.h"

#include <math.h>

#define TEXT_PARTS 10

phrase format_saving(double saving)
{
    return isnan(saving) ? phrase_of("-")
                         : phrase_of("%s%s", saving < 0 ? "-" : "", format_percent(fabs(saving)).text);
}

phrase format_ratio(double ratio)
{
    return isnan(ratio) ? phrase_of("-") : phrase_of("%.2f", ratio);
}

phrase format_filters(const petal_options *options)
{
    if (options->filter == PETAL_FILTER_NONE)
        return phrase_of("no filters");
    return phrase_of("%s at %g bit%s per key%s", filter_name(options->filter), options->filter_bits_per_key,
                     options->filter_bits_per_key == 1 ? "" : "s",
                     options->filter_budget == PETAL_BUDGET_UNIFORM ? " (uniform)" : "");
}

void replay_heading(const experiment *result, buffer *out)
{
    const op_counts *counts = &result->counts;
    if (result->share < 1)
        buffer_printf(out, "A sample of %g%% of the keys, which has %s of the trace's %s.\n",
                      100 * result->share, format_count(op_counts_total(*counts)).text,
                      format_counted(op_counts_total(result->trace.counts), "operation").text);
    buffer_printf(out, "%s, %s, %s", format_counted(counts->gets, "get").text,
                  format_counted(counts->puts, "put").text, format_counted(counts->deletes, "delete").text);
    if (counts->seeks)
        buffer_printf(out, ", %s", format_counted(counts->seeks, "seek").text);
    buffer_printf(out, "; %s; %s format.\n", format_counted(result->history.keys, "key").text,
                  trace_format_name(result->trace.format));

    const replay_pass *on = filters_on(result);
    if (counts->gets)
        buffer_printf(out, "Of the gets, %s were absent (%s) and %s present.\n",
                      format_count(on->absent).text, format_percent(ratio_of(on->absent, counts->gets)).text,
                      format_count(on->present).text);
    const petal_options in_force = options_for_share(&on->options, result->share);
    buffer_printf(out, "Memtable %s, cache %s, %s.\n", format_size(in_force.memtable_size).text,
                  cache_bytes(&in_force) ? format_size(in_force.cache_size).text : "off",
                  format_filters(&in_force).text);
}

void replay_headline(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *off = filters_off(result);
    const double saving = pass_saving(on, off);
    if (off->reads.block_reads == 0 && !result->no_baseline)
        buffer_printf(out, "No lookup read a block, so filters had nothing to save.\n");
    else if (on == off)
        buffer_printf(out, "%s filters, the workload made %s.\n", result->no_baseline ? "With" : "Without",
                      format_counted(off->reads.block_reads, "block read").text);
    else
        buffer_printf(out, "Filters %s %s %s the workload's block reads%s.\n", saving < 0 ? "added" : "saved",
                      format_percent(fabs(saving)).text, saving < 0 ? "to" : "of",
                      result->memory ? ", against all the memory as cache" : "");
    if (result->share < 1 && has_saving(result))
        buffer_printf(out, "For the whole trace, expect about %s block reads with filters and %s without.\n",
                      format_count(for_whole_trace(result, on->reads.block_reads)).text,
                      format_count(for_whole_trace(result, off->reads.block_reads)).text);
}

/* ---- Tables ---- */

static void add_row(text_table *table, const char *title, phrase off, phrase on, phrase saved)
{
    text_table_text(table, title);
    text_table_phrase(table, off);
    if (strlen(table->align) == 2)
        return;
    text_table_phrase(table, on);
    table->look = saved.text[0] == '-' ? STYLE_PLAIN : STYLE_GREEN;
    text_table_phrase(table, saved);
    table->look = STYLE_PLAIN;
}

static void add_counts(text_table *table, const char *title, uint64_t off, uint64_t on)
{
    add_row(table, title, format_count(off), format_count(on), (phrase){""});
}

text_table replay_figures(const experiment *result)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *off = filters_off(result);
    const phrase blank = {""};
    text_table table = {.align = on == off ? "<>" : "<>>>"};
    text_table_header(&table, result->no_baseline ? "|filters on"
                              : on == off         ? "|filters off"
                                                  : "|filters off|filters on|saved");
    add_row(&table, "block reads", format_count(off->reads.block_reads), format_count(on->reads.block_reads),
            format_saving(pass_saving(on, off)));
    add_row(&table, "bytes read", format_size(off->reads.block_bytes), format_size(on->reads.block_bytes),
            format_saving(saving_of(on->reads.block_bytes, off->reads.block_bytes)));
    add_counts(&table, "cache hits", off->reads.cache_hits, on->reads.cache_hits);
    add_counts(&table, "index and filter reads", off->reads.index_reads + off->reads.filter_reads,
               on->reads.index_reads + on->reads.filter_reads);
    add_counts(&table, "compaction reads", off->reads.merge_reads, on->reads.merge_reads);
    add_row(&table, "filter memory", format_size(off->filter_bytes), format_size(on->filter_bytes), blank);
    if (on->second_filter_memory) {
        add_row(&table, "second filters, in the cache", format_size(off->second_filter_memory),
                format_size(on->second_filter_memory), blank);
        add_counts(&table, "  false positives spared", off->reads.second_filter_negatives,
                   on->reads.second_filter_negatives);
    }
    if (on->summary_memory) {
        add_row(&table, "summary of L0, in the cache", format_size(off->summary_memory),
                format_size(on->summary_memory), blank);
        add_counts(&table, "  filters not asked", off->reads.summary_negatives, on->reads.summary_negatives);
    }
    add_row(&table, "write amplification", format_ratio(write_amplification(off)),
            format_ratio(write_amplification(on)), blank);
    add_row(&table, "space amplification", format_ratio(ratio_of(off->table_bytes, result->live_bytes)),
            format_ratio(ratio_of(on->table_bytes, result->live_bytes)), blank);
    return table;
}

/* In whole percent, so that ten fit on a line; but only none is 0%, and only all is 100%. */
static void add_whole_percent(text_table *table, double share)
{
    const double percent = round(100 * share);
    if (isnan(share))
        text_table_text(table, "-");
    else if (percent == 100 && share < 1)
        text_table_text(table, ">99%");
    else if (percent == 0)
        text_table_text(table, share > 0 ? "<1%" : "0%");
    else
        text_table_cell(table, "%.0f%%", percent);
}

text_table replay_course(const experiment *result)
{
    text_table table = {.align = "<>>>>>>>>>>"};
    text_table_header(&table, "tenth of the trace|1|2|3|4|5|6|7|8|9|10");
    text_table_text(&table, "reads saved");
    for (size_t i = 0; i < TEXT_PARTS; i++)
        add_whole_percent(&table, saving_of(course_stretch(filters_on(result), TEXT_PARTS, i).block_reads,
                                            course_stretch(filters_off(result), TEXT_PARTS, i).block_reads));
    text_table_text(&table, "gets absent");
    for (size_t i = 0; i < TEXT_PARTS; i++) {
        const course_part part = course_stretch(filters_on(result), TEXT_PARTS, i);
        add_whole_percent(&table, ratio_of(part.absent, part.gets));
    }
    return table;
}

phrase format_filter_kind(const petal_options *options)
{
    const bool is_uniform =
        options->filter != PETAL_FILTER_NONE && options->filter_budget == PETAL_BUDGET_UNIFORM;
    return phrase_of("%s%s", filter_name(options->filter), is_uniform ? ", uniform" : "");
}

/* The sizes are those to set, which are the whole trace's. The counts are those that were measured. */
text_table replay_choices(const experiment *result)
{
    text_table table = {.align = result->memory ? "<>>>>>>" : "<>>>>>"};
    text_table_header(&table, result->memory ? "filter|bits|filters|cache|block reads|saved|all reads"
                                             : "filter|bits|memory|block reads|saved|false pos.");
    for (size_t i = 0; i < result->count; i++) {
        const replay_pass *counted = &result->passes[i];
        const petal_read_counts *reads = &counted->reads;
        table.look = i == result->chosen && result->recommends ? STYLE_GREEN : STYLE_PLAIN;
        text_table_phrase(&table, format_filter_kind(&counted->options));
        text_table_cell(&table, "%g", i ? counted->options.filter_bits_per_key : 0);
        text_table_phrase(&table, format_size(for_whole_trace(result, counted->filter_bytes)));
        if (result->memory)
            text_table_phrase(&table, format_size(cache_bytes(&counted->options)));
        text_table_count(&table, reads->block_reads);
        text_table_phrase(&table, format_saving(pass_saving(counted, filters_off(result))));
        if (result->memory)
            text_table_count(&table, pass_lookup_reads(counted));
        else
            text_table_phrase(&table,
                              format_saving(ratio_of(reads->false_positives,
                                                     reads->false_positives + reads->filter_negatives)));
    }
    return table;
}

static void add_estimate(text_table *table, const char *title, uint64_t estimate, uint64_t real,
                         phrase (*format)(uint64_t))
{
    text_table_text(table, title);
    text_table_phrase(table, format(estimate));
    text_table_phrase(table, format(real));
    text_table_phrase(table,
                      real ? phrase_of("%+.1f%%", 100 * (ratio_of(estimate, real) - 1)) : phrase_of("-"));
}

text_table replay_sample_error(const experiment *result)
{
    const replay_pass *on = filters_on(result);
    const double estimate = pass_saving(on, filters_off(result));
    const double real = pass_saving(&result->full_on, &result->full_off);
    text_table table = {.align = "<>>>"};
    text_table_header(&table, "|sample|full replay|error");
    text_table_text(&table, "saved");
    text_table_phrase(&table, format_saving(estimate));
    text_table_phrase(&table, format_saving(real));
    text_table_phrase(&table, isnan(estimate - real) ? phrase_of("-")
                                                     : phrase_of("%+.1f points", 100 * (estimate - real)));
    add_estimate(&table, "reads, filters off",
                 for_whole_trace(result, filters_off(result)->reads.block_reads),
                 result->full_off.reads.block_reads, format_count);
    add_estimate(&table, "reads, filters on", for_whole_trace(result, on->reads.block_reads),
                 result->full_on.reads.block_reads, format_count);
    add_estimate(&table, "filter memory", for_whole_trace(result, on->filter_bytes),
                 result->full_on.filter_bytes, format_size);
    return table;
}
