/* A seeded random user of a store on a simulated disk, who checks every answer against the model.
 *
 * It makes every kind of write and read, keeps snapshots, iterators, a transaction and read-only views alive
 * meanwhile, flushes, compacts, moves the clock both ways, and reopens under new settings, after a close, a
 * kill or a power cut. The model test, the crash test and the fault sweeps are this one workload under
 * different conditions.
 *
 * With `shared`, it has several handles, as so many processes would, and takes each step through any of them.
 */
#ifndef TESTS_SUPPORT_WORKLOAD_H
#define TESTS_SUPPORT_WORKLOAD_H

#include "support/history.h"
#include "support/model_txn.h"
#include "support/store.h"

#include <pthread.h>

#define WORKLOAD_SNAPSHOTS 16
#define WORKLOAD_WALKS 3
#define WORKLOAD_PEERS 2

/* How often each kind of step comes, relative to the others. */
typedef struct workload_mix {
    unsigned write, transaction, read, snapshot, walk, view, clock, background_work, reopen;
} workload_mix;

typedef struct workload_plan {
    size_t keys;
    workload_mix mix;
    bool threads; /* The store has its background threads, so a seed no longer fixes the order of events. */
    bool shared;
    bool plain, bulky, formats, warm; /* As in model_keys. */
} workload_plan;

/* What a workload may be in the middle of when it crashes. Several can hold at once. */
typedef enum workload_activity {
    WORKLOAD_COMMIT, /* Of a transaction. */
    WORKLOAD_INGEST,
    WORKLOAD_LARGE_VALUE, /* A write, commit or ingest that has one. */
    WORKLOAD_MAPPED,      /* Anything at all, on a store that was opened with .mapped. */
    WORKLOAD_SHARED,      /* Likewise with .shared. */
    WORKLOAD_ACTIVITIES
} workload_activity;

typedef struct pending_crash {
    crash crash;
    disk_call call;
    disk_path name;
    uint64_t seed;
} pending_crash;

/* Killing one shared handle, in a workload without threads. From the chosen call on, none of its calls
 * reaches the disk. Once it has been closed, the page that the handles share is put back as it was at that
 * call. */
typedef struct death {
    bool may_come;  /* Only the store's present handle is running. */
    uint64_t calls; /* Until it comes; 0 for never. */
    bool has_come;
    uint64_t count;
    size_t page_size;
    uint8_t page[512];
} death;

typedef struct workload {
    workload_plan plan;
    uint64_t random, steps;
    store store;
    petal_db *peers[WORKLOAD_PEERS]; /* The other shared handles. Any may be NULL. */
    death death;
    model_reader live, view, snapshots[WORKLOAD_SNAPSHOTS];
    model_walk walks[WORKLOAD_WALKS];
    model_txn txn;
    uint64_t earliest_time; /* The clock steps back no further. */

    /* For the test to set, and to read. */
    char title[64];         /* For failures to show. */
    bool stay_on_disk;      /* No step is a crash, which would leave the disk and its fault behind. */
    bool keep_history;      /* Even the states before the last durable one. */
    petal_status tolerated; /* The status that a call may fail with, because of the test's faults. */
    uint64_t failures;      /* How many did. */
    bool keep_going;        /* A bad recovery is counted, and does not end the test. */
    uint64_t bad_recoveries;
    crash_counts counts;
    disk_watcher *watcher; /* It watches each disk that the store moves to. */
    void *watcher_context;

    /* Guards the rest against the store's threads, which may call workload_crash. */
    pthread_mutex_t mutex;
    history history;
    LIST(pending_crash) crashes;
    uint64_t crash_random;
    unsigned activities; /* A bit for each that holds now. Only the workload's own thread sets them. */
    uint64_t points_during[WORKLOAD_ACTIVITIES];
} workload;

/* The store does not exist until the first step. */
workload *workload_new(workload_plan plan, uint64_t seed);
petal_options workload_any_options(workload *w);
void workload_watch(workload *w, disk_watcher *watcher, void *context);
void workload_run(workload *w, size_t steps);

/* With no failure tolerated: checks every key through every reader, writes, closes, and cuts the power. */
void workload_finish(workload *w);
void workload_free(workload *w);

/* A watcher whose context is the workload. Before each call that changes the disk, it takes what a power cut
 * would leave and what a kill would leave. They are checked at the end of the step. */
int workload_crash(void *context, disk_call call, const char *name);
void workload_check_crashes(workload *w);

/* A watcher that brings `death`, at a call that locks or changes something. */
int workload_kill_handle(void *context, disk_call call, const char *name);
void workload_bury_handle(workload *w);

#endif
