/* The open store. Four kinds of work go on at once, and each has its own way of staying out of the others':
 *
 *   readers      hold a view, and no lock                                   read.c, iter.c, reader_slots.c
 *   writers      queue up; the first writes for all, as their leader        write.c, write_stall.c
 *   a flush      turns the older memtable into a table                      jobs.c
 *   a compaction merges tables                                              jobs.c
 *
 * There is one flush and one compaction at a time. The store's two threads normally run them, but so may any
 * caller that would otherwise wait for one: that is all that .no_threads needs.
 *
 * Locks, in the order in which they may be taken: install_mutex or obsolete_files_mutex, then one of the
 * others. No I/O happens under `mutex` or `queue.mutex`. */
#ifndef PT_DB_DB_H
#define PT_DB_DB_H

#include "compaction/picker.h"
#include "db/commit/turns.h"
#include "db/scheduler/events.h"
#include "db/state/reader_slots.h"
#include "os/clock.h"
#include "tree/lookup_many.h"
#include "tree/manifest.h"
#include "wal/replay.h"

/* One call's place in the queue. It lives on the caller's stack. */
typedef struct pt_writer {
    petal_slice batch;
    uint64_t count;
    bool sync;
    bool rotate;                      /* No write: a request for a fresh memtable, */
    petal_event_reason rotate_reason; /* for this reason. */
    /* In place of a write: work that needs the leader's place, and joins no group. */
    petal_status (*alone)(petal_db *db, void *context, petal_error *error);
    void *context;
    struct pt_dependencies *dependencies; /* See validate.h. NULL for plain writes. */

    petal_error *error;
    petal_status status;
    struct pt_writer *next;
    _Atomic int turn; /* Set under the queue's mutex. A waiter spins on it, relaxed, before taking that. */
} pt_writer;

/* A flush or a compaction. */
typedef struct pt_worker {
    pt_thread thread;
    bool running;
    uint64_t done, bytes_written;
    uint64_t failures;
    uint64_t backoff, retry_at; /* After a failure, the thread waits; a caller who needs the work does not. */
    petal_error failure;        /* The last attempt's; its status is PETAL_OK after a success. */
} pt_worker;

/* What a power cut would leave as the manifest. Unless that is certain, nothing is deleted. */
typedef enum pt_manifest_state {
    PT_MANIFEST_DURABLE,
    PT_MANIFEST_INHERITED, /* As the open found it, but its writer may have died before the last sync. */
    PT_MANIFEST_IN_DOUBT   /* A commit failed: the disk may list tables that the version does not. */
} pt_manifest_state;

struct petal_snapshot {
    petal_db *db;
    uint64_t sequence;
    pt_timeline time;
    pt_view *view; /* Only on a read-only handle: no writer keeps old versions for it. */
    pt_list link;
};

typedef struct pt_follower pt_follower;

struct petal_db {
    /* Fixed once open. */
    pt_fork_guard fork_guard;
    petal_options options;
    pt_settings settings;  /* But a refresh changes them: see pt_db_settings. */
    pt_follower *follower; /* NULL unless the handle is read-only. */
    pt_folder folder;
    pt_descriptors descriptors; /* Of the files that are open in it. */
    pt_file lock;
    uint64_t recovered_writes, dropped_writes, dropped_log_bytes;
    bool was_closed_cleanly;

    /* Each looks after its own threads. */
    pt_clock clock;
    pt_table_set table_set;
    pt_readers readers;
    _Alignas(64) pt_commit_turns commit_turns;
    pt_events events;
    /* The last write that readers may see. The leader releases it once the memtable has the whole batch. */
    _Alignas(64) _Atomic uint64_t sequence;
    _Alignas(64) pt_counter iterators;
    pt_counter open_ingests;
    _Atomic bool closing;
    /* Hints between threads, which order nothing. */
    _Atomic bool cancel_compaction;
    _Atomic size_t yield_at;    /* The running compaction gives way once level 0 has this many runs. */
    _Atomic bool has_news;      /* There was a write, or a snapshot has ended, since the last tick. */
    _Atomic bool ticks_stopped; /* The store is idle, and its threads sleep. */
    _Atomic bool wal_failed;    /* No WAL is appended to until a flush retires these. */
    _Atomic bool wals_in_doubt; /* They may also have lost writes, so no sync can make them durable. */
    pt_counter level0_count, flush_pending; /* Copied from each new view, for pacing writers. */

    struct {
        _Alignas(64) pt_mutex mutex;
        pt_condition turn;
        pt_writer *first, *last;
    } queue;

    /* The queue's leader has these to itself. */
    struct {
        pt_memtable *memtable;
        pt_wal_writer wal; /* Even when it is closed, its id and size say where the last record ends. */
        pt_buffer group;
        uint64_t synced_sequence;
        uint64_t newest_wal; /* The last that this handle opened, or 0. */
        pt_file synced_file;
        bool wal_name_unsynced;
        bool wals_are_sealed;   /* Since they failed, they have been cut and synced. */
        uint64_t reclaim_tried; /* As pt_pick_to_reclaim's `tried`. */
        uint64_t delay_owed;
        pt_counter writes, user_bytes, commits, log_syncs, log_bytes, stalls, stall_nanoseconds;
        pt_counter ingests, ingest_bytes;
    } leader;

    /* The flushing memtable's WAL, if part of it may be unsynced. */
    pt_mutex old_wal_mutex;
    pt_wal_writer old_wal;

    pt_mutex mutex; /* Guards this group, and changes to readers.current. */
    pt_condition changed;
    pt_view *retired;  /* Old views that a reader slot may still show. */
    pt_list snapshots; /* Oldest first. */
    size_t snapshot_count;
    uint64_t rotations, flushed_rotations;
    uint64_t flush_sequence, flush_first_wal; /* What the flushing memtable's manifest will say. */
    petal_event_reason flush_reason;
    pt_worker flush, compaction;
    bool compaction_due;         /* Something has changed since the last pick. */
    unsigned compaction_level;   /* Of the running compaction's output; PT_LEVELS until it has been picked. */
    bool placing_ingest;         /* No compaction may start. */
    unsigned compaction_waiters; /* Callers, who go before the thread. */
    bool writes_paused;          /* For a whole tick, at this sequence. */
    uint64_t pause_sequence;
    pt_lineage lineage; /* As the last manifest has it. A writer changes it under install_mutex too. */

    pt_mutex install_mutex;     /* One new version at a time. */
    _Atomic uint64_t first_wal; /* As the last durable manifest has it. */
    /* For the next manifest, as in pt_store_state. Under install_mutex. */
    uint64_t features, wals_reach;
    _Atomic uint64_t reserve_wal;
    bool has_own_lineage;
    _Atomic pt_manifest_state manifest_state;

    pt_mutex obsolete_files_mutex;
};

/* petal_open, petal_destroy and petal_detach, over any VFS. */
PT_MUST_USE petal_status pt_db_open(const pt_vfs *vfs, const char *path, const petal_options *options,
                                    petal_db **out, petal_error *error);
PT_MUST_USE petal_status pt_db_destroy(const pt_vfs *vfs, const char *path, petal_error *error);
PT_MUST_USE petal_status pt_db_detach(const pt_vfs *vfs, const char *path, petal_error *error);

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

PT_MUST_USE static inline petal_status pt_db_check_writable(const petal_db *db, petal_error *error)
{
    TRY(pt_db_check(db, error));
    TRY(pt_events_check_outside(&db->events, error));
    return db->options.read_only
               ? pt_error_set(error, PETAL_READ_ONLY, "%s was opened read-only", db->folder.path)
               : PETAL_OK;
}

/* Flushes and compactions need only pt_db_check_writable. This is for calls that change keys. */
PT_MUST_USE static inline petal_status pt_db_check_takes_writes(const petal_db *db, petal_error *error)
{
    TRY(pt_db_check_writable(db, error));
    return db->options.replica
               ? pt_error_set(error, PETAL_READ_ONLY, "%s is a replica, which takes writes only from its log",
                              db->folder.path)
               : PETAL_OK;
}

static inline uint64_t pt_db_sequence(const petal_db *db)
{
    return atomic_load_explicit(&db->sequence, memory_order_acquire);
}

/* Under `mutex`. */
static inline pt_view *pt_db_view(const petal_db *db)
{
    return atomic_load_explicit(&db->readers.current, memory_order_relaxed);
}

/* The view that a read under this snapshot, or under none, must use; with a reference for the caller. */
static inline pt_view *pt_db_ref_view(petal_db *db, const petal_snapshot *snapshot)
{
    return snapshot && snapshot->view ? pt_view_ref(snapshot->view) : pt_readers_ref_view(&db->readers);
}

/* For code that may run on a read-only handle, and does not hold `mutex`. */
static inline pt_settings pt_db_settings(petal_db *db)
{
    pt_mutex_lock(&db->mutex);
    const pt_settings settings = db->settings;
    pt_mutex_unlock(&db->mutex);
    return settings;
}

/* ---- open.c ---- */

/* A replay, not yet begun, of the writes that come after a manifest's tables. Without a memtable it only
 * counts them. `synced` is as the file had it before the WALs were found. */
pt_replay pt_replay_after(const pt_folder *folder, const pt_manifest *manifest, pt_synced synced,
                          pt_memtable *memtable);

/* Notes in the handle what the open found in the manifest and the WALs. */
void pt_db_note_recovery(petal_db *db, const pt_manifest *manifest, const pt_replay *replay);

/* ---- close.c ---- */

/* Accepts a store that is only half open. */
void pt_db_free(petal_db *db);

/* ---- read.c ---- */

/* petal_get_with_expiry, with the expiry in milliseconds. */
PT_MUST_USE petal_status pt_db_get(petal_db *db, const petal_read_options *options, petal_slice key,
                                   petal_buffer *value, uint64_t *expires_at, petal_error *error);

/* Claims a reader slot and sets up a lookup in its view; and releases it, counting `keys` and `found`. */
void pt_db_begin_lookup(petal_db *db, const petal_read_options *options, pt_lookup *lookup);
void pt_db_end_lookup(petal_db *db, const pt_lookup *lookup, uint64_t keys, uint64_t found);

/* Answers the queries in a lookup that has just begun, and ends it. */
PT_MUST_USE petal_status pt_db_lookup_many(petal_db *db, pt_lookup *lookup, pt_queries *queries,
                                           petal_error *error);

/* For the queue's leader, which has a slot of its own and so never waits for one. */
void pt_db_begin_leader_lookup(petal_db *db, pt_lookup *lookup);

/* ---- iter.c ---- */

/* Makes the moves of a public iterator, which shows every entry of its cursor. That must be able to turn
 * round anywhere, and must keep to the bounds. */
typedef struct pt_iter_source {
    pt_cursor cursor;
    const pt_bounds *bounds; /* Set by pt_iter_wrap. They change just after `set_bounds` has succeeded. */
    petal_status (*set_bounds)(struct pt_iter_source *source, const petal_read_options *options,
                               petal_error *error);
} pt_iter_source;

/* petal_iter_expiry, in milliseconds. */
uint64_t pt_iter_expiry(const petal_iter *iter);

/* On success it takes the source. */
PT_MUST_USE petal_status pt_iter_wrap(petal_db *db, const petal_read_options *options, pt_iter_source *source,
                                      petal_iter **out, petal_error *error);

/* ---- write.c ---- */

/* Queues a writer, and returns once it has been dealt with. */
PT_MUST_USE petal_status pt_db_commit(petal_db *db, pt_writer *writer, petal_error *error);

/* For the leader: puts a batch in the WAL and the memtable. After a failure, the sequence tells whether the
 * batch was applied all the same. */
PT_MUST_USE petal_status pt_db_write_record(petal_db *db, petal_slice batch, uint64_t count, bool sync,
                                            petal_error *error);

/* For the leader: syncs the WALs that this handle has written. */
PT_MUST_USE petal_status pt_db_sync_wals(petal_db *db, petal_error *error);

/* ---- write_stall.c: for the leader ---- */

/* Flushes both memtables, which retires every WAL, and lets writes go on after one has failed. */
PT_MUST_USE petal_status pt_db_retire_wals(petal_db *db, petal_event_reason reason, petal_error *error);

/* Sees to it that there is a WAL, and room in the memtable for this batch. No WAL may have failed. */
PT_MUST_USE petal_status pt_db_make_room_for_write(petal_db *db, size_t batch_size, uint64_t count,
                                                   petal_error *error);

/* If there is something to flush: waits for room in level 0, starts a fresh memtable and WAL, and makes the
 * old ones' flush due. */
PT_MUST_USE petal_status pt_db_rotate_if_used(petal_db *db, petal_event_reason reason, petal_error *error);

/* Has the leader do pt_db_rotate_if_used, for a caller who is not the leader. */
PT_MUST_USE petal_status pt_db_request_rotation(petal_db *db, petal_event_reason reason, petal_error *error);

/* For .no_threads: runs the flushes and compactions that are due. Any writer may call it. */
PT_MUST_USE petal_status pt_db_work_without_threads(petal_db *db, petal_error *error);

/* pt_db_finish_flushes, for a caller who does not hold `mutex`. */
PT_MUST_USE petal_status pt_db_await_flushes(petal_db *db, petal_error *error);

/* ---- install.c ---- */

/* Under `mutex`: fills an empty view, and takes it as the current one. */
void pt_db_publish(petal_db *db, pt_view *view, pt_memtable *active, pt_memtable *flushing,
                   pt_version *version);

/* Makes an edit durable, and then visible. With `first_wal` it is a flush, and retires the older memtable; or
 * for the leader, if there is only one, replaces that. */
PT_MUST_USE petal_status pt_db_install(petal_db *db, const pt_edit *edit, uint64_t first_wal,
                                       petal_error *error);

/* For the leader, with both memtables empty: installs an edit that takes the next sequence. If it fails after
 * the manifest was replaced, readers see the edit all the same, as the next open will. */
PT_MUST_USE petal_status pt_db_install_ingest(petal_db *db, const pt_edit *edit, petal_error *error);

/* Before a job writes tables: unless the manifest is durable, makes it so, and deletes what that frees.
 * Otherwise a job could lack the very space that only its own success would give back, and each failed commit
 * would leave more. */
PT_MUST_USE petal_status pt_db_settle_manifest(petal_db *db, petal_error *error);

/* ---- obsolete_files.c ---- */

/* Frees the views that no one reads any more, and deletes the files that no one needs. What cannot go now
 * goes on a later call. */
void pt_db_delete_obsolete_files(petal_db *db);

/* The first half alone, for a read-only handle. */
void pt_db_free_retired_views(petal_db *db);

/* ---- jobs.c: called under `mutex`, which they let go of while they work ---- */

/* Runs the flush that is due. No other may be running. With `reclaims` it leaves out what the active memtable
 * hides, and is for the leader, once the WALs are synced. */
PT_MUST_USE petal_status pt_db_run_flush(petal_db *db, bool reclaims, petal_error *error);

/* For the leader: sees the older memtable flushed, and then flushes the active one where it is. So after a
 * failure that can still take writes. */
PT_MUST_USE petal_status pt_db_flush_all(petal_db *db, petal_event_reason reason, petal_error *error);

/* Sees every rotation so far flushed, by waiting or by doing it. */
PT_MUST_USE petal_status pt_db_finish_flushes(petal_db *db, petal_error *error);

typedef enum pt_compaction_goal {
    PT_COMPACT_AS_REQUIRED, /* Only what pt_pick_required gives. */
    PT_COMPACT_AS_DUE,
    PT_COMPACT_AS_IF_PAUSED,
    PT_COMPACT_RANGE, /* From here on, they run under .manual_compaction too. */
    PT_COMPACT_EVERYTHING,
    PT_COMPACT_TO_RECLAIM /* For the leader, once the WALs are synced: see compaction/reclaim.h. */
} pt_compaction_goal;

/* Waits for any running compaction, and runs one; or makes a flush due, if that pays more. PETAL_NOT_FOUND if
 * there was nothing to do. `range` is for PT_COMPACT_RANGE, and is otherwise NULL. */
PT_MUST_USE petal_status pt_db_run_compaction(petal_db *db, pt_compaction_goal goal,
                                              const pt_compaction_range *range, petal_error *error);

/* Sees level 0 brought below `limit` runs, by waiting or by doing it. This one takes `mutex` itself. */
PT_MUST_USE petal_status pt_db_shrink_level0(petal_db *db, size_t limit, petal_error *error);

/* ---- background.c ---- */

PT_MUST_USE petal_status pt_db_start_threads(petal_db *db, petal_error *error);
void pt_db_stop_threads(petal_db *db);

/* Wakes an idle store's thread, to look for work. The caller does not hold `mutex`. */
void pt_db_wake(petal_db *db);
void pt_db_wake_locked(petal_db *db); /* The same, under `mutex`. */

/* For readers, as a count of their wasted work goes from `before` to `after`. Every few thousand, it wakes an
 * idle store's thread. It takes no lock, so a wake-up may be lost, and then the next one serves. */
static inline void pt_db_note_waste(petal_db *db, uint64_t before, uint64_t after)
{
    if (before / PT_WASTE_PER_WAKE != after / PT_WASTE_PER_WAKE &&
        atomic_load_explicit(&db->ticks_stopped, memory_order_relaxed))
        pt_condition_wake(&db->changed);
}

#endif
