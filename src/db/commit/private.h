/* What only this folder sees of the commit queue. */
#ifndef PT_DB_COMMIT_PRIVATE_H
#define PT_DB_COMMIT_PRIVATE_H

#include "db/commit/commit.h"

struct pt_commit {
    /* Fixed. */
    pt_state *state;
    pt_common_state *common;
    pt_scheduler *scheduler;
    pt_shared_follower *follower; /* NULL unless the handle is shared. */
    pt_events *events;

    _Alignas(64) pt_mutex mutex; /* Guards the queue. */
    pt_condition changed;
    pt_writer *first, *last;
    size_t leaving; /* Synced writers that are done, and have yet to wake. */
    pt_condition all_have_left;

    /* The leader has the rest to itself. */
    pt_wal_writer wal; /* Even when it is closed, its id and size say where the last record ends. */
    pt_file synced_file;
    pt_buffer group;
    uint64_t delay_owed;
    bool owes_jobs; /* A shared handle with no threads runs them once it has let go of the commit lock. */
    pt_counter writes, user_bytes, commits, wal_syncs, wal_bytes, stalls, stall_nanoseconds;
    pt_counter ingests, ingest_bytes;
};

#endif
