/* Rows on their way into a store, gathered so that they can be written in key order. In the memtable, a key
 * that follows the last one costs a few steps through warm memory, where a random key costs several cache
 * misses. */
#ifndef COMMAND_STORE_ROW_BATCH_H
#define COMMAND_STORE_ROW_BATCH_H

#include "cli/buffer.h"
#include "store/entry.h"

typedef struct row_place row_place;

/* A zeroed batch is empty. */
typedef struct row_batch {
    size_t count;

    /* Private. */
    buffer bytes; /* For each row: its sizes and expiry, its key, its value. */
    size_t last_offset;
    row_place *places, *spare;
    size_t capacity;
} row_batch;

void row_batch_deinit(row_batch *rows);
void row_batch_clear(row_batch *rows);
void row_batch_add(row_batch *rows, const entry *row);
size_t row_batch_bytes(const row_batch *rows);

/* Both are for the row that the last call added. */
entry row_batch_last(const row_batch *rows);
void row_batch_drop_last(row_batch *rows);

/* Rows with the same key keep the order in which they were added. Only then may rows be read. */
void row_batch_sort(row_batch *rows);
entry row_batch_get(const row_batch *rows, size_t index);

#endif
