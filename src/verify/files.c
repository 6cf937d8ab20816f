/* The first step of an audit: is there a store, is its manifest whole, and which files are its own?
 *
 * Invariant: a name alone makes no file ours, unless the manifest lists it. It must also have our label, or
 * bytes whose checksums pass under our id. */
#include "verify/verifier.h"
#include "table/frame_scanner.h"
#include "base/alloc.h"

#include <stdlib.h>

static const pt_label manifest_label = {PT_FILE_MANIFEST, 0, 0};

/* ---- The manifest ---- */

static petal_status list_table(pt_pool *pool, const pt_listing *listing, pt_edit *edit, petal_error *error)
{
    pt_table *table = pt_table_new(pool, listing->number);
    petal_status status = table ? pt_table_describe(table, listing->file_size, listing->properties, error)
                                : pt_error_no_memory(error);
    if (status == PETAL_OK && table->properties.entries)
        status = pt_edit_add(edit, table, (unsigned)listing->level, error);
    pt_table_unref(table);
    return status;
}

/* Whether the listings make a tree, whatever has become of their files. */
static petal_status check_levels(const pt_audit *audit, petal_error *error)
{
    pt_pool pool;
    pt_edit edit = {0};
    pt_version *version = NULL;
    petal_status status =
        pt_pool_init(&pool, &audit->folder, 0, PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), error);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&audit->manifest.listings, pt_listing); i++)
        status = list_table(&pool, &PT_ARRAY(&audit->manifest.listings, const pt_listing)[i], &edit, error);
    if (status == PETAL_OK)
        status = pt_version_new(NULL, &edit, &version, error);
    pt_version_unref(version);
    pt_edit_deinit(&edit);
    pt_pool_deinit(&pool);
    return status;
}

/* Other programs have files called MANIFEST too. Ours starts with its magic, give or take a byte. */
static petal_status check_magic(const pt_audit *audit, petal_error *error)
{
    uint8_t magic[PT_LABEL_SIZE];
    pt_label_encode(manifest_label, magic);
    const pt_buffer *file = &audit->manifest.file;
    size_t wrong = 0;
    for (size_t i = 0; i < PT_MIN(file->size, 8); i++)
        wrong += file->data[i] != magic[i];
    uint64_t size = 0;
    if (file->size < 8 && wrong == 0)
        return pt_folder_file_size(&audit->folder, PT_LOCK_NAME, &size, error);
    return file->size >= 8 && wrong <= 1 ? PETAL_OK : PETAL_NOT_FOUND;
}

static int by_store_id(const void *left, const void *right)
{
    const pt_label *a = left;
    const pt_label *b = right;
    return (a->store_id > b->store_id) - (a->store_id < b->store_id);
}

/* The id that most files have. PETAL_NOT_FOUND if none has a label. */
static petal_status vote_on_id(const pt_folder *folder, pt_buffer *names, uint64_t *store_id,
                               petal_error *error)
{
    TRY(pt_label_list(folder, 0, names, error));
    pt_label *all = PT_ARRAY(names, pt_label);
    size_t count = 0;
    for (size_t i = 0; i < PT_ARRAY_COUNT(names, pt_label); i++) {
        const petal_status status = pt_label_read(folder, pt_label_name(all[i]).text, &all[count], error);
        if (status != PETAL_CORRUPT && status != PETAL_NOT_FOUND)
            TRY(status);
        count += status == PETAL_OK;
    }
    if (count == 0)
        return PETAL_NOT_FOUND;
    qsort(all, count, sizeof *all, by_store_id);
    for (size_t i = 0, most = 0; i < count; i++) {
        if (i >= most && all[i].store_id == all[i - most].store_id) {
            *store_id = all[i].store_id;
            most++;
        }
    }
    return PETAL_OK;
}

static petal_status find_id(const pt_audit *audit, bool missing, uint64_t *store_id, petal_error *error)
{
    pt_label label;
    if (pt_label_decode(pt_buffer_slice(&audit->manifest.file), &label, NULL) == PETAL_OK) {
        *store_id = label.store_id;
        return PETAL_OK;
    }
    pt_buffer names = {0};
    petal_status status = vote_on_id(&audit->folder, &names, store_id, error);
    pt_buffer_deinit(&names);
    if (status == PETAL_NOT_FOUND && !missing) {
        *store_id = audit->folder.system->random(audit->folder.system);
        status = check_magic(audit, error);
    }
    if (status == PETAL_NOT_FOUND)
        return pt_error_set(error, PETAL_NOT_FOUND, "there is no store at %s", audit->folder.path);
    return status;
}

static petal_status read_manifest(pt_audit *audit, petal_error *error)
{
    petal_error cause;
    petal_status status = pt_manifest_read(&audit->folder, PT_MANIFEST_NAME, &audit->manifest, &cause);
    if (status == PETAL_OK)
        status = check_levels(audit, &cause);
    audit->has_manifest = status == PETAL_OK;
    if (status == PETAL_OK)
        return PETAL_OK;
    if (status != PETAL_CORRUPT && status != PETAL_NOT_FOUND)
        return pt_error_copy(error, &cause);

    uint64_t store_id = 0;
    pt_label label;
    TRY(find_id(audit, status == PETAL_NOT_FOUND, &store_id, error));
    if (status == PETAL_NOT_FOUND)
        pt_audit_damage(audit, manifest_label, 0, "missing, though the store's other files are there");
    else if (pt_label_decode(pt_buffer_slice(&audit->manifest.file), &label, NULL) != PETAL_OK)
        pt_audit_damage(audit, manifest_label, 0, "the label is damaged");
    else
        pt_audit_damage(audit, manifest_label, PT_LABEL_SIZE, "the list of tables is damaged");
    pt_manifest_deinit(&audit->manifest);
    audit->manifest = (pt_manifest){.state.store_id = store_id};
    return PETAL_OK;
}

/* ---- Tables and logs. The three searches give PETAL_NOT_FOUND for a file that is not ours. ---- */

static petal_status find_a_frame(const pt_folder *folder, pt_label label, petal_error *error)
{
    pt_walk walk;
    pt_piece piece = {.kind = PT_PIECE_DAMAGE};
    petal_status status = pt_walk_open(&walk, folder, label, error);
    while (status == PETAL_OK && piece.kind == PT_PIECE_DAMAGE)
        status = pt_walk_next(&walk, &piece, error);
    pt_walk_close(&walk);
    return status;
}

static petal_status find_a_record(const pt_folder *folder, pt_label label, petal_error *error)
{
    const pt_name name = pt_label_name(label);
    uint64_t size = 0;
    TRY(pt_folder_file_size(folder, name.text, &size, error));
    pt_log_reader log;
    pt_log_record record;
    petal_status status = pt_log_reader_open(&log, folder, name.text, label, size, error);
    if (status == PETAL_OK)
        status = pt_log_read(&log, &record, error);
    pt_log_reader_close(&log);
    return status;
}

static petal_status find_our_bytes(const pt_folder *folder, pt_label label, petal_error *error)
{
    bool ours = false;
    TRY(pt_label_is_ours(folder, label, &ours, error));
    if (ours)
        return PETAL_OK;
    return label.kind == PT_FILE_LOG ? find_a_record(folder, label, error)
                                     : find_a_frame(folder, label, error);
}

static bool is_listed(const pt_manifest *manifest, pt_label label)
{
    for (size_t i = 0; label.kind == PT_FILE_TABLE && i < PT_ARRAY_COUNT(&manifest->listings, pt_listing);
         i++)
        if (PT_ARRAY(&manifest->listings, const pt_listing)[i].number == label.number)
            return true;
    return false;
}

static petal_status claim(pt_audit *audit, pt_label label, const pt_buffer *all_logs, petal_error *error)
{
    if (pt_label_in_reach(label.number, audit->next_number))
        audit->next_number = PT_MAX(audit->next_number, label.number + 1);
    const bool listed = is_listed(&audit->manifest, label);
    const petal_status status = listed ? PETAL_OK : find_our_bytes(&audit->folder, label, error);
    if (status == PETAL_CORRUPT)
        return PETAL_OK; /* A writer has just given it up. */
    if (status == PETAL_NOT_FOUND) {
        pt_audit_note(audit, label, 0, "not one of this store's files");
        return PETAL_OK;
    }
    TRY(status);
    PT_ARRAY_PUSH(&audit->files, pt_label, &label);

    const bool needed = label.kind == PT_FILE_LOG ? label.number >= audit->manifest.state.first_log : listed;
    if (audit->has_manifest && !needed)
        pt_audit_note(audit, label, 0,
                      "not needed by the manifest: a writer is making it, or will delete it");
    for (size_t i = 0; needed && label.kind == PT_FILE_LOG && i < PT_ARRAY_COUNT(all_logs, pt_log_extent);
         i++) {
        const pt_log_extent *extent = &PT_ARRAY(all_logs, const pt_log_extent)[i];
        if (extent->number == label.number && extent->size > 0)
            PT_ARRAY_PUSH(&audit->logs, pt_log_extent, extent);
    }
    return PETAL_OK;
}

static petal_status find_files(pt_audit *audit, pt_buffer *all_logs, pt_buffer *names, petal_error *error)
{
    /* The logs before the manifest, as in a read-only open, so that they go on from where its tables end. */
    TRY(pt_log_find_all(&audit->folder, all_logs, error));
    TRY(read_manifest(audit, error));
    audit->next_number = PT_MAX(audit->manifest.state.next_number, 1);
    TRY(pt_label_list(&audit->folder, audit->manifest.state.store_id, names, error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(names, pt_label); i++)
        TRY(claim(audit, PT_ARRAY(names, pt_label)[i], all_logs, error));
    TRY(pt_buffer_check(&audit->files, error));
    return pt_buffer_check(&audit->logs, error);
}

petal_status pt_audit_find_files(pt_audit *audit, petal_error *error)
{
    pt_manifest_deinit(&audit->manifest);
    pt_buffer_clear(&audit->files);
    pt_buffer_clear(&audit->logs);
    pt_buffer_clear(&audit->damaged);
    petal_findings_free(audit->findings);
    audit->findings = pt_alloc_zeroed(1, sizeof *audit->findings);
    if (!audit->findings)
        return pt_error_no_memory(error);

    pt_buffer all_logs = {0};
    pt_buffer names = {0};
    const petal_status status = find_files(audit, &all_logs, &names, error);
    pt_buffer_deinit(&all_logs);
    pt_buffer_deinit(&names);
    return status;
}
