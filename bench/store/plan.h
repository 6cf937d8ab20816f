/* What store-bench and its workers agree on: the workloads, and the size of a run.
 *
 * A worker is started as
 *
 *     store-worker-ENGINE FOLDER WORKLOADS KEYS SECONDS PAUSE WORD_LIST
 *
 * with workloads of one scenario. It prints "version TEXT", and then one "ROW VALUE" line for each figure. */
#ifndef BENCH_STORE_PLAN_H
#define BENCH_STORE_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(index) (1U << (index))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

typedef enum workload_id {
    WORK_PUT,
    WORK_ABSENT,
    WORK_THREADS,
    WORK_MANY,
    WORK_PRESENT,
    WORK_SCAN,
    WORK_SEEK,
    WORK_WARM,
    WORK_MIX,
    WORK_DEDUPE,
    WORK_WORDS,
    WORK_SYNC,
    WORK_BLOOM,
    WORK_RIBBON,
    WORK_SCALE,
    WORK_COUNT
} workload_id;

/* These share one loaded store and one process. Each of the others has its own. */
#define LOADED_STORE_WORKLOADS (BIT(WORK_WORDS) - 1)

typedef struct choice {
    const char *name, *about;
} choice;

extern const choice workloads[WORK_COUNT];

#define MIN_KEYS 1e3
#define MAX_KEYS 1e10
#define MAX_SECONDS 3600

typedef struct plan {
    unsigned workloads; /* A bit for each workload_id. */
    uint64_t keys;
    double seconds; /* Of each timed pass of reads. */
    double pause;   /* Seconds without any call, for an engine that merges when it is left alone. */
    const char *word_list;
} plan;

/* A bit for each of the names in a list with commas. Ends the program on one that is not a choice. */
unsigned parse_choices(const char *what, const char *list, const choice *choices, size_t count);

/* Takes 5000000, 5e6, 5M and 5000k. Ends the program on anything else, or outside the bounds. */
double parse_number(const char *what, const char *text, double least, double most);

/* Prints one line and ends the program. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory. Ends the program if there is none. */
void *allocate(size_t count, size_t size);

#endif
