/* The statistics as JSON. Each member takes its name from its field, so the two cannot drift apart.
 *
 * Every value is written with a comma after it, and a closing bracket takes the last comma's place. */
#include "base/buffer.h"

#include <inttypes.h>
#include <petal/inspect.h>
#include <stdio.h>

#define COUNT(out, owner, field) add_count(out, #field, (owner)->field)
#define NUMBER(out, owner, field) add_number(out, #field, (owner)->field)
#define TRUTH(out, owner, field) add_truth(out, #field, (owner)->field)

/* What only a handle can count. Without `own`, a zero would pass for that of the store's real users. */
#define OWN(kind, out, own, owner, field) ((own) ? kind(out, owner, field) : add_member(out, #field, "null,"))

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

static void add_reads(pt_buffer *out, bool own, const petal_read_counts *reads)
{
    add_member(out, "reads", "{");
    OWN(COUNT, out, own, reads, range_skips);
    OWN(COUNT, out, own, reads, filter_negatives);
    OWN(COUNT, out, own, reads, false_positives);
    OWN(COUNT, out, own, reads, true_positives);
    OWN(COUNT, out, own, reads, unfiltered);
    OWN(COUNT, out, own, reads, prefix_skips);
    OWN(COUNT, out, own, reads, cache_hits);
    OWN(COUNT, out, own, reads, block_reads);
    OWN(COUNT, out, own, reads, block_bytes);
    OWN(COUNT, out, own, reads, index_reads);
    OWN(COUNT, out, own, reads, index_bytes);
    OWN(COUNT, out, own, reads, filter_reads);
    OWN(COUNT, out, own, reads, filter_bytes);
    OWN(COUNT, out, own, reads, merge_reads);
    OWN(COUNT, out, own, reads, merge_bytes);
    OWN(COUNT, out, own, reads, value_reads);
    OWN(COUNT, out, own, reads, value_bytes);
    OWN(COUNT, out, own, reads, second_filter_negatives);
    OWN(COUNT, out, own, reads, summary_negatives);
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

static void add_store(pt_buffer *out, bool own, const petal_store_stats *store)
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
    OWN(COUNT, out, own, store, snapshots);
    OWN(COUNT, out, own, store, iterators);
    OWN(COUNT, out, own, store, lookups);
    OWN(COUNT, out, own, store, found);
    OWN(COUNT, out, own, store, memtable_hits);
    OWN(COUNT, out, own, store, skipped_entries);
    add_reads(out, own, &store->reads);
    OWN(COUNT, out, own, store, writes);
    OWN(COUNT, out, own, store, user_bytes);
    OWN(COUNT, out, own, store, commits);
    OWN(COUNT, out, own, store, log_syncs);
    OWN(COUNT, out, own, store, log_bytes);
    OWN(COUNT, out, own, store, flushes);
    OWN(COUNT, out, own, store, flush_bytes);
    OWN(COUNT, out, own, store, ingests);
    OWN(COUNT, out, own, store, ingest_bytes);
    COUNT(out, store, second_filter_bytes);
    OWN(COUNT, out, own, store, second_filter_memory);
    OWN(COUNT, out, own, store, summary_memory);
    OWN(COUNT, out, own, store, compactions);
    OWN(COUNT, out, own, store, compaction_bytes);
    OWN(NUMBER, out, own, store, write_amplification);
    OWN(COUNT, out, own, store, stalls);
    OWN(COUNT, out, own, store, stall_nanoseconds);
    OWN(COUNT, out, own, store, background_failures);
    OWN(COUNT, out, own, store, memtable_memory);
    OWN(COUNT, out, own, store, cache_memory);
    OWN(COUNT, out, own, store, filter_memory);
    OWN(COUNT, out, own, store, index_memory);
    OWN(COUNT, out, own, store, cache_capacity);
    OWN(COUNT, out, own, store, cache_evictions);
    OWN(COUNT, out, own, store, cache_rejections);
    OWN(COUNT, out, own, store, open_files);
    COUNT(out, store, recovered_writes);
    COUNT(out, store, dropped_log_bytes);
    TRUTH(out, store, closed_cleanly);
    OWN(TRUTH, out, own, store, other_writers);
    TRUTH(out, store, replica);
    add_position(out, store);
}

static void add_run(pt_buffer *out, bool own, const petal_run_stats *run)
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
    OWN(NUMBER, out, own, run, observed_rate);
    add_reads(out, own, &run->reads);
    close_with(out, '}');
}

static void add_table(pt_buffer *out, bool own, const petal_table_stats *table)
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
    OWN(TRUTH, out, own, table, filter_loaded);
    NUMBER(out, table, bits_per_key);
    NUMBER(out, table, predicted_rate);
    OWN(NUMBER, out, own, table, observed_rate);
    COUNT(out, table, large_values);
    COUNT(out, table, large_value_bytes);
    COUNT(out, table, second_filter_bytes);
    COUNT(out, table, key_hash_bytes);
    COUNT(out, table, ingest_sequence);
    add_reads(out, own, &table->reads);
    close_with(out, '}');
}

static petal_status encode(const petal_stats *stats, bool own, pt_buffer *out, petal_buffer *json,
                           petal_error *error)
{
    pt_buffer_append_u8(out, '{');
    add_store(out, own, petal_stats_store(stats));
    add_member(out, "by_run", "[");
    for (size_t i = 0; petal_stats_run(stats, i); i++)
        add_run(out, own, petal_stats_run(stats, i));
    close_with(out, ']');
    add_member(out, "by_table", "[");
    for (size_t i = 0; petal_stats_table(stats, i); i++)
        add_table(out, own, petal_stats_table(stats, i));
    close_with(out, ']');
    close_with(out, '}');
    TRY(pt_buffer_check(out, error));
    return pt_buffer_export(json, pt_slice(out->data, out->size - 1), error);
}

static petal_status describe(petal_db *db, bool own, petal_buffer *json, petal_error *error)
{
    if (!json)
        return pt_error_null(error, "json");
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    pt_buffer text = {0};
    const petal_status status = encode(stats, own, &text, json, error);
    pt_buffer_deinit(&text);
    petal_stats_free(stats);
    return status;
}

petal_status petal_stats_json(petal_db *db, petal_buffer *json, petal_error *error)
{
    return describe(db, true, json, error);
}

petal_status petal_stats_json_of_files(petal_db *db, petal_buffer *json, petal_error *error)
{
    return describe(db, false, json, error);
}
