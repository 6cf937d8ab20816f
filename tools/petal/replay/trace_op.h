/* One operation of a trace, whatever its format, and what the reading of a trace had to leave out. */
#ifndef COMMAND_REPLAY_TRACE_OP_H
#define COMMAND_REPLAY_TRACE_OP_H

#include "cli/buffer.h"

#define TRACE_FORMAT_NAMES "generic|twitter|meta|rocksdb"
typedef enum trace_format { TRACE_GENERIC, TRACE_TWITTER, TRACE_META, TRACE_ROCKSDB } trace_format;

typedef enum op_kind {
    OP_GET,
    OP_PUT,
    OP_DELETE,
    OP_SEEK,
    OP_SEEK_BACK, /* To the last key that is not greater. */
    /* The rest never leave the reader, which counts them and passes on the nearest of the above. */
    OP_UPDATE,       /* A write that depends on the old value, such as an append. It becomes a put. */
    OP_DELETE_RANGE, /* No format has the range's end. It becomes a delete of the first key. */
    OP_SKIP
} op_kind;

/* What a get found when the trace was recorded. */
typedef enum op_answer { ANSWER_UNKNOWN, ANSWER_HIT, ANSWER_MISS } op_answer;

#define DEFAULT_VALUE_SIZE 100 /* For a put whose size the trace does not give. */

typedef struct trace_op {
    petal_slice key;     /* Good until the next operation is read. */
    uint32_t value_size; /* Of a put, or of a get that hit. */
    uint32_t repeats;    /* At least 1. */
    op_kind kind;
    op_answer answer;
} trace_op;

/* The rows that a replay cannot take at their word. The report has a note for each count that is not zero. */
typedef struct trace_caveats {
    uint64_t with_ttl;
    uint64_t updates, range_deletes, skipped;
    uint64_t other_families; /* RocksDB's column families, but for the default one. */
    uint64_t unsized_puts;
    bool has_size_column; /* It is named "size", and --size did not choose it. */
    uint64_t bad_rows;
    petal_error first_bad;
} trace_caveats;

#endif
