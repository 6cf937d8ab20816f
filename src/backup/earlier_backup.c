#include "backup/earlier_backup.h"

#include "backup/ancestry.h"
#include "backup/table_copy.h"
#include "table/identity.h"
#include "wal/replay.h"

static petal_status refuse(const pt_folder *folder, const char *why, petal_error *error)
{
    return pt_error_set(error, PETAL_EXISTS, "%s %s, so it is left as it is; back up to a new folder",
                        folder->path, why);
}

/* ---- Has it been written to? ---- */

static petal_status check_unwritten(const pt_folder *folder, const pt_manifest *manifest, petal_error *error)
{
    const pt_store_state *state = &manifest->state;
    pt_replay replay = pt_replay_after(folder, manifest, NULL);
    pt_buffer logs = {0};
    petal_status status = pt_log_find_all(folder, &logs, error);
    if (status == PETAL_OK)
        status = pt_replay_logs(&replay, &logs, error);
    pt_buffer_deinit(&logs);
    TRY(status);
    if (replay.sequence > manifest->sequence ||
        (state->marks.backup && state->marks.backup != pt_backup_mark(manifest->sequence)))
        return refuse(folder, "has been written to since it was a backup", error);
    return PETAL_OK;
}

/* ---- Which tables has it? ---- */

/* The properties hold the identity. Without one, only the contents can tell. */
static petal_status compare(pt_table *theirs, pt_table *ours, bool *same, petal_error *error)
{
    *same = theirs->file_size == ours->file_size &&
            pt_slice_equal(pt_buffer_slice(&theirs->property_bytes), pt_buffer_slice(&ours->property_bytes));
    if (!*same || ours->properties.identity)
        return PETAL_OK;
    uint64_t their_digest = 0;
    uint64_t our_digest = 0;
    const petal_status status = pt_table_digest(theirs, &their_digest, error);
    if (status != PETAL_CORRUPT) /* A damaged one is simply replaced. */
        TRY(status);
    TRY(pt_table_digest(ours, &our_digest, error));
    *same = status == PETAL_OK && their_digest == our_digest;
    return PETAL_OK;
}

static petal_status find_twin(pt_earlier_table *theirs, const pt_version *version, petal_error *error)
{
    for (size_t i = 0; !theirs->twin && i < pt_version_file_count(version); i++) {
        bool same = false;
        TRY(compare(theirs->table, version->tables[i], &same, error));
        theirs->twin = same ? version->tables[i] : NULL;
    }
    return PETAL_OK;
}

static petal_status add_table(pt_earlier_backup *earlier, pt_table_set *table_set,
                              const pt_table_metadata *metadata, const pt_version *version,
                              petal_error *error)
{
    pt_earlier_table theirs = {0};
    if (!pt_buffer_reserve(&earlier->tables, sizeof theirs))
        return pt_error_no_memory(error);
    petal_status status = pt_manifest_open_table(metadata, table_set, &theirs.table, error);
    if (status == PETAL_OK)
        status = pt_table_confirm(theirs.table, error);
    if (status != PETAL_OK) {
        pt_table_unref(theirs.table);
        return status == PETAL_CORRUPT ? PETAL_OK : status; /* The backup lacks it, then. */
    }
    status = find_twin(&theirs, version, error);
    PT_ARRAY_PUSH(&earlier->tables, pt_earlier_table, &theirs);
    return status;
}

pt_table *pt_earlier_backup_find(const pt_earlier_backup *earlier, const pt_table *table)
{
    const pt_earlier_table *tables = PT_ARRAY(&earlier->tables, const pt_earlier_table);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&earlier->tables, pt_earlier_table); i++)
        if (tables[i].twin == table)
            return tables[i].table;
    return NULL;
}

/* ---- Is it an earlier state of this store? ---- */

static petal_status gather_evidence(const pt_earlier_backup *earlier, petal_db *db, pt_ancestry *evidence,
                                    petal_error *error)
{
    const pt_earlier_table *tables = PT_ARRAY(&earlier->tables, const pt_earlier_table);
    const size_t count = PT_ARRAY_COUNT(&earlier->tables, pt_earlier_table);
    for (size_t i = 0; i < count; i++)
        if (tables[i].twin && tables[i].table->properties.largest_sequence == evidence->last_write)
            evidence->confirmed = true;
    const bool shares_last_table = evidence->confirmed;
    for (size_t i = 0; !shares_last_table && i < count; i++)
        if (!tables[i].twin)
            TRY(pt_ancestry_add_table(evidence, tables[i].table, db, error));
    return PETAL_OK;
}

/* It reads no table that the backup has too. */
static petal_status check_own_writes(const pt_earlier_backup *earlier, petal_db *db, const pt_view *view,
                                     pt_ancestry *evidence, petal_error *error)
{
    const pt_version *version = view->version;
    for (size_t r = 0; r < version->run_count; r++)
        for (size_t i = 0; i < version->runs[r].count; i++)
            if (!pt_earlier_backup_find(earlier, version->runs[r].tables[i]))
                TRY(pt_ancestry_check_table(evidence, &version->runs[r], i, db, error));
    for (unsigned m = 0; version->sequence < evidence->last_write && m < PT_MEMTABLES; m++)
        if (view->memtables[m])
            TRY(pt_ancestry_check_memtable(evidence, view->memtables[m], db, error));
    return PETAL_OK;
}

static petal_status check_ancestry(const pt_earlier_backup *earlier, const pt_folder *folder, petal_db *db,
                                   const pt_view *view, uint64_t sequence, petal_error *error)
{
    const pt_manifest *manifest = &earlier->manifest;
    pt_ancestry evidence = {.last_write = manifest->sequence, .contradicted = manifest->sequence > sequence};
    petal_status status = evidence.contradicted ? PETAL_OK : gather_evidence(earlier, db, &evidence, error);
    /* A backup that is in doubt and has no mark is refused anyway. */
    const bool in_doubt = evidence.unexplained && !evidence.confirmed && !evidence.contradicted;
    if (status == PETAL_OK && in_doubt && manifest->state.marks.backup)
        status = check_own_writes(earlier, db, view, &evidence, error);
    pt_ancestry_deinit(&evidence);
    TRY(status);
    if (evidence.contradicted)
        return refuse(folder, "holds writes that the store does not have", error);
    /* Release 1.0 does not mark its backups. But it leaves no number between their first log and their next
     * file, which the table that ends a session of writes would take. */
    const bool looks_unwritten =
        manifest->state.closed_cleanly && manifest->state.first_log == manifest->state.next_number;
    if (manifest->state.marks.backup || evidence.confirmed || (looks_unwritten && !evidence.unexplained))
        return PETAL_OK;
    return refuse(folder, "may have been written to since it was a backup", error);
}

petal_status pt_earlier_backup_init(pt_earlier_backup *earlier, pt_store_builder *builder, petal_db *db,
                                    const pt_view *view, uint64_t sequence, petal_error *error)
{
    const pt_folder *folder = &builder->folder;
    const pt_manifest *manifest = &earlier->manifest;
    *earlier = (pt_earlier_backup){0};
    TRY(pt_manifest_read(folder, PT_MANIFEST_NAME, &earlier->manifest, error));
    if (manifest->state.store_id != builder->table_set.store_id)
        return refuse(folder, "holds another store", error);
    TRY(check_unwritten(folder, manifest, error));
    if (db->marks.repair && db->marks.repair != manifest->state.marks.repair)
        return refuse(folder, "is from before a repair, and may have keys that the store lost", error);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++)
        TRY(add_table(earlier, &builder->table_set, &PT_ARRAY(&manifest->tables, const pt_table_metadata)[i],
                      view->version, error));
    return check_ancestry(earlier, folder, db, view, sequence, error);
}

void pt_earlier_backup_deinit(pt_earlier_backup *earlier)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&earlier->tables, pt_earlier_table); i++)
        pt_table_unref(PT_ARRAY(&earlier->tables, pt_earlier_table)[i].table);
    pt_buffer_deinit(&earlier->tables);
    pt_manifest_deinit(&earlier->manifest);
}
