/* The benchmark of replicas. It works in the current folder, and its first failure ends it.
 *
 * Invariant: no figure is printed unless the work that was timed gave the right answers. */
#ifndef BENCH_REPLICA_BENCH_H
#define BENCH_REPLICA_BENCH_H

#include "cli/buffer.h"
#include "cli/format.h"
#include "cli/progress.h"

#include <petal/replica.h>

#define KEY_SIZE 16
#define VALUE_SIZE 100
#define MAX_REPEATS 15

typedef struct plan {
    const char *servers; /* A URL without the log's name. */
    size_t rows, repeats;
    double seconds; /* For each measurement that runs for a time. */
} plan;

/* Keys come in no order, and no two numbers have the same key. Both are text, without a zero after them. */
void make_key(uint64_t number, char key[KEY_SIZE]);
void make_value(uint64_t number, char value[VALUE_SIZE]);

/* The figure that this share of them lie below. It sorts them. */
double quantile(double *figures, size_t count, double share);

_Noreturn void stop(const char *problem);

/* The call may name `&error`. */
#define MUST(call)                                                                                           \
    do {                                                                                                     \
        petal_error error = {0};                                                                             \
        if ((call) != PETAL_OK)                                                                              \
            stop(error.message);                                                                             \
    } while (0)

/* Makes a log, and returns its URL, which is good until the next call. */
const char *make_log(const plan *asked, const char *name);

/* Each prints a table. The first leaves a closed replica of all the rows at REPLICA_PATH, and returns the URL
 * of its log. */
#define REPLICA_PATH "replica"
const char *measure_bulk(const plan *asked);
void measure_lookups(const plan *asked, const char *url);
void measure_writes(const plan *asked);

#endif
