/* The workloads. Each run_ function is all that one worker does, and reports its own rows. */
#ifndef BENCH_STORE_WORKLOADS_H
#define BENCH_STORE_WORKLOADS_H

#include "worker/trial.h"

/* load.c: the main store, which is loaded once and then kept for the other workers. */
void run_load(trial *self);
void run_wasted_reads(trial *self);
void run_scale(trial *self);
/* Puts a copy of the kept store at the trial's path. It makes the store first if there is none. */
void take_kept_store(trial *self, state_id state, bool for_writing);
double time_open(trial *self); /* Opens the closed store, and gives the milliseconds that it took. */

/* points.c: single keys. */
void put_next(client *self);  /* The next key of the load. */
void put_again(client *self); /* A stored key, with the value that it has. */
void get_absent(client *self);
void get_absent_many(client *self);
void get_present(client *self);
void get_present_many(client *self);
void run_updates(trial *self);
void run_sync(trial *self);

/* ranges.c: keys in order. Times are in nanoseconds. */
uint64_t sum_of_loaded_ids(const trial *self);
/* The time per entry, in turns. `ids` is NULL, or gets every id in order and has room for one more. */
double scan_store(trial *self, uint64_t id_sum, uint64_t *ids);
/* They are checked against those ids. With `renews`, each has a new cursor. */
double time_seeks(trial *self, const char *row, const uint64_t *ids, bool renews);
void seek_everywhere(trial *self, uint64_t count); /* At even steps, from the first key to the last. */

/* transactions.c */
void run_transactions(trial *self);
void run_adds(trial *self);

/* Each of these has a file of its own. */
void run_reads(trial *self);
void run_cold(trial *self);
void run_steady(trial *self);
void run_ycsb(trial *self);
void run_words(trial *self);
void run_large_values(trial *self);
void run_ingest(trial *self);
void run_text(trial *self);
void run_windows(trial *self);
void run_trace(trial *self);

#endif
