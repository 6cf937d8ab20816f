/* What Petal puts into JetStream. Numbers are little-endian.
 *
 *   "PTLR" | version (u8) | kind (u8) | flags (u16) | log id (u64) | sender (u64) | number (u64) |
 *   not after, or predecessor (u64) | body | checksum (u64)
 *
 * The checksum is XXH3 of all before it. Every version keeps the first five bytes and the checksum, so damage
 * is never taken for a later release. Sender and number tell each message from all others. */
#ifndef PT_REPLICA_MESSAGE_H
#define PT_REPLICA_MESSAGE_H

#include "replica/fail.h"

/* The most that a message takes beyond a batch's operations or a chunk's bytes, with NATS's headers. */
#define PT_MESSAGE_OVERHEAD 256

/* These numbers are in messages. */
typedef enum pt_message_kind {
    PT_MESSAGE_BATCH = 1, /* In the log. The body is from petal_batch_encode. */
    PT_MESSAGE_SEED = 2,  /* Only first in the log. The body is a checkpoint's record. */
    PT_MESSAGE_CHUNK = 3, /* The next piece of a file: name's size (u8) | name | bytes. Or an empty fence. */
    PT_MESSAGE_CHECKPOINT = 4 /* A checkpoint's record, which commits its chunks. */
} pt_message_kind;

typedef struct pt_message {
    pt_message_kind kind;
    bool sync; /* Flag 1. */
    uint64_t log_id, sender, number;
    uint64_t not_after; /* If it is not 0, and log time is past it, the batch is late: see write.c. */
    petal_slice body;
    uint64_t checksum; /* Set by decoding. */

    bool is_chained;      /* Flag 2: see pipeline.h. It then has no not_after, */
    uint64_t predecessor; /* but the checksum of the message that must be applied directly before it. */
} pt_message;

size_t pt_message_size(const pt_message *message);

/* Returns the checksum. */
uint64_t pt_message_encode(const pt_message *message, uint8_t *bytes);

/* The body borrows from `bytes`. A message of any other log is PETAL_CORRUPT. */
PT_MUST_USE petal_status pt_message_decode(petal_slice bytes, uint64_t log_id, pt_message *message,
                                           petal_error *error);

/* A checkpoint's record is its fields in this order, each a u64, without the position's log id. */
typedef struct pt_checkpoint {
    uint64_t id; /* The sender of its chunks, which are numbered from 0. */
    uint64_t chunk_count, bytes;
    /* Their sequences in the stream, where other messages may lie between. */
    uint64_t first_chunk, last_chunk;
    petal_log_position position; /* Of the store that they make. For a seed, index 0 and a random check. */
} pt_checkpoint;

#define PT_CHECKPOINT_SIZE 64

void pt_checkpoint_encode(const pt_checkpoint *checkpoint, uint8_t body[PT_CHECKPOINT_SIZE]);
PT_MUST_USE petal_status pt_checkpoint_decode(const pt_message *message, pt_checkpoint *checkpoint,
                                              petal_error *error);

#endif
