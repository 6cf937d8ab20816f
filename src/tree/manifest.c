#include "tree/manifest.h"

#include <inttypes.h>

#define CHECKSUM_SIZE 8
#define MAX_MANIFEST_SIZE ((uint64_t)1 << 30)
#define MAX_BYTES_BESIDE_TABLES 4096
#define MAX_BYTES_BESIDE_PROPERTIES 64
#define MAX_FILE_NUMBER UINT64_C(999999999999999999) /* What a name has digits for. */
#define TABLE_TAG PT_REQUIRED_TAG(6)

typedef struct record {
    petal_slice settings;
    uint64_t next_number, first_log, sequence, closed_cleanly, features;
    pt_store_marks marks;
    petal_log_position position;
    pt_buffer tables;
} record;

static const pt_field record_fields[] = {
    {PT_REQUIRED_TAG(1), PT_FIELD_BYTES, offsetof(record, settings)},
    {PT_REQUIRED_TAG(2), PT_FIELD_NUMBER, offsetof(record, next_number)},
    {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(record, first_log)},
    {PT_REQUIRED_TAG(4), PT_FIELD_NUMBER, offsetof(record, sequence)},
    {PT_OPTIONAL_TAG(5), PT_FIELD_NUMBER, offsetof(record, closed_cleanly)},
    {PT_REQUIRED_TAG(7), PT_FIELD_NUMBER, offsetof(record, features)},
    {PT_OPTIONAL_TAG(8), PT_FIELD_NUMBER, offsetof(record, marks.backup)},
    {PT_OPTIONAL_TAG(9), PT_FIELD_NUMBER, offsetof(record, marks.repair)},
    {PT_REQUIRED_TAG(14), PT_FIELD_NUMBER, offsetof(record, position.log_id)},
    {PT_REQUIRED_TAG(15), PT_FIELD_NUMBER, offsetof(record, position.index)},
    {PT_REQUIRED_TAG(16), PT_FIELD_NUMBER, offsetof(record, position.time)},
    {PT_REQUIRED_TAG(17), PT_FIELD_NUMBER, offsetof(record, position.check)},
    {TABLE_TAG, PT_FIELD_LIST, offsetof(record, tables)},
    {0}};

static const pt_field table_fields[] = {
    {PT_REQUIRED_TAG(1), PT_FIELD_NUMBER, offsetof(pt_table_metadata, number)},
    {PT_REQUIRED_TAG(2), PT_FIELD_NUMBER, offsetof(pt_table_metadata, level)},
    {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(pt_table_metadata, file_size)},
    {PT_REQUIRED_TAG(4), PT_FIELD_BYTES, offsetof(pt_table_metadata, properties)},
    {0}};

static uint64_t checksum_of(uint64_t store_id, petal_slice fields)
{
    return pt_hash_seeded(fields,
                          pt_checksum_seed((pt_file_id){PT_FILE_MANIFEST, store_id, 0}, PT_FILE_HEADER_SIZE));
}

/* ---- Writing ---- */

static void encode_table(pt_buffer *out, pt_buffer *scratch, const pt_table *table, unsigned level)
{
    const pt_table_metadata metadata = {table->id.number, level, table->file_size,
                                        pt_buffer_slice(&table->property_bytes)};
    scratch->size = 0;
    pt_tagged_encode(scratch, table_fields, &metadata);
    pt_tagged_append(out, TABLE_TAG, pt_buffer_slice(scratch));
}

static petal_status encode(const pt_store_state *state, const pt_version *version, pt_buffer *out,
                           petal_error *error)
{
    uint8_t header[PT_FILE_HEADER_SIZE];
    pt_file_header_encode((pt_file_id){PT_FILE_MANIFEST, state->store_id, 0}, header);
    pt_buffer_append(out, pt_slice(header, sizeof header));

    pt_buffer scratch = {0};
    pt_settings_encode(&state->settings, &scratch);
    record fields = {.settings = pt_buffer_slice(&scratch),
                     .next_number = state->next_number,
                     .first_log = state->first_log,
                     .sequence = version->sequence,
                     .closed_cleanly = state->closed_cleanly,
                     .marks = state->marks,
                     .position = version->replica.position,
                     .features = state->mapped_logs ? PT_FEATURE_MAPPED_LOG : 0};
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        fields.features |= version->tables[i]->properties.features;
    if (version->ranges.count > 1)
        fields.features |= PT_FEATURE_RANGE_TABLES;
    if (version->replica.is_replica)
        fields.features |= PT_FEATURE_REPLICA;
    pt_tagged_encode(out, record_fields, &fields);
    for (size_t r = 0; r < version->run_count; r++)
        for (size_t i = 0; i < version->runs[r].count; i++)
            encode_table(out, &scratch, version->runs[r].tables[i], version->runs[r].level);
    for (size_t i = 0; i < version->ranges.count; i++)
        encode_table(out, &scratch, pt_version_range_table(version, i), 0);
    const bool failed = scratch.failed || out->failed;
    pt_buffer_deinit(&scratch);
    if (failed)
        return pt_error_no_memory(error);

    pt_buffer_append_u64(out, checksum_of(state->store_id, pt_slice(out->data + PT_FILE_HEADER_SIZE,
                                                                    out->size - PT_FILE_HEADER_SIZE)));
    return pt_buffer_check(out, error);
}

/* A manifest that no open would read must never replace one that it can. This errs on the high side. */
static petal_status check_size(const pt_folder *folder, const pt_version *version, petal_error *error)
{
    uint64_t size = MAX_BYTES_BESIDE_TABLES;
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        size += version->tables[i]->property_bytes.size + MAX_BYTES_BESIDE_PROPERTIES;
    if (size <= MAX_MANIFEST_SIZE)
        return PETAL_OK;
    return pt_error_set(error, PETAL_NO_SPACE,
                        "%s/" PT_MANIFEST_NAME ": the list of %zu tables would pass the limit of 1 GiB",
                        folder->path, pt_version_file_count(version));
}

static petal_status write_new_manifest(const pt_folder *folder, petal_slice bytes, pt_file *file,
                                       petal_error *error)
{
    /* 1. A crash here leaves a temporary file, which the next replacement removes. */
    TRY(pt_folder_remove(folder, PT_NEW_MANIFEST_NAME, error));
    TRY(pt_file_open(file, folder, PT_NEW_MANIFEST_NAME, PT_OPEN_CREATE, error));
    TRY(pt_file_append(file, bytes, error));
    TRY(pt_file_finish(file, error));
    /* 2. The new tables' names must reach the device before the manifest that lists them does. */
    return pt_folder_sync(folder, error);
}

petal_status pt_manifest_prepare(const pt_folder *folder, const pt_store_state *state,
                                 const pt_version *version, petal_error *error)
{
    TRY(check_size(folder, version, error));
    pt_buffer bytes = {0};
    pt_file file = {0};
    petal_status status = encode(state, version, &bytes, error);
    if (status == PETAL_OK)
        status = write_new_manifest(folder, pt_buffer_slice(&bytes), &file, error);
    pt_file_close(&file);
    pt_buffer_deinit(&bytes);
    return status;
}

petal_status pt_manifest_commit(const pt_folder *folder, petal_error *error)
{
    /* 3. From here a crash leaves the old manifest or the new one, and both are whole. */
    TRY(pt_folder_rename(folder, PT_NEW_MANIFEST_NAME, PT_MANIFEST_NAME, error));
    /* 4. The commit point. Only after it may the files that the old one needed go. */
    return pt_folder_sync(folder, error);
}

/* ---- Reading ---- */

static petal_status decode_table(petal_slice bytes, pt_manifest *manifest, petal_error *error)
{
    pt_table_metadata metadata = {0};
    pt_properties properties;
    TRY(pt_tagged_decode(bytes, table_fields, &metadata, error));
    TRY(pt_properties_decode(metadata.properties, metadata.file_size, &properties, error));
    if (metadata.number >= manifest->state.next_number || metadata.level >= PT_LEVELS ||
        properties.largest_sequence > manifest->sequence)
        return pt_error_set(error, PETAL_CORRUPT,
                            "table %" PRIu64 " has an impossible number, level or sequence", metadata.number);
    PT_ARRAY_PUSH(&manifest->tables, pt_table_metadata, &metadata);
    return pt_buffer_check(&manifest->tables, error);
}

static petal_status decode_fields(pt_manifest *manifest, record *fields, petal_error *error)
{
    pt_reader reader = pt_reader_over(pt_buffer_slice(&manifest->file));
    pt_read_bytes(&reader, PT_FILE_HEADER_SIZE);
    const petal_slice bytes = pt_read_bytes(&reader, reader.left - PT_MIN(reader.left, CHECKSUM_SIZE));
    if (pt_read_u64(&reader) != checksum_of(manifest->state.store_id, bytes) || reader.failed)
        return pt_error_set(error, PETAL_CORRUPT, "bad checksum");

    TRY(pt_tagged_decode(bytes, record_fields, fields, error));
    TRY(pt_features_check(fields->features, error));
    TRY(pt_settings_decode(fields->settings, &manifest->state.settings, error));
    if (fields->next_number == 0 || fields->next_number > MAX_FILE_NUMBER ||
        fields->first_log > fields->next_number || fields->sequence > PT_MAX_SEQUENCE / 2)
        return pt_error_set(error, PETAL_CORRUPT, "a counter is out of range");
    manifest->state.next_number = fields->next_number;
    manifest->state.first_log = fields->first_log;
    manifest->state.closed_cleanly = fields->closed_cleanly;
    manifest->state.mapped_logs = fields->features & PT_FEATURE_MAPPED_LOG;
    manifest->state.marks = fields->marks;
    manifest->sequence = fields->sequence;
    if (fields->features & PT_FEATURE_REPLICA)
        manifest->replica = (pt_replica_state){true, fields->position};
    for (size_t i = 0; i < PT_ARRAY_COUNT(&fields->tables, petal_slice); i++)
        TRY(decode_table(PT_ARRAY(&fields->tables, petal_slice)[i], manifest, error));
    return PETAL_OK;
}

static petal_status decode(pt_manifest *manifest, petal_error *error)
{
    pt_file_id id;
    TRY(pt_file_header_decode(pt_buffer_slice(&manifest->file), &id, error));
    if (id.kind != PT_FILE_MANIFEST)
        return pt_error_set(error, PETAL_CORRUPT, "file header at offset 0: not that of a manifest");
    manifest->state.store_id = id.store_id;
    record fields = {0};
    const petal_status status = decode_fields(manifest, &fields, error);
    pt_buffer_deinit(&fields.tables);
    return pt_error_wrap(error, status, "fields at offset %d", PT_FILE_HEADER_SIZE);
}

petal_status pt_manifest_read(const pt_folder *folder, const char *name, pt_manifest *manifest,
                              petal_error *error)
{
    *manifest = (pt_manifest){0};
    uint64_t size = 0;
    TRY(pt_folder_file_size(folder, name, &size, error));
    /* A writer may rename another into place at any moment, so that size is only a first guess. */
    pt_file file;
    TRY(pt_file_open(&file, folder, name, PT_OPEN_READ, error));
    petal_status status =
        pt_file_read_all(&file, PT_MIN(size, MAX_MANIFEST_SIZE), MAX_MANIFEST_SIZE, &manifest->file, error);
    pt_file_close(&file);
    TRY(status);
    status = decode(manifest, error);
    return pt_error_in_file(error, status, folder, name);
}

bool pt_manifest_lists(const pt_manifest *manifest, pt_file_id id)
{
    for (size_t i = 0; id.kind == PT_FILE_TABLE && i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata);
         i++)
        if (PT_ARRAY(&manifest->tables, const pt_table_metadata)[i].number == id.number)
            return true;
    return false;
}

void pt_manifest_deinit(pt_manifest *manifest)
{
    pt_buffer_deinit(&manifest->tables);
    pt_buffer_deinit(&manifest->file);
}

static petal_status check_file(const pt_table *table, petal_error *error)
{
    const pt_folder *folder = table->table_set->folder;
    uint64_t size = 0;
    const petal_status status = pt_folder_file_size(folder, pt_table_name(table), &size, error);
    if (status == PETAL_NOT_FOUND)
        return pt_error_set(error, PETAL_CORRUPT, "%s/%s: the manifest lists this table, but it is missing",
                            folder->path, pt_table_name(table));
    if (status == PETAL_OK && size != table->file_size)
        return pt_error_set(error, PETAL_CORRUPT,
                            "%s/%s: the file ends at offset %" PRIu64 ", but should have %" PRIu64 " bytes",
                            folder->path, pt_table_name(table), size, table->file_size);
    return status;
}

petal_status pt_manifest_open_table(const pt_table_metadata *metadata, pt_table_set *table_set,
                                    pt_table **out, petal_error *error)
{
    pt_table *table = pt_table_new(table_set, metadata->number);
    if (!table)
        return pt_error_no_memory(error);
    petal_status status = pt_table_describe(table, metadata->file_size, metadata->properties, error);
    if (status == PETAL_OK)
        status = check_file(table, error);
    if (status == PETAL_OK)
        *out = table;
    else
        pt_table_unref(table);
    return status;
}

petal_status pt_manifest_open_version(const pt_manifest *manifest, pt_table_set *table_set, pt_version **out,
                                      petal_error *error)
{
    pt_edit edit = {.sequence = manifest->sequence, .replica = manifest->replica};
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++) {
        const pt_table_metadata *metadata = &PT_ARRAY(&manifest->tables, const pt_table_metadata)[i];
        pt_table *table = NULL;
        status = pt_manifest_open_table(metadata, table_set, &table, error);
        if (status == PETAL_OK)
            status = pt_edit_add(&edit, table, (unsigned)metadata->level, error);
        pt_table_unref(table);
    }
    if (status == PETAL_OK)
        status = pt_version_new(NULL, &edit, out, error);
    pt_edit_deinit(&edit);
    return status;
}
