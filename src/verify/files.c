#include "verify/files.h"

#include "base/alloc.h"
#include "db/directory/file_numbers.h"
#include "db/directory/folder.h"
#include "table/frame_scanner.h"
#include "verify/unreadable.h"

#include <stdlib.h>

static const pt_file_id manifest_id = {PT_FILE_MANIFEST, 0, 0};

/* ---- The manifest ---- */

static petal_status list_table(pt_table_set *table_set, const pt_table_metadata *metadata, pt_edit *edit,
                               petal_error *error)
{
    pt_table *table = pt_table_new(table_set, metadata->number);
    petal_status status = table ? pt_table_describe(table, metadata->file_size, metadata->properties, error)
                                : pt_error_no_memory(error);
    if (status == PETAL_OK && table->properties.entries)
        status = pt_edit_add(edit, table, (unsigned)metadata->level, error);
    pt_table_unref(table);
    return status;
}

/* Whether the listed tables make a tree, whatever has become of their files. */
static petal_status check_levels(const pt_verifier *verifier, petal_error *error)
{
    pt_table_set table_set;
    pt_edit edit = {0};
    pt_version *version = NULL;
    petal_status status = pt_table_set_init(&table_set, &verifier->folder, 0,
                                            PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), error);
    for (size_t i = 0;
         status == PETAL_OK && i < PT_ARRAY_COUNT(&verifier->manifest.tables, pt_table_metadata); i++)
        status = list_table(&table_set, &PT_ARRAY(&verifier->manifest.tables, const pt_table_metadata)[i],
                            &edit, error);
    if (status == PETAL_OK)
        status = pt_version_new(NULL, &edit, &version, error);
    pt_version_unref(version);
    pt_edit_deinit(&edit);
    pt_table_set_deinit(&table_set);
    return status;
}

/* Other programs have files called MANIFEST too. Ours starts with its magic, give or take a byte. */
static petal_status check_magic(const pt_verifier *verifier, petal_error *error)
{
    uint8_t magic[PT_FILE_HEADER_SIZE];
    pt_file_header_encode(manifest_id, magic);
    const pt_buffer *file = &verifier->manifest.file;
    size_t wrong = 0;
    for (size_t i = 0; i < PT_MIN(file->size, 8); i++)
        wrong += file->data[i] != magic[i];
    uint64_t size = 0;
    if (file->size < 8 && wrong == 0)
        return pt_folder_file_size(&verifier->folder, PT_LOCK_NAME, &size, error);
    return file->size >= 8 && wrong <= 1 ? PETAL_OK : PETAL_NOT_FOUND;
}

static int by_store_id(const void *left, const void *right)
{
    const pt_file_id *a = left;
    const pt_file_id *b = right;
    return (a->store_id > b->store_id) - (a->store_id < b->store_id);
}

/* The id that most files have. PETAL_NOT_FOUND if none has a file header. */
static petal_status vote_on_id(const pt_folder *folder, pt_buffer *names, uint64_t *store_id,
                               petal_error *error)
{
    TRY(pt_list_files(folder, 0, names, error));
    pt_file_id *all = PT_ARRAY(names, pt_file_id);
    size_t count = 0;
    for (size_t i = 0; i < PT_ARRAY_COUNT(names, pt_file_id); i++) {
        const petal_status status =
            pt_file_header_read(folder, pt_file_name(all[i]).text, &all[count], error);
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

static petal_status find_id(const pt_verifier *verifier, bool missing, uint64_t *store_id, petal_error *error)
{
    pt_file_id id;
    if (pt_file_header_decode(pt_buffer_slice(&verifier->manifest.file), &id, NULL) == PETAL_OK) {
        *store_id = id.store_id;
        return PETAL_OK;
    }
    pt_buffer names = {0};
    petal_status status = vote_on_id(&verifier->folder, &names, store_id, error);
    pt_buffer_deinit(&names);
    if (status == PETAL_NOT_FOUND && !missing) {
        *store_id = verifier->folder.vfs->random(verifier->folder.vfs);
        status = check_magic(verifier, error);
    }
    if (status == PETAL_NOT_FOUND)
        return pt_store_not_found(&verifier->folder, error);
    return status;
}

static petal_status read_manifest(pt_verifier *verifier, petal_error *error)
{
    petal_error cause;
    petal_status status = pt_manifest_read(&verifier->folder, PT_MANIFEST_NAME, &verifier->manifest, &cause);
    if (status == PETAL_IO) { /* Once may be bad luck. */
        pt_manifest_deinit(&verifier->manifest);
        status = pt_manifest_read(&verifier->folder, PT_MANIFEST_NAME, &verifier->manifest, &cause);
    }
    const char *name = verifier->manifest.list_failed ? PT_TABLE_LIST_NAME : PT_MANIFEST_NAME;
    const bool bad_sector = status == PETAL_IO && pt_is_bad_sector(&verifier->folder, name, &cause);
    if (status == PETAL_OK)
        status = check_levels(verifier, &cause);
    verifier->has_manifest = status == PETAL_OK;
    if (status == PETAL_OK)
        return PETAL_OK;
    if (status != PETAL_CORRUPT && status != PETAL_NOT_FOUND && !bad_sector)
        return pt_error_copy(error, &cause);

    uint64_t store_id = 0;
    pt_file_id id;
    TRY(find_id(verifier, status == PETAL_NOT_FOUND, &store_id, error));
    if (verifier->manifest.list_failed) {
        pt_verifier_note_damaged(verifier, manifest_id);
        pt_findings_say(verifier->findings, PETAL_FINDING_DAMAGE, name, 0,
                        bad_sector ? PT_BAD_SECTOR : "the list of tables is damaged or missing");
    } else if (status == PETAL_NOT_FOUND)
        pt_verifier_damage(verifier, manifest_id, 0, "missing, though the store's other files are there");
    else if (bad_sector)
        pt_verifier_damage(verifier, manifest_id, verifier->manifest.file.size, PT_BAD_SECTOR);
    else if (pt_file_header_decode(pt_buffer_slice(&verifier->manifest.file), &id, NULL) != PETAL_OK)
        pt_verifier_damage(verifier, manifest_id, 0, "the file header is damaged");
    else
        pt_verifier_damage(verifier, manifest_id, PT_FILE_HEADER_SIZE, "the list of tables is damaged");
    pt_manifest_deinit(&verifier->manifest);
    verifier->manifest = (pt_manifest){.state.store_id = store_id};
    return PETAL_OK;
}

/* ---- Tables and WALs. The searches give PETAL_NOT_FOUND for a file that is not ours. ---- */

static petal_status find_a_frame(const pt_folder *folder, pt_file_id id, petal_error *error)
{
    pt_frame_scanner scanner;
    pt_extent extent = {.kind = PT_EXTENT_DAMAGE};
    petal_status status = pt_frame_scanner_open(&scanner, folder, id, error);
    while (status == PETAL_OK && extent.kind == PT_EXTENT_DAMAGE)
        status = pt_frame_scanner_next(&scanner, &extent, error);
    pt_frame_scanner_close(&scanner);
    return status;
}

static petal_status find_our_bytes(const pt_folder *folder, pt_file_id id, bool near, petal_error *error)
{
    const petal_status status = pt_file_prove_ours(folder, id, near, error);
    return status == PETAL_NOT_FOUND && id.kind == PT_FILE_TABLE ? find_a_frame(folder, id, error) : status;
}

static petal_status claim(pt_verifier *verifier, pt_file_id id, const pt_buffer *all_wals, petal_error *error)
{
    const bool near = pt_file_number_is_near(id.number, verifier->next_number);
    const bool listed = pt_manifest_lists(&verifier->manifest, id);
    petal_status status = listed ? PETAL_OK : find_our_bytes(&verifier->folder, id, near, error);
    if (status == PETAL_NOT_FOUND && near && pt_verifier_find_unreadable(verifier, pt_file_name(id).text))
        status = PETAL_OK; /* The proof may have been in the bad sector. */
    if (near || (status == PETAL_OK && pt_file_number_in_reach(id.number, verifier->next_number)))
        verifier->next_number = PT_MAX(verifier->next_number, id.number + 1);
    if (status == PETAL_CORRUPT)
        return PETAL_OK; /* A writer has just given it up. */
    if (status == PETAL_NOT_FOUND) {
        pt_verifier_note(verifier, id, 0, "not one of this store's files");
        return PETAL_OK;
    }
    TRY(status);
    PT_ARRAY_PUSH(&verifier->files, pt_file_id, &id);

    const bool needed = id.kind == PT_FILE_WAL ? id.number >= verifier->manifest.state.first_wal : listed;
    if (verifier->has_manifest && !needed)
        pt_verifier_note(verifier, id, 0,
                         "not needed by the manifest: a writer is making it, or will delete it");
    for (size_t i = 0; needed && id.kind == PT_FILE_WAL && i < PT_ARRAY_COUNT(all_wals, pt_wal_file); i++) {
        const pt_wal_file *wal_file = &PT_ARRAY(all_wals, const pt_wal_file)[i];
        if (wal_file->number == id.number && wal_file->size > 0)
            PT_ARRAY_PUSH(&verifier->wals, pt_wal_file, wal_file);
    }
    return PETAL_OK;
}

static petal_status find_files(pt_verifier *verifier, pt_buffer *all_wals, pt_buffer *names,
                               petal_error *error)
{
    /* The WALs before the manifest, as in a read-only open, so that they go on from where its tables end. */
    const pt_store_state *state = &verifier->manifest.state;
    const pt_synced synced = pt_synced_read(&verifier->folder);
    uint64_t needed = 0;
    do { /* A full disk's manifest may count on writes that came after the WALs were sized. */
        needed = state->synced_sequence;
        pt_manifest_deinit(&verifier->manifest);
        TRY(pt_wal_find_all(&verifier->folder, all_wals, error));
        TRY(read_manifest(verifier, error));
    } while (state->synced_sequence > needed);
    verifier->synced = verifier->has_manifest ? pt_store_synced(state, synced) : (pt_synced){0};
    verifier->next_number = PT_MAX(verifier->manifest.state.next_number, 1);
    TRY(pt_list_files(&verifier->folder, verifier->manifest.state.store_id, names, error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(names, pt_file_id); i++)
        TRY(claim(verifier, PT_ARRAY(names, pt_file_id)[i], all_wals, error));
    TRY(pt_buffer_check(&verifier->files, error));
    return pt_buffer_check(&verifier->wals, error);
}

petal_status pt_verify_find_files(pt_verifier *verifier, petal_error *error)
{
    pt_verifier_tolerate_bad_sectors(verifier);
    pt_manifest_deinit(&verifier->manifest);
    pt_buffer_clear(&verifier->files);
    pt_buffer_clear(&verifier->wals);
    pt_buffer_clear(&verifier->damaged);
    petal_findings_free(verifier->findings);
    verifier->findings = pt_alloc_zeroed(1, sizeof *verifier->findings);
    if (!verifier->findings)
        return pt_error_no_memory(error);

    pt_buffer all_wals = {0};
    pt_buffer names = {0};
    const petal_status status = find_files(verifier, &all_wals, &names, error);
    pt_buffer_deinit(&all_wals);
    pt_buffer_deinit(&names);
    return status;
}
