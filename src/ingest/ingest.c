/* Bulk ingest: keys in ascending order go straight into tables, with no WAL, memtable or compaction.
 *
 * Until the commit an ingest takes no lock and no sequence. Its files are in the store's folder, and the
 * table set keeps them from being deleted as obsolete. It holds one builder, and the top index of each
 * finished table. */
#include "base/alloc.h"
#include "base/options_abi.h"
#include "compaction/plan.h"
#include "db/batch/arguments.h"
#include "db/state/expiry.h"
#include "db/state/obsolete_files.h"
#include "ingest/commit.h"
#include "table/builder.h"

/* Tables grow with the ingest, as they do with a store, so that a commit has few to stamp. */
#define TABLES_PER_INGEST 16

struct petal_ingest {
    petal_db *db;
    pt_builder *builder;  /* NULL only before the first key, and once the ingest has ended. */
    pt_settings settings; /* The builder's. */
    uint64_t table_bytes; /* The size at which to end its table. */
    pt_buffer tables;     /* Of pt_table *: those that are finished. */
    uint64_t finished_bytes;
    petal_error ended; /* Why it takes no more calls. Until then, its status is PETAL_OK. */
};

void petal_ingest_options_init(petal_ingest_options *options, size_t size)
{
    pt_options_abi_init(options, size);
}

petal_status petal_ingest_new(petal_db *db, const petal_ingest_options *options, petal_ingest **out,
                              petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    petal_ingest_options checked;
    TRY(pt_db_check_takes_writes(db, error));
    TRY(pt_options_abi_import(options, &checked, sizeof checked, offsetof(petal_ingest_options, reserved),
                              error));
    petal_ingest *ingest = pt_alloc_zeroed(1, sizeof *ingest);
    if (!ingest)
        return pt_error_no_memory(error);
    pt_counter_add(&db->open_ingests, 1);
    ingest->db = db;
    *out = ingest;
    return PETAL_OK;
}

static petal_status check(const petal_ingest *ingest, petal_error *error)
{
    if (!ingest)
        return pt_error_null(error, "the ingest");
    TRY(pt_db_check(ingest->db, error));
    return ingest->ended.status == PETAL_OK ? PETAL_OK : pt_error_copy(error, &ingest->ended);
}

/* The files of tables that were not committed go with them. */
static void drop_tables(petal_ingest *ingest)
{
    pt_builder_free(ingest->builder);
    ingest->builder = NULL;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&ingest->tables, pt_table *); i++)
        pt_table_unref(PT_ARRAY(&ingest->tables, pt_table *)[i]);
    pt_buffer_deinit(&ingest->tables);
}

/* For a failure that is described in `ended`. The space is given back at once. */
static petal_status give_up(petal_ingest *ingest, petal_error *error)
{
    drop_tables(ingest);
    pt_state_delete_obsolete_files(&ingest->db->state);
    return pt_error_copy(error, &ingest->ended);
}

static petal_status start_table(petal_ingest *ingest, petal_error *error)
{
    petal_db *db = ingest->db;
    ingest->settings = pt_state_settings(&db->state);
    pt_view *view = pt_state_ref_view(&db->state);
    ingest->table_bytes = PT_MAX(pt_plan_table_bytes(view->version, &ingest->settings),
                                 PT_MIN(ingest->finished_bytes / TABLES_PER_INGEST, PT_MAX_TABLE_BYTES));
    pt_view_unref(view);
    /* Its share of a shared filter budget would depend on keys yet to come, so it gets the mean. */
    const pt_builder_options options = {
        .settings = &ingest->settings,
        .filter_bits = ingest->settings.bits_per_key,
        .now = pt_expiry_for_reads(&db->state, pt_state_sequence(&db->state)).now,
        .unstamped = true};
    return pt_builder_new(&db->state.table_set, &options, &ingest->builder, error);
}

static petal_status finish_table(petal_ingest *ingest, petal_error *error)
{
    if (!pt_buffer_reserve(&ingest->tables, sizeof(pt_table *)))
        return pt_error_no_memory(error);
    pt_table *table = NULL;
    TRY(pt_builder_finish(ingest->builder, NULL, &table, error));
    PT_ARRAY_PUSH(&ingest->tables, pt_table *, &table);
    ingest->finished_bytes += table->file_size;
    pt_builder_free(ingest->builder);
    ingest->builder = NULL;
    return PETAL_OK;
}

static petal_status add(petal_ingest *ingest, const pt_entry *entry, petal_error *error)
{
    if (ingest->builder && pt_builder_is_full(ingest->builder, ingest->table_bytes, PT_MAX_TABLE_KEYS))
        TRY(finish_table(ingest, error));
    if (!ingest->builder)
        TRY(start_table(ingest, error));
    return pt_builder_add(ingest->builder, entry, error);
}

static petal_status check_order(const petal_ingest *ingest, petal_slice key, petal_error *error)
{
    const int order = ingest->builder ? pt_slice_compare(pt_builder_last_key(ingest->builder), key) : -1;
    if (order < 0)
        return PETAL_OK;
    return pt_error_set(error, PETAL_INVALID, "an ingest's keys must be in ascending order, but this one %s",
                        order == 0 ? "repeats the last" : "sorts before the last");
}

petal_status petal_ingest_put(petal_ingest *ingest, const petal_write_options *options, petal_slice key,
                              petal_slice value, petal_error *error)
{
    petal_write_options checked;
    TRY(check(ingest, error));
    TRY(pt_write_options_read(options, &checked, error));
    pt_entry entry;
    TRY(pt_check_put(&checked, &ingest->db->state.clock, key, value, &entry, error));
    if (checked.if_absent)
        return pt_error_set(error, PETAL_INVALID, "an ingest cannot evaluate .if_absent; use a batch");
    TRY(check_order(ingest, key, error));
    return add(ingest, &entry, &ingest->ended) == PETAL_OK ? PETAL_OK : give_up(ingest, error);
}

static petal_status commit(petal_ingest *ingest, petal_error *error)
{
    if (!ingest->builder)
        return petal_write(ingest->db, PETAL_WRITE(.sync = true), NULL, error);
    TRY(finish_table(ingest, error));
    return pt_ingest_commit_tables(ingest->db, PT_ARRAY(&ingest->tables, pt_table *),
                                   PT_ARRAY_COUNT(&ingest->tables, pt_table *), error);
}

petal_status petal_ingest_commit(petal_ingest *ingest, petal_error *error)
{
    TRY(check(ingest, error));
    if (commit(ingest, &ingest->ended) != PETAL_OK)
        return give_up(ingest, error);
    pt_error_format(&ingest->ended, PETAL_INVALID, "this ingest has been committed; make a new one");
    drop_tables(ingest);
    pt_state_delete_obsolete_files(&ingest->db->state);
    return PETAL_OK;
}

void petal_ingest_free(petal_ingest *ingest)
{
    if (!ingest || pt_db_check(ingest->db, NULL) != PETAL_OK)
        return;
    drop_tables(ingest);
    /* Released, so that a close that sees no ingest also sees that this one has let go. */
    atomic_fetch_sub_explicit(&ingest->db->open_ingests, 1, memory_order_release);
    pt_free(ingest);
}
