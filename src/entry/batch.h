/* A batch is a series of writes as bytes. It is what the WAL stores, and its writes take consecutive
 * sequence numbers.
 *
 *   write:  kind (u8) | expiry (varint) | key (length-prefixed) | value (length-prefixed)
 *
 * Only a put that expires has an expiry, and a tombstone has no value. The expiry is in seconds, unless it
 * falls between two. Then it is in milliseconds, and the kind is stored as 5.
 *
 * Two batches joined end to end are a batch, which is how concurrent commits share one record. */
#ifndef PT_ENTRY_BATCH_H
#define PT_ENTRY_BATCH_H

#include "base/error.h"
#include "entry/entry.h"

/* The most that a write takes beyond its key and value. */
#define PT_BATCH_OVERHEAD (1 + 3 * PT_MAX_VARINT)

/* Returns the byte after the write. */
uint8_t *pt_batch_encode(uint8_t *out, const pt_entry *entry);

/* Decodes the next write, all but its sequence. False at the end, and also, with `failed` set,
 * on bad bytes. */
bool pt_batch_next(pt_reader *reader, pt_entry *entry);

/* Whether a well-formed batch has a write of this kind. */
bool pt_batch_has(petal_slice batch, pt_kind kind);

/* Checks a batch from disk, and counts its writes. */
PT_MUST_USE petal_status pt_batch_check(petal_slice batch, uint64_t *count, petal_error *error);

#endif
