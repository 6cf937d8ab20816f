/* One engine's store under test, and the ways to time operations on it. */
#ifndef BENCH_STORE_TRIAL_H
#define BENCH_STORE_TRIAL_H

#include "engines/engine.h"
#include "worker/gauges.h"

#define MIB ((size_t)1 << 20)
#define MAX_THREADS 8

typedef struct trial {
    plan plan;
    const char *path;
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
    uint64_t first_fresh,
        fresh; /* It has used these indexes, which no other client uses and no load stores. */
} client;

/* Makes one call, or a few, and checks the answers. */
typedef void operation(client *self);

bool trial_wants(const trial *self, workload_id workload);
void trial_open(trial *self);
void trial_close(trial *self);

/* Waits until the engine is idle and the kernel has written its dirty pages. */
void trial_rest(const trial *self);

/* Gives an engine that merges when it is read, or when it is left alone, its chance: lookups of absent keys,
 * a pause, and then rest. */
void trial_settle(trial *self, operation *get_absent);
uint64_t trial_settling_lookups(const trial *self);

client client_begin(trial *owner);
void client_end(client *self);

/* `count` operations, and their mean time in nanoseconds. `latencies` may be NULL. */
double repeat(trial *self, operation *work, uint64_t count, histogram *latencies);

/* As many as fit the plan's seconds, on each of the clients at once. The wall time over all
 * the operations. */
double race(const trial *self, client *clients, size_t count, operation *work);

/* A warm-up of `warm_up` operations, a rest, and a race. */
double time_reads(trial *self, operation *work, uint64_t warm_up, size_t threads);

void report(const char *row, double value);
/* The rows ROW_p99 and ROW_p999. */
void report_percentiles(const char *row, const histogram *latencies);

static inline void expect(bool right, const char *what)
{
    if (!right)
        die("wrong answer: %s", what);
}

#endif
