#include "backup/earlier_backup.h"

#include "backup/table_copy.h"
#include "db/state/recovery.h"
#include "table/identity.h"
#include "wal/replay.h"

static petal_status refuse(const pt_folder *folder, const char *why, petal_error *error)
{
    return pt_error_set(error, PETAL_EXISTS, "%s %s, so it is left as it is; back up to a new folder",
                        folder->path, why);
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

static petal_status check_shared(pt_earlier_table *theirs, const pt_folder *original, petal_error *error)
{
    pt_file_stat ours;
    pt_file_stat own;
    const petal_status status = pt_folder_stat(original, pt_table_name(theirs->twin), &ours, error);
    if (status != PETAL_OK)
        return status == PETAL_NOT_FOUND ? PETAL_OK : status;
    TRY(pt_folder_stat(theirs->table->table_set->folder, pt_table_name(theirs->table), &own, error));
    theirs->is_shared = pt_same_file(&ours, &own);
    return PETAL_OK;
}

static petal_status add_table(pt_earlier_backup *earlier, pt_table_set *table_set,
                              const pt_table_metadata *metadata, const pt_original *original,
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
    status = find_twin(&theirs, original->view->version, error);
    if (status == PETAL_OK && theirs.twin)
        status = check_shared(&theirs, original->folder, error);
    PT_ARRAY_PUSH(&earlier->tables, pt_earlier_table, &theirs);
    return status;
}

pt_table *pt_earlier_backup_find(const pt_earlier_backup *earlier, const pt_table *table)
{
    const pt_earlier_table *tables = PT_ARRAY(&earlier->tables, const pt_earlier_table);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&earlier->tables, pt_earlier_table); i++)
        if (tables[i].twin == table && !tables[i].is_shared)
            return tables[i].table;
    return NULL;
}

/* ---- Is it an earlier state of this store? ---- */

static petal_status find_writer(const pt_folder *folder, pt_lineage newest, uint64_t sequence, uint64_t *id,
                                petal_error *error)
{
    pt_buffer slots = {0};
    const petal_status status =
        newest.start < sequence ? PETAL_OK : pt_lineage_read(folder, newest, &slots, error);
    *id = pt_lineage_find(pt_lineage_at(newest, sequence), pt_buffer_slice(&slots), sequence).id;
    pt_buffer_deinit(&slots);
    return status;
}

/* The only proof that an earlier release's backup can give, once the store has moved on. */
static bool has_only_tables_of_the_store(const pt_earlier_backup *earlier, uint64_t last_write)
{
    const pt_earlier_table *tables = PT_ARRAY(&earlier->tables, const pt_earlier_table);
    size_t twins = 0;
    bool has_last_write = false;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&earlier->tables, pt_earlier_table); i++) {
        twins += tables[i].twin != NULL;
        has_last_write = has_last_write || tables[i].table->properties.largest_sequence == last_write;
    }
    return has_last_write && twins == PT_ARRAY_COUNT(&earlier->manifest.tables, pt_table_metadata);
}

static petal_status check_history(const pt_earlier_backup *earlier, const pt_folder *folder,
                                  const pt_original *original, petal_error *error)
{
    const pt_lineage theirs = earlier->manifest.state.lineage;
    /* Its last write is in a WAL if it has been in use as a store. */
    pt_replay replay = pt_replay_after(folder, &earlier->manifest, pt_synced_read(folder), NULL);
    TRY(pt_replay_folder(&replay, error));
    const uint64_t last_write = replay.sequence;
    uint64_t writer = 0;
    if (last_write == 0)
        return PETAL_OK;
    TRY(find_writer(folder, theirs, last_write, &writer, error));
    const uint64_t ours =
        pt_lineage_find(original->lineage, pt_buffer_slice(&original->slots), last_write).id;
    const bool is_old = theirs.id == 0 || theirs.is_derived;
    if (last_write <= original->sequence &&
        ((writer && writer == ours) || (is_old && has_only_tables_of_the_store(earlier, last_write))))
        return PETAL_OK;
    if (is_old)
        return refuse(folder,
                      "is from an earlier release, and cannot prove that the store has all of its writes",
                      error);
    if (last_write <= original->sequence && (!writer || !ours))
        return refuse(folder,
                      "cannot prove that the store has all of its writes, since the file " PT_LINEAGE_NAME
                      " does not reach back to its last one",
                      error);
    return refuse(folder,
                  "holds writes that the store does not have: it has been written to, or the store has since "
                  "been restored, or has lost keys in a repair",
                  error);
}

petal_status pt_earlier_backup_init(pt_earlier_backup *earlier, pt_store_builder *builder,
                                    const pt_original *original, petal_error *error)
{
    const pt_folder *folder = &builder->folder;
    const pt_manifest *manifest = &earlier->manifest;
    *earlier = (pt_earlier_backup){0};
    TRY(pt_manifest_read(folder, PT_MANIFEST_NAME, &earlier->manifest, error));
    if (manifest->state.store_id != builder->table_set.store_id)
        return refuse(folder, "holds another store", error);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++)
        TRY(add_table(earlier, &builder->table_set, &PT_ARRAY(&manifest->tables, const pt_table_metadata)[i],
                      original, error));
    return check_history(earlier, folder, original, error);
}

void pt_earlier_backup_deinit(pt_earlier_backup *earlier)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&earlier->tables, pt_earlier_table); i++)
        pt_table_unref(PT_ARRAY(&earlier->tables, pt_earlier_table)[i].table);
    pt_buffer_deinit(&earlier->tables);
    pt_manifest_deinit(&earlier->manifest);
}
