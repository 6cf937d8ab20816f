/* A gate holds threads up inside a chosen file operation, so that a test can arrange an order of events. */
#ifndef TESTS_SUPPORT_GATE_H
#define TESTS_SUPPORT_GATE_H

#include "support/disk.h"

#include <pthread.h>

typedef struct gate {
    unsigned calls;
    const char *suffix;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t arrivals;
    bool open;
} gate;

/* Becomes the disk's watcher, and stops these calls on names that end in `suffix`. It must
 * outlive the store. */
void gate_shut(gate *g, disk *d, unsigned calls, const char *suffix);
void gate_await(gate *g); /* Returns once a thread has reached it. */
void gate_await_many(gate *g, size_t threads);
void gate_open(gate *g);

/* Returns once so many writers are in the store's queue, with its leader, who is held at the gate. */
void gate_await_writers(gate *g, petal_db *db, size_t writers);

#endif
