#include "cli/json.h"
#include "inspect/display_names.h"
#include "replay/replay_output.h"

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
    const petal_read_counts *reads = &counted->end.reads;
    json_open_object(out, name);
    json_count(out, "block_reads", reads->block_reads);
    json_count(out, "bytes_read", reads->block_bytes);
    json_count(out, "cache_hits", reads->cache_hits);
    json_count(out, "memtable_hits", counted->end.memtable_hits);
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
    json_count(out, "runs", counted->end.runs);
    json_count(out, "bytes_written",
               counted->end.log_bytes + counted->end.flush_bytes + counted->end.compaction_bytes);
    json_count(out, "table_bytes", counted->end.table_bytes);
    json_number(out, "write_amplification", write_amplification(counted));
    json_number(out, "space_amplification", ratio_of(counted->end.table_bytes, result->replayer.live_bytes));
    add_settings(out, &counted->options);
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
        json_count_if(out, "block_reads_off", !result->no_baseline, off.block_reads);
        json_number(out, "saved", experiment_saving(result, on.block_reads, off.block_reads));
        json_close(out);
    }
    json_close(out);
}

static void add_choices(json *out, const experiment *result)
{
    json_open_array(out, "what_if");
    for (size_t i = 1; i < result->count; i++) {
        open_pass(out, NULL, result, &result->passes[i]);
        json_number(out, "saved", pass_saving(result, &result->passes[i]));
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
    json_count(out, "filter_bytes", scaled_up(filters_on(result)->filter_bytes, result->work.share));
    json_number(out, "rocksdb_bits", rocksdb_bits(result));
    json_close(out);
}

static void add_outcome(json *out, const char *name, const experiment *result, outcome found)
{
    json_open_object(out, name);
    json_count(out, "block_reads_on", found.reads_on);
    json_count_if(out, "block_reads_off", !result->no_baseline, found.reads_off);
    json_count(out, "filter_bytes", found.filter_bytes);
    json_count(out, "runs_at_start", found.runs);
    json_number(out, "saved", found.saved);
    json_close(out);
}

static void add_sample(json *out, const experiment *result)
{
    if (result->work.share >= 1) {
        json_null(out, "sample");
        return;
    }
    json_open_object(out, "sample");
    json_number(out, "share", result->work.share);
    json_open_object(out, "trace");
    add_op_counts(out, result->trace_counts);
    json_close(out);
    outcome estimate = outcome_of(filters_on(result), filters_off(result), result->work.share);
    estimate.saved = pass_saving(result, filters_on(result));
    add_outcome(out, "estimate", result, estimate);
    json_bool(out, "withheld", result->is_withheld);
    json_count(out, "checked_operations", result->part_operations);
    if (result->part_operations) {
        add_outcome(out, "checked_sample", result, result->part_sampled);
        add_outcome(out, "full_replay", result, result->part_in_full);
    }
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
    json_bool(out, "fits_in_memtable", fits_in_memtable(result));
    json_count(out, "stored_first", result->replayer.stored_first);
    json_count(out, "gets_that_could_change", gets_that_could_change(result));
    json_count(out, "misses_found", filters_on(result)->answered_misses);
    json_count(out, "hits_not_found", filters_on(result)->lost_hits);
    json_count(out, "ttls_ignored", result->trace.untimed_ttls);
    json_count(out, "skipped", result->trace.skipped);
    json_count(out, "bad_rows", result->trace.bad_rows);
    add_notes(out, result);
}

void replay_print_json(const experiment *result)
{
    const replay_pass *on = filters_on(result);
    json out = json_begin();
    op_counts counts = result->work.counts;
    counts.puts += on->further_puts;
    add_op_counts(&out, counts);
    json_count(&out, "absent", on->absent);
    json_count(&out, "present", on->present);
    json_number(&out, "saved", pass_saving(result, on));
    open_pass(&out, "filters_on", result, on);
    json_close(&out);
    if (result->no_baseline) {
        json_null(&out, "filters_off");
    } else {
        open_pass(&out, "filters_off", result, filters_off(result));
        json_close(&out);
    }
    json_text(&out, "trace_format", trace_format_name(result->trace.format));
    json_count(&out, "keys", result->work.keys);
    json_count(&out, "live_bytes", result->replayer.live_bytes);
    json_count(&out, "table_reads", result->replayer.table_reads);
    json_count(&out, "runs_at_start", on->runs_at_start);
    if (result->usual_tree.runs > 1)
        add_outcome(&out, "usual_tree", result, result->usual_tree);
    add_caveats(&out, result);
    add_choices(&out, result);
    add_sample(&out, result);
    add_course(&out, result);
    json_end(&out);
}
