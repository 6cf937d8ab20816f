/* What to do about an experiment's figures, and how far to trust them. */
#include "inspect/display_names.h"
#include "replay/replay_output.h"

#include <inttypes.h>

#define MEMTABLES_TO_SUGGEST 20 /* A trace that fills so many has several runs, and compacts. */
#define KEYS_FOR_A_RATE 1000000
#define TIE 0.02
#define LEAST_SAMPLED_BLOCKS 32 /* A memtable or cache of fewer blocks no longer acts like a large one. */

static bool is_tied(const replay_pass *other, const replay_pass *best)
{
    return other->options.filter == best->options.filter &&
           other->options.filter_budget == best->options.filter_budget &&
           (double)pass_lookup_reads(other) <= (1 + TIE) * (double)pass_lookup_reads(best);
}

/* The passes of one kind lie together, in order of bits. */
static void add_ties(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *least = on;
    const replay_pass *most = on;
    while (least > result->passes + 1 && is_tied(least - 1, on))
        least--;
    while (most + 1 < result->passes + result->count && is_tied(most + 1, on))
        most++;
    if (least < most)
        buffer_printf(out, "All from %g to %g bits are within %g%% of that.\n",
                      least->options.filter_bits_per_key, most->options.filter_bits_per_key, 100 * TIE);
}

static void add_reason(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const replay_pass *off = filters_off(result);
    if (!result->memory)
        buffer_printf(out, "Those are the fewest bits here that save within %g point of the best.\n",
                      100 * SAVING_TOLERANCE);
    else if (on != off)
        buffer_printf(
            out,
            "Of the splits with filters, it made the fewest lookup reads: %s, against %s with no filters.\n",
            format_count(pass_lookup_reads(on)).text, format_count(pass_lookup_reads(off)).text);
    else if (result->count > 1)
        buffer_printf(out, "No filter saved as many reads as its memory does as cache.\n");
    if (result->memory && on != off)
        add_ties(result, out);
    if (result->unfit_bits > 0)
        buffer_printf(out, "Filters of %g bits per key or more do not fit in %s.\n", result->unfit_bits,
                      format_size(result->memory).text);
}

/* RocksDB names a ribbon filter by the bits of the Bloom filter with its rate. And it has no second filters,
 * so it needs the bits whose false positives stay within the tolerance of those that the pass had. */
double rocksdb_bits(const experiment *result)
{
    const replay_pass *on = filters_on(result);
    const petal_read_counts *reads = &on->end.reads;
    const double allowed =
        (double)reads->false_positives + (SAVING_TOLERANCE * (double)pass_block_reads(filters_off(result)));
    const double rate =
        fmin(petal_filter_rate(on->options.filter, on->options.filter_bits_per_key, KEYS_FOR_A_RATE),
             allowed / (double)(reads->false_positives + reads->filter_negatives));
    int tenths = 10;
    while (tenths < 240 && petal_filter_rate(PETAL_FILTER_BLOOM, tenths / 10.0, KEYS_FOR_A_RATE) > rate)
        tenths++;
    return on->options.filter == PETAL_FILTER_NONE ? 0 : tenths / 10.0;
}

static void add_rocksdb_settings(const experiment *result, buffer *out)
{
    const petal_options *options = &filters_on(result)->options;
    const bool is_ribbon = options->filter == PETAL_FILTER_RIBBON;
    const double bits = rocksdb_bits(result);
    buffer_printf(out, "  In RocksDB: %s",
                  bits > 0 ? phrase_of("`New%sFilterPolicy(%g)`", is_ribbon ? "Ribbon" : "Bloom", bits).text
                           : "no `filter_policy`");
    if (result->memory)
        buffer_printf(out, ", and `NewLRUCache(%" PRIu64 ")` with `cache_index_and_filter_blocks`",
                      result->memory);
    buffer_printf(out, "\n");
    if (is_ribbon || bits > options->filter_bits_per_key + 0.05)
        buffer_printf(out, "    It %s.\n",
                      is_ribbon ? "names a ribbon filter by the bits that a Bloom filter needs to do as well"
                                : "needs more bits, as it has no second filters and no shared budget");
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
    buffer_printf(out, "  These figures are for a memtable of %s.\n",
                  format_size(options->memtable_size).text);
    buffer_printf(out, "  In C: `%s`\n", buffer_text(&fields));
    buffer_printf(out, "  For a store: `petal config DB %s%s`\n", buffer_text(&config),
                  result->replayer.onto ? " && petal compact DB --in-place" : "");
    buffer_printf(out, "  To replay just that, with your trace and its other flags: `%s`\n",
                  buffer_text(&flags));
    buffer_deinit(&flags);
    buffer_deinit(&config);
    buffer_deinit(&fields);
}

void replay_advice(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    if (!result->recommends) {
        if (result->is_withheld)
            buffer_printf(out, "No recommendation, since the sample misleads.\n");
        else
            buffer_printf(
                out, "No recommendation: that takes %s block reads without filters, and there were %s.\n",
                format_count(LEAST_BLOCK_READS).text,
                format_count(pass_block_reads(filters_off(result))).text);
        return;
    }
    buffer_printf(out, "Recommendation: %s", format_filters(&on->options).text);
    if (on != filters_off(result))
        buffer_printf(out, " (%s)", format_size(scaled_up(on->filter_bytes, result->work.share)).text);
    if (result->memory && cache_bytes(&on->options))
        buffer_printf(out, ", and a cache of %s", format_size(on->options.cache_size).text);
    else if (result->memory)
        buffer_printf(out, ", and no cache");
    buffer_printf(out, ".\n");
    add_reason(result, out);
    add_settings(result, out);
    add_rocksdb_settings(result, out);
}

/* ---- Notes ---- */

static void note_memtable(const experiment *result, buffer *out)
{
    if (!fits_in_memtable(result))
        return;
    uint64_t size = 1024;
    while (2 * (double)size * MEMTABLES_TO_SUGGEST <=
           (double)filters_off(result)->end.user_bytes / result->work.share)
        size *= 2;
    const bool has_tables = filters_off(result)->runs_at_start > 0;
    buffer_printf(out, "The trace's writes fit in the memtable, so no get %s.\n",
                  has_tables ? "looked for them in an SSTable" : "reached an SSTable or a filter");
    if (size < filters_off(result)->options.memtable_size)
        buffer_printf(out, "  To see what a longer trace would do, give `--memtable-size %s`.\n",
                      format_exact_size(size).text);
    else
        buffer_printf(out, "  It is too short to measure, even with the smallest `--memtable-size`.\n");
}

static void note_counts(const experiment *result, buffer *out)
{
    const trace_summary *trace = &result->trace;
    const replay_pass *on = filters_on(result);
    const bool evicts = result->replayer.player.evicts;
    const struct {
        uint64_t count;
        const char *noun, *words, *more;
    } notes[] = {
        {on->answered_misses, "get", "missed in the trace and found a value here.",
         evicts ? " Each counts as absent, and evicts its key." : ""},
        {on->lost_hits, "get", "hit in the trace and found nothing here.",
         evicts ? " Each counts as present, and stores its key." : ""},
        {trace->unsized_puts, trace->format == TRACE_KEYS ? "key" : "put",
         "had no size, and got a value of 100 bytes;",
         trace->has_size_column ? " to use the trace's sizes, give `--size size`."
                                : " `--size` names a column of sizes."},
        {trace->untimed_ttls, "operation", "had a TTL but no time, so it did not expire.",
         " A column named time, in seconds, gives one."},
        {trace->merges, "write",
         "depended on the old value, as add or merge does, and ran as a plain put with no read.", ""},
        {trace->collections, "write", "changed a part of a hash, list or set.",
         " Each of those is one value here, as large as its largest write."},
        {trace->lone_bounds, "range delete",
         "deleted only the first key, since the trace lacks the range's end.", ""},
        {trace->other_families, "operation", "named another column family or database.",
         " All share one store here, with their keys kept apart."},
        {trace->skipped, "operation", "had no key, or `--ops` said to skip it.", ""},
        {trace->bad_rows, "bad row", "had to be skipped.", ""},
        {result->work.counts.seeks, "seek", "made some of the block reads, which no filter can save.", ""}};
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (notes[i].count)
            buffer_printf(out, "%s %s%s\n", format_counted(notes[i].count, notes[i].noun).text,
                          notes[i].words, notes[i].more);
}

static void note_sample(const experiment *result, buffer *out)
{
    const replay_pass *on = filters_on(result);
    const petal_options scaled = options_for_share(&on->options, result->work.share);
    const uint64_t least = (uint64_t)LEAST_SAMPLED_BLOCKS * scaled.block_size;
    const double of_gets = ratio_of(result->work.counts.gets, result->trace_counts.gets);
    if (scaled.memtable_size < least || scaled.cache_size < least)
        buffer_printf(out,
                      "The sample's %s holds fewer than %d blocks, so its figures are rough. Give a larger "
                      "`--sample`.\n",
                      scaled.memtable_size < least ? "memtable" : "cache", LEAST_SAMPLED_BLOCKS);
    else if (pass_block_reads(filters_off(result)) < LEAST_BLOCK_READS && !fits_in_memtable(result))
        buffer_printf(
            out, "The sample made few block reads, so its figures are rough. Give a larger `--sample`.\n");
    if (fabs((of_gets / result->work.share) - 1) > 0.25)
        buffer_printf(
            out,
            "The sample has %s of the gets, as a few keys take many. Its share of absent gets may be off.\n",
            format_percent(of_gets).text);
}

void replay_notes(const experiment *result, buffer *out)
{
    note_memtable(result, out);
    if (gets_that_could_change(result))
        buffer_printf(
            out,
            "The trace does not show which keys existed before it began. That could change %s (%s of all "
            "gets).\n"
            "  If you have the store as it was then, give `--onto DB`.\n",
            format_counted(gets_that_could_change(result), "absent get").text,
            format_percent(ratio_of(gets_that_could_change(result), result->work.counts.gets)).text);
    note_counts(result, out);
    if (result->work.share < 1)
        note_sample(result, out);
}
