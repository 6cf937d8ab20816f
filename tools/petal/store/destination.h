/* Where put, delete and add send their batches: a store for petal, and a replicated log for petal-replica.
 * Flags, checks and messages are the same for both. Each verb checks its arguments before it opens anything.
 */
#ifndef COMMAND_STORE_DESTINATION_H
#define COMMAND_STORE_DESTINATION_H

#include "cli/arguments.h"

typedef struct destination destination;

struct destination {
    /* With `create`, the verb makes sense on a store that is not there yet. */
    petal_status (*open)(destination *to, bool create, petal_error *error);
    petal_status (*write)(destination *to, const petal_write_options *options, const petal_batch *batch,
                          petal_error *error);
    /* After work that ended in `status`. The first failure is the one reported. */
    petal_status (*close)(destination *to, petal_status status, petal_error *error);
    const arguments *args;

    /* Set by `open`. */
    petal_db *db;       /* The store that judges conditions. It may be NULL if the verb has none. */
    size_t batch_bytes; /* A batch of many keys ends once it is this large. */
};

/* The store that the first operand names. */
destination destination_store(const arguments *args);

extern const flag if_absent_flag, if_value_flag, to_end_flag;

petal_status put_run(destination *to, petal_error *error);
petal_status delete_run(destination *to, petal_error *error);
petal_status add_run(destination *to, petal_error *error);

/* Writes a batch that changes `key`. With --if-value it gives PETAL_CONFLICT instead, and says why, unless
 * the key has the flag's value. */
petal_status write_if_value(destination *to, petal_batch *batch, petal_slice key, petal_error *error);

#endif
