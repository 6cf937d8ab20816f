/* What a caller puts in a petal_batch: writes, and also conditions and adds, which never reach the WAL. The
 * commit evaluates the conditions, and turns each add into a put of its sum.
 *
 *   a write         as in entry/batch.h, so its first byte is 0 to 3, or 5
 *   .if_absent put  16 | the put
 *   expect          17 | key (length-prefixed) | value (length-prefixed)
 *   expect absent   18 | key (length-prefixed)
 *   add             19 | key (length-prefixed) | delta (u64, two's complement) | expiry (varint; 0 for never)
 *                   20 | the same, with an expiry in milliseconds that falls between two seconds
 *
 * Within the library, a petal_operation's expires_at is a time as in entry/expiry_time.h.
 *
 * Invariant: a series of plain writes is already a batch for the WAL, and is committed without a copy. */
#ifndef PT_ENTRY_OPERATION_H
#define PT_ENTRY_OPERATION_H

#include "entry/batch.h"

/* The most that an operation takes beyond its key, value and upper bound. */
#define PT_OPERATION_OVERHEAD (1 + PT_BATCH_OVERHEAD)

/* The most by which an add's put is longer than the add: 21 bytes of value for 8, and 9 more of expiry. */
#define PT_ADD_GROWTH 22

static inline size_t pt_operation_size_bound(const petal_operation *operation)
{
    return PT_OPERATION_OVERHEAD + operation->key.size + operation->value.size + operation->upper.size;
}

/* Whether it is evaluated against the store before its batch. */
static inline bool pt_operation_is_condition(const petal_operation *operation)
{
    return operation->if_absent || operation->kind == PETAL_OPERATION_EXPECT ||
           operation->kind == PETAL_OPERATION_EXPECT_ABSENT;
}

/* Whether it takes a sequence number. */
static inline bool pt_operation_writes(const petal_operation *operation)
{
    return operation->kind != PETAL_OPERATION_EXPECT && operation->kind != PETAL_OPERATION_EXPECT_ABSENT;
}

/* Whether the WAL can take it as it is. */
static inline bool pt_operation_is_plain(const petal_operation *operation)
{
    return operation->kind != PETAL_OPERATION_ADD && !pt_operation_is_condition(operation);
}

static inline pt_entry pt_entry_put(petal_slice key, petal_slice value, uint64_t expires_at)
{
    return (pt_entry){
        .key = key, .value = value, .expires_at = expires_at, .kind = expires_at ? PT_PUT_EXPIRING : PT_PUT};
}

static inline petal_operation pt_operation_put(const pt_entry *put, bool if_absent)
{
    return (petal_operation){.kind = PETAL_OPERATION_PUT,
                             .key = put->key,
                             .value = put->value,
                             .expires_at = put->expires_at,
                             .if_absent = if_absent};
}

/* The WAL's form of a put, a delete or a range delete. */
static inline pt_entry pt_operation_entry(const petal_operation *operation)
{
    if (operation->kind == PETAL_OPERATION_PUT)
        return pt_entry_put(operation->key, operation->value, operation->expires_at);
    return (pt_entry){.key = operation->key,
                      .value = operation->upper,
                      .kind = operation->kind == PETAL_OPERATION_DELETE ? PT_DELETE : PT_DELETE_RANGE};
}

/* Returns the byte after the operation. */
uint8_t *pt_operation_encode(uint8_t *out, const petal_operation *operation);

/* Decodes the next operation. False at the end, and also, with `failed` set, on bytes that the calls which
 * fill a batch could not have made. */
bool pt_operation_next(pt_reader *reader, petal_operation *operation);

#endif
