/* A backup is the store as one reader sees it: a view and a sequence. The view's tables never change, so they
 * are copied, or for a clone linked, and its memtables are flushed into the copy. Writers are never held up.
 * The copy keeps the store's id, since the tables' checksums are seeded with it.
 *
 * An update does the same into an earlier backup, and keeps the tables that this has already.
 *
 * Invariant: no number in the backup's folder ever stands for two tables. The backup gives numbers to the
 * tables of memtables, and the store gives the same ones out later. Such a table is copied under a new
 * number. */
#include "backup/earlier_backup.h"
#include "backup/table_copy.h"
#include "compaction/job.h"
#include "db/directory/file_numbers.h"
#include "db/state/expiry.h"
#include "os/small_file.h"
#include "table/identity.h"

#include <inttypes.h>

typedef enum backup_kind { COPY, UPDATE, CLONE } backup_kind;

typedef struct backup {
    petal_db *db;
    bool links; /* It is a clone. */
    pt_original original;
    pt_settings settings;
    pt_store_builder copy;
    pt_earlier_backup earlier;
    pt_version *version; /* The view's, then with each memtable added, and last with the copy's own tables. */
    pt_edit placed;      /* The copy's own tables. */
    petal_backup_summary summary;
} backup;

static petal_status flush_into_copy(backup *self, pt_memtable *memtable, petal_error *error)
{
    if (!memtable)
        return PETAL_OK;
    const uint64_t visible = PT_MIN(pt_counter_get(&memtable->largest_sequence), self->original.sequence);
    if (visible <= self->version->sequence)
        return PETAL_OK;
    const pt_replica_state replica = pt_replica_state_after(self->version->replica, memtable, visible);
    pt_job job = {.table_set = &self->copy.table_set,
                  .settings = &self->settings,
                  .version = self->version,
                  .horizon.time = pt_expiry_for_changes(&self->db->state, replica, self->original.sequence)};
    petal_status status = pt_job_flush(&job, memtable, visible, error);
    if (status == PETAL_OK)
        status = pt_version_apply(&self->version, &job.edit, error);
    pt_edit_deinit(&job.edit);
    return status;
}

/* ---- Tables ---- */

static petal_status choose_number(backup *self, const pt_table *table, uint64_t *number, petal_error *error)
{
    pt_file_stat in_the_way;
    const petal_status status = pt_folder_stat(&self->copy.folder, pt_table_name(table), &in_the_way, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    const bool is_free =
        status == PETAL_NOT_FOUND && table->id.number >= self->earlier.manifest.state.next_number;
    *number = is_free ? table->id.number : pt_next_file_number(&self->copy.table_set);
    return PETAL_OK;
}

/* A copy checks every byte. A link is checked only for being the right table, since it is made by name. */
static petal_status make_file(backup *self, pt_table *table, pt_table *copy, petal_error *error)
{
    const char *name = pt_table_name(table);
    TRY(pt_table_describe(copy, table->file_size, pt_buffer_slice(&table->property_bytes), error));
    if (!self->links || copy->id.number != table->id.number ||
        !pt_folder_try_link(&self->db->state.folder, name, &self->copy.folder, name))
        return pt_table_copy(table, copy, error);
    copy->disposable = true;
    uint64_t size = 0;
    TRY(pt_folder_file_size(&self->copy.folder, name, &size, error));
    if (size != table->file_size)
        return pt_error_set(error, PETAL_CORRUPT, "%s/%s: damaged at offset %" PRIu64,
                            self->db->state.folder.path, name, PT_MIN(size, table->file_size));
    return pt_table_confirm(copy, error);
}

static petal_status place_table(backup *self, pt_table *table, unsigned level, petal_error *error)
{
    pt_table *kept = pt_earlier_backup_find(&self->earlier, table);
    *(kept ? &self->summary.kept_tables : &self->summary.added_tables) += 1;
    *(kept ? &self->summary.kept_bytes : &self->summary.added_bytes) += table->file_size;
    if (kept || table->table_set == &self->copy.table_set)
        return pt_edit_add(&self->placed, kept ? kept : table, level, error);

    uint64_t number = 0;
    TRY(choose_number(self, table, &number, error));
    PT_ASSERT(number >= self->earlier.manifest.state.next_number);
    pt_table *copy = pt_table_new(&self->copy.table_set, number);
    petal_status status = copy ? make_file(self, table, copy, error) : pt_error_no_memory(error);
    if (status == PETAL_OK)
        status = pt_edit_add(&self->placed, copy, level, error);
    pt_table_unref(copy);
    return status;
}

static petal_status place_tables(backup *self, petal_error *error)
{
    pt_version *version = self->version;
    for (size_t r = 0; r < version->run_count; r++)
        for (size_t i = 0; i < version->runs[r].count; i++)
            TRY(place_table(self, version->runs[r].tables[i], version->runs[r].level, error));
    for (size_t i = 0; i < version->ranges.count; i++)
        TRY(place_table(self, pt_version_range_table(version, i), 0, error));
    self->placed.sequence = version->sequence;
    self->placed.replica = version->replica;
    TRY(pt_version_new(NULL, &self->placed, &self->version, error));
    pt_version_unref(version);
    return PETAL_OK;
}

/* ---- The whole ---- */

static petal_status prepare_update(backup *self, petal_error *error)
{
    pt_table_set *table_set = &self->copy.table_set;
    TRY(pt_earlier_backup_init(&self->earlier, &self->copy, &self->original, error));
    TRY(pt_folder_take_access(&self->copy.folder, &self->db->state.folder, true, error));
    uint64_t next_number = PT_MAX(*table_set->next_number, self->earlier.manifest.state.next_number);
    TRY(pt_pass_used_numbers(&self->copy.folder, table_set->store_id, &next_number, &table_set->foreign_files,
                             error));
    *table_set->next_number = next_number;
    /* What an interrupted update left would take up room, and names. */
    return pt_store_builder_delete_unlisted(&self->copy, error);
}

/* An earlier backup's records are the first of these, so a crash here leaves it as it was. */
static petal_status copy_lineage(const backup *self, petal_error *error)
{
    const pt_folder *folder = &self->copy.folder;
    if (self->original.lineage.depth <= self->earlier.manifest.state.lineage.depth)
        return PETAL_OK;
    TRY(pt_folder_write(folder, PT_NEW_LINEAGE_NAME, pt_buffer_slice(&self->original.slots), error));
    return pt_folder_rename(folder, PT_NEW_LINEAGE_NAME, PT_LINEAGE_NAME, error);
}

static petal_status fill_copy(backup *self, petal_error *error)
{
    pt_original *original = &self->original;
    TRY(pt_lineage_read(original->folder, original->lineage, &original->slots, error));
    *self->copy.table_set.next_number = *self->db->state.table_set.next_number;
    if (self->copy.replaces)
        TRY(prepare_update(self, error));
    /* 1. A crash here leaves the folder as it was, but for tables that no manifest lists. */
    TRY(flush_into_copy(self, original->view->memtables[PT_FLUSHING], error));
    TRY(flush_into_copy(self, original->view->memtables[PT_ACTIVE], error));
    TRY(place_tables(self, error));
    /* Otherwise a power cut could take writes from the store that the copy has, and the two would have
     * parted. If the disk is failing, that risk is no reason to have no backup. */
    pt_ignore(pt_state_sync_all_wals(&self->db->state, NULL));
    TRY(copy_lineage(self, error));
    /* 2. The commit point. The manifest names the open that made the last write. */
    const pt_lineage lineage =
        pt_lineage_find(original->lineage, pt_buffer_slice(&original->slots), original->sequence);
    TRY(pt_store_builder_commit(&self->copy, &self->settings, self->version, lineage, error));
    /* 3. A crash or a failure here leaves the earlier backup's tables, for the next update to delete. */
    if (self->copy.replaces)
        pt_ignore(pt_store_builder_delete_unlisted(&self->copy, NULL));
    return PETAL_OK;
}

static petal_status back_up(petal_db *db, const char *path, backup_kind kind, petal_backup_summary *summary,
                            petal_error *error)
{
    TRY(pt_db_begin_read(db, error));
    backup self = {.db = db, .links = kind == CLONE, .original.folder = &db->state.folder};
    const pt_moment moment = pt_state_moment(&db->state);
    self.settings = moment.settings;
    self.original.view = moment.view;
    self.original.sequence = moment.sequence;
    self.original.lineage = moment.lineage;
    self.version = pt_version_ref(self.original.view->version);

    petal_error own = {0};
    petal_status status = pt_store_builder_open(&self.copy, &db->state.folder, path,
                                                db->state.table_set.store_id, kind == UPDATE, &own);
    if (status == PETAL_OK)
        status = fill_copy(&self, &own);
    if (status == PETAL_OK && summary) {
        *summary = self.summary;
        summary->removed_tables =
            PT_ARRAY_COUNT(&self.earlier.manifest.tables, pt_table_metadata) - summary->kept_tables;
    }

    pt_edit_deinit(&self.placed);
    pt_version_unref(self.version);
    pt_earlier_backup_deinit(&self.earlier);
    pt_view_unref(self.original.view);
    pt_buffer_deinit(&self.original.slots);
    pt_store_builder_close(&self.copy);
    return pt_error_report(error, pt_error_wrap(&own, status, "backing up %s", db->state.folder.path), &own);
}

petal_status petal_backup(petal_db *db, const char *path, petal_error *error)
{
    return back_up(db, path, COPY, NULL, error);
}

petal_status petal_clone(petal_db *db, const char *path, petal_error *error)
{
    return back_up(db, path, CLONE, NULL, error);
}

petal_status petal_backup_update(petal_db *db, const char *path, petal_backup_summary *summary,
                                 petal_error *error)
{
    if (summary)
        *summary = (petal_backup_summary){0};
    return back_up(db, path, UPDATE, summary, error);
}
