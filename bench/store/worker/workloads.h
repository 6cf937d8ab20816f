/* The workloads. Each reports its own rows. */
#ifndef BENCH_STORE_WORKLOADS_H
#define BENCH_STORE_WORKLOADS_H

#include "worker/trial.h"

/* points.c: single keys. */
void put_next(client *self); /* The next key of the load. */
void get_absent(client *self);
void get_absent_many(client *self);
void get_present(client *self);
void run_mix(trial *self);
void run_dedupe(trial *self);
void run_sync(trial *self);

/* ranges.c: keys in order. The seeks are checked later, since that takes memory. */
typedef struct seek_record {
    uint64_t first_index, last_index; /* The absent keys that were sought. */
    uint64_t id_sum;                  /* Of every entry that they gave. */
} seek_record;

void run_scan(trial *self);
seek_record run_seeks(trial *self);
void check_seeks(const trial *self, seek_record seeks);

/* words.c */
void run_words(trial *self);

#endif
