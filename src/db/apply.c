/* A store under a replicated log. Each entry of that log becomes one record of the WAL:
 *
 *   the batch's writes, if it passed | its position (entry/log_position.h)
 *
 * Invariant: a batch's outcome depends only on the entries up to its own. So the leader evaluates it alone,
 * with no preread, and by log time. Nothing that is local to this machine becomes an outcome: not its clock,
 * not what its readers have seen, not when it compacted (see db/state/expiry.h), and not its failures. */
#include "db/apply.h"

#include "base/alloc.h"
#include "db/batch/arguments.h"
#include "db/batch/batch.h"
#include "db/directory/folder.h"
#include "db/open.h"
#include "db/state/install.h"
#include "db/write_result.h"
#include "entry/log_position.h"

#include <inttypes.h>

/* ---- Applying an entry ---- */

typedef struct log_entry {
    petal_db *db;
    petal_log_position position;
    const petal_batch *batch;
    bool sync;
    pt_add *adds; /* One for each of the batch's, zeroed. */
    petal_write_result *result;
    petal_error outcome;
    bool is_applied;
} log_entry;

/* Checks that the entry may come next, and gives it the log time. */
static petal_status follow_on(petal_db *db, petal_log_position *next, petal_error *error)
{
    petal_log_position last;
    TRY(petal_get_log_position(db, &last, error));
    if (last.log_id && next->log_id != last.log_id)
        return pt_error_set(error, PETAL_INVALID,
                            "%s follows the log with id %016" PRIx64
                            ", and this entry is from log %016" PRIx64,
                            db->state.folder.path, last.log_id, next->log_id);
    if (last.log_id && next->index <= last.index)
        return pt_error_set(error, PETAL_INVALID,
                            "%s has applied its log up to index %" PRIu64
                            ", and this entry has index %" PRIu64,
                            db->state.folder.path, last.index, next->index);
    next->time = PT_MAX(next->time, last.time);
    return PETAL_OK;
}

/* Sets the outcome and the result. If the batch passes, its plain writes go in `record`, which has room. */
static petal_status evaluate(petal_db *db, log_entry *entry, pt_buffer *record, petal_error *error)
{
    const petal_batch *batch = entry->batch;
    const petal_slice operations = pt_buffer_slice(&batch->operations);
    if (!batch->is_conditional) {
        pt_buffer_append(record, operations);
        return PETAL_OK;
    }
    const pt_timeline log_time = pt_expiry_for_changes(&db->state, (pt_replica_state){true, entry->position},
                                                       pt_state_sequence(&db->state));
    pt_dependencies needs = {.operations = operations,
                             .makes_batch = true,
                             .adds = entry->adds,
                             .add_count = batch->add_count,
                             .time = &log_time};
    petal_error cause;
    pt_validator validator;
    pt_validator_init(&validator, &db->state);
    const petal_status status =
        pt_validate(&validator, &(pt_writer){.dependencies = &needs}, (pt_writes){0}, record, &cause);
    pt_validator_deinit(&validator);

    /* Only a failure that an operation is to blame for is an outcome. Any other is this machine's own. */
    if (status != PETAL_OK && !needs.has_failed)
        return pt_error_copy(error, &cause);
    if (status != PETAL_OK)
        entry->outcome = cause;
    return entry->result ? pt_write_result_fill(entry->result, &needs, PETAL_OK, error) : PETAL_OK;
}

static petal_status write_entry(petal_db *db, log_entry *entry, pt_buffer *record, petal_error *error)
{
    PT_ASSERT(pt_state_is_leader(&db->state) && db->state.options.replica);
    TRY(follow_on(db, &entry->position, error));
    if (!pt_buffer_reserve(record, pt_batch_size(entry->batch) + PT_BATCH_OVERHEAD + PT_LOG_POSITION_SIZE))
        return pt_error_no_memory(error);
    TRY(evaluate(db, entry, record, error));
    record->size =
        (size_t)(pt_log_position_encode(record->data + record->size, &entry->position) - record->data);

    const uint64_t count = 1 + (entry->outcome.status == PETAL_OK ? entry->batch->count : 0);
    const uint64_t before = pt_state_sequence(&db->state);
    const petal_status status =
        pt_leader_write_at(db->commit, pt_buffer_slice(record), count, &entry->position, entry->sync, error);
    entry->is_applied = pt_state_sequence(&db->state) != before;
    return status;
}

static petal_status lead(void *context, petal_error *error)
{
    log_entry *entry = context;
    return write_entry(entry->db, entry, pt_leader_scratch(entry->db->commit), error);
}

static petal_status check_arguments(const petal_db *db, const petal_write_options *options,
                                    const petal_log_position *position, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    if (!db->state.options.replica)
        return pt_error_set(error, PETAL_INVALID,
                            "petal_apply is for a replica, and %s was opened without .replica",
                            db->state.folder.path);
    if (!position)
        return pt_error_null(error, "the position");
    if (position->log_id == 0)
        return pt_error_set(error, PETAL_INVALID, "the position's log_id must not be 0");
    return pt_check_batch_options(options, "petal_apply", error);
}

petal_status petal_apply(petal_db *db, const petal_write_options *options, const petal_log_position *position,
                         const petal_batch *batch, petal_error *outcome, petal_error *error)
{
    static const petal_batch no_batch;
    petal_write_options checked;
    TRY(pt_write_options_read(options, &checked, error));
    pt_write_result_clear(checked.result);
    TRY(check_arguments(db, &checked, position, error));
    batch = batch ? batch : &no_batch;
    TRY(pt_write_result_reserve(checked.result, batch->add_count, error));

    log_entry entry = {.db = db,
                       .position = *position,
                       .batch = batch,
                       .sync = checked.sync || batch->sync,
                       .adds = batch->add_count ? pt_alloc_zeroed(batch->add_count, sizeof(pt_add)) : NULL,
                       .result = checked.result};
    if (batch->add_count && !entry.adds)
        return pt_error_no_memory(error);
    const petal_status status = pt_commit_run_exclusive(db->commit, lead, &entry, error);
    pt_free(entry.adds);
    if (!entry.is_applied)
        pt_write_result_clear(checked.result);
    else if (outcome)
        *outcome = entry.outcome;
    return status;
}

petal_status petal_get_log_position(petal_db *db, petal_log_position *position, petal_error *error)
{
    if (!position)
        return pt_error_null(error, "position");
    *position = (petal_log_position){0};
    TRY(pt_db_check(db, error));
    pt_view *view = pt_state_ref_view(&db->state); /* The view before the sequence, as for any reader. */
    const pt_replica_state state = pt_view_replica_state(view, pt_state_sequence(&db->state));
    pt_view_unref(view);
    *position = state.position;
    return state.is_replica
               ? PETAL_OK
               : pt_error_set(error, PETAL_NOT_FOUND, "%s is not a replica", db->state.folder.path);
}

/* ---- Detaching ---- */

static petal_status look_for_replica(const pt_vfs *vfs, const char *path, bool *is_replica,
                                     petal_error *error)
{
    pt_folder folder;
    TRY(pt_store_open_folder(&folder, vfs, path, false, error));
    pt_manifest manifest;
    const petal_status status = pt_store_read_manifest(&folder, &manifest, error);
    *is_replica = manifest.replica.is_replica;
    pt_manifest_deinit(&manifest);
    pt_folder_close(&folder);
    return status;
}

static petal_status detach(const pt_vfs *vfs, const char *path, petal_error *error)
{
    bool is_replica = false;
    TRY(look_for_replica(vfs, path, &is_replica, error));
    if (!is_replica)
        return PETAL_OK;
    /* 1. The open flushes the WAL. A crash here leaves a replica. */
    petal_db *db = NULL;
    TRY(pt_db_open(vfs, path, PETAL_OPTIONS(.replica = true, .no_threads = true, .manual_compaction = true),
                   &db, error));
    /* 2. The commit point. No WAL that the plain store needs holds a position. */
    petal_status status = petal_flush(db, error); /* On a full disk, the open has put that off. */
    if (status == PETAL_OK)
        status = pt_state_install(&db->state, &(pt_edit){.detaches = true}, NULL, error);
    const petal_status closed = petal_close(db, status == PETAL_OK ? error : NULL);
    return status == PETAL_OK ? closed : status;
}

petal_status pt_db_detach(const pt_vfs *vfs, const char *path, petal_error *error)
{
    petal_error own = {0};
    return pt_error_report(error, detach(vfs, path, &own), &own);
}

petal_status petal_detach(const char *path, petal_error *error)
{
    return pt_db_detach(pt_vfs_system(), path, error);
}
