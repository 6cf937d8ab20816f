/* The states that a store has been in, and so the ones that a crash may leave it in.
 *
 * A write adds its state before it starts. If it fails and does not take effect, that state stays as a side
 * branch, since the record may have reached the log.
 *
 * Invariant: durable <= current < states.count. */
#ifndef TESTS_SUPPORT_HISTORY_H
#define TESTS_SUPPORT_HISTORY_H

#include "support/disk.h"
#include "support/list.h"
#include "support/model_io.h"

/* Indexes of states. */
typedef struct history_span {
    size_t durable;       /* The oldest that a power cut may leave. */
    size_t current;       /* The oldest that the death of the process may leave. */
    size_t end;           /* After the newest that either may leave. */
    uint64_t latest_time; /* The furthest that the clock has been. */
    bool created;         /* An open has succeeded. */
} history_span;

typedef struct history {
    model_keys keys;
    LIST(model_state) states;
    history_span span;
} history;

/* Scans the reader's store, whose time is reader->state.now, and looks for what it shows among the states
 * from span.current on. Makes the newest that fits the reader's state, or gives MODEL_WRONG.
 *
 * If the clock has stepped back, a key that had expired may be absent or have its own value. */
petal_status history_match(const history *h, history_span span, model_reader *reader, petal_error *error);

/* A disk as a crash left it, and what it may hold. */
typedef struct crash {
    disk *disk;
    history_span span;
} crash;

/* With a seed, the power fails; with HISTORY_KILL only the process dies. */
#define HISTORY_KILL UINT64_MAX
crash crash_of(disk *d, history_span span, uint64_t seed);

typedef struct crash_counts {
    uint64_t points, recovery_points; /* File operations at which a workload, or a recovery, was crashed. */
    uint64_t recoveries;              /* Disks that were opened and checked. */
    uint64_t torn_logs;               /* Of those, how many had a torn log. */
} crash_counts;

/* Checks, and then frees, a crashed disk: the store must open, show an allowed state by scan and by lookup,
 * and take new writes that survive a second power cut. Now and then it also looks with a read-only handle
 * first, and crashes the recovery itself at each of its file operations. */
petal_status crash_check(const history *h, crash c, uint64_t *random, crash_counts *counts,
                         petal_error *error);

#endif
