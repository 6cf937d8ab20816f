#include "inspect/layout_print.h"

#include "inspect/display_names.h"
#include "inspect/level_summary.h"
#include "store/settings.h"

#include <inttypes.h>

#define ROW_BITS 64
#define BITS_SHOWN 512    /* Without --bits. */
#define RECORDS_SHOWN 100 /* Without --blocks or --entries. */

/* ---- The list of parts and entries. It may be of any length, so its columns are fixed. ---- */

typedef struct part_printer {
    inspect_request request;
    uint64_t parts_left;
} part_printer;

static void print_entry(const petal_entry *entry)
{
    const phrase key = format_key(entry->key);
    if (entry->kind == PETAL_ENTRY_INDEX) {
        print("%13s  up to %s -> offset %s\n", "", key.text, format_count(entry->block_offset).text);
        return;
    }
    print_styled(STYLE_DIM, "%13s  ", phrase_of("#%s", format_count(entry->sequence).text).text);
    if (entry->kind == PETAL_ENTRY_PUT)
        print("put %s = %s", key.text, format_key(entry->value).text);
    else if (entry->kind == PETAL_ENTRY_DELETE)
        print_styled(STYLE_MAGENTA, "delete %s", key.text);
    else
        print_styled(STYLE_MAGENTA, "delete from %s to %s%s", key.text,
                     entry->value.size ? "before " : "the end",
                     entry->value.size ? format_key(entry->value).text : "");
    if (entry->block_size)
        print(" (%slarge value at offset %s)", entry->value.size ? "" : "DAMAGED ",
              format_count(entry->block_offset).text);
    if (entry->expires_at)
        print(", until %s", format_time(entry->expires_at).text);
    print("\n");
}

static petal_status list_part(void *context, petal_layout *layout, const petal_part *part, petal_error *error)
{
    part_printer *list = context;
    const part_display *look = part_display_of(part->kind);
    const bool with_entries = wants_entries_of(&list->request, part) && part->entries;
    if (!with_entries && !list->request.blocks)
        return PETAL_OK;
    if (list->parts_left-- == 0) {
        print("%13s  --entries lists the rest\n", "...");
        return PETAL_NOT_FOUND;
    }

    print("%13s  ", format_count(part->offset).text);
    print_styled(look->look, "%s", look->name);
    print(", %s", format_counted(part->size, "byte").text);
    if (part->compressed)
        print(" (compressed; its contents are %s)", format_count(part->raw_size).text);
    if (part->entries)
        print(", %s",
              format_counted(part->entries, part->kind == PETAL_PART_RECORD ? "write" : "entry").text);
    if (part->entries && !with_entries)
        print(": %s .. %s", format_key(part->first_key).text, format_key(part->last_key).text);
    print("\n");

    const petal_entry *entry = NULL;
    for (uint64_t i = 0; with_entries && i < part->entries; i++) {
        TRY(petal_layout_next_entry(layout, &entry, error));
        print_entry(entry);
    }
    if (part->has_position && part->kind == PETAL_PART_RECORD) {
        print_styled(STYLE_DIM, "%13s  ",
                     phrase_of("#%s", format_count(part->sequence + part->entries).text).text);
        print("position: %s\n", format_position(&part->position).text);
    }
    return output_check(error);
}

/* A WAL is listed by default, as far as that fits on a few screens. */
static petal_status print_list(const inspect_request *request, petal_error *error)
{
    part_printer list = {*request, UINT64_MAX};
    if (request->summary.file.kind == PETAL_FILE_LOG) {
        list.request.blocks = true;
        if (!request->blocks && !request->entries) {
            list.request.entries = request->summary.totals[PETAL_PART_RECORD].entries <= RECORDS_SHOWN;
            list.parts_left = list.request.entries ? UINT64_MAX : RECORDS_SHOWN;
        }
    }
    if (!list.request.blocks && !list.request.index && !list.request.entries)
        return PETAL_OK;
    print("\n");
    print_styled(STYLE_BOLD, "%13s  %s", "offset", "part");
    print("\n");
    return visit_parts(request->path, NULL, list_part, &list, error);
}

/* ---- The parts that are described in full ---- */

static void print_bits(petal_slice bits, uint64_t count)
{
    const uint8_t *bytes = bits.data;
    for (uint64_t row = 0; row < count; row += ROW_BITS) {
        char picture[ROW_BITS + 1] = "";
        for (uint64_t i = 0; i < ROW_BITS && row + i < count; i++)
            picture[i] = bytes[(row + i) / 8] >> (i % 8) & 1 ? '#' : '.';
        print("%9" PRIu64 "  ", row);
        print_styled(STYLE_GREEN, "%s", picture);
        print("\n");
    }
}

static void print_filter(const inspect_request *request, const petal_filter_layout *filter)
{
    const uint64_t bits = 8 * (uint64_t)filter->bits.size;
    if (filter->kind == PETAL_FILTER_BLOOM)
        print("\nBloom filter: %s of 512 bits, %s for each key, ", format_counted(filter->lines, "line").text,
              format_counted(filter->probes, "probe").text);
    else
        print("\nRibbon filter: %s of %.1f bits, ", format_counted(filter->lines, "row").text,
              share_of(bits, filter->lines));
    print("%s of the bits set\n", format_percent(share_of(filter->set_bits, bits)).text);
    const bool all = request->all_bits || bits <= BITS_SHOWN;
    print_bits(filter->bits, all ? bits : BITS_SHOWN);
    if (!all)
        print("%9s  --bits draws all %s\n", "...", format_count(bits).text);
}

static void print_properties(const petal_table_stats *table)
{
    print("\n");
    if (table->range_deletes)
        print("Holds    %s\n", format_counted(table->range_deletes, "range delete").text);
    else
        print("Holds    %s with %s, %s of keys and values\nKeys     %s .. %s\n",
              format_counted(table->entries, "entry").text,
              format_counted(table->tombstones, "tombstone").text, format_size(table->raw_bytes).text,
              format_key(table->smallest).text, format_key(table->largest).text);
    if (table->large_values)
        print("Values   %s, stored apart in %s\n", format_counted(table->large_values, "large value").text,
              format_size(table->large_value_bytes).text);
    if (table->ingest_sequence)
        print("Sequence #%s for every entry, from an ingest\n", format_count(table->ingest_sequence).text);
    else
        print("Sequence #%s .. #%s\n", format_count(table->smallest_sequence).text,
              format_count(table->largest_sequence).text);
    if (table->filter_bytes)
        print("Filter   %.1f bits per key, for a predicted %s false positives\n", table->bits_per_key,
              format_rate(table->predicted_rate).text);
    else
        print("Filter   none\n");
    if (table->second_filter_bytes)
        print("         and a second filter of %s, for the cache to load if false positives pay for it\n",
              format_size(table->second_filter_bytes).text);
}

static void print_manifest(const petal_layout *layout, const petal_part *part)
{
    const petal_manifest_layout *manifest = part->manifest;
    text_table facts = {.align = "<<"};
    for (int which = 0; which < SETTINGS; which++) {
        text_table_text(&facts, setting_flags[which].name);
        text_table_phrase(&facts, setting_text((setting)which, manifest->settings));
    }
    text_table_text(&facts, "last sequence");
    text_table_count(&facts, manifest->sequence);
    text_table_text(&facts, "first WAL");
    text_table_cell(&facts, "%06" PRIu64 ".wal", manifest->first_log);
    text_table_text(&facts, "next file number");
    text_table_cell(&facts, "%" PRIu64, manifest->next_number);
    text_table_text(&facts, "closed cleanly");
    text_table_text(&facts, manifest->closed_cleanly ? "yes" : "no");
    if (part->has_position) {
        text_table_text(&facts, "replica");
        text_table_phrase(&facts, format_position(&part->position));
    }
    print("\n");
    text_table_print(&facts);

    if (!petal_layout_table(layout, 0)) {
        print("\nNo SSTables.\n");
        return;
    }
    text_table rows = level_summary_by_table();
    for (size_t i = 0; petal_layout_table(layout, i); i++)
        level_summary_add_table(&rows, petal_layout_table(layout, i));
    print("\n");
    text_table_print(&rows);
}

static petal_status describe_part(void *request, petal_layout *layout, const petal_part *part,
                                  petal_error *error)
{
    if (part->filter)
        print_filter(request, part->filter);
    else if (part->manifest)
        print_manifest(layout, part);
    else if (part->kind == PETAL_PART_PROPERTIES)
        print_properties(petal_layout_table(layout, 0));
    if (part->problem.size) {
        const phrase extent = phrase_of(" of %s", format_counted(part->size, "byte").text);
        print("\n");
        print_styled(part_display_of(part->kind)->look, "%s%s at offset %s: %s.",
                     part->kind == PETAL_PART_DAMAGE ? "Damage" : "A torn tail",
                     part->size ? extent.text : "", format_count(part->offset).text,
                     (const char *)part->problem.data);
        print("\n");
    }
    return output_check(error);
}

petal_status layout_print(const inspect_request *request, petal_error *error)
{
    const petal_file_info *file = &request->summary.file;
    const bool is_table = file->kind == PETAL_FILE_TABLE;
    const char *kind = is_table ? "SSTable" : file->kind == PETAL_FILE_LOG ? "WAL" : "manifest";
    print_text(petal_str(request->path));
    if (file->size == 0) {
        print(": an empty %s\n", kind);
        return PETAL_OK;
    }
    print(": %s %s of %s, from store %016" PRIx64 "\n", is_table ? "an" : "a", kind,
          format_counted(file->size, "byte").text, file->store_id);
    if (is_table) {
        print("\n");
        layout_summary_print_map(&request->summary);
        text_table totals = layout_summary_totals(&request->summary);
        text_table_print(&totals);
    }
    TRY(print_list(request, error));
    inspect_request context = *request;
    return visit_parts(request->path, NULL, describe_part, &context, error);
}
