/* What to do about an experiment's figures, and how far to trust them. */
#include "inspect/display_names.h"
#include "replay/replay_text.h"
#include "replay/replayer.h"

#include <inttypes.h>
#include <math.h>

#define MEMTABLES_TO_SUGGEST 20 /* A trace that fills so many has several runs, and compacts. */
#define LEAST_SAMPLED_BLOCKS 32 /* A memtable or cache of fewer blocks no longer acts like a large one. */
#define LEAST_SAMPLED_READS 1000

static void add_reason(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *off = filters_off(result);
    if (!result->memory)
        buffer_printf(out, "Those are the fewest bits here that save within %g point of the best.\n",
                      100 * SAVING_TOLERANCE);
    else if (on != off)
        buffer_printf(out, "That split made the fewest reads: %s, against %s with no filters.\n",
                      format_count(pass_lookup_reads(on)).text, format_count(pass_lookup_reads(off)).text);
    else if (result->count > 1)
        buffer_printf(out, "No filter saved as many reads as its memory does as cache.\n");
    if (result->unfit_bits > 0)
        buffer_printf(out, "Filters of %g bits per key or more do not fit in %s.\n", result->unfit_bits,
                      format_size(result->memory).text);
}

/* The same settings three times: as flags, for `config`, and in C. */
static void add_settings(const experiment *result, buffer *out)
{
    static const char *const constants[] = {
        [PETAL_FILTER_BLOOM] = "BLOOM", [PETAL_FILTER_RIBBON] = "RIBBON", [PETAL_FILTER_NONE] = "NONE"};
    const petal_options *options = &filters_on(result)->options;
    const char *kind = filter_name(options->filter);
    buffer flags = {0};
    buffer config = {0};
    buffer fields = {0};
    buffer_printf(&flags, "--filter %s", kind);
    buffer_printf(&config, "filter=%s", kind);
    buffer_printf(&fields, ".filter = PETAL_FILTER_%s", constants[options->filter]);
    if (options->filter != PETAL_FILTER_NONE) {
        buffer_printf(&flags, " --bits %g", options->filter_bits_per_key);
        buffer_printf(&config, " bits=%g", options->filter_bits_per_key);
        buffer_printf(&fields, ", .filter_bits_per_key = %g", options->filter_bits_per_key);
    }
    const bool is_uniform = options->filter_budget == PETAL_BUDGET_UNIFORM;
    if (options->filter != PETAL_FILTER_NONE && (is_uniform || result->chose_budget)) {
        buffer_printf(&flags, " --filter-budget %s", budget_name(options->filter_budget));
        buffer_printf(&config, " filter-budget=%s", budget_name(options->filter_budget));
        buffer_printf(&fields, ", .filter_budget = PETAL_BUDGET_%s", is_uniform ? "UNIFORM" : "SHARED");
    }
    if (result->memory) {
        buffer_printf(&flags, " --cache %s", format_exact_size(cache_bytes(options)).text);
        buffer_printf(&fields, ", .cache_size = %s",
                      cache_bytes(options) ? phrase_of("%" PRIu64, options->cache_size).text
                                           : "PETAL_NO_CACHE");
    }
    buffer_printf(out, "  In C: `%s`\n", buffer_text(&fields));
    buffer_printf(out, "  For a store: `petal config DB %s%s`\n", buffer_text(&config),
                  result->onto ? " && petal compact DB" : "");
    buffer_printf(out, "  To replay just that: `%s`\n", buffer_text(&flags));
    buffer_deinit(&flags);
    buffer_deinit(&config);
    buffer_deinit(&fields);
}

void replay_advice(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    if (!result->recommends) {
        buffer_printf(out, "No recommendation, since there were no block reads to save.\n");
        return;
    }
    buffer_printf(out, "Recommendation: %s", format_filters(&on->options).text);
    if (on != filters_off(result))
        buffer_printf(out, " (%s)", format_size(for_whole_trace(result, on->filter_bytes)).text);
    if (result->memory && cache_bytes(&on->options))
        buffer_printf(out, ", and a cache of %s", format_size(on->options.cache_size).text);
    else if (result->memory)
        buffer_printf(out, ", and no cache");
    buffer_printf(out, ".\n");
    add_reason(result, out);
    add_settings(result, out);
}

/* ---- Notes ---- */

static void note_memtable(const experiment *result, buffer *out)
{
    if (!fits_in_memtable(result))
        return;
    uint64_t size = 1024;
    while (2 * (double)size * MEMTABLES_TO_SUGGEST <= result->put_bytes / result->share)
        size *= 2;
    const bool has_tables = filters_off(result)->tables_at_start > 0;
    buffer_printf(out, "The trace's writes fit in the memtable, so no get %s.\n",
                  has_tables ? "looked for them in an SSTable" : "reached an SSTable or a filter");
    if (size < filters_off(result)->options.memtable_size)
        buffer_printf(out, "  To see what a longer trace would do, give `--memtable-size %s`.\n",
                      format_exact_size(size).text);
    else
        buffer_printf(out, "  It is too short to measure, even with the smallest `--memtable-size`.\n");
}

static void note_the_time_before(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    if (result->stored_first)
        buffer_printf(out, "Stored first: %s that the trace finds before it writes %s.\n",
                      format_counted(result->stored_first, "key").text,
                      result->stored_first == 1 ? "it" : "them");
    if (gets_that_could_change(result)) {
        buffer_printf(
            out, "The trace does not show which keys existed before it began. That could change %s (%s).\n",
            format_counted(gets_that_could_change(result), "absent get").text,
            phrase_of("%s of all gets",
                      format_percent(ratio_of(gets_that_could_change(result), result->counts.gets)).text)
                .text);
        buffer_printf(out, "  If you have the store as it was then, give `--onto DB`.\n");
    }
    if (on->answered_misses)
        buffer_printf(out, "%s missed in the trace and found a value here, as a store evicts nothing.\n",
                      format_counted(on->answered_misses, "get").text);
    if (on->lost_hits)
        buffer_printf(out, "%s hit in the trace and found nothing here, as the trace lacks the write.\n",
                      format_counted(on->lost_hits, "get").text);
    if (result->rewritten)
        buffer_printf(
            out, "Each pass first compacted its copy of the store, to give the SSTables its settings.\n");
    else if (result->onto && result->share < 1)
        buffer_printf(out, "The store's sampled keys were copied in order, so they may lie in fewer runs "
                           "than they do there.\n");
    if (result->answers_differ)
        buffer_printf(out,
                      "The passes did not give the same answers: keys of the store expired between them.\n");
}

static void note_caveats(const trace_caveats *caveats, buffer *out)
{
    if (caveats->unsized_puts)
        buffer_printf(out, "%s had no size, and stored %d bytes; %s.\n",
                      format_counted(caveats->unsized_puts, "put").text, DEFAULT_VALUE_SIZE,
                      caveats->has_size_column ? "to use the trace's sizes, give `--size size`"
                                               : "`--size` names a column of sizes");
    if (caveats->with_ttl)
        buffer_printf(out, "%s had a TTL. Replay ignores TTLs, so nothing expired.\n",
                      format_counted(caveats->with_ttl, "operation").text);
    if (caveats->updates)
        buffer_printf(out,
                      "%s on the old value, as add or merge does, and ran as a plain put with no read.\n",
                      phrase_of("%s depended", format_counted(caveats->updates, "write").text).text);
    if (caveats->range_deletes)
        buffer_printf(out, "%s deleted only the first key, since the trace lacks the range's end.\n",
                      format_counted(caveats->range_deletes, "range delete").text);
    if (caveats->other_families)
        buffer_printf(
            out, "%s named another column family. All share one store here, with their keys kept apart.\n",
            format_counted(caveats->other_families, "operation").text);
    if (caveats->skipped)
        buffer_printf(out, "Skipped %s, as `--ops` says.\n",
                      format_counted(caveats->skipped, "operation").text);
    if (caveats->bad_rows)
        buffer_printf(out, "Skipped %s.\n", format_counted(caveats->bad_rows, "bad row").text);
}

static void note_sample(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const petal_options scaled = options_for_share(&on->options, result->share);
    const uint64_t least = (uint64_t)LEAST_SAMPLED_BLOCKS * scaled.block_size;
    const double of_gets = ratio_of(result->counts.gets, result->trace.counts.gets);
    if (scaled.memtable_size < least || scaled.cache_size < least)
        buffer_printf(out,
                      "The sample's %s holds fewer than %d blocks, so its figures are rough. Give a larger "
                      "`--sample`.\n",
                      scaled.memtable_size < least ? "memtable" : "cache", LEAST_SAMPLED_BLOCKS);
    else if (filters_off(result)->reads.block_reads < LEAST_SAMPLED_READS && !fits_in_memtable(result))
        buffer_printf(
            out, "The sample made few block reads, so its figures are rough. Give a larger `--sample`.\n");
    if (fabs((of_gets / result->share) - 1) > 0.25)
        buffer_printf(
            out,
            "The sample has %s of the gets, as a few keys take many. Its share of absent gets may be off.\n",
            format_percent(of_gets).text);
    if (!result->checked)
        buffer_printf(
            out, "A sample parts neighbouring keys, which share blocks. `--check-sample` shows its error.\n");
}

void replay_notes(const experiment *result, buffer *out)
{
    note_memtable(result, out);
    note_the_time_before(result, out);
    note_caveats(&result->trace.caveats, out);
    if (result->counts.seeks)
        buffer_printf(out, "The block reads include those of %s, which no filter can save.\n",
                      format_counted(result->counts.seeks, "seek").text);
    if (result->share < 1)
        note_sample(result, out);
}
