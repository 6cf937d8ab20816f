#include "replay/replay_json.h"

#include "cli/json.h"
#include "inspect/display_names.h"
#include "replay/replay_text.h"
#include "replay/trace_file.h"

static void add_op_counts(json *out, op_counts counts)
{
    json_count(out, "gets", counts.gets);
    json_count(out, "puts", counts.puts);
    json_count(out, "deletes", counts.deletes);
    json_count(out, "seeks", counts.seeks);
}

static void add_settings(json *out, const petal_options *options)
{
    json_text(out, "filter", filter_name(options->filter));
    json_number(out, "bits", options->filter == PETAL_FILTER_NONE ? 0 : options->filter_bits_per_key);
    json_text(out, "filter_budget", budget_name(options->filter_budget));
    json_count(out, "cache_size", cache_bytes(options));
    json_count(out, "memtable_size", options->memtable_size);
}

/* Leaves the object open. */
static void open_pass(json *out, const char *name, const experiment *result, const replay_pass *counted)
{
    const petal_read_counts *reads = &counted->reads;
    json_open_object(out, name);
    json_count(out, "block_reads", reads->block_reads);
    json_count(out, "bytes_read", reads->block_bytes);
    json_count(out, "cache_hits", reads->cache_hits);
    json_count(out, "memtable_hits", counted->memtable_hits);
    json_count(out, "index_reads", reads->index_reads);
    json_count(out, "filter_reads", reads->filter_reads);
    json_count(out, "compaction_reads", reads->merge_reads);
    json_count(out, "filter_negatives", reads->filter_negatives);
    json_count(out, "false_positives", reads->false_positives);
    json_count(out, "filter_bytes", counted->filter_bytes);
    json_count(out, "second_filter_negatives", reads->second_filter_negatives);
    json_count(out, "second_filter_memory", counted->second_filter_memory);
    json_count(out, "summary_negatives", reads->summary_negatives);
    json_count(out, "summary_memory", counted->summary_memory);
    json_count(out, "flushes", counted->flushes);
    json_count(out, "runs", counted->runs);
    json_count(out, "bytes_written", counted->written_bytes);
    json_count(out, "table_bytes", counted->table_bytes);
    json_number(out, "write_amplification", write_amplification(counted));
    json_number(out, "space_amplification", ratio_of(counted->table_bytes, result->live_bytes));
    add_settings(out, &counted->options);
}

static void add_baseline_reads(json *out, const replay_pass *off, uint64_t reads)
{
    if (off->options.filter == PETAL_FILTER_NONE)
        json_count(out, "block_reads_off", reads);
    else
        json_null(out, "block_reads_off");
}

static void add_course(json *out, const experiment *result)
{
    const size_t parts = course_parts_to_draw(result);
    json_open_array(out, "course");
    for (size_t i = 0; i < parts; i++) {
        const course_part on = course_stretch(filters_on(result), parts, i);
        const course_part off = course_stretch(filters_off(result), parts, i);
        json_open_object(out, NULL);
        json_count(out, "operations", on.operations);
        json_count(out, "gets", on.gets);
        json_count(out, "absent", on.absent);
        json_count(out, "block_reads_on", on.block_reads);
        add_baseline_reads(out, filters_off(result), off.block_reads);
        json_number(out, "saved", saving_of(on.block_reads, result->no_baseline ? 0 : off.block_reads));
        json_close(out);
    }
    json_close(out);
}

static void add_choices(json *out, const experiment *result)
{
    json_open_array(out, "what_if");
    for (size_t i = 1; i < result->count; i++) {
        open_pass(out, NULL, result, &result->passes[i]);
        json_number(out, "saved", pass_saving(&result->passes[i], filters_off(result)));
        json_bool(out, "recommended", result->recommends && i == result->chosen);
        json_close(out);
    }
    json_close(out);
    if (!result->recommends) {
        json_null(out, "recommendation");
        return;
    }
    json_open_object(out, "recommendation");
    add_settings(out, &filters_on(result)->options);
    json_count(out, "filter_bytes", for_whole_trace(result, filters_on(result)->filter_bytes));
    json_close(out);
}

/* A pair of passes over the whole trace, or over a sample and scaled up. */
static void add_outcome(json *out, const char *name, const replay_pass *on, const replay_pass *off,
                        double share)
{
    json_open_object(out, name);
    json_count(out, "block_reads_on", scaled_up(on->reads.block_reads, share));
    add_baseline_reads(out, off, scaled_up(off->reads.block_reads, share));
    json_count(out, "filter_bytes", scaled_up(on->filter_bytes, share));
    json_number(out, "saved", pass_saving(on, off));
    json_close(out);
}

static void add_sample(json *out, const experiment *result)
{
    if (result->share >= 1) {
        json_null(out, "sample");
        return;
    }
    json_open_object(out, "sample");
    json_number(out, "share", result->share);
    json_open_object(out, "trace");
    add_op_counts(out, result->trace.counts);
    json_close(out);
    add_outcome(out, "estimate", filters_on(result), filters_off(result), result->share);
    if (result->checked)
        add_outcome(out, "full_replay", &result->full_on, &result->full_off, 1);
    json_close(out);
}

/* The notes' own words, one string for each, with its advice. */
static void add_notes(json *out, const experiment *result)
{
    buffer lines = {0};
    buffer one = {0};
    replay_notes(result, &lines);
    json_open_array(out, "notes");
    for (const char *next = buffer_text(&lines); *next; next++) {
        if (*next != '\n') {
            buffer_append_byte(&one, *next);
        } else if (next[1] == ' ') {
            next++;
        } else {
            json_string(out, NULL, buffer_slice(&one));
            one.size = 0;
        }
    }
    json_close(out);
    buffer_deinit(&lines);
    buffer_deinit(&one);
}

static void add_caveats(json *out, const experiment *result)
{
    const trace_caveats *caveats = &result->trace.caveats;
    json_bool(out, "fits_in_memtable", fits_in_memtable(result));
    json_count(out, "stored_first", result->stored_first);
    json_count(out, "gets_that_could_change", gets_that_could_change(result));
    json_count(out, "misses_found", filters_on(result)->answered_misses);
    json_count(out, "hits_not_found", filters_on(result)->lost_hits);
    json_count(out, "ttls_ignored", caveats->with_ttl);
    json_count(out, "skipped", caveats->skipped);
    json_count(out, "bad_rows", caveats->bad_rows);
    add_notes(out, result);
}

void replay_print_json(const experiment *result)
{
    const replay_pass *on = filters_on(result);
    json out = {0};
    json_open_object(&out, NULL);
    add_op_counts(&out, result->counts);
    json_count(&out, "absent", on->absent);
    json_count(&out, "present", on->present);
    json_number(&out, "saved", pass_saving(on, filters_off(result)));
    open_pass(&out, "filters_on", result, on);
    json_close(&out);
    if (result->no_baseline) {
        json_null(&out, "filters_off");
    } else {
        open_pass(&out, "filters_off", result, filters_off(result));
        json_close(&out);
    }
    json_text(&out, "trace_format", trace_format_name(result->trace.format));
    json_count(&out, "keys", result->history.keys);
    json_count(&out, "live_bytes", result->live_bytes);
    json_count(&out, "table_reads", result->table_reads);
    add_caveats(&out, result);
    add_choices(&out, result);
    add_sample(&out, result);
    add_course(&out, result);
    json_close(&out);
    json_deinit(&out);
}
