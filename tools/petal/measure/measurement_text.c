#include "measure/measurement_output.h"

#include "inspect/display_names.h"

#include <inttypes.h>
#include <math.h>

void measurement_heading(const measurement *measured, buffer *out)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    buffer_printf(out, "%s", format_counted(measurement_lookups(measured), "lookup").text);
    if (measured->keys_offered > measurement_lookups(measured))
        buffer_printf(out, ", drawn at random from %s", format_count(measured->keys_offered).text);
    buffer_printf(out, ": %s absent, %s present.\n%s, ", format_count(measured->absent.count).text,
                  format_count(measured->present.count).text, format_counted(store->runs, "run").text);
    if (store->filter_bytes)
        buffer_printf(out, "%.1f filter bits per key, ", store->bits_per_key);
    else
        buffer_printf(out, "no filters, ");
    buffer_printf(out, "block cache %s%s.\n",
                  measured->cache_size ? format_size(measured->cache_size).text : "off",
                  measured->direct ? ", direct reads" : "");
}

void measurement_headline(const measurement *measured, buffer *out)
{
    if (measured->overall_off.block_reads == 0)
        return;
    const phrase saved =
        format_share(saving_of(measured->overall_on.block_reads, measured->overall_off.block_reads));
    if (measured->order.size == 0) {
        buffer_printf(out,
                      "Filters save %s of the block reads of these made-up absent keys.\n"
                      "A real workload, with present keys, may save far less: `--keys` measures one.\n",
                      saved.text);
        return;
    }
    buffer_printf(out, "Filters save %s of the whole workload's block reads.\n", saved.text);
    if (measured->present.count && measured->absent_off.block_reads)
        buffer_printf(
            out, "Absent keys are %s of the lookups, and filters save %s of their reads.\n",
            format_percent(share_of(measured->absent.count, measurement_lookups(measured))).text,
            format_share(saving_of(measured->absent_on.block_reads, measured->absent_off.block_reads)).text);
}

static void show_costs(buffer *page, const measurement *measured, const char *title, const pass *off,
                       const pass *on, size_t lookups)
{
    if (lookups == 0 || !petal_stats_run(measured->stats, 0))
        return;
    text_table rows = {.align = "<>>>"};
    text_table_header(&rows, phrase_of("%s|filters off|filters on|saved", title).text);
    add_comparison(&rows, "block reads", format_count(off->block_reads), format_count(on->block_reads),
                   saving_of(on->block_reads, off->block_reads));
    if (off->index_reads || on->index_reads)
        add_counts(&rows, measured->overall_on.filter_reads ? "index and filter reads" : "index reads",
                   format_count, off->index_reads, on->index_reads);
    if (measured->cache_size)
        add_counts(&rows, "cache hits", format_count, off->cache_hits, on->cache_hits);
    add_counts(&rows, "bytes read", format_size, off->bytes_read, on->bytes_read);
    add_comparison(&rows, "time per lookup", format_duration(off->seconds / (double)lookups),
                   format_duration(on->seconds / (double)lookups), NAN);
    if (off->kernel.known && on->kernel.known) {
        add_counts(&rows, "read calls (kernel)", format_count, off->kernel.read_calls, on->kernel.read_calls);
        if (measured->direct)
            add_counts(&rows, "device bytes (kernel)", format_size, off->kernel.device_bytes,
                       on->kernel.device_bytes);
    }
    show_table(page, rows);
}

void measurement_add_rate(text_table *rows, filter_trials trials)
{
    if (filter_trials_count(trials) == 0) {
        text_table_text(rows, "-");
        text_table_text(rows, "");
        return;
    }
    const estimate found = estimate_rate(trials);
    const phrase low = format_percent(found.low);
    text_table_phrase(rows, format_percent(found.value));
    text_table_cell(rows, "%.*s-%s", (int)strlen(low.text) - 1, low.text, format_percent(found.high).text);
}

#define FILTER_COUNT_TITLES "entries|bits/key|out of range|\"no\"|false pos.|95% interval|predicted"

/* `predicted` is for filters that no key has met. */
static void add_filter_counts(text_table *rows, const filter_counts *counts, double bits_per_key,
                              double predicted)
{
    const bool asked = filter_trials_count(counts->trials) > 0;
    text_table_text(rows, bits_per_key > 0 ? phrase_of("%.1f", bits_per_key).text : "none");
    text_table_count(rows, counts->range_skips);
    text_table_count(rows, counts->trials.negatives);
    measurement_add_rate(rows, counts->trials);
    text_table_phrase(rows, format_rate(asked ? filter_counts_predicted_rate(counts) : predicted));
}

text_table measurement_by_run(const measurement *measured)
{
    text_table rows = {.align = "<>>>>>>>"};
    text_table_header(&rows, "run|" FILTER_COUNT_TITLES);
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(measured->stats, i)); i++) {
        text_table_phrase(&rows, run_name(measured->stats, run));
        text_table_count(&rows, run->entries);
        add_filter_counts(&rows, &measured->absent_counts.runs[i], run->bits_per_key, run->predicted_rate);
    }
    return rows;
}

text_table measurement_by_table(const measurement *measured)
{
    text_table rows = {.align = "<<>>>>>>>>>"};
    text_table_header(&rows, "level|SSTable|size|filter|" FILTER_COUNT_TITLES);
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(measured->stats, i)) && table->run != PETAL_NO_RUN; i++) {
        text_table_cell(&rows, "L%" PRIu32, table->level);
        text_table_phrase(&rows, table_name(table->number));
        text_table_phrase(&rows, format_size(table->file_bytes));
        text_table_cell(&rows, "%s %s", filter_name(table->filter),
                        table->filter_bytes ? format_size(table->filter_bytes).text : "");
        text_table_count(&rows, table->entries);
        add_filter_counts(&rows, &measured->absent_counts.tables[i], table->bits_per_key,
                          table->predicted_rate);
    }
    return rows;
}

static void add_store_notes(const measurement *measured, buffer *out)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    const uint64_t break_even = measurement_break_even(measured);
    if (store->runs == 0)
        buffer_printf(out, "The store has no SSTables, so there are no block reads to save.\n");
    else
        buffer_printf(out, "Loading %s: %s, %s", store->filter_bytes ? "filters and indexes" : "indexes",
                      format_counted(measured->loading_reads, "read").text,
                      format_size(measured->loading_bytes).text);
    if (break_even)
        buffer_printf(out, "; repaid after %s", format_counted(break_even, "absent key").text);
    if (store->runs)
        buffer_printf(out, ".\n");

    if (store->memtable_entries)
        buffer_printf(out, "Still in the WAL, and so answered from memory: %s. See `petal flush`.\n",
                      format_counted(store->memtable_entries, "entry").text);
    if (store->runs && !store->filter_bytes)
        buffer_printf(out,
                      "No SSTable has a filter, so both passes do the same. `--bits` tries filters out.\n");
    else if (measurement_overall_counts(measured).unfiltered)
        buffer_printf(out, "SSTables without a filter were searched %s.\n",
                      format_counted(measurement_overall_counts(measured).unfiltered, "time").text);
}

static uint64_t most_repeats(const measurement *measured)
{
    const uint64_t absent = measured->absent_counts.most_repeats;
    return absent > measured->present_counts.most_repeats ? absent : measured->present_counts.most_repeats;
}

bool measurement_is_skewed(const measurement *measured)
{
    const uint64_t asked = measured->absent.count + filter_trials_count(measured->present_counts.all.trials);
    return most_repeats(measured) > 1 && most_repeats(measured) >= asked / 200;
}

static void add_second_filter_notes(const measurement *measured, buffer *out)
{
    const pass *on = &measured->overall_on;
    const uint64_t on_disk = petal_stats_store(measured->stats)->second_filter_bytes;
    if (on->second_filter_negatives)
        buffer_printf(out, "Second filters took %s of the cache, and spared %s.\n",
                      format_size(on->second_filter_memory).text,
                      format_counted(on->second_filter_negatives, "false positive").text);
    if (on->summary_memory)
        buffer_printf(out, "The summary of level 0 took %s of the cache.\n",
                      format_size(on->summary_memory).text);
    if (!measured->cache_size && on_disk && measured->absent_counts.all.trials.false_positives)
        buffer_printf(out, "With `--cache`, second filters of %s would spare most of the false positives.\n",
                      format_size(on_disk).text);
}

static void add_notes(const measurement *measured, buffer *out)
{
    const filter_counts *all = &measured->absent_counts.all;
    add_store_notes(measured, out);
    if (measured->absent.count == 0)
        buffer_printf(out,
                      "Every key was present. Filters save most on absent ones: try `--absent 100000`.\n");
    else if (all->range_skips && !all->trials.negatives && !filter_counts_searches(all))
        buffer_printf(out,
                      "The absent keys all lie outside the SSTables' ranges, so no filter was needed.\n");
    add_second_filter_notes(measured, out);
    if (all->true_positives)
        buffer_printf(out, "Deleted or expired: %s, whose read no filter can save.\n",
                      format_counted(all->true_positives, "absent key").text);
    if (measured->absent_tally.distinct < measured->absent.count)
        buffer_printf(out, "Keys repeat, so the intervals count only %s.\n",
                      format_counted(measured->absent_tally.distinct, "distinct absent key").text);
    if (measurement_is_skewed(measured))
        buffer_printf(out, "One key meets the filters %s, so its luck shows in the reads.\n",
                      format_counted(most_repeats(measured), "time").text);

    const pass *off = &measured->overall_off;
    if (measured->direct && off->kernel.known && off->block_reads && !off->kernel.device_bytes)
        buffer_printf(
            out,
            "The kernel counted no device bytes: this file system serves even direct reads from memory.\n");
}

void measurement_show(buffer *page, const measurement *measured)
{
    show_card(page, "figures", false, "The measurement", "Both passes gave the same answers.");
    if (measured->absent.count && measured->present.count)
        show_costs(page, measured, "all lookups", &measured->overall_off, &measured->overall_on,
                   measurement_lookups(measured));
    show_costs(page, measured, "absent keys", &measured->absent_off, &measured->absent_on,
               measured->absent.count);
    show_costs(page, measured, "present keys", &measured->present_off, &measured->present_on,
               measured->present.count);
    if (!page && measured->absent.count && petal_stats_run(measured->stats, 0))
        show_table(page, measurement_by_run(measured));
    buffer lines = {0};
    add_notes(measured, &lines);
    show_lines(page, &lines, STYLE_PLAIN);
}
