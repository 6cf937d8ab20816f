#include "replay/replay_output.h"

#include "inspect/display_names.h"

#define TEXT_PARTS 10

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
    const op_counts *counts = &result->work.counts;
    if (result->work.share < 1)
        buffer_printf(out, "A sample of %g%% of the keys, which has %s of the trace's %s.\n",
                      100 * result->work.share, format_count(op_counts_total(*counts)).text,
                      format_counted(result->trace.operations, "operation").text);
    buffer_printf(out, "%s, %s, %s", format_counted(counts->gets, "get").text,
                  format_counted(counts->puts + filters_on(result)->further_puts, "put").text,
                  format_counted(counts->deletes, "delete").text);
    if (counts->seeks)
        buffer_printf(out, ", %s", format_counted(counts->seeks, "seek").text);
    buffer_printf(out, "; %s; %s format.\n", format_counted(result->work.keys, "key").text,
                  trace_format_name(result->trace.format));

    const replay_pass *on = filters_on(result);
    if (counts->gets)
        buffer_printf(out, "Of the gets, %s were absent (%s) and %s present.\n",
                      format_count(on->absent).text, format_percent(ratio_of(on->absent, counts->gets)).text,
                      format_count(on->present).text);
    const petal_options in_force = options_for_share(&on->options, result->work.share);
    buffer_printf(out, "Memtable %s, cache %s, %s.\n", format_size(in_force.memtable_size).text,
                  cache_bytes(&in_force) ? format_size(in_force.cache_size).text : "off",
                  format_filters(&in_force).text);
}

static void add_sample_verdict(const experiment *result, buffer *out)
{
    const outcome whole = outcome_of(filters_on(result), filters_off(result), result->work.share);
    const phrase part =
        result->part_operations == result->trace.operations
            ? phrase_of("the whole trace")
            : phrase_of("the first %s", format_counted(result->part_operations, "operation").text);
    if (!result->is_withheld)
        buffer_printf(out, "For the whole trace, expect about %s block reads with filters and %s without.\n",
                      format_count(whole.reads_on).text, format_count(whole.reads_off).text);
    if (result->part_in_full.reads_off < LEAST_BLOCK_READS)
        buffer_printf(out, "The estimate is unchecked: in full, %s made too few block reads.\n", part.text);
    else
        buffer_printf(out, "On %s, a full replay saved %s, and the sample was %.1f points off.\n", part.text,
                      format_share(result->part_in_full.saved).text,
                      100 * fabs(result->part_sampled.saved - result->part_in_full.saved));
}

/* What the filters saved, and whatever that figure rests on. */
static void add_headline(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *off = filters_off(result);
    const double saving = pass_saving(result, on);
    if (result->is_withheld)
        buffer_printf(
            out, "The saving is withheld, as a sample misleads on this trace. Replay it without `--sample`");
    else if (pass_block_reads(off) == 0 && !result->no_baseline)
        buffer_printf(out, "No lookup read a block, so filters had nothing to save");
    else if (on == off)
        buffer_printf(out, "%s filters, the %s made %s", result->no_baseline ? "With" : "Without",
                      result->work.share < 1 ? "sample" : "workload",
                      format_counted(pass_block_reads(off), "block read").text);
    else
        buffer_printf(out, "Filters %s %s%s %s the workload's block reads%s", saving < 0 ? "added" : "saved",
                      result->work.share < 1 ? "an estimated " : "", format_percent(fabs(saving)).text,
                      saving < 0 ? "to" : "of", result->memory ? ", against all the memory as cache" : "");
    if (result->replayer.onto && !result->is_withheld)
        buffer_printf(out, ", from a store of %s", format_counted(on->runs_at_start, "sorted run").text);
    buffer_printf(out, ".\n");
    if (result->usual_tree.runs > 1)
        buffer_printf(out,
                      "From %s, as random writes leave a store, they saved %s.\n  That is the figure for an "
                      "export of a store in use. For advice on such a tree, give `--runs %d`.\n",
                      format_counted(result->usual_tree.runs, "run").text,
                      format_share(result->usual_tree.saved).text, (int)result->usual_tree.runs);
    if (result->part_operations)
        add_sample_verdict(result, out);
    if (result->replayer.stored_first)
        buffer_printf(out, "Stored first, with made-up values: %s that the trace finds before any write.\n",
                      format_counted(result->replayer.stored_first, "key").text);
}

/* ---- Tables ---- */

static text_table figures_table(const experiment *result)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *off = filters_off(result);
    const petal_read_counts *with = &on->end.reads;
    const petal_read_counts *without = &off->end.reads;
    text_table table = {.align = on == off ? "<>" : "<>>>"};
    text_table_header(&table, result->no_baseline ? "|filters on"
                              : on == off         ? "|filters off"
                                                  : "|filters off|filters on|saved");
    add_comparison(&table, "block reads", format_count(without->block_reads), format_count(with->block_reads),
                   pass_saving(result, on));
    add_comparison(&table, "bytes read", format_size(without->block_bytes), format_size(with->block_bytes),
                   experiment_saving(result, with->block_bytes, without->block_bytes));
    add_counts(&table, "cache hits", format_count, without->cache_hits, with->cache_hits);
    add_counts(&table, "index and filter reads", format_count, without->index_reads + without->filter_reads,
               with->index_reads + with->filter_reads);
    add_counts(&table, "compaction reads", format_count, without->merge_reads, with->merge_reads);
    add_counts(&table, "filter memory", format_size, off->filter_bytes, on->filter_bytes);
    if (on->second_filter_memory) {
        add_counts(&table, "second filters, in the cache", format_size, off->second_filter_memory,
                   on->second_filter_memory);
        add_counts(&table, "  false positives spared", format_count, without->second_filter_negatives,
                   with->second_filter_negatives);
    }
    if (on->summary_memory) {
        add_counts(&table, "summary of L0, in the cache", format_size, off->summary_memory,
                   on->summary_memory);
        add_counts(&table, "  filters not asked", format_count, without->summary_negatives,
                   with->summary_negatives);
    }
    add_comparison(&table, "write amplification", format_ratio(write_amplification(off)),
                   format_ratio(write_amplification(on)), NAN);
    add_comparison(&table, "space amplification",
                   format_ratio(ratio_of(off->end.table_bytes, result->replayer.live_bytes)),
                   format_ratio(ratio_of(on->end.table_bytes, result->replayer.live_bytes)), NAN);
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

static text_table course_table(const experiment *result)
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
static text_table choices_table(const experiment *result)
{
    text_table table = {.align = result->memory ? "<>>>>>>" : "<>>>>>"};
    text_table_header(&table, result->memory ? "filter|bits|filters|cache|block reads|saved|lookup reads"
                                             : "filter|bits|memory|block reads|saved|false pos.");
    for (size_t i = 0; i < result->count; i++) {
        const replay_pass *counted = &result->passes[i];
        const petal_read_counts *reads = &counted->end.reads;
        table.look = i == result->chosen && result->recommends ? STYLE_GREEN : STYLE_PLAIN;
        text_table_phrase(&table, format_filter_kind(&counted->options));
        text_table_cell(&table, "%g", i ? counted->options.filter_bits_per_key : 0);
        text_table_phrase(&table, format_size(scaled_up(counted->filter_bytes, result->work.share)));
        if (result->memory)
            text_table_phrase(&table, format_size(cache_bytes(&counted->options)));
        text_table_count(&table, reads->block_reads);
        text_table_phrase(&table, format_share(pass_saving(result, counted)));
        if (result->memory)
            text_table_count(&table, pass_lookup_reads(counted));
        else
            text_table_phrase(&table,
                              format_share(ratio_of(reads->false_positives,
                                                    reads->false_positives + reads->filter_negatives)));
    }
    return table;
}

static text_table sample_table(const experiment *result)
{
    const outcome *sampled = &result->part_sampled;
    const outcome *full = &result->part_in_full;
    const uint64_t figures[][2] = {{sampled->reads_off, full->reads_off},
                                   {sampled->reads_on, full->reads_on},
                                   {sampled->filter_bytes, full->filter_bytes}};
    text_table table = {.align = "<>>>"};
    text_table_header(&table, "the check|sample|full replay|error");
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        text_table_text(&table,
                        (const char *[]){"reads, filters off", "reads, filters on", "filter memory"}[i]);
        text_table_phrase(&table, (i < 2 ? format_count : format_size)(figures[i][0]));
        text_table_phrase(&table, (i < 2 ? format_count : format_size)(figures[i][1]));
        text_table_phrase(&table, format_share(-saving_of(figures[i][0], figures[i][1])));
    }
    return table;
}

void replay_show(const experiment *result, buffer *page)
{
    const bool compares = result->chosen > 0 && !isnan(pass_saving(result, filters_on(result)));
    buffer lines = {0};
    if (!page)
        replay_heading(result, &lines);
    else if (compares)
        draw_reads(result, page);
    show_lines(page, &lines, STYLE_PLAIN);
    show_card(page, "figures", false, "The figures",
              result->work.share < 1 ? "They are counted on a sample of the keys."
                                     : "They are counted, in a replay of the whole workload.");
    add_headline(result, &lines);
    show_lines(page, &lines, STYLE_BOLD);
    show_table(page, figures_table(result));
    if (compares && page)
        draw_course(result, page);
    else if (compares)
        show_table(page, course_table(result));
    if (has_choices(result)) {
        if (page)
            draw_choices(result, page);
        show_table(page, choices_table(result));
        replay_advice(result, &lines);
        show_lines(page, &lines, result->recommends ? STYLE_GREEN : STYLE_PLAIN);
    }
    if (result->part_in_full.reads_off) {
        show_card(page, "sample", true, "The sample against a full replay",
                  "The sample's counts are scaled up to all the keys.");
        show_table(page, sample_table(result));
    }
    replay_notes(result, &lines);
    if (lines.size)
        show_card(page, "notes", true, "What the trace cannot tell", "Read the figures with these in mind.");
    show_lines(page, &lines, STYLE_PLAIN);
}
