/* When background work runs: the scheduler's state machine, as plain data and pure functions. Times are the
 * VFS's stopwatch, in nanoseconds.
 *
 * There are two workers, one for flushes and one for compactions. Each runs one job at a time, on its own
 * thread or on that of any caller who would otherwise wait for it.
 *
 *            due, and not backing off            has a plan           installed
 *   IDLE ------------------------------> PICKING ----------> WORKING ----------> CLEANING
 *    ^                                      |                   |                   |
 *    +--------------------------------------+-------------------+-------------------+
 *         nothing to do; or failed, and then its thread backs off; or done
 *
 * Some work falls due with time alone, such as what a few small writes make worthwhile. So the scheduler
 * ticks twice a second, but only while something is going on.
 *
 *            a tick with no write         a tick with no change, and no leftovers
 *   WRITING ----------------------> QUIET ---------------------------------------> ASLEEP
 *           <----------------------       <---------------------------------------
 *            a tick with a write                    any change, or leftovers
 *
 * Asleep, it still ticks when something expires. The mode overrides all this: while it is PAUSED no
 * compaction starts, and once it is CLOSING the threads start nothing.
 *
 * Invariant: the store sleeps only after a whole tick in which nothing changed. So a write that one tick just
 * misses is seen by the next. */
#ifndef PT_DB_SCHEDULER_SCHEDULE_H
#define PT_DB_SCHEDULER_SCHEDULE_H

#include "os/thread.h"

#define PT_TICK (500 * PT_MILLISECOND)
#define PT_POLL_INTERVAL (100 * PT_MILLISECOND) /* How often a shared handle looks at what the others do. */
#define PT_NEVER UINT64_MAX

typedef enum pt_phase { PT_IDLE, PT_PICKING, PT_WORKING, PT_CLEANING } pt_phase;
typedef enum pt_activity { PT_WRITING, PT_QUIET, PT_ASLEEP } pt_activity;
typedef enum pt_mode { PT_RUNNING, PT_PAUSED, PT_CLOSING } pt_mode;

typedef struct pt_worker {
    pt_phase phase;
    bool is_due;      /* A memtable is waiting; or something has changed since the last pick. */
    unsigned waiters; /* Callers, who go before the thread. */
    uint64_t backoff, retry_at;
    petal_error failure; /* The last job's. Its status is PETAL_OK after a success. */
} pt_worker;

/* What the scheduler can see of the store. */
typedef struct pt_observation {
    uint64_t now;
    uint64_t sequence, waste; /* The second is pt_readers_waste. */
    double written;           /* As from pt_state_memtables_written. */
    bool is_dirty;            /* There was a write, or a snapshot has ended, since the last tick. */
    bool is_stuck;            /* The WALs have failed, or a job lacks space. */
    bool has_leftovers;       /* Memory or files that cannot be given back yet. */
    uint64_t next_expiry;     /* After the last tick's time of day; 0 for never. */
} pt_observation;

/* A zeroed one is running, and has nothing due. */
typedef struct pt_schedule {
    pt_mode mode;
    pt_worker flush, compaction;
    _Atomic pt_activity activity; /* Readers look at it without a lock, as a hint. */
    /* As of the last tick. */
    uint64_t last_tick, time_of_day, sequence, waste;
    double written;
    bool was_light;       /* Little was written in the tick before that. */
    unsigned stuck_ticks; /* For how many the store has been stuck, with no write. */
} pt_schedule;

/* When the worker's thread should start a job. */
uint64_t pt_worker_start_time(const pt_worker *worker);

void pt_worker_advance(pt_worker *worker, pt_phase phase);

/* `failure` is NULL after a job that should not make the thread back off. */
void pt_worker_end(pt_worker *worker, const petal_error *failure, uint64_t now);

/* Whether an observation made now must have its `next_expiry`, which takes a look at every table. */
bool pt_schedule_needs_expiry(const pt_schedule *schedule, uint64_t now);

/* When the next tick is. It wakes a store that is asleep, if there is reason to. */
uint64_t pt_schedule_next_tick(pt_schedule *schedule, const pt_observation *seen);

/* True if the store is stuck, and it is time for another try at getting it out. */
bool pt_schedule_tick(pt_schedule *schedule, const pt_observation *seen, uint64_t time_of_day);

/* Whether writes have paused, or are so few that the memtable would take minutes to fill. */
bool pt_schedule_writes_are_light(const pt_schedule *schedule, double written);

#endif
