/* Replay turns a store's WALs back into its history.
 *
 * Invariant: the result is a prefix of the history, in whole batches. Each record must carry the very next
 * sequence number, and the first gap ends the replay. A crash can tear only what was not yet synced, so the
 * gap is a torn tail, unless something shows that it is damage: a later record's sync mark, or the synced
 * sequence (wal/synced.h), says that the missing write had been synced; or a later record's writer is still
 * alive. */
#ifndef PT_WAL_REPLAY_H
#define PT_WAL_REPLAY_H

#include "wal/synced.h"
#include "wal/wal.h"

typedef struct pt_wal_file {
    uint64_t number, size;
} pt_wal_file;

/* Fills `wal_files` with a pt_wal_file for each WAL, oldest first. Beside a live writer, they still describe
 * a prefix of its history. */
PT_MUST_USE petal_status pt_wal_find_all(const pt_folder *folder, pt_buffer *wal_files, petal_error *error);

/* The same, but cheaper if the WALs are still those of `before`, an earlier result. */
PT_MUST_USE petal_status pt_wal_find_again(const pt_folder *folder, const pt_buffer *before,
                                           pt_buffer *wal_files, petal_error *error);

/* Syncs the WALs from `first_wal` on, and their names, through descriptors of its own. */
PT_MUST_USE petal_status pt_wal_sync_all(const pt_folder *folder, uint64_t first_wal, petal_error *error);

/* What is wrong with a record that follows the manifest of a closed store. */
#define PT_LEFTOVER_WAL                                                                                      \
    "the store was closed before this was written, as when a backup is copied over a store; delete the WAL " \
    "to use the backup, or repair to keep its writes"

typedef struct pt_replay {
    const pt_folder *folder;
    uint64_t store_id;
    uint64_t first_wal; /* WALs before this one are already in tables. */
    bool mapped;        /* The manifest says that the WALs may end in zeros, which are then no torn tail. */
    bool closed;        /* The manifest says that the store was closed, so no record can follow it. */
    pt_synced synced;   /* The WALs must reach this far. */
    uint64_t limit;     /* Unless it is 0, no record after this write is read. */
    /* Gets each batch, checked, with the number of its writes. */
    petal_status (*apply)(void *context, const pt_wal_record *record, uint64_t count, petal_error *error);
    void *context;

    uint64_t sequence; /* Before: the last write that is in tables. After: the last one replayed. */
    uint64_t found_bytes, used_bytes; /* Not counting file headers. The difference is a torn tail. */
    uint64_t gap_wal, gap_offset;     /* Where the first missing write should have been, if there was one. */
    uint64_t resume_wal, resume_offset; /* Just past the last record that was applied. */
    bool stopped;
    bool glances;            /* Its readers do: see pt_wal_reader. */
    uint64_t dropped_writes; /* Those of the whole records after the gap. */
} pt_replay;

/* It may be called again, also after a failure, and then reads on from the last record that it applied. */
PT_MUST_USE petal_status pt_replay_wals(pt_replay *replay, const pt_buffer *wal_files, petal_error *error);

/* The same for the WALs that are in the folder now. */
PT_MUST_USE petal_status pt_replay_folder(pt_replay *replay, petal_error *error);

/* Replays one WAL, which is open, from where the replay or else the reader stands. */
PT_MUST_USE petal_status pt_replay_records(pt_replay *replay, pt_wal_reader *wal, petal_error *error);

/* pt_replay_wals, for WALs that were replayed to their end when they were as in `before`. It costs next to
 * nothing if they have not been written since. */
PT_MUST_USE petal_status pt_replay_new_records(pt_replay *replay, const pt_buffer *before,
                                               const pt_buffer *wal_files, petal_error *error);

#endif
