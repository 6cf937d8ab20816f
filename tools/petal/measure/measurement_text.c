#include "measure/measurement_text.h"

#include "inspect/display_names.h"

#include <inttypes.h>

void findings_heading(const trial *test, buffer *out)
{
    const petal_store_stats *store = petal_stats_store(test->stats);
    buffer_printf(out, "%s: %s absent, %s present.\n%s, ",
                  format_counted(test->absent.count + test->present.count, "lookup").text,
                  format_count(test->absent.count).text, format_count(test->present.count).text,
                  format_counted(store->runs, "run").text);
    if (store->filter_bytes)
        buffer_printf(out, "%.1f filter bits per key, ", store->bits_per_key);
    else
        buffer_printf(out, "no filters, ");
    buffer_printf(out, "data cache %s%s.\n", test->cache_size ? format_size(test->cache_size).text : "off",
                  test->direct ? ", direct reads" : "");
}

static void add_pair(grid *rows, const char *title, phrase off, phrase on)
{
    grid_text(rows, title);
    grid_phrase(rows, off);
    grid_phrase(rows, on);
}

static void add_row(grid *rows, const char *title, phrase (*format)(uint64_t), uint64_t off, uint64_t on)
{
    add_pair(rows, title, format(off), format(on));
    grid_text(rows, "");
}

static grid compare(const trial *test, const char *titles, const pass *off, const pass *on, size_t lookups)
{
    grid rows = {.align = "<>><"};
    grid_header(&rows, titles);
    add_pair(&rows, "block reads", format_count(off->block_reads), format_count(on->block_reads));
    rows.look = STYLE_GREEN;
    if (on->block_reads < off->block_reads)
        grid_cell(&rows, "%s saved", format_percent(1 - share_of(on->block_reads, off->block_reads)).text);
    else
        grid_text(&rows, "");
    rows.look = STYLE_PLAIN;

    if (off->index_reads || on->index_reads)
        add_row(&rows, "index reads", format_count, off->index_reads, on->index_reads);
    if (test->cache_size)
        add_row(&rows, "cache hits", format_count, off->cache_hits, on->cache_hits);
    add_row(&rows, "bytes read", format_size, off->bytes_read, on->bytes_read);
    add_pair(&rows, "time per lookup", format_duration(off->seconds / (double)lookups),
             format_duration(on->seconds / (double)lookups));
    grid_text(&rows, "");
    if (off->kernel.known && on->kernel.known) {
        add_row(&rows, "read calls (kernel)", format_count, off->kernel.read_calls, on->kernel.read_calls);
        if (test->direct)
            add_row(&rows, "device bytes (kernel)", format_size, off->kernel.device_bytes,
                    on->kernel.device_bytes);
    }
    return rows;
}

grid findings_absent(const trial *test)
{
    return compare(test, "absent keys|filters off|filters on|", &test->absent_off, &test->absent_on,
                   test->absent.count);
}

grid findings_present(const trial *test)
{
    return compare(test, "present keys|filters off|filters on|", &test->present_off, &test->present_on,
                   test->present.count);
}

void findings_add_rate(grid *rows, const trial *test, uint64_t false_positives, uint64_t negatives)
{
    if (false_positives + negatives == 0) {
        grid_text(rows, "-");
        grid_text(rows, "");
        return;
    }
    const estimate found = trial_estimate(test, false_positives, negatives);
    const phrase low = format_percent(found.low);
    grid_phrase(rows, format_percent(found.rate));
    grid_cell(rows, "%.*s-%s", (int)strlen(low.text) - 1, low.text, format_percent(found.high).text);
}

#define TALLY_TITLES "entries|bits/key|out of range|\"no\"|false pos.|95% interval|predicted"

/* `predicted` is for filters that no key has met. */
static void add_tally(grid *rows, const trial *test, const tally *counts, double bits_per_key,
                      double predicted)
{
    const bool asked = counts->false_positives + counts->filter_negatives > 0;
    grid_text(rows, bits_per_key > 0 ? phrase_of("%.1f", bits_per_key).text : "none");
    grid_count(rows, counts->range_skips);
    grid_count(rows, counts->filter_negatives);
    findings_add_rate(rows, test, counts->false_positives, counts->filter_negatives);
    grid_phrase(rows, format_rate(asked ? tally_predicted_rate(counts) : predicted));
}

grid findings_by_run(const trial *test)
{
    grid rows = {.align = "<>>>>>>>"};
    grid_header(&rows, "run|" TALLY_TITLES);
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(test->stats, i)); i++) {
        grid_phrase(&rows, run_name(test->stats, run));
        grid_count(&rows, run->entries);
        add_tally(&rows, test, &test->runs[i], run->bits_per_key, run->predicted_rate);
    }
    return rows;
}

grid findings_by_table(const trial *test)
{
    grid rows = {.align = "<<>>>>>>>>>"};
    grid_header(&rows, "level|table|size|filter|" TALLY_TITLES);
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(test->stats, i)) && table->run != PETAL_NO_RUN; i++) {
        grid_cell(&rows, "L%" PRIu32, table->level);
        grid_phrase(&rows, table_name(table->number));
        grid_phrase(&rows, format_size(table->file_bytes));
        grid_cell(&rows, "%s %s", filter_name(table->filter),
                  table->filter_bytes ? format_size(table->filter_bytes).text : "");
        grid_count(&rows, table->entries);
        add_tally(&rows, test, &test->tables[i], table->bits_per_key, table->predicted_rate);
    }
    return rows;
}

static void remark_on_store(const trial *test, buffer *out)
{
    const petal_store_stats *store = petal_stats_store(test->stats);
    const uint64_t break_even = trial_break_even(test);
    if (store->runs == 0)
        buffer_printf(out, "The store has no tables, so there are no block reads to save.\n");
    else
        buffer_printf(out, "Loading %s: %s, %s", store->filter_bytes ? "filters and indexes" : "indexes",
                      format_counted(test->loading_reads, "read").text,
                      format_size(test->loading_bytes).text);
    if (break_even)
        buffer_printf(out, "; repaid after %s", format_counted(break_even, "absent key").text);
    if (store->runs)
        buffer_printf(out, ".\n");

    if (store->memtable_entries)
        buffer_printf(out, "Still in the log, and so answered from memory: %s. See `petal flush`.\n",
                      format_counted(store->memtable_entries, "entry").text);
    if (store->runs && !store->filter_bytes)
        buffer_printf(out,
                      "No table has a filter, so both passes do the same. `--bits` tries filters out.\n");
    else if (test->all_runs.unfiltered)
        buffer_printf(out, "Tables without a filter were searched %s.\n",
                      format_counted(test->all_runs.unfiltered, "time").text);
}

void findings_remarks(const trial *test, buffer *out)
{
    const tally *all = &test->all_runs;
    remark_on_store(test, out);
    if (test->absent.count == 0)
        buffer_printf(out,
                      "Every key was present. Filters save most on absent ones: try `--absent 100000`.\n");
    else if (all->range_skips && !all->filter_negatives && !all->false_positives && !all->unfiltered &&
             !all->dead)
        buffer_printf(out, "The absent keys all lie outside the tables' ranges, so no filter was needed.\n");
    if (all->dead)
        buffer_printf(out, "Deleted or expired: %s, whose read no filter can save.\n",
                      format_counted(all->dead, "absent key").text);
    if (test->distinct_absent < test->absent.count)
        buffer_printf(out, "Keys repeat, so the intervals count only %s.\n",
                      format_counted(test->distinct_absent, "distinct absent key").text);

    const pass *off = &test->absent_off;
    if (test->direct && off->kernel.known && off->block_reads && !off->kernel.device_bytes)
        buffer_printf(
            out,
            "The kernel counted no device bytes: this file system serves even direct reads from memory.\n");
}
