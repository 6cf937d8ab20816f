#include "ingest/commit.h"

#include "compaction/plan.h"
#include "ingest/placement.h"
#include "table/stamp.h"

typedef struct table_list {
    pt_table *const *tables;
    size_t count;
} table_list;

/* Keeps any further compaction from starting, and returns the output level of the one that is running. */
static unsigned hold_compactions(petal_db *db, pt_version **version)
{
    pt_mutex_lock(&db->mutex);
    db->placing_ingest = true;
    while (db->compaction.running && db->compaction_level == PT_LEVELS)
        pt_condition_wait(&db->changed, &db->mutex);
    const unsigned busy_level = db->compaction.running ? db->compaction_level : 0;
    *version = pt_version_ref(pt_db_view(db)->version);
    pt_mutex_unlock(&db->mutex);
    return busy_level;
}

static void release_compactions(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    db->placing_ingest = false;
    pt_condition_wake(&db->changed);
    pt_mutex_unlock(&db->mutex);
}

/* The running compaction may install its result in between. That adds tables only to the busy level, and
 * moves no key upwards, so the levels chosen here stay right. */
static petal_status place_and_install(petal_db *db, const table_list *list, uint64_t sequence,
                                      petal_error *error)
{
    pt_version *version = NULL;
    const unsigned busy_level = hold_compactions(db, &version);
    pt_edit edit = {.sequence = sequence};
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < list->count; i++) {
        pt_table *table = list->tables[i];
        status = pt_edit_add(&edit, table, pt_ingest_level(version, &table->properties, busy_level), error);
    }
    if (status == PETAL_OK)
        status = pt_db_install_ingest(db, &edit, error);
    release_compactions(db);
    pt_edit_deinit(&edit);
    pt_version_unref(version);
    return status;
}

static void count_ingest(petal_db *db, const table_list *list)
{
    pt_counter_bump(&db->leader.ingests, 1);
    for (size_t i = 0; i < list->count; i++) {
        pt_counter_bump(&db->leader.writes, list->tables[i]->properties.entries);
        pt_counter_bump(&db->leader.user_bytes, list->tables[i]->properties.raw_bytes);
        pt_counter_bump(&db->leader.ingest_bytes, list->tables[i]->file_size);
    }
}

static petal_status commit_as_leader(petal_db *db, void *context, petal_error *error)
{
    const table_list *list = context;
    /* 1. Every earlier write goes to a table. A crash here leaves unstamped files, which the next open
     *    deletes and a repair ignores. */
    TRY(pt_db_rotate_if_used(db, PETAL_REASON_REQUESTED, error));
    TRY(pt_db_await_flushes(db, error));
    /* The tables that do go to level 0 are one sorted run, so room for one more is enough. */
    TRY(pt_db_shrink_level0(db, PT_LEVEL0_STOP, error));
    /* 2. A crash here leaves tables that no manifest lists, which the next open deletes too. */
    const uint64_t sequence = pt_db_sequence(db) + 1;
    for (size_t i = 0; i < list->count; i++)
        TRY(pt_table_stamp(list->tables[i], sequence, error));
    /* 3. The commit point. */
    const petal_status status = place_and_install(db, list, sequence, error);
    if (pt_db_sequence(db) == sequence)
        count_ingest(db, list);
    return status;
}

/* The commit stands whatever becomes of these. A filter that does not load now will be tried again on first
 * use, and the statistics count a failed compaction. */
static void finish_after_commit(petal_db *db, const table_list *list)
{
    pt_db_wake(db);
    for (size_t i = 0; db->options.preload_filters && i < list->count; i++)
        pt_ignore(pt_table_load_filter(list->tables[i], NULL));
    if (db->options.no_threads)
        pt_ignore(pt_db_work_without_threads(db, NULL));
}

petal_status pt_ingest_commit_tables(petal_db *db, pt_table *const *tables, size_t count, petal_error *error)
{
    /* Out of turn, so that writers wait only for the flush of what they write meanwhile. */
    TRY(petal_flush(db, error));
    table_list list = {tables, count};
    pt_writer writer = {.alone = commit_as_leader, .context = &list};
    TRY(pt_db_commit(db, &writer, error));
    finish_after_commit(db, &list);
    return PETAL_OK;
}
