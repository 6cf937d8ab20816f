/* A file's layout as one JSON object. Each part is printed as it comes, so a large file needs no more memory
 * than a small one. */
#include "cli/encoding.h"
#include "cli/json.h"
#include "inspect/display_names.h"
#include "inspect/layout_print.h"
#include "store/settings.h"

#include <inttypes.h>

typedef struct printer {
    const inspect_request *request;
    json out;
} printer;

static const char *file_kind_name(petal_file_kind kind)
{
    return kind == PETAL_FILE_TABLE ? "table" : kind == PETAL_FILE_LOG ? "log" : "manifest";
}

void layout_json_entry(json *out, const petal_entry *entry)
{
    static const char *const kinds[] = {"put", "delete", "delete_range", "index"};
    json_open_object(out, NULL);
    json_text(out, "kind", kinds[entry->kind]);
    json_data(out, "key", entry->key);
    if (entry->kind == PETAL_ENTRY_PUT)
        json_data(out, "value", entry->value);
    if (entry->kind == PETAL_ENTRY_DELETE_RANGE && entry->value.size)
        json_data(out, "upper", entry->value);
    if (entry->block_size) {
        json_count(out, "block_offset", entry->block_offset);
        json_count(out, "block_size", entry->block_size);
    }
    if (entry->kind != PETAL_ENTRY_INDEX)
        json_count(out, "sequence", entry->sequence);
    if (entry->expires_at)
        json_count(out, "expires_at", entry->expires_at);
    json_close(out);
}

static void json_filter(json *out, const petal_filter_layout *filter, bool with_bits)
{
    json_text(out, "filter", filter_name(filter->kind));
    json_count(out, "lines", filter->lines);
    json_count(out, "probes", filter->probes);
    json_count(out, "bits", 8 * (uint64_t)filter->bits.size);
    json_count(out, "set_bits", filter->set_bits);
    json_text(out, "seed", phrase_of("%016" PRIx64, filter->seed).text);
    if (with_bits) {
        buffer digits = {0};
        hex_append(&digits, filter->bits);
        json_string(out, "bits_hex", buffer_slice(&digits));
        buffer_deinit(&digits);
    }
}

static void json_table(json *out, const petal_table_stats *table)
{
    json_data(out, "smallest", table->smallest);
    json_data(out, "largest", table->largest);
    json_count(out, "smallest_sequence", table->smallest_sequence);
    json_count(out, "largest_sequence", table->largest_sequence);
    json_count(out, "entries", table->entries);
    json_count(out, "tombstones", table->tombstones);
    json_count(out, "range_deletes", table->range_deletes);
    json_count(out, "file_bytes", table->file_bytes);
    json_count(out, "raw_bytes", table->raw_bytes);
    json_text(out, "filter", filter_name(table->filter));
    json_count(out, "filter_bytes", table->filter_bytes);
    json_number(out, "bits_per_key", table->bits_per_key);
    json_number(out, "predicted_rate", table->predicted_rate);
    json_count(out, "second_filter_bytes", table->second_filter_bytes);
    json_count(out, "key_hash_bytes", table->key_hash_bytes);
    json_count(out, "large_values", table->large_values);
    json_count(out, "large_value_bytes", table->large_value_bytes);
    json_count(out, "ingest_sequence", table->ingest_sequence);
}

static void json_manifest(json *out, const petal_layout *layout, const petal_manifest_layout *manifest)
{
    settings_json(out, "settings", manifest->settings);
    json_count(out, "sequence", manifest->sequence);
    json_count(out, "next_number", manifest->next_number);
    json_count(out, "first_log", manifest->first_log);
    json_bool(out, "closed_cleanly", manifest->closed_cleanly);
    json_open_array(out, "tables");
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_layout_table(layout, i)); i++) {
        json_open_object(out, NULL);
        json_count(out, "number", table->number);
        json_count(out, "level", table->level);
        json_table(out, table);
        json_close(out);
    }
    json_close(out);
}

static void json_position(json *out, const petal_log_position *position)
{
    json_open_object(out, "position");
    json_text(out, "log_id_hex", phrase_of("%016" PRIx64, position->log_id).text);
    json_count(out, "index", position->index);
    json_count(out, "time", position->time);
    json_text(out, "check_hex", phrase_of("%016" PRIx64, position->check).text);
    json_close(out);
}

static petal_status json_entries(printer *to, petal_layout *layout, const petal_part *part,
                                 petal_error *error)
{
    json *out = &to->out;
    json_count(out, "entries", part->entries);
    json_data(out, "first_key", part->first_key);
    json_data(out, "last_key", part->last_key);
    if (!wants_entries_of(to->request, part))
        return PETAL_OK;
    json_open_array(out, "contents");
    const petal_entry *entry = NULL;
    for (uint64_t i = 0; i < part->entries; i++) {
        TRY(petal_layout_next_entry(layout, &entry, error));
        layout_json_entry(out, entry);
    }
    json_close(out);
    return PETAL_OK;
}

static petal_status json_part(void *context, petal_layout *layout, const petal_part *part, petal_error *error)
{
    printer *to = context;
    json *out = &to->out;
    json_open_object(out, NULL);
    json_text(out, "kind", part_display_of(part->kind)->word);
    json_count(out, "offset", part->offset);
    json_count(out, "size", part->size);
    if (part->raw_size) {
        json_count(out, "raw_size", part->raw_size);
        json_bool(out, "compressed", part->compressed);
    }
    if (part->kind == PETAL_PART_RECORD) {
        json_count(out, "sequence", part->sequence);
        json_count(out, "synced_sequence", part->synced_sequence);
    }
    if (part->entries)
        TRY(json_entries(to, layout, part, error));
    if (part->has_position)
        json_position(out, &part->position);
    if (part->filter || part->second_filter)
        json_filter(out, part->filter ? part->filter : part->second_filter, to->request->all_bits);
    if (part->kind == PETAL_PART_PROPERTIES)
        json_table(out, petal_layout_table(layout, 0));
    if (part->manifest)
        json_manifest(out, layout, part->manifest);
    if (part->problem.size)
        json_string(out, "problem", part->problem);
    json_close(out);
    print_exact(buffer_slice(&out->text));
    out->text.size = 0;
    return output_check(error);
}

petal_status layout_print_json(const inspect_request *request, petal_error *error)
{
    const petal_file_info *file = &request->summary.file;
    printer to = {.request = request};
    json_open_object(&to.out, NULL);
    json_text(&to.out, "file", request->path);
    json_text(&to.out, "kind", file_kind_name(file->kind));
    json_count(&to.out, "number", file->number);
    json_count(&to.out, "size", file->size);
    json_text(&to.out, "store_id", phrase_of("%016" PRIx64, file->store_id).text);
    json_count(&to.out, "format_version", file->format_version);
    json_bool(&to.out, "damaged", request->summary.totals[PETAL_PART_DAMAGE].count > 0);
    json_open_array(&to.out, "parts");
    const petal_status status = visit_parts(request->path, NULL, json_part, &to, error);
    if (status == PETAL_OK) {
        json_close(&to.out);
        json_close(&to.out);
    }
    json_deinit(&to.out);
    return status;
}
