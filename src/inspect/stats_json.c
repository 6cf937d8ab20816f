/* The statistics as JSON. Each member takes its name from its field, so the two cannot drift apart.
 *
 * Every value is written with a comma after it, and a closing bracket takes the last comma's place. */
#include "base/buffer.h"

#include <inttypes.h>
#include <petal/inspect.h>
#include <stdio.h>

#define COUNT(out, owner, field) add_count(out, #field, (owner)->field)
#define NUMBER(out, owner, field) add_number(out, #field, (owner)->field)

static void add_member(pt_buffer *out, const char *name, const char *value)
{
    pt_buffer_append_u8(out, '"');
    pt_buffer_append(out, petal_str(name));
    pt_buffer_append(out, petal_str("\":"));
    pt_buffer_append(out, petal_str(value));
}

static void close_with(pt_buffer *out, uint8_t bracket)
{
    if (out->size && out->data[out->size - 1] == ',')
        out->size--;
    pt_buffer_append_u8(out, bracket);
    pt_buffer_append_u8(out, ',');
}

static void add_count(pt_buffer *out, const char *name, uint64_t count)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 ",", count);
    add_member(out, name, text);
}

static void add_truth(pt_buffer *out, const char *name, bool truth)
{
    add_member(out, name, truth ? "true," : "false,");
}

/* The host's locale may write the decimal point as a comma, or as several bytes. */
static void add_number(pt_buffer *out, const char *name, double number)
{
    static const char plain[] = "0123456789+-e";
    char text[48];
    snprintf(text, sizeof text, "%.9g", number);
    const size_t point = strspn(text, plain);
    add_member(out, name, "");
    pt_buffer_append(out, pt_slice(text, point));
    if (text[point]) {
        pt_buffer_append_u8(out, '.');
        pt_buffer_append(out, petal_str(text + point + strcspn(text + point, plain)));
    }
    pt_buffer_append_u8(out, ',');
}

/* A key may be any bytes, and hex is the one form that holds them all. */
static void add_hex(pt_buffer *out, const char *name, petal_slice key)
{
    static const uint8_t digits[] = "0123456789abcdef";
    const uint8_t *bytes = key.data;
    add_member(out, name, "\"");
    for (size_t i = 0; i < key.size; i++) {
        pt_buffer_append_u8(out, digits[bytes[i] >> 4]);
        pt_buffer_append_u8(out, digits[bytes[i] & 15]);
    }
    close_with(out, '"');
}

static void add_reads(pt_buffer *out, const petal_read_counts *reads)
{
    add_member(out, "reads", "{");
    COUNT(out, reads, range_skips);
    COUNT(out, reads, filter_negatives);
    COUNT(out, reads, false_positives);
    COUNT(out, reads, true_positives);
    COUNT(out, reads, unfiltered);
    COUNT(out, reads, prefix_skips);
    COUNT(out, reads, cache_hits);
    COUNT(out, reads, block_reads);
    COUNT(out, reads, block_bytes);
    COUNT(out, reads, index_reads);
    COUNT(out, reads, index_bytes);
    COUNT(out, reads, filter_reads);
    COUNT(out, reads, filter_bytes);
    COUNT(out, reads, merge_reads);
    COUNT(out, reads, merge_bytes);
    COUNT(out, reads, value_reads);
    COUNT(out, reads, value_bytes);
    COUNT(out, reads, second_filter_negatives);
    COUNT(out, reads, summary_negatives);
    close_with(out, '}');
}

/* Many readers of JSON would round a number that uses all 64 bits. */
static void add_hex_number(pt_buffer *out, const char *name, uint64_t number)
{
    char text[32];
    snprintf(text, sizeof text, "\"%016" PRIx64 "\",", number);
    add_member(out, name, text);
}

static void add_position(pt_buffer *out, const petal_store_stats *store)
{
    add_member(out, "position", store->replica ? "{" : "null,");
    if (!store->replica)
        return;
    add_hex_number(out, "log_id_hex", store->position.log_id);
    COUNT(out, &store->position, index);
    COUNT(out, &store->position, time);
    add_hex_number(out, "check_hex", store->position.check);
    close_with(out, '}');
}

static void add_store(pt_buffer *out, const petal_store_stats *store)
{
    COUNT(out, store, tables);
    COUNT(out, store, runs);
    COUNT(out, store, entries);
    COUNT(out, store, tombstones);
    COUNT(out, store, range_deletes);
    COUNT(out, store, table_bytes);
    COUNT(out, store, filter_bytes);
    COUNT(out, store, filter_keys);
    NUMBER(out, store, bits_per_key);
    NUMBER(out, store, predicted_rate);
    COUNT(out, store, memtable_entries);
    COUNT(out, store, sequence);
    COUNT(out, store, snapshots);
    COUNT(out, store, iterators);
    COUNT(out, store, lookups);
    COUNT(out, store, found);
    COUNT(out, store, memtable_hits);
    COUNT(out, store, skipped_entries);
    add_reads(out, &store->reads);
    COUNT(out, store, writes);
    COUNT(out, store, user_bytes);
    COUNT(out, store, commits);
    COUNT(out, store, log_syncs);
    COUNT(out, store, log_bytes);
    COUNT(out, store, flushes);
    COUNT(out, store, flush_bytes);
    COUNT(out, store, ingests);
    COUNT(out, store, ingest_bytes);
    COUNT(out, store, second_filter_bytes);
    COUNT(out, store, second_filter_memory);
    COUNT(out, store, summary_memory);
    COUNT(out, store, compactions);
    COUNT(out, store, compaction_bytes);
    NUMBER(out, store, write_amplification);
    COUNT(out, store, stalls);
    COUNT(out, store, stall_nanoseconds);
    COUNT(out, store, background_failures);
    COUNT(out, store, memtable_memory);
    COUNT(out, store, cache_memory);
    COUNT(out, store, filter_memory);
    COUNT(out, store, index_memory);
    COUNT(out, store, cache_capacity);
    COUNT(out, store, cache_evictions);
    COUNT(out, store, cache_rejections);
    COUNT(out, store, open_files);
    COUNT(out, store, recovered_writes);
    COUNT(out, store, dropped_log_bytes);
    add_truth(out, "closed_cleanly", store->closed_cleanly);
    add_truth(out, "replica", store->replica);
    add_position(out, store);
}

static void add_run(pt_buffer *out, const petal_run_stats *run)
{
    pt_buffer_append_u8(out, '{');
    COUNT(out, run, level);
    COUNT(out, run, first_table);
    COUNT(out, run, tables);
    COUNT(out, run, entries);
    COUNT(out, run, tombstones);
    COUNT(out, run, table_bytes);
    COUNT(out, run, raw_bytes);
    COUNT(out, run, filter_bytes);
    COUNT(out, run, filter_keys);
    NUMBER(out, run, bits_per_key);
    NUMBER(out, run, predicted_rate);
    NUMBER(out, run, observed_rate);
    add_reads(out, &run->reads);
    close_with(out, '}');
}

static void add_table(pt_buffer *out, const petal_table_stats *table)
{
    pt_buffer_append_u8(out, '{');
    COUNT(out, table, number);
    COUNT(out, table, level);
    if (table->run == PETAL_NO_RUN)
        add_member(out, "run", "null,");
    else
        COUNT(out, table, run);
    add_hex(out, "smallest_hex", table->smallest);
    add_hex(out, "largest_hex", table->largest);
    COUNT(out, table, smallest_sequence);
    COUNT(out, table, largest_sequence);
    COUNT(out, table, entries);
    COUNT(out, table, tombstones);
    COUNT(out, table, range_deletes);
    COUNT(out, table, file_bytes);
    COUNT(out, table, raw_bytes);
    COUNT(out, table, filter_bytes);
    COUNT(out, table, filter_keys);
    add_member(out, "filter",
               table->filter == PETAL_FILTER_BLOOM    ? "\"bloom\","
               : table->filter == PETAL_FILTER_RIBBON ? "\"ribbon\","
                                                      : "\"none\",");
    add_truth(out, "filter_loaded", table->filter_loaded);
    NUMBER(out, table, bits_per_key);
    NUMBER(out, table, predicted_rate);
    NUMBER(out, table, observed_rate);
    COUNT(out, table, large_values);
    COUNT(out, table, large_value_bytes);
    COUNT(out, table, second_filter_bytes);
    COUNT(out, table, key_hash_bytes);
    COUNT(out, table, ingest_sequence);
    add_reads(out, &table->reads);
    close_with(out, '}');
}

static petal_status encode(const petal_stats *stats, pt_buffer *out, petal_buffer *json, petal_error *error)
{
    pt_buffer_append_u8(out, '{');
    add_store(out, petal_stats_store(stats));
    add_member(out, "by_run", "[");
    for (size_t i = 0; petal_stats_run(stats, i); i++)
        add_run(out, petal_stats_run(stats, i));
    close_with(out, ']');
    add_member(out, "by_table", "[");
    for (size_t i = 0; petal_stats_table(stats, i); i++)
        add_table(out, petal_stats_table(stats, i));
    close_with(out, ']');
    close_with(out, '}');
    TRY(pt_buffer_check(out, error));
    return pt_buffer_export(json, pt_slice(out->data, out->size - 1), error);
}

petal_status petal_stats_json(petal_db *db, petal_buffer *json, petal_error *error)
{
    if (!json)
        return pt_error_null(error, "json");
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    pt_buffer text = {0};
    const petal_status status = encode(stats, &text, json, error);
    pt_buffer_deinit(&text);
    petal_stats_free(stats);
    return status;
}
