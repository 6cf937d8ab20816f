/* A generated workload for the tests of replay, which can be written in any of the formats. */
#ifndef TESTS_CLI_REPLAY_TRACE_H
#define TESTS_CLI_REPLAY_TRACE_H

#include "cli/valid_json.h"

#include <stdio.h>

/* The scratch stores go into the test's own folder, where it can see that none is left. */
#define REPLAY(...) PETAL("replay", "--scratch", ".", __VA_ARGS__)
#define REPLAY_JSON(...) expect_json(REPLAY("--json", __VA_ARGS__), 0)

#define EXPECT_COUNT(json, path, expected) ck_assert_uint_eq(count_in(json, path), expected)

static inline uint64_t count_in(const char *json, const char *path)
{
    return (uint64_t)json_number_at(json, path);
}

typedef enum sample_kind { SAMPLE_GET, SAMPLE_PUT, SAMPLE_DELETE } sample_kind;

typedef struct sample_op {
    sample_kind kind;
    char key[16];
    unsigned size; /* Of the value that it puts or finds; 0 if it finds none. */
} sample_op;

/* It keeps a model of the store, and so knows what a replay must find. */
typedef struct sample_trace {
    uint64_t random;
    size_t keys;
    unsigned *sizes;
    bool *written;
    uint64_t gets, puts, deletes, absent, never_written;
} sample_trace;

static inline sample_trace sample_trace_of(uint64_t seed, size_t keys)
{
    const sample_trace trace = {.random = seed,
                                .keys = keys,
                                .sizes = calloc(keys, sizeof(unsigned)),
                                .written = calloc(keys, sizeof(bool))};
    EXPECT(trace.sizes && trace.written);
    return trace;
}

static inline void sample_trace_end(const sample_trace *trace)
{
    free(trace->sizes);
    free(trace->written);
}

/* Low numbers are the popular keys, and are scattered over the key space. A third of all keys is never
 * written. */
static inline sample_op sample_trace_next(sample_trace *trace)
{
    const size_t roll = test_below(&trace->random, 100);
    const size_t number = test_below(&trace->random, 1 + test_below(&trace->random, trace->keys));
    sample_op op = {.kind = roll < 45 || number % 3 == 0 ? SAMPLE_GET
                            : roll < 95                  ? SAMPLE_PUT
                                                         : SAMPLE_DELETE};
    snprintf(op.key, sizeof op.key, "k%08x", (unsigned)number * 2654435761U);
    if (op.kind != SAMPLE_GET) {
        trace->sizes[number] = op.kind == SAMPLE_PUT ? 60 + (unsigned)test_below(&trace->random, 80) : 0;
        trace->written[number] = true;
    }
    op.size = trace->sizes[number];
    trace->gets += op.kind == SAMPLE_GET;
    trace->puts += op.kind == SAMPLE_PUT;
    trace->deletes += op.kind == SAMPLE_DELETE;
    trace->absent += op.kind == SAMPLE_GET && op.size == 0;
    trace->never_written += !trace->written[number];
    return op;
}

typedef void sample_writer(FILE *file, const sample_op *op);

static inline void write_as_csv(FILE *file, const sample_op *op)
{
    static const char *const names[] = {"get", "put", "delete"};
    fprintf(file, "%s,%s,%u\n", names[op->kind], op->key, op->size);
}

#define CSV_HEADER "op,key,value_size\n"

/* Returns the counts, with the model already freed. */
static inline sample_trace write_trace(const char *path, const char *header, sample_writer *write_op,
                                       uint64_t seed, size_t operations)
{
    sample_trace trace = sample_trace_of(seed, operations / 2);
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(header, file) >= 0);
    for (size_t i = 0; i < operations; i++) {
        const sample_op op = sample_trace_next(&trace);
        write_op(file, &op);
    }
    EXPECT(fclose(file) == 0);
    sample_trace_end(&trace);
    trace.sizes = NULL;
    trace.written = NULL;
    return trace;
}

#endif
