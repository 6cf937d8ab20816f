/* One engine's store under test, and the ways to time operations on it. */
#ifndef BENCH_STORE_TRIAL_H
#define BENCH_STORE_TRIAL_H

#include "engines/engine.h"
#include "folders.h"
#include "worker/gauges.h"

#define MIB ((size_t)1 << 20)
#define MAX_THREADS 8
#define TURNS 8 /* At a row, in each repeat. */
#define MEMTABLE_SIZE (32 * MIB)
#define CACHE_SIZE (64 * MIB)

typedef struct trial {
    plan plan;
    mode_id mode;
    const char *program; /* The engine's name, which starts the names of its kept stores. */
    const char *folder;  /* Where those are. */
    char path[PATH_MAX]; /* The store in use, which is thrown away afterwards. */
    state_id state;      /* The state that figures are reported for. */
    settings settings;
    store *db;
    uint64_t loaded;  /* The indexes below this are stored. */
    uint64_t clients; /* Begun so far. No two ask for the same series of keys. */
    void *data;       /* The running workload's own. */
} trial;

/* One thread's state, on cache lines of its own. */
typedef struct client {
    _Alignas(128) trial *trial;
    session *session;
    uint64_t random;
    /* It has used the indexes from first_fresh to before fresh. No other client or load uses them. */
    uint64_t first_fresh, fresh;
} client;

/* Makes one call, or a few, and checks the answers. */
typedef void operation(client *self);

bool trial_wants(const trial *self, workload_id workload);
void trial_open(trial *self);
void trial_close(trial *self); /* Flushes first, so that no engine has a log to replay when it next opens. */

/* Flushes the memtable, and waits until the engine has done the compactions that the writes call for. */
void trial_finish_writes(const trial *self);

/* Opens the closed store with compaction off, and runs `reads`. It ends the program if the tree changes. */
void trial_read_frozen(trial *self, void (*reads)(trial *self));

client client_begin(trial *owner);
void client_end(client *self);

/* `count` operations, and their mean time in nanoseconds. `latencies` may be NULL. */
double repeat(trial *self, operation *work, uint64_t count, histogram *latencies);

/* `count` operations, and the mean of the read calls that this thread makes for them. */
double reads_per_call(trial *self, operation *work, uint64_t count);

/* Stops this process until it is its turn at the row. */
void await_turn(const char *row);

/* As `repeat`, in turns. It reports the mean time of one operation, which may stand for several `keys`. */
void report_repeats(trial *self, const char *row, operation *work, uint64_t count, unsigned keys);

/* As many operations as fit the plan's seconds, in turns, on each of the clients at once. Gives the wall time
 * over all of them. Unless `latencies` is NULL, each turn ends with some that are timed one by one. */
double race(const char *row, client *clients, size_t count, operation *work, histogram *latencies);

/* A warm-up of `warm_up` operations, and then a race. */
double time_pass(trial *self, const char *row, operation *work, uint64_t warm_up, size_t threads,
                 histogram *latencies);

/* Reports such a pass from one thread. */
void report_pass(trial *self, const char *row, operation *work, uint64_t warm_up);

void report(const trial *self, const char *row, double value);

static inline void expect(bool right, const char *what)
{
    if (!right)
        die("wrong answer: %s", what);
}

#endif
