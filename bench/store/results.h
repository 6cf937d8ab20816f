/* A run of store-bench: what was asked for, the engines and rows of its tables, and the figures. */
#ifndef BENCH_STORE_RESULTS_H
#define BENCH_STORE_RESULTS_H

#include "plan.h"

#include <signal.h>
#include <stdio.h>

#define MAX_ROWS 96
#define TEXT_SIZE 256

typedef enum engine_id {
    PETAL,
    PETAL_MAPPED,
    PETAL_UNCOMPRESSED,
    ROCKSDB,
    ROCKSDB_MAPPED,
    ROCKSDB_20_BITS,
    LEVELDB,
    LMDB,
    ENGINE_COUNT
} engine_id;

#define LSM_PEERS (BIT(ROCKSDB) | BIT(LEVELDB))
#define ALL_PEERS (LSM_PEERS | BIT(LMDB))

extern const choice engines[ENGINE_COUNT]; /* `about` is the heading of its column. */

/* The worker program and the mode behind a column, and what it takes part in. */
typedef struct engine_setup {
    const char *program;
    mode_id mode;
    unsigned workloads;
} engine_setup;

extern const engine_setup setups[ENGINE_COUNT];

/* The tables that follow the leading one. */
typedef enum section_id {
    READS,
    DEVICE,
    WRITES,
    YCSB,
    OTHER_DATA,
    LATENCY,
    FILTERS,
    SCALE,
    SECTION_COUNT
} section_id;

typedef enum row_flag {
    IN_EACH_STATE = 1, /* It has a line for each state. Other rows keep their figures under AS_LOADED. */
    LEADING = 2,       /* It stands in the first table and in the chart, and not in its section. */
    NO_CONTEST = 4,    /* It describes the run, and less need not be better. */
    WHOLE = 8,         /* A count, with no decimals. */
} row_flag;

/* Less is better. */
typedef struct row {
    const char *name, *title, *unit;
    workload_id workload; /* WORK_COUNT if every workload that reads reports it. */
    section_id section;
    unsigned flags;
} row;

extern const row rows[];
extern const size_t row_count;

typedef struct samples {
    double values[MAX_REPEATS]; /* One for each repeat, in their order. */
    size_t count;
} samples;

typedef struct spread {
    double median, least, most;
} spread;

typedef struct results {
    plan plan;
    unsigned engines; /* A bit for each engine_id. None at first means all that were built. */
    unsigned repeats, loads;
    const char *folder, *keep_folder, *json_path, *chart_path, *page_path;
    char machine[TEXT_SIZE];
    char versions[ENGINE_COUNT][TEXT_SIZE];
    samples figures[MAX_ROWS][STATE_COUNT][ENGINE_COUNT];
} results;

/* A row in one state: a line of a table. */
typedef struct line {
    const row *row;
    state_id state;
    const samples *figures; /* By engine_id. */
} line;

/* rows.c */
spread samples_spread(const samples *self);
/* Steps through the lines that have figures, starting from a zeroed line. False after the last. */
bool next_line(const results *self, line *current);
unsigned engines_with_figures(line shown);
const char *line_name(char out[TEXT_SIZE], line shown); /* With "_compacted" for that state. */
const char *line_title(char out[TEXT_SIZE], line shown);
/* Finds which of `peers` has the least median, and divides its figure by that of `ours` in each repeat. It
 * gives zeros if there is nothing to compare. */
spread compare(line shown, engine_id ours, unsigned peers, engine_id *best);

/* flags.c */
void parse_flags(results *self, int argc, char **argv);

/* turns.c. Runs a worker for each of the engines that has workloads in `work`, and adds their figures. Gives
 * the engines that failed. */
unsigned run_in_turns(results *self, const unsigned work[ENGINE_COUNT], unsigned in_states,
                      const char *folder);
void find_worker(char *path, engine_id engine); /* Of PATH_MAX bytes. */
char *list_choices(char out[TEXT_SIZE], unsigned chosen, const choice *choices);
extern volatile sig_atomic_t interrupted;

/* run.c. False if a worker failed; the others' figures are kept. */
bool run_workers(results *self);

/* tables.c. A figure is written to three digits, with commas between thousands. */
const char *format_figure(char out[TEXT_SIZE], double value);
const char *describe_run(char out[TEXT_SIZE], const results *self);
void write_versions(FILE *out, const results *self, unsigned shown);
void write_tables(FILE *out, const results *self);
void write_page_tables(FILE *out, const results *self);

/* json.c and chart.c */
void write_json(FILE *file, const results *self);
void write_chart(FILE *out, const results *self);

#endif
