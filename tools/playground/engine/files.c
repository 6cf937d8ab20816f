/* Looking into the store's files, through petal_layout. */
#include "engine/playground.h"

#include "cli/format.h"
#include "inspect/layout_print.h"

#include <stdio.h>

#define HEAD_BYTES 48
#define TAIL_ENTRIES 5

petal_status store_file_path(const char *name, buffer *path, petal_error *error)
{
    if (strchr(name, '/') || name[0] == '.')
        return fail_usage(error, "that is not the name of one of the store's files");
    buffer_printf(path, STORE_FOLDER "/%s", name);
    return PETAL_OK;
}

/* Prints what `petal inspect --json --bits` does, on a line before the result. */
petal_status answer_layout(const page_request *asked, petal_error *error)
{
    buffer path = {0};
    petal_status status = store_file_path(word_text(asked, 0), &path, error);
    inspect_request inspection = {.path = buffer_text(&path), .all_bits = true};
    if (status == PETAL_OK)
        status = layout_summary_read(&inspection.summary, inspection.path, error);
    if (status == PETAL_OK)
        status = layout_print_json(&inspection, error);
    buffer_deinit(&path);
    return status;
}

/* Which of a file's entries to list. */
typedef struct selection {
    json *out;     /* NULL to count them only. */
    bool one_part; /* Those of the part at `offset`; else the puts and deletes of any part. */
    uint64_t offset;
    petal_slice from, to; /* Inclusive. Data that is NULL sets no bound. */
    uint64_t skip;
    uint64_t count; /* The entries met so far, the skipped included. */
} selection;

static bool is_outside(const selection *wanted, petal_slice first, petal_slice last)
{
    return (wanted->from.data && slice_compare(last, wanted->from) < 0) ||
           (wanted->to.data && slice_compare(first, wanted->to) > 0);
}

static petal_status select_in_part(void *context, petal_layout *layout, const petal_part *part,
                                   petal_error *error)
{
    selection *wanted = context;
    const bool has_writes =
        part->kind == PETAL_PART_RECORD ||
        (part->kind == PETAL_PART_DATA && !is_outside(wanted, part->first_key, part->last_key));
    if (wanted->one_part ? part->offset != wanted->offset : !has_writes)
        return PETAL_OK;
    for (uint64_t i = 0; i < part->entries; i++) {
        const petal_entry *entry = NULL;
        TRY(petal_layout_next_entry(layout, &entry, error));
        if (is_outside(wanted, entry->key, entry->key))
            continue;
        const uint64_t nth = wanted->count++;
        if (wanted->out && nth >= wanted->skip)
            layout_json_entry(wanted->out, entry);
    }
    return PETAL_OK;
}

static petal_status select_entries(const char *name, selection *wanted, petal_error *error)
{
    buffer path = {0};
    petal_status status = store_file_path(name, &path, error);
    if (wanted->out)
        json_open_array(wanted->out, "entries");
    if (status == PETAL_OK)
        status = visit_parts(buffer_text(&path), NULL, select_in_part, wanted, error);
    if (wanted->out)
        json_close(wanted->out);
    buffer_deinit(&path);
    return status;
}

/* The bytes from an offset on, or none if they cannot be read. */
static void json_head(json *out, const char *name, uint64_t offset)
{
    uint8_t bytes[HEAD_BYTES];
    size_t size = 0;
    FILE *file = fopen(phrase_of(STORE_FOLDER "/%s", name).text, "rb");
    if (file && fseeko(file, (off_t)offset, SEEK_SET) == 0)
        size = fread(bytes, 1, sizeof bytes, file);
    if (file)
        fclose(file);
    json_data(out, "head", slice_of(bytes, size));
}

petal_status answer_block(const page_request *asked, petal_error *error)
{
    selection wanted = {.out = asked->out, .one_part = true, .offset = word_number(asked, 1)};
    TRY(select_entries(word_text(asked, 0), &wanted, error));
    json_head(asked->out, word_text(asked, 0), wanted.offset);
    return PETAL_OK;
}

/* A WAL stands for the memtable here, which no flip changes. */
petal_status answer_versions(const page_request *asked, petal_error *error)
{
    selection wanted = {.out = asked->out, .from = word_data(asked, 1)};
    if (asked->word_count > 2)
        wanted.to = word_data(asked, 2);
    flips_toggle(asked->session);
    const petal_status status = select_entries(word_text(asked, 0), &wanted, error);
    flips_toggle(asked->session);
    return status;
}

petal_status json_log_tail(json *out, const char *name, petal_error *error)
{
    selection all = {0};
    TRY(select_entries(name, &all, error));
    json_count(out, "writes", all.count);
    selection tail = {.out = out, .skip = all.count > TAIL_ENTRIES ? all.count - TAIL_ENTRIES : 0};
    return select_entries(name, &tail, error);
}
