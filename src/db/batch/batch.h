/* A petal_batch is a series of operations, as entry/operation.h encodes them, and a few counts. */
#ifndef PT_DB_BATCH_BATCH_H
#define PT_DB_BATCH_BATCH_H

#include "base/buffer.h"
#include "entry/operation.h"

/* A zeroed one is empty. */
struct petal_batch {
    pt_buffer operations;
    uint64_t count; /* Of writes, adds included. */
    size_t add_count;
    bool is_conditional;   /* It has a condition or an add. */
    bool has_milliseconds; /* An expiry falls between two seconds. */
    bool sync;             /* One of its writes asked for it. */
    bool hit_limit;        /* An operation was refused because the batch was too large. */
};

static inline size_t pt_batch_size(const petal_batch *batch)
{
    return batch->operations.size + (batch->add_count * PT_ADD_GROWTH);
}

/* Copies in an operation that is known to be valid. It may lie in the batch itself. */
PT_MUST_USE petal_status pt_batch_push(petal_batch *batch, petal_operation operation, bool sync,
                                       petal_error *error);

#endif
