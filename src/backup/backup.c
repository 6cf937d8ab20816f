/* A backup is the store as one reader sees it: a view and a sequence. The view's tables never change, so they
 * are linked or copied, and its memtables are flushed into the copy. Writers are never held up.
 *
 * The copy keeps the store's id, since the tables' checksums are seeded with it. */
#include "backup/link_or_copy.h"
#include "backup/store_builder.h"
#include "table/frame_scanner.h"
#include "compaction/job.h"
#include "db/db.h"

#include <inttypes.h>

typedef struct backup {
    petal_db *db;
    pt_view *view;
    uint64_t sequence;
    pt_fresh copy;
    pt_version *version; /* The view's, and then with each memtable added. */
    pt_buffer placed;    /* Of pt_label: the view's tables that are in the copy's folder. */
} backup;

static petal_status flush_into_copy(backup *self, pt_memtable *memtable, petal_error *error)
{
    if (!memtable)
        return PETAL_OK;
    const uint64_t visible = PT_MIN(pt_counter_get(&memtable->largest_sequence), self->sequence);
    if (visible <= self->version->sequence)
        return PETAL_OK;
    pt_job job = {.pool = &self->copy.pool,
                  .settings = &self->db->settings,
                  .version = self->version,
                  .horizon.now = pt_clock_now(&self->db->clock)};
    petal_status status = pt_job_flush(&job, memtable, visible, error);
    if (status == PETAL_OK)
        status = pt_fresh_apply(&self->version, &job.edit, error);
    pt_edit_deinit(&job.edit);
    return status;
}

/* A link costs no read. But a copy has read every byte, and must not pass damage on without a word. */
static petal_status check_placed(const pt_folder *folder, const pt_table *table, bool copied,
                                 petal_error *error)
{
    pt_walk walk;
    pt_piece piece = {.kind = PT_PIECE_LABEL};
    petal_status status = pt_walk_open(&walk, folder, table->label, error);
    while (status == PETAL_OK && copied && piece.kind != PT_PIECE_DAMAGE)
        status = pt_walk_next(&walk, &piece, error);
    pt_walk_close(&walk);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    if (piece.kind != PT_PIECE_DAMAGE && walk.size == table->file_size)
        return PETAL_OK;
    return pt_error_set(error, PETAL_CORRUPT, "%s/%s: damaged at offset %" PRIu64, table->pool->folder->path,
                        pt_table_name(table),
                        piece.kind == PT_PIECE_DAMAGE ? piece.place.offset
                                                      : PT_MIN(walk.size, table->file_size));
}

static petal_status place_table(backup *self, const pt_table *table, petal_error *error)
{
    const char *name = pt_table_name(table);
    bool copied = false;
    if (!pt_buffer_reserve(&self->placed, sizeof table->label))
        return pt_error_no_memory(error);
    TRY(pt_link_or_copy(&self->db->folder, name, &self->copy.folder, name, &copied, error));
    PT_ARRAY_PUSH(&self->placed, pt_label, &table->label);
    return check_placed(&self->copy.folder, table, copied, error);
}

static petal_status fill_copy(backup *self, petal_error *error)
{
    petal_db *db = self->db;
    self->copy.pool.next_number = db->pool.next_number;
    TRY(flush_into_copy(self, self->view->memtables[PT_FLUSHING], error));
    TRY(flush_into_copy(self, self->view->memtables[PT_ACTIVE], error));
    for (size_t i = 0; i < pt_version_file_count(self->version); i++)
        if (self->version->tables[i]->pool == &db->pool)
            TRY(place_table(self, self->version->tables[i], error));
    return pt_fresh_commit(&self->copy, &db->settings, self->version, error);
}

petal_status petal_backup(petal_db *db, const char *path, petal_error *error)
{
    TRY(pt_db_check(db, error));
    /* The view before the sequence, as for any reader. */
    backup self = {.db = db, .view = pt_readers_ref_view(&db->readers)};
    self.sequence = pt_db_sequence(db);
    self.version = pt_version_ref(self.view->version);

    petal_status status = pt_fresh_open(&self.copy, db->folder.system, path, db->pool.store_id, error);
    if (status == PETAL_OK)
        status = fill_copy(&self, error);

    for (size_t i = 0; status != PETAL_OK && i < PT_ARRAY_COUNT(&self.placed, pt_label); i++) {
        const pt_name name = pt_label_name(PT_ARRAY(&self.placed, pt_label)[i]);
        pt_ignore(
            pt_folder_remove(&self.copy.folder, name.text, NULL)); /* We already have a failure to report. */
    }
    pt_buffer_deinit(&self.placed);
    pt_version_unref(self.version);
    pt_view_unref(self.view);
    pt_fresh_close(&self.copy);
    return pt_error_wrap(error, status, "backing up %s", db->folder.path);
}
