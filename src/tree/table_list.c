#include "tree/table_list.h"

#include "os/small_file.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_BYTES_BESIDE_PROPERTIES 64
#define MOST_GROWTH 2 /* A file may be so many times as large as a new one. */

typedef struct entry {
    uint64_t number;
    petal_slice fields;
} entry;

static const pt_field table_fields[] = {
    {PT_REQUIRED_TAG(1), PT_FIELD_NUMBER, offsetof(pt_table_metadata, number)},
    {PT_REQUIRED_TAG(2), PT_FIELD_NUMBER, offsetof(pt_table_metadata, level)},
    {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(pt_table_metadata, file_size)},
    {PT_REQUIRED_TAG(4), PT_FIELD_BYTES, offsetof(pt_table_metadata, properties)},
    {0}};

void pt_table_metadata_encode(const pt_table *table, unsigned level, pt_buffer *out)
{
    const pt_table_metadata metadata = {table->id.number, level, table->file_size,
                                        pt_buffer_slice(&table->property_bytes)};
    out->size = 0;
    pt_tagged_encode(out, table_fields, &metadata);
}

petal_status pt_table_metadata_decode(petal_slice bytes, pt_table_metadata *metadata, petal_error *error)
{
    *metadata = (pt_table_metadata){0};
    return pt_tagged_decode(bytes, table_fields, metadata, error);
}

uint64_t pt_table_list_bytes(const pt_version *version)
{
    uint64_t size = PT_MAX_BYTES_BESIDE_TABLES;
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        size += version->tables[i]->property_bytes.size + MAX_BYTES_BESIDE_PROPERTIES;
    return size;
}

static uint64_t chain(uint64_t checksum, entry next)
{
    return pt_hash_seeded(next.fields, pt_mix(checksum) ^ next.number);
}

/* ---- Writing ---- */

typedef struct writer {
    pt_buffer out, fields;
    uint64_t checksum;
} writer;

static void add_entry(writer *self, entry next)
{
    pt_buffer_append_varint(&self->out, next.number);
    pt_buffer_append_length_prefixed(&self->out, next.fields);
    self->checksum = chain(self->checksum, next);
}

static void add_table(writer *self, const pt_table *table, unsigned level)
{
    pt_table_metadata_encode(table, level, &self->fields);
    add_entry(self, (entry){table->id.number, pt_buffer_slice(&self->fields)});
}

static void add_version(writer *self, const pt_version *version)
{
    /* No table has the number 0. With this, the file has room for a whole manifest (spare_manifest.h). */
    static const uint8_t padding[PT_MAX_BYTES_BESIDE_TABLES];
    add_entry(self, (entry){0, pt_slice(padding, sizeof padding)});
    for (size_t r = 0; r < version->run_count; r++)
        for (size_t i = 0; i < version->runs[r].count; i++)
            add_table(self, version->runs[r].tables[i], version->runs[r].level);
    for (size_t i = 0; i < version->ranges.count; i++)
        add_table(self, pt_version_range_table(version, i), 0);
}

static void add_edit(writer *self, const pt_edit *edit)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->removed, pt_table *); i++)
        add_entry(self, (entry){.number = PT_ARRAY(&edit->removed, pt_table *const)[i]->id.number});
    const pt_placement *added = PT_ARRAY(&edit->added, const pt_placement);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++)
        add_table(self, added[i].table, added[i].level);
}

static petal_status write_entries(const pt_folder *folder, const writer *self, pt_table_list *list,
                                  petal_error *error)
{
    TRY(pt_buffer_check(&self->fields, error));
    TRY(pt_buffer_check(&self->out, error));
    const petal_slice bytes = pt_buffer_slice(&self->out);
    if (list->size == 0)
        TRY(pt_folder_write(folder, PT_TABLE_LIST_NAME, bytes, error));
    else if (bytes.size > 0)
        TRY(pt_folder_overwrite(folder, PT_TABLE_LIST_NAME, list->size, bytes, error));
    *list = (pt_table_list){list->size + bytes.size, self->checksum};
    return PETAL_OK;
}

/* Not if the file is another folder's too, as after `cp -al`. Nor after a failed append, since what a failed
 * sync has left in a file may never reach the device. */
static bool may_append(const pt_folder *folder, pt_table_list list)
{
    uint64_t size = 0;
    return pt_folder_find_room(folder, PT_TABLE_LIST_NAME, &size, NULL) == PETAL_OK && size == list.size;
}

petal_status pt_table_list_advance(const pt_folder *folder, pt_table_list *list, const pt_version *version,
                                   const pt_edit *edit, uint64_t small_size, petal_error *error)
{
    const uint64_t live = pt_table_list_bytes(version);
    if (live <= small_size + PT_MAX_BYTES_BESIDE_TABLES || list->size > MOST_GROWTH * live ||
        (list->size > 0 && !may_append(folder, *list))) {
        *list = (pt_table_list){0};
        return PETAL_OK;
    }
    writer self = {.checksum = list->checksum};
    if (list->size == 0)
        add_version(&self, version);
    else
        add_edit(&self, edit);
    const petal_status status = write_entries(folder, &self, list, error);
    pt_buffer_deinit(&self.out);
    pt_buffer_deinit(&self.fields);
    return status;
}

/* ---- Reading ---- */

static int by_number_and_place(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : (a->fields.data > b->fields.data) - (a->fields.data < b->fields.data);
}

static petal_status decode(const pt_buffer *file, pt_table_list list, pt_buffer *entries, pt_buffer *tables,
                           petal_error *error)
{
    if (file->size < list.size)
        return pt_error_set(error, PETAL_CORRUPT,
                            "the file ends at offset %zu, but should have %" PRIu64 " bytes", file->size,
                            list.size);
    uint64_t checksum = 0;
    pt_reader reader = pt_reader_over(pt_slice(file->data, (size_t)list.size));
    while (reader.left > 0 && !reader.failed) {
        entry next = {.number = pt_read_varint(&reader)};
        next.fields = pt_read_length_prefixed(&reader);
        checksum = chain(checksum, next);
        PT_ARRAY_PUSH(entries, entry, &next);
    }
    if (reader.failed || checksum != list.checksum)
        return pt_error_set(error, PETAL_CORRUPT, "entries at offset 0: bad checksum");
    TRY(pt_buffer_check(entries, error));

    entry *all = PT_ARRAY(entries, entry);
    const size_t count = PT_ARRAY_COUNT(entries, entry);
    qsort(all, count, sizeof *all, by_number_and_place);
    for (size_t i = 0; i < count; i++)
        if (all[i].number && all[i].fields.size && (i + 1 == count || all[i + 1].number != all[i].number))
            PT_ARRAY_PUSH(tables, petal_slice, &all[i].fields);
    return pt_buffer_check(tables, error);
}

petal_status pt_table_list_read(const pt_folder *folder, pt_table_list list, pt_buffer *file,
                                pt_buffer *tables, petal_error *error)
{
    petal_status status = pt_folder_read_all(folder, PT_TABLE_LIST_NAME, list.size, file, error);
    if (status == PETAL_NOT_FOUND)
        return pt_error_set(error, PETAL_CORRUPT,
                            "%s/" PT_TABLE_LIST_NAME
                            ": missing, though the manifest's tables are listed there",
                            folder->path);
    TRY(status);
    pt_buffer entries = {0};
    status = decode(file, list, &entries, tables, error);
    pt_buffer_deinit(&entries);
    return pt_error_in_file(error, status, folder, PT_TABLE_LIST_NAME);
}
