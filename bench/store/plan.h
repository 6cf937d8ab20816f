/* What store-bench and its workers agree on: the workloads, and the size of a run.
 *
 * A worker is started as
 *
 *     store-worker-ENGINE FOLDER MODE WORKLOADS STATES KEYS SECONDS PAUSE WORD_LIST TEXT TRACE
 *
 * with ENGINE as its argv[0], and the workloads of one scenario. It prints "version TEXT", and then a "ROW
 * STATE VALUE" line for each figure. Before each turn at a row it prints "turn ROW", and stops itself. FOLDER
 * holds the stores that workers keep for one another, and an empty folder "scratch-ENGINE-MODE" for each. */
#ifndef BENCH_STORE_PLAN_H
#define BENCH_STORE_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(index) (1U << (index))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define SCRATCH_NAME "scratch-%s-%s"

typedef enum workload_id {
    WORK_PUT,
    WORK_MERGES,
    WORK_ABSENT,
    WORK_THREADS,
    WORK_MANY,
    WORK_PRESENT,
    WORK_SEEK,
    WORK_SCAN,
    WORK_WARM,
    WORK_OPEN,
    WORK_DEDUPE,
    WORK_BULK,
    WORK_COLD,
    WORK_STEADY,
    WORK_YCSB,
    WORK_WORDS,
    WORK_LARGE,
    WORK_SYNC,
    WORK_TXN,
    WORK_ADD,
    WORK_INGEST,
    WORK_TEXT,
    WORK_WINDOWS,
    WORK_BLOOM,
    WORK_RIBBON,
    WORK_CACHED,
    WORK_TRACE,
    WORK_SCALE,
    WORK_COUNT
} workload_id;

/* The workloads of each group share a process and a store. Each of the others has its own. */
#define LOAD_WORKLOADS (BIT(WORK_PUT) | BIT(WORK_MERGES))
#define READ_WORKLOADS (BIT(WORK_WARM + 1) - BIT(WORK_ABSENT))
#define UPDATE_WORKLOADS (BIT(WORK_OPEN) | BIT(WORK_DEDUPE) | BIT(WORK_BULK))

/* The shape of the tree while it is read. */
typedef enum state_id { AS_LOADED, COMPACTED, STATE_COUNT } state_id;

/* How an engine is set up. */
typedef enum mode_id { MODE_DEFAULT, MODE_MAPPED, MODE_UNCOMPRESSED, MODE_DOUBLE_BITS, MODE_COUNT } mode_id;

typedef struct choice {
    const char *name, *about;
} choice;

extern const choice workloads[WORK_COUNT], states[STATE_COUNT], modes[MODE_COUNT];

#define MIN_KEYS 1e3
#define MAX_KEYS 1e10
#define MAX_REPEATS 25
#define MAX_SECONDS 3600

typedef struct plan {
    unsigned workloads; /* A bit for each workload_id. */
    unsigned states;    /* A bit for each state_id. */
    uint64_t keys;
    double seconds; /* Of all the turns at a row, together. */
    double pause;   /* Seconds without any call, for an engine that merges when it is left alone. */
    const char *word_list, *text, *trace;
} plan;

/* A bit for each of the names in a list with commas. Ends the program on one that is not a choice. */
unsigned parse_choices(const char *what, const char *list, const choice *choices, size_t count);

/* Takes 5000000, 5e6, 5M and 5000k. Ends the program on anything else, or outside the bounds. */
double parse_number(const char *what, const char *text, double least, double most);

/* Prints one line and ends the program. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory. Ends the program if there is none. */
void *allocate_or_stop(size_t count, size_t size);

#endif
