#include "ingest/commit.h"

#include "compaction/plan.h"
#include "db/state/install.h"
#include "ingest/placement.h"
#include "table/stamp.h"

typedef struct table_list {
    petal_db *db;
    pt_table *const *tables;
    size_t count;
} table_list;

/* The running compaction may install its result in between. That adds tables only to the busy level, and
 * moves no key upwards, so the levels chosen here stay right. */
static petal_status place_and_install(petal_db *db, const table_list *list, uint64_t sequence,
                                      petal_error *error)
{
    const unsigned busy_level = pt_scheduler_pause(db->scheduler);
    pt_view *view = pt_state_ref_view(&db->state);
    pt_edit edit = {.sequence = sequence};
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < list->count; i++) {
        pt_table *table = list->tables[i];
        status =
            pt_edit_add(&edit, table, pt_ingest_level(view->version, &table->properties, busy_level), error);
    }
    if (status == PETAL_OK)
        status = pt_state_install(&db->state, &edit, NULL, error);
    pt_scheduler_resume(db->scheduler);
    pt_edit_deinit(&edit);
    pt_view_unref(view);
    return status;
}

static petal_status commit_as_leader(void *context, petal_error *error)
{
    const table_list *list = context;
    petal_db *db = list->db;
    /* 1. Every earlier write goes to a table. A crash here leaves unstamped files, which the next open
     *    deletes and a repair ignores. */
    TRY(pt_leader_rotate(db->commit, PETAL_REASON_REQUESTED, error));
    TRY(pt_scheduler_await_flushes(db->scheduler, false, error));
    /* The tables that do go to level 0 are one sorted run, so room for one more is enough. */
    TRY(pt_scheduler_shrink_level0(db->scheduler, PT_LEVEL0_STOP, error));
    /* 2. A crash here leaves tables that no manifest lists, which the next open deletes too. */
    const uint64_t sequence = pt_state_sequence(&db->state) + 1;
    for (size_t i = 0; i < list->count; i++)
        TRY(pt_table_stamp(list->tables[i], sequence, error));
    /* 3. The commit point. */
    const petal_status status = place_and_install(db, list, sequence, error);
    if (pt_state_sequence(&db->state) == sequence)
        pt_leader_note_ingest(db->commit, list->tables, list->count, status == PETAL_OK);
    return status;
}

/* The commit stands whatever becomes of these. A filter that does not load now will be tried again on first
 * use, and the statistics count a failed compaction. */
static void finish_after_commit(petal_db *db, const table_list *list)
{
    for (size_t i = 0; db->state.options.preload_filters && i < list->count; i++)
        pt_ignore(pt_table_load_filter(list->tables[i], NULL));
    if (db->state.options.no_threads)
        pt_ignore(pt_scheduler_run_due_jobs(db->scheduler, NULL));
}

petal_status pt_ingest_commit_tables(petal_db *db, pt_table *const *tables, size_t count, petal_error *error)
{
    /* Outside the queue, so that writers wait only for the flush of what they write meanwhile. */
    TRY(petal_flush(db, error));
    table_list list = {db, tables, count};
    TRY(pt_commit_run_exclusive(db->commit, commit_as_leader, &list, error));
    finish_after_commit(db, &list);
    return PETAL_OK;
}
