/* The open store. It is made of parts, each of which owns its state and calls only those listed before it.
 *
 *   directory/  the folder, its locks, file numbers
 *   batch/      petal_batch
 *   state/      the current view and sequence, snapshots, installing an edit, obsolete files, expiry
 *   scheduler/  flushes and compactions, and the events that report them
 *   follower/   catching up with what another process wrote
 *   commit/     the writers' queue, the WAL, rotation, stalls, validation
 *
 * The files beside this one are the public calls. A reader holds a view, and no lock. os/mutex.h has the
 * order of the locks. */
#ifndef PT_DB_DB_H
#define PT_DB_DB_H

#include "db/commit/commit.h"
#include "db/commit/turns.h"
#include "db/follower/follower.h"

struct petal_db {
    /* A byte that is 0 if the handle may be shared, or in a forked child. So a plain lookup asks both by one
     * load. */
    const volatile uint8_t *is_plain;
    pt_fork_guard fork_guard;
    pt_shared_follower *shared; /* NULL unless the handle is shared. */
    pt_events events;
    /* A writer has the first two, and a read-only handle the third. */
    pt_scheduler *scheduler;
    pt_commit *commit;
    pt_follower *follower;
    pt_state state;
    _Alignas(64) pt_commit_turns commit_turns;
    _Alignas(64) pt_counter iterators; /* These keep it from closing. */
    pt_counter snapshots, open_ingests;
};

/* ---- Every public call starts with one of these. ---- */

PT_MUST_USE static inline petal_status pt_db_check(const petal_db *db, petal_error *error)
{
    if (!db)
        return pt_error_null(error, "the store");
    if (pt_fork_guard_in_child(&db->fork_guard))
        return pt_error_set(error, PETAL_INVALID,
                            "this handle belongs to the process that opened it, not to a forked child");
    return PETAL_OK;
}

static inline bool pt_db_lags(const petal_db *db)
{
    return db->shared && pt_shared_follower_lag(db->shared) > 0;
}

/* Sees that the handle has every write that has returned, in any process. */
PT_MUST_USE static inline petal_status pt_db_catch_up(petal_db *db, petal_error *error)
{
    return pt_db_lags(db) ? pt_shared_follower_catch_up(db->shared, error) : PETAL_OK;
}

PT_MUST_USE static inline petal_status pt_db_begin_read(petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    return pt_db_catch_up(db, error);
}

PT_MUST_USE static inline petal_status pt_db_check_writable(const petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    TRY(pt_events_check_outside(&db->events, error));
    return db->state.options.read_only
               ? pt_error_set(error, PETAL_READ_ONLY, "%s was opened read-only", db->state.folder.path)
               : PETAL_OK;
}

/* Flushes and compactions need only pt_db_check_writable. This is for calls that change keys. */
PT_MUST_USE static inline petal_status pt_db_check_takes_writes(const petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return db->state.options.replica
               ? pt_error_set(error, PETAL_READ_ONLY, "%s is a replica, which takes writes only from its log",
                              db->state.folder.path)
               : PETAL_OK;
}

#endif
