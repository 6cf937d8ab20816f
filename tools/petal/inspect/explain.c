/* petal explain: one real lookup, step by step. */
#include "cli/arguments.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/store.h"
#include "cli/tuple_text.h"
#include "inspect/display_names.h"
#include "inspect/lookup_trace.h"
#include "verbs.h"

#include <inttypes.h>

static const flag draw_flag = {"draw", FLAG_SWITCH,
                               .help = "Draw the 512 bits of each Bloom filter line that was asked"};

static void json_probe(json *out, const petal_step *step)
{
    const petal_filter_probe *probe = &step->probe;
    json_open_object(out, "probe");
    json_count(out, "line", probe->line);
    json_count(out, "lines", probe->lines);
    json_count(out, "probes", probe->probes);
    json_count(out, "passed", probe->passed);
    if (step->filter == PETAL_FILTER_BLOOM) {
        json_open_array(out, "positions");
        for (uint32_t i = 0; i < probe->probes; i++)
            json_count(out, NULL, probe->positions[i]);
        json_close(out);
        json_open_array(out, "bits");
        for (uint32_t i = 0; i < probe->probes; i++)
            json_count(out, NULL, probe_bit(probe, probe->positions[i]));
        json_close(out);
    }
    json_close(out);
}

static void json_answer(json *out, const char *name, petal_filter_answer answer)
{
    if (answer != PETAL_ANSWER_NONE)
        json_text(out, name, answer == PETAL_ANSWER_NO ? "no" : "maybe");
}

static void json_step(json *out, const petal_step *step, const petal_step *warm)
{
    json_open_object(out, NULL);
    json_text(out, "source", step->table ? table_name(step->table).text : "memtable");
    json_text(out, "verdict", step_verdict(step));
    if (step->table) {
        json_count(out, "level", step->level);
        json_count(out, "run", step->run);
    }
    if (step->filter != PETAL_FILTER_NONE) {
        json_text(out, "filter", filter_name(step->filter));
        json_probe(out, step);
    }
    json_answer(out, "summary", warm->summary);
    json_answer(out, "second_filter", warm->second_filter);
    if (step->table && step_searched(step)) {
        json_count(out, "block_offset", step->block_offset);
        json_count(out, "block_size", step->block_size);
        json_count(out, "block_reads", step->block_reads);
        json_count(out, "index_reads", step->index_reads);
    }
    if (step->sequence) {
        json_count(out, "sequence", step->sequence);
        json_count(out, "value_size", step->value_size);
    }
    if (step->expires_at)
        json_count(out, "expires_at", step->expires_at);
    json_close(out);
}

static void print_json(const lookup_trace *lookup, petal_slice key)
{
    json out = json_begin();
    json_key(&out, key);
    json_text(&out, "hash", phrase_of("%016" PRIx64, petal_trace_hash(lookup->trace)).text);
    json_bool(&out, "found", petal_trace_found(lookup->trace));
    if (petal_trace_found(lookup->trace))
        json_data(&out, "value", petal_trace_value(lookup->trace));
    json_count(&out, "block_reads", lookup->block_reads);
    json_count(&out, "block_reads_without_filters", lookup->block_reads_without_filters);
    json_open_array(&out, "steps");
    for (size_t i = 0; petal_trace_step(lookup->trace, i); i++)
        json_step(&out, petal_trace_step(lookup->trace, i), petal_trace_step(lookup->warm, i));
    json_end(&out);
}

static petal_status explain(const arguments *args, petal_error *error)
{
    petal_slice key;
    petal_db *db = NULL;
    TRY(operand_key(args, 1, &key, error));
    TRY(store_open_to_read(args->operands[0], &db, error));
    lookup_trace lookup;
    petal_status status = lookup_trace_init(&lookup, db, NULL, key, error);
    if (status == PETAL_OK)
        status = lookup_trace_add_warm(&lookup, db, key, error);
    if (status == PETAL_OK && flag_given(args, &json_flag))
        print_json(&lookup, key);
    else if (status == PETAL_OK)
        lookup_trace_print(&lookup, "", flag_given(args, &draw_flag) ? TRACE_LINES : TRACE_PROBES);
    lookup_trace_deinit(&lookup);
    return store_close(db, status, error);
}

const verb explain_verb = {
    .name = "explain",
    .operands = "DB KEY",
    .summary = "Follow one lookup, step by step",
    .details = "Does a real lookup and shows what the memtable and each run did with it, down to the "
               "filter's bits. A second lookup, which ignores the filters, counts the reads that they saved. "
               "The lines \"once cached\" say what the summary of level 0 and the second filters answer, in "
               "a store that has loaded them. "
               "The exit status is 0 whether or not the key is present.",
    .json = "key, hash, found, value, block_reads, block_reads_without_filters and steps.\n"
            "A step has source and verdict: empty, out_of_range, filter_no, miss, found, deleted, "
            "range_deleted, expired or not_reached. Where they apply, it has level, run, filter, probe, "
            "summary and second_filter (no or maybe), block_offset, block_size, block_reads, index_reads, "
            "sequence, value_size and expires_at.\n"
            "A probe has line, lines, probes and passed, and for a Bloom filter positions and bits.",
    .example = "petal explain words.db plumm\npetal explain words.db plum --draw",
    .flags = FLAGS(&draw_flag, KEY_FORM_FLAGS, &json_flag),
    .run = explain,
};
