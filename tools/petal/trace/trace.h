/* Reads the operations of a trace, in any of the formats, which it tells apart by the first lines. */
#ifndef COMMAND_TRACE_TRACE_H
#define COMMAND_TRACE_TRACE_H

#include "input/key_file.h"

extern const flag trace_format_flag, ops_flag, op_flag, size_flag;
#define TRACE_FILE_FLAGS                                                                                     \
    &trace_format_flag, &key_flag, &op_flag, &ops_flag, &size_flag, &key_separator_flag, &header_flag,       \
        &no_header_flag, &header_line_flag, &delimiter_flag, &no_quotes_flag, &comment_flag, &encoding_flag, \
        &max_line_flag, &skip_bad_flag, &hex_flag

#define TRACE_FORMAT_NAMES "generic|twitter|meta|keys|rocksdb|rocksdb-binary|redis"
typedef enum trace_format {
    TRACE_GENERIC,
    TRACE_TWITTER,
    TRACE_META,
    TRACE_KEYS,
    TRACE_ROCKSDB,
    TRACE_ROCKSDB_BINARY,
    TRACE_REDIS
} trace_format;

typedef enum op_kind {
    OP_GET,
    /* Gets whose answer decides a write. */
    OP_FILL,    /* A put, if the key is absent. */
    OP_REPLACE, /* A put, if it is present. */
    OP_EXPIRE,  /* If it is present, it gets this time to live, or none. */
    OP_CHANGE,  /* If it is present, a put that keeps its expiry. */
    OP_UPSERT,  /* The same, and a put if it is absent. */

    OP_PUT,
    OP_DELETE,
    OP_DELETE_RANGE,
    OP_SEEK,
    OP_SEEK_BACK, /* To the last key that is not greater. */
    /* These never leave the reader. */
    OP_MERGE, /* A write that depends on the old value, which the trace does not show. It becomes a put. */
    OP_SKIP
} op_kind;

/* What a get found when the trace was recorded. */
typedef enum op_answer { ANSWER_UNKNOWN, ANSWER_HIT, ANSWER_MISS } op_answer;

#define DEFAULT_VALUE_SIZE 100 /* For a put whose size the trace does not give. */

typedef struct trace_op {
    petal_slice key, end; /* The end of a range is not in it. */
    uint64_t time;       /* In milliseconds. The reader counts them from the trace's start, and never back. */
    uint64_t ttl;        /* In milliseconds, or 0. */
    uint32_t value_size; /* Of a write, or of a get that hit. */
    uint32_t repeats;    /* At least 1. */
    op_kind kind;
    op_answer answer;
} trace_op;

static inline bool op_is_get(const trace_op *op)
{
    return op->kind < OP_PUT;
}

/* The report has a note for each count that is not zero. */
typedef struct trace_summary {
    trace_format format;
    uint64_t operations;
    uint64_t untimed_ttls; /* The row has no time to count one from. */
    uint64_t merges, lone_bounds, skipped, unsized_puts, bad_rows;
    uint64_t other_families; /* RocksDB's column families and Redis's databases, but for the first. */
    uint64_t collections;    /* Writes to a part of one of Redis's values. */
    bool has_size_column;    /* It is named "size", and --size did not choose it. */
    petal_error first_bad;
} trace_summary;

/* It may not give PETAL_INVALID. The operation's keys are good only during the call. */
typedef petal_status op_sink(void *context, const trace_op *op, petal_error *error);

/* Reads the verb's operands as one trace. A bad row gives PETAL_INVALID with file, line and cause, or with
 * --skip-bad is counted and skipped. */
petal_status trace_read(const arguments *args, op_sink *take, void *context, trace_summary *summary,
                        petal_error *error);

const char *trace_format_name(trace_format format); /* As --trace-format takes it. */

#endif
