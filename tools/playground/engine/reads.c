/* The requests that read: one lookup's trace, a short scan, and experiments with absent keys. Each request
 * has a new handle, so its counts are those of a cold store. Only the reads called "cached" use the block
 * cache, where the second filters live. */
#include "engine/playground.h"

#include "cli/store.h"
#include "inspect/display_names.h"
#include "inspect/lookup_trace.h"
#include "measure/absent_keys.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ABSENT_KEYS 10000
#define MOST_RUN_VISITS 200000 /* A store of many runs gets fewer absent keys. */
/* A filter's own rate strays from the formula's with the bits that its keys happen to share. For n keys and a
 * rate p, the standard deviation is about this share of p, times ln(1/p) / sqrt(n). */
#define FILTER_LUCK 0.45
#define WHAT_IF_SIZES 8 /* 2, 4 and so on bits per key. */

static void json_probe(json *out, const petal_step *step)
{
    const petal_filter_probe *probe = &step->probe;
    json_open_object(out, "probe");
    json_text(out, "filter", filter_name(step->filter));
    json_count(out, "line", probe->line);
    json_count(out, "lines", probe->lines);
    json_count(out, "probes", probe->probes);
    json_count(out, "passed", probe->passed);
    json_data(out, "bits", slice_of(probe->bits, sizeof probe->bits));
    json_open_array(out, "positions");
    for (uint32_t i = 0; step->filter == PETAL_FILTER_BLOOM && i < probe->probes; i++)
        json_count(out, NULL, probe->positions[i]);
    json_close(out);
    json_close(out);
}

petal_status answer_trace(const page_request *asked, petal_error *error)
{
    const petal_snapshot *snapshot = word_is(asked, 1, "snapshot") ? asked->session->snapshot : NULL;
    const bool cached = word_is(asked, 1, "cached");
    /* A second filter that is damaged hinders no lookup. */
    const petal_status loaded =
        cached ? petal_preload_key(asked->reader, word_data(asked, 0), error) : PETAL_OK;
    if (loaded != PETAL_CORRUPT)
        TRY(loaded);
    const petal_read_options options = *PETAL_READ(.snapshot = snapshot, .skip_cache = !cached,
                                                   .ignore_filters = word_is(asked, 1, "plain"));
    petal_trace *trace = NULL;
    TRY(petal_trace_new(snapshot ? asked->session->db : asked->reader, &options, word_data(asked, 0), &trace,
                        error));
    json *out = asked->out;
    if (petal_trace_found(trace))
        json_data(out, "value", petal_trace_value(trace));
    json_open_array(out, "steps");
    const petal_step *step = NULL;
    for (size_t i = 0; (step = petal_trace_step(trace, i)); i++) {
        json_open_object(out, NULL);
        json_text(out, "verdict", step_verdict(step));
        json_count(out, "table", step->table);
        json_count(out, "run", step->run);
        json_count(out, "block_offset", step->block_offset);
        json_count(out, "block_size", step->block_size);
        json_count(out, "block_reads", step->block_reads);
        json_count(out, "sequence", step->sequence);
        if (step->summary != PETAL_ANSWER_NONE)
            json_bool(out, "summary", step->summary == PETAL_ANSWER_MAYBE);
        if (step->second_filter != PETAL_ANSWER_NONE)
            json_bool(out, "second_filter", step->second_filter == PETAL_ANSWER_MAYBE);
        if (step->filter != PETAL_FILTER_NONE)
            json_probe(out, step);
        json_close(out);
    }
    json_close(out);
    petal_trace_free(trace);
    return PETAL_OK;
}

petal_status answer_scan(const page_request *asked, petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(asked->reader, NULL, &iter, error));
    json_open_array(asked->out, "entries");
    petal_status status = petal_iter_seek(iter, word_data(asked, 0), error);
    for (uint64_t left = word_number(asked, 1); status == PETAL_OK; status = petal_iter_next(iter, error)) {
        json_open_object(asked->out, NULL);
        json_data(asked->out, "key", petal_iter_key(iter));
        json_data(asked->out, "value", petal_iter_value(iter));
        json_close(asked->out);
        if (left-- <= 1)
            break;
    }
    json_close(asked->out);
    json_bool(asked->out, "ended", status == PETAL_NOT_FOUND);
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* ---- Experiments with absent keys ---- */

typedef petal_status experiment(const page_request *asked, const key_list *keys, petal_error *error);

static petal_status with_absent_keys(const page_request *asked, experiment *run, petal_error *error)
{
    petal_store_stats store;
    TRY(store_totals(asked->reader, &store, error));
    const uint64_t affordable = MOST_RUN_VISITS / (store.runs + 1) / 100 * 100 + 100;
    key_list keys = {0};
    petal_status status =
        absent_keys_make(asked->reader, NULL,
                         affordable < MOST_ABSENT_KEYS ? (size_t)affordable : MOST_ABSENT_KEYS, &keys, error);
    json_count(asked->out, "lookups", keys.count);
    if (status == PETAL_OK)
        status = run(asked, &keys, error);
    key_list_deinit(&keys);
    return status;
}

static petal_status json_pass(const page_request *asked, const key_list *keys, const char *name,
                              const petal_read_options *options, petal_error *error)
{
    petal_store_stats before;
    petal_store_stats after;
    TRY(store_totals(asked->reader, &before, error));
    for (size_t i = 0; i < keys->count; i++) {
        const petal_status status = petal_get(asked->reader, options, key_list_get(keys, i), NULL, error);
        if (status != PETAL_NOT_FOUND)
            TRY(status);
    }
    TRY(store_totals(asked->reader, &after, error));
    json_open_object(asked->out, name);
    json_count(asked->out, "block_reads", after.reads.block_reads - before.reads.block_reads);
    json_count(asked->out, "block_bytes", after.reads.block_bytes - before.reads.block_bytes);
    json_count(asked->out, "false_positives", after.reads.false_positives - before.reads.false_positives);
    json_count(asked->out, "filter_negatives", after.reads.filter_negatives - before.reads.filter_negatives);
    json_count(asked->out, "second_filter_negatives", after.reads.second_filter_negatives);
    json_count(asked->out, "second_filter_memory", after.second_filter_memory);
    json_count(asked->out, "summary_negatives", after.reads.summary_negatives);
    json_close(asked->out);
    return PETAL_OK;
}

/* The block reads to expect of the lookups so far, from each table's predicted rate and the keys that reached
 * its filter. Their variance has two parts: which keys were asked, and how lucky the filter is. */
static petal_status json_prediction(const page_request *asked, petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(asked->reader, &stats, error));
    double reads = 0;
    double variance = 0;
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(stats, i)); i++) {
        const petal_read_counts *met = &table->reads;
        const double rate = table->predicted_rate;
        const double wasted = rate * (double)(met->filter_negatives + met->false_positives + met->unfiltered);
        reads += wasted + (double)met->true_positives; /* An absent key may meet its own tombstone. */
        if (table->filter_keys && rate > 0)
            variance += (wasted * (1 - rate)) +
                        (pow(wasted * FILTER_LUCK * log(rate), 2) / (double)table->filter_keys);
    }
    petal_stats_free(stats);
    json_number(asked->out, "predicted_reads", reads);
    json_number(asked->out, "deviation", sqrt(variance));
    return PETAL_OK;
}

static petal_status measure(const page_request *asked, const key_list *keys, petal_error *error)
{
    TRY(json_pass(asked, keys, "on", PETAL_READ(.skip_cache = true), error));
    TRY(json_prediction(asked, error));
    TRY(json_pass(asked, keys, "off", PETAL_READ(.skip_cache = true, .ignore_filters = true), error));
    return json_pass(asked, keys, "cached", NULL, error);
}

petal_status answer_measure(const page_request *asked, petal_error *error)
{
    return with_absent_keys(asked, measure, error);
}

/* Gives the first false positive from the nth key on, going round once. */
static petal_status find_false_positive(const page_request *asked, const key_list *keys, petal_error *error)
{
    for (size_t tried = 1; tried <= keys->count; tried++) {
        const size_t nth = (size_t)((word_number(asked, 0) + tried - 1) % keys->count);
        petal_trace *trace = NULL;
        TRY(petal_trace_new(asked->reader, PETAL_READ(.skip_cache = true), key_list_get(keys, nth), &trace,
                            error));
        bool fooled = false;
        const petal_step *step = NULL;
        for (size_t i = 0; (step = petal_trace_step(trace, i)); i++)
            fooled |= step->verdict == PETAL_STEP_MISS && step->table && step->filter != PETAL_FILTER_NONE;
        petal_trace_free(trace);
        if (fooled) {
            json_data(asked->out, "key", key_list_get(keys, nth));
            json_count(asked->out, "tried", tried);
            break;
        }
    }
    return PETAL_OK;
}

petal_status answer_false_positive(const page_request *asked, petal_error *error)
{
    return with_absent_keys(asked, find_false_positive, error);
}

static petal_status try_other_filters(const page_request *asked, const key_list *keys, petal_error *error)
{
    petal_options options[2 * WHAT_IF_SIZES];
    const petal_options *choices[COUNT_OF(options)];
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        options[i] = *PETAL_OPTIONS(.filter = i < WHAT_IF_SIZES ? PETAL_FILTER_BLOOM : PETAL_FILTER_RIBBON,
                                    .filter_bits_per_key = 2 * (double)(i % WHAT_IF_SIZES + 1));
        choices[i] = &options[i];
    }
    petal_slice *slices = key_list_slices(keys);
    petal_what_if *what_if = NULL;
    const petal_status status =
        petal_what_if_new(asked->reader, COUNT_OF(choices), choices, keys->count, slices, &what_if, error);
    json_open_array(asked->out, "choices");
    const petal_what_if_result *result = NULL;
    for (size_t i = 0; (result = petal_what_if_get(what_if, i)); i++) {
        json_open_object(asked->out, NULL);
        json_text(asked->out, "filter", filter_name(result->filter));
        json_number(asked->out, "asked_bits", result->filter_bits_per_key);
        json_number(asked->out, "bits_per_key", result->bits_per_key);
        json_count(asked->out, "false_positives", result->false_positives);
        json_number(asked->out, "predicted_rate", result->predicted_rate);
        json_number(asked->out, "observed_rate", result->observed_rate);
        json_close(asked->out);
    }
    json_close(asked->out);
    petal_what_if_free(what_if);
    free(slices);
    return status;
}

petal_status answer_what_if(const page_request *asked, petal_error *error)
{
    return with_absent_keys(asked, try_other_filters, error);
}
