/* The items that a verb works on: its operands, or the rows of files or of stdin. */
#ifndef COMMAND_BLOOM_ITEM_SOURCE_H
#define COMMAND_BLOOM_ITEM_SOURCE_H

#include "input/key_file.h"

typedef struct item_source {
    const arguments *args;
    /* The path of each file in turn, and then NULL. Without it, the items are the later operands. */
    const char *(*path_at)(const arguments *args, size_t index);
    bool passes_rows; /* The verb prints rows as they came, so a table's header is printed first. */
    bool shows_progress;
} item_source;

#define BATCH_ITEMS 256

/* Items come in batches, so that the filter's waits for memory overlap. A quiet pipe ends a batch early. */
typedef struct item_batch {
    size_t count;
    petal_slice items[BATCH_ITEMS];
    petal_slice rows[BATCH_ITEMS]; /* As they came, if the source passes rows. */
} item_batch;

typedef petal_status item_visitor(const item_batch *batch, void *context, petal_error *error);

/* Stops at the first failure. The rows before a bad one are still visited. */
petal_status item_source_visit(const item_source *source, item_visitor *visit, void *context,
                               petal_error *error);

void print_row(petal_slice row);

#endif
