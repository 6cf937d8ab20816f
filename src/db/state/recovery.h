/* Taking what is on disk as the state: the manifest gives the tables, and the WALs give the writes since. A
 * writer does that once, as it opens. A follower does it again whenever the manifest has changed. */
#ifndef PT_DB_STATE_RECOVERY_H
#define PT_DB_STATE_RECOVERY_H

#include "db/state/state.h"
#include "wal/replay.h"

/* A replay, not yet begun, of the writes that come after a manifest's tables. Without a memtable it only
 * counts them. `synced` is as the file had it before the WALs were found. */
pt_replay pt_replay_after(const pt_folder *folder, const pt_manifest *manifest, pt_synced synced,
                          pt_memtable *memtable);

/* A replay of the writes that a shared handle lacks. Its last one ended at `offset` in `wal`. */
pt_replay pt_replay_into_state(pt_state *state, uint64_t wal, uint64_t offset);

/* Publishes the manifest's version, and the memtable that the replay has filled. It takes `view`, which is
 * empty. */
void pt_state_adopt(pt_state *state, const pt_manifest *manifest, pt_version *version,
                    const pt_replay *replay, pt_view *view);

/* For a follower whose replay has gone on in the current memtable. */
void pt_state_adopt_records(pt_state *state, const pt_version *version, const pt_replay *replay);

#endif
