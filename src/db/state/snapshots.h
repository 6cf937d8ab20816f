/* A snapshot is a sequence and a time. The state lists them, so that jobs keep what they can see. */
#ifndef PT_DB_STATE_SNAPSHOTS_H
#define PT_DB_STATE_SNAPSHOTS_H

#include "compaction/drop.h"
#include "db/state/state.h"

struct petal_snapshot {
    petal_db *db;
    uint64_t sequence;
    pt_timeline time;
    pt_view *view; /* Only on a read-only or shared handle, since other processes keep nothing for it. */
    pt_list link;
};

/* Fills in all but its `db`. */
void pt_snapshots_add(pt_state *state, petal_snapshot *snapshot);
void pt_snapshots_remove(pt_state *state, petal_snapshot *snapshot);

/* What a job starts from. A snapshot that is made after this can see the newest of everything in the view, so
 * the job need not know of it. */
typedef struct pt_job_start {
    pt_view *view;       /* With a reference for the caller. */
    uint64_t *snapshots; /* The horizon's, for the caller to free. NULL if memory is short. */
    pt_horizon horizon;
    pt_settings settings;
} pt_job_start;

pt_job_start pt_snapshots_start_job(pt_state *state, bool is_flush);

#endif
