/* A run of store-bench: what was asked for, the rows of the table with their targets, and the figures. */
#ifndef BENCH_STORE_RESULTS_H
#define BENCH_STORE_RESULTS_H

#include "plan.h"

#include <stdio.h>

#define MAX_REPEATS 25
#define MAX_ROWS 40
#define MAX_TARGETS 2
#define TEXT_SIZE 256

typedef enum engine_id { PETAL, ROCKSDB, LEVELDB, LMDB, ENGINE_COUNT } engine_id;

extern const choice engines[ENGINE_COUNT]; /* `about` is the name as its makers write it. */

/* In every row, less is better. */
typedef struct target {
    unsigned peers; /* The least of their figures, over Petal's, should be at least `bound`. */
    double bound;   /* With no peers: Petal's figure should be at most this. 0 for no target. */
} target;

typedef struct row {
    const char *name, *title, *unit;
    workload_id workload;
    bool charted;
    target targets[MAX_TARGETS];
} row;

extern const row rows[];
extern const size_t row_count;

typedef struct samples {
    double values[MAX_REPEATS]; /* Sorted. */
    size_t count;
} samples;

typedef struct results {
    plan plan;
    unsigned engines; /* A bit for each engine_id. */
    unsigned repeats;
    const char *folder, *json_path, *chart_path;
    char machine[TEXT_SIZE];
    char versions[ENGINE_COUNT][TEXT_SIZE];
    samples figures[MAX_ROWS][ENGINE_COUNT];
} results;

/* Petal against a target, or against the best peer where there is none. */
typedef struct verdict {
    engine_id peer; /* PETAL if there is none to compare with. */
    double ratio;   /* That peer's median over Petal's. */
    bool judged;    /* There is a target, and every engine that it names has a figure. */
    bool met;
} verdict;

/* rows.c */
void samples_add(samples *self, double value);
double samples_median(const samples *self);
bool row_has_figures(const results *self, size_t index);
verdict row_verdict(const results *self, size_t index, target goal);

/* flags.c */
void parse_flags(results *self, int argc, char **argv);

/* run.c. False if a worker failed; the others' figures are kept. */
bool run_workers(results *self);

/* report.c. A figure is written to three digits, with commas between thousands. */
const char *format_figure(char out[TEXT_SIZE], double value);
const char *describe_run(char out[TEXT_SIZE], const results *self);
void write_table(FILE *out, const results *self);
void write_json(FILE *out, const results *self);

/* chart.c */
void write_chart(FILE *out, const results *self);

#endif
