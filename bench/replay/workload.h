/* The benchmark's workload, which is like a cache's: about ten gets to each put, over keys of very unequal
 * popularity, a third of which are never written. It is the same on every run. */
#ifndef BENCH_REPLAY_WORKLOAD_H
#define BENCH_REPLAY_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define KEY_SIZE 16
#define LARGEST_VALUE 150

typedef enum operation_kind { GET, PUT, DELETE } operation_kind;

typedef struct operation {
    char key[KEY_SIZE];
    uint8_t kind;
    uint8_t size; /* Of the value that it puts or finds; 0 if it finds none. */
} operation;

uint64_t next_random(uint64_t *state);

/* An array for the caller to free, or NULL if memory is short. */
operation *workload_new(size_t count);

/* `format` is csv, jsonl, twitter, meta or rocksdb. False for any other. */
bool workload_write(const operation *operations, size_t count, const char *format, FILE *file);

#endif
