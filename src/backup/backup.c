/* A backup is the store as one reader sees it: a view and a sequence. The view's tables never change, so they
 * are linked or copied, and its memtables are flushed into the copy. Writers are never held up.
 *
 * The copy keeps the store's id, since the tables' checksums are seeded with it. */
#include "backup/link_or_copy.h"
#include "backup/store_builder.h"
#include "compaction/job.h"
#include "db/db.h"
#include "table/frame_scanner.h"

#include <inttypes.h>

typedef struct backup {
    petal_db *db;
    pt_view *view;
    uint64_t sequence;
    pt_settings settings;
    pt_store_builder copy;
    pt_version *version; /* The view's, and then with each memtable added. */
    pt_buffer placed;    /* Of pt_file_id: the view's tables that are in the copy's folder. */
} backup;

static petal_status flush_into_copy(backup *self, pt_memtable *memtable, petal_error *error)
{
    if (!memtable)
        return PETAL_OK;
    const uint64_t visible = PT_MIN(pt_counter_get(&memtable->largest_sequence), self->sequence);
    if (visible <= self->version->sequence)
        return PETAL_OK;
    pt_job job = {.table_set = &self->copy.table_set,
                  .settings = &self->settings,
                  .version = self->version,
                  .horizon.time = pt_clock_read(&self->db->clock, self->sequence)};
    petal_status status = pt_job_flush(&job, memtable, visible, error);
    if (status == PETAL_OK)
        status = pt_version_apply(&self->version, &job.edit, error);
    pt_edit_deinit(&job.edit);
    return status;
}

/* A link costs no read. But a copy has read every byte, and must not pass damage on without a word. */
static petal_status check_placed(const pt_folder *folder, const pt_table *table, bool copied,
                                 petal_error *error)
{
    pt_frame_scanner scanner;
    pt_extent extent = {.kind = PT_EXTENT_HEADER};
    petal_status status = pt_frame_scanner_open(&scanner, folder, table->id, error);
    while (status == PETAL_OK && copied && extent.kind != PT_EXTENT_DAMAGE)
        status = pt_frame_scanner_next(&scanner, &extent, error);
    pt_frame_scanner_close(&scanner);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    if (extent.kind != PT_EXTENT_DAMAGE && scanner.size == table->file_size)
        return PETAL_OK;
    return pt_error_set(error, PETAL_CORRUPT, "%s/%s: damaged at offset %" PRIu64,
                        table->table_set->folder->path, pt_table_name(table),
                        extent.kind == PT_EXTENT_DAMAGE ? extent.place.offset
                                                        : PT_MIN(scanner.size, table->file_size));
}

static petal_status place_table(backup *self, pt_table *table, petal_error *error)
{
    bool copied = false;
    if (!pt_buffer_reserve(&self->placed, sizeof table->id))
        return pt_error_no_memory(error);
    TRY(pt_link_or_copy_table(table, &self->copy.folder, &copied, error));
    PT_ARRAY_PUSH(&self->placed, pt_file_id, &table->id);
    return check_placed(&self->copy.folder, table, copied, error);
}

static petal_status fill_copy(backup *self, petal_error *error)
{
    petal_db *db = self->db;
    self->copy.table_set.next_number = db->table_set.next_number;
    TRY(flush_into_copy(self, self->view->memtables[PT_FLUSHING], error));
    TRY(flush_into_copy(self, self->view->memtables[PT_ACTIVE], error));
    for (size_t i = 0; i < pt_version_file_count(self->version); i++)
        if (self->version->tables[i]->table_set == &db->table_set)
            TRY(place_table(self, self->version->tables[i], error));
    return pt_store_builder_commit(&self->copy, &self->settings, self->version, error);
}

petal_status petal_backup(petal_db *db, const char *path, petal_error *error)
{
    TRY(pt_db_check(db, error));
    /* The view before the sequence, as for any reader. */
    backup self = {.db = db, .settings = pt_db_settings(db), .view = pt_readers_ref_view(&db->readers)};
    self.sequence = pt_db_sequence(db);
    self.version = pt_version_ref(self.view->version);

    petal_error own = {0};
    petal_status status = pt_store_builder_open(&self.copy, &db->folder, path, db->table_set.store_id, &own);
    if (status == PETAL_OK)
        status = fill_copy(&self, &own);

    for (size_t i = 0; status != PETAL_OK && i < PT_ARRAY_COUNT(&self.placed, pt_file_id); i++) {
        const pt_name name = pt_file_name(PT_ARRAY(&self.placed, pt_file_id)[i]);
        pt_ignore(
            pt_folder_remove(&self.copy.folder, name.text, NULL)); /* We already have a failure to report. */
    }
    pt_buffer_deinit(&self.placed);
    pt_version_unref(self.version);
    pt_view_unref(self.view);
    pt_store_builder_close(&self.copy);
    return pt_error_report(error, pt_error_wrap(&own, status, "backing up %s", db->folder.path), &own);
}
