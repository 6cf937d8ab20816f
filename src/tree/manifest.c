#include "tree/manifest.h"

#include "os/small_file.h"

#include <inttypes.h>
#include <stdlib.h>

#define CHECKSUM_SIZE 8
#define MAX_FILE_NUMBER UINT64_C(999999999999999999) /* What a name has digits for. */
#define TABLE_TAG PT_REQUIRED_TAG(6)
#define PADDING_TAG PT_OPTIONAL_TAG(24)
#define USUAL_PADDING 64

typedef struct record {
    pt_store_state state;
    petal_slice settings;
    uint64_t sequence;
    petal_log_position position;
    pt_buffer tables;
} record;

/* Release 1.1 used the optional tags 8 and 9. */
static const pt_field record_fields[] = {
    {PT_REQUIRED_TAG(1), PT_FIELD_BYTES, offsetof(record, settings)},
    {PT_REQUIRED_TAG(2), PT_FIELD_NUMBER, offsetof(record, state.next_number)},
    {PT_REQUIRED_TAG(3), PT_FIELD_NUMBER, offsetof(record, state.first_wal)},
    {PT_REQUIRED_TAG(4), PT_FIELD_NUMBER, offsetof(record, sequence)},
    {PT_OPTIONAL_TAG(5), PT_FIELD_NUMBER, offsetof(record, state.closed_cleanly)},
    {PT_REQUIRED_TAG(7), PT_FIELD_NUMBER, offsetof(record, state.features)},
    {PT_REQUIRED_TAG(14), PT_FIELD_NUMBER, offsetof(record, position.log_id)},
    {PT_REQUIRED_TAG(15), PT_FIELD_NUMBER, offsetof(record, position.index)},
    {PT_REQUIRED_TAG(16), PT_FIELD_NUMBER, offsetof(record, position.time)},
    {PT_REQUIRED_TAG(17), PT_FIELD_NUMBER, offsetof(record, position.check)},
    {PT_OPTIONAL_TAG(18), PT_FIELD_NUMBER, offsetof(record, state.lineage.id)},
    {PT_OPTIONAL_TAG(19), PT_FIELD_NUMBER, offsetof(record, state.lineage.start)},
    {PT_OPTIONAL_TAG(20), PT_FIELD_NUMBER, offsetof(record, state.lineage.depth)},
    {PT_OPTIONAL_TAG(21), PT_FIELD_NUMBER, offsetof(record, state.lineage.link)},
    {PT_OPTIONAL_TAG(22), PT_FIELD_NUMBER, offsetof(record, state.synced_sequence)},
    {PT_OPTIONAL_TAG(23), PT_FIELD_NUMBER, offsetof(record, state.reserve_wal)},
    {PT_REQUIRED_TAG(25), PT_FIELD_NUMBER, offsetof(record, state.list.size)},
    {PT_REQUIRED_TAG(26), PT_FIELD_NUMBER, offsetof(record, state.list.checksum)},
    {TABLE_TAG, PT_FIELD_LIST, offsetof(record, tables)},
    {0}};

static uint64_t checksum_of(uint64_t store_id, petal_slice fields)
{
    return pt_hash_seeded(fields,
                          pt_checksum_seed((pt_file_id){PT_FILE_MANIFEST, store_id, 0}, PT_FILE_HEADER_SIZE));
}

/* ---- Writing ---- */

static void encode_table(pt_buffer *out, pt_buffer *scratch, const pt_table *table, unsigned level)
{
    pt_table_metadata_encode(table, level, scratch);
    pt_tagged_append(out, TABLE_TAG, pt_buffer_slice(scratch));
}

static void encode_tables(pt_buffer *out, pt_buffer *scratch, const pt_version *version)
{
    for (size_t r = 0; r < version->run_count; r++)
        for (size_t i = 0; i < version->runs[r].count; i++)
            encode_table(out, scratch, version->runs[r].tables[i], version->runs[r].level);
    for (size_t i = 0; i < version->ranges.count; i++)
        encode_table(out, scratch, pt_version_range_table(version, i), 0);
}

uint64_t pt_store_features(uint64_t earlier, const pt_version *version)
{
    uint64_t features = (earlier & ~PT_REVERSIBLE_FEATURES) | PT_FEATURE_LINEAGE;
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        features |= version->tables[i]->properties.features;
    return features | (version->replica.is_replica ? PT_FEATURE_REPLICA : 0);
}

/* Each field of padding takes two bytes and its zeros, so any amount but 1 can be made up exactly. */
static void pad(pt_buffer *out, uint64_t amount)
{
    static const uint8_t zeros[USUAL_PADDING];
    while (amount >= 2) {
        const uint64_t field = amount <= sizeof zeros + 2 ? amount : sizeof zeros;
        pt_tagged_append(out, PADDING_TAG, pt_slice(zeros, (size_t)field - 2));
        amount -= field;
    }
}

petal_status pt_manifest_encode(const pt_store_state *state, const pt_version *version, uint64_t size,
                                pt_buffer *out, petal_error *error)
{
    uint8_t header[PT_FILE_HEADER_SIZE];
    pt_file_header_encode((pt_file_id){PT_FILE_MANIFEST, state->store_id, 0}, header);
    pt_buffer_append(out, pt_slice(header, sizeof header));

    pt_buffer scratch = {0};
    pt_settings_encode(&state->settings, &scratch);
    record fields = {.state = *state,
                     .settings = pt_buffer_slice(&scratch),
                     .sequence = version->sequence,
                     .position = version->replica.position};
    fields.state.features = pt_store_features(state->features, version);
    if (state->synced_sequence <= version->sequence)
        fields.state.synced_sequence = 0;
    if (state->reserve_wal < state->first_wal)
        fields.state.reserve_wal = 0;
    pt_tagged_encode(out, record_fields, &fields);
    if (state->list.size == 0)
        encode_tables(out, &scratch, version);
    const uint64_t unpadded = out->size + CHECKSUM_SIZE;
    pad(out, size ? PT_MAX(size, unpadded + 2) - unpadded : USUAL_PADDING);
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
    if (pt_table_list_bytes(version) <= PT_MAX_MANIFEST_SIZE)
        return PETAL_OK;
    return pt_error_set(error, PETAL_NO_SPACE,
                        "%s/" PT_MANIFEST_NAME ": the list of %zu tables would pass the limit of 1 GiB",
                        folder->path, pt_version_file_count(version));
}

petal_status pt_manifest_prepare(const pt_folder *folder, const pt_store_state *state,
                                 const pt_version *version, petal_error *error)
{
    TRY(check_size(folder, version, error));
    pt_buffer bytes = {0};
    petal_status status = pt_manifest_encode(state, version, 0, &bytes, error);
    /* 1. A crash here leaves a temporary file, which the next replacement removes. */
    if (status == PETAL_OK)
        status = pt_folder_write(folder, PT_NEW_MANIFEST_NAME, pt_buffer_slice(&bytes), error);
    pt_buffer_deinit(&bytes);
    TRY(status);
    /* 2. The new tables' names must reach the device before the manifest that lists them does. */
    return pt_folder_sync(folder, error);
}

petal_status pt_manifest_commit(const pt_folder *folder, petal_error *error)
{
    /* 3. From here a crash leaves the old manifest or the new one, and both are whole. */
    TRY(pt_folder_rename(folder, PT_NEW_MANIFEST_NAME, PT_MANIFEST_NAME, error));
    /* 4. The commit point. Only after it may the files that the old one needed go. */
    return pt_folder_sync(folder, error);
}

/* ---- Reading ---- */

static petal_status decode_table(petal_slice bytes, pt_manifest *manifest, bool *identified,
                                 petal_error *error)
{
    pt_table_metadata metadata;
    pt_properties properties;
    TRY(pt_table_metadata_decode(bytes, &metadata, error));
    TRY(pt_properties_decode(metadata.properties, metadata.file_size, &properties, error));
    if (metadata.number >= manifest->state.next_number || metadata.level >= PT_LEVELS ||
        properties.largest_sequence > manifest->sequence)
        return pt_error_set(error, PETAL_CORRUPT,
                            "table %" PRIu64 " has an impossible number, level or sequence", metadata.number);
    *identified = *identified && properties.identity != 0;
    PT_ARRAY_PUSH(&manifest->tables, pt_table_metadata, &metadata);
    return pt_buffer_check(&manifest->tables, error);
}

/* A table's properties hold its identity, so two stores with the same hash here have the same contents. */
static pt_lineage derive_lineage(const pt_manifest *manifest)
{
    uint64_t hash = pt_mix(manifest->sequence);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++)
        hash += pt_hash(PT_ARRAY(&manifest->tables, const pt_table_metadata)[i].properties);
    return manifest->sequence
               ? (pt_lineage){.id = hash | 1, .start = manifest->sequence - 1, .is_derived = true}
               : (pt_lineage){0};
}

static petal_status decode_fields(pt_manifest *manifest, record *fields, petal_error *error)
{
    pt_reader reader = pt_reader_over(pt_buffer_slice(&manifest->file));
    pt_read_bytes(&reader, PT_FILE_HEADER_SIZE);
    const petal_slice bytes = pt_read_bytes(&reader, reader.left - PT_MIN(reader.left, CHECKSUM_SIZE));
    if (pt_read_u64(&reader) != checksum_of(manifest->state.store_id, bytes) || reader.failed)
        return pt_error_set(error, PETAL_CORRUPT, "bad checksum");

    pt_store_state *state = &fields->state;
    TRY(pt_tagged_decode(bytes, record_fields, fields, error));
    TRY(pt_features_check(state->features, error));
    TRY(pt_settings_decode(fields->settings, &state->settings, error));
    if (state->next_number == 0 || state->next_number > MAX_FILE_NUMBER ||
        state->first_wal > state->next_number || state->reserve_wal >= state->next_number ||
        fields->sequence > PT_MAX_SEQUENCE / 2 || state->list.size > 4 * PT_MAX_MANIFEST_SIZE)
        return pt_error_set(error, PETAL_CORRUPT, "a counter is out of range");
    manifest->state = *state;
    manifest->sequence = fields->sequence;
    if (state->features & PT_FEATURE_REPLICA)
        manifest->replica = (pt_replica_state){true, fields->position};
    return PETAL_OK;
}

static petal_status decode_tables(pt_manifest *manifest, const pt_buffer *tables, petal_error *error)
{
    bool identified = true;
    for (size_t i = 0; i < PT_ARRAY_COUNT(tables, petal_slice); i++)
        TRY(decode_table(PT_ARRAY(tables, const petal_slice)[i], manifest, &identified, error));
    if (manifest->state.lineage.id == 0)
        manifest->state.lineage = identified ? derive_lineage(manifest) : (pt_lineage){0};
    return PETAL_OK;
}

static petal_status decode_header(pt_manifest *manifest, petal_error *error)
{
    pt_file_id id;
    TRY(pt_file_header_decode(pt_buffer_slice(&manifest->file), &id, error));
    manifest->state.store_id = id.store_id;
    return id.kind == PT_FILE_MANIFEST
               ? PETAL_OK
               : pt_error_set(error, PETAL_CORRUPT, "file header at offset 0: not that of a manifest");
}

static petal_status decode(const pt_folder *folder, const char *name, pt_manifest *manifest,
                           petal_error *error)
{
    petal_status status = decode_header(manifest, error);
    TRY(pt_error_in_file(error, status, folder, name));
    record fields = {.state.store_id = manifest->state.store_id};
    status = decode_fields(manifest, &fields, error);
    if (status == PETAL_OK && fields.state.list.size > 0) {
        status = pt_table_list_read(folder, fields.state.list, &manifest->list_file, &fields.tables, error);
        manifest->list_failed = status != PETAL_OK;
    }
    if (status == PETAL_OK)
        status = decode_tables(manifest, &fields.tables, error);
    pt_buffer_deinit(&fields.tables);
    if (manifest->list_failed)
        return status;
    status = pt_error_wrap(error, status, "fields at offset %d", PT_FILE_HEADER_SIZE);
    return pt_error_in_file(error, status, folder, name);
}

petal_status pt_manifest_read(const pt_folder *folder, const char *name, pt_manifest *manifest,
                              petal_error *error)
{
    /* On a full disk a writer overwrites the manifest before last, which a slow reader may still have open.
     * And a later manifest may have ended its list. So it is damaged only if it reads the same twice. */
    for (uint64_t earlier = 0;; pt_manifest_deinit(manifest)) {
        *manifest = (pt_manifest){0};
        TRY(pt_folder_read_all(folder, name, PT_MAX_MANIFEST_SIZE, &manifest->file, error));
        const petal_status status = decode(folder, name, manifest, error);
        const uint64_t hash = status == PETAL_CORRUPT ? pt_hash(pt_buffer_slice(&manifest->file)) : earlier;
        if (hash == earlier)
            return status;
        earlier = hash;
    }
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
    pt_buffer_deinit(&manifest->list_file);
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
        status = pt_table_set_pin(table_set, metadata->number, error);
    if (status == PETAL_OK)
        status = check_file(table, error);
    if (status == PETAL_OK)
        *out = table;
    else
        pt_table_unref(table);
    return status;
}

static int by_number(const void *left, const void *right)
{
    return pt_file_id_compare(&(*(pt_table *const *)left)->id, &(*(pt_table *const *)right)->id);
}

static int number_against_table(const void *id, const void *table)
{
    return pt_file_id_compare(id, &(*(pt_table *const *)table)->id);
}

static petal_status add_table(const pt_table_metadata *metadata, pt_table_set *table_set,
                              const pt_buffer *old_tables, pt_edit *edit, petal_error *error)
{
    const pt_file_id id = {.number = metadata->number};
    const size_t count = PT_ARRAY_COUNT(old_tables, pt_table *);
    pt_table *const *kept =
        count ? bsearch(&id, old_tables->data, count, sizeof(pt_table *), number_against_table) : NULL;
    pt_table *opened = NULL;
    if (!kept)
        TRY(pt_manifest_open_table(metadata, table_set, &opened, error));
    const petal_status status = pt_edit_add(edit, kept ? *kept : opened, (unsigned)metadata->level, error);
    pt_table_unref(opened);
    return status;
}

petal_status pt_manifest_open_version(const pt_manifest *manifest, pt_table_set *table_set,
                                      const pt_version *old, pt_version **out, petal_error *error)
{
    pt_buffer old_tables = {0};
    const size_t old_count = old ? pt_version_file_count(old) : 0;
    if (old_count) {
        TRY(pt_buffer_set(&old_tables, pt_slice(old->tables, old_count * sizeof(pt_table *)), error));
        qsort(old_tables.data, old_count, sizeof(pt_table *), by_number);
    }
    pt_edit edit = {.sequence = manifest->sequence, .replica = manifest->replica};
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++)
        status = add_table(&PT_ARRAY(&manifest->tables, const pt_table_metadata)[i], table_set, &old_tables,
                           &edit, error);
    if (status == PETAL_OK)
        status = pt_version_new(NULL, &edit, out, error);
    pt_edit_deinit(&edit);
    pt_buffer_deinit(&old_tables);
    return status;
}
