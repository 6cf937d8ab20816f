/* What the targets for the trace readers of `petal replay` share. The first byte picks the flags, and the
 * second may name the format.
 *
 * Each trace is read twice, without and with --skip-bad, and the two must agree up to the first bad row. */
#ifndef TESTS_FUZZ_TRACE_READERS_H
#define TESTS_FUZZ_TRACE_READERS_H

#include "fuzz/fuzz.h"

#include "fuzz/standard_input.h"
#include "trace/trace.h"

#include <inttypes.h>

#define CHOICE_BYTES 2
#define NAMES_FORMAT 8

static inline void parse_flags(const uint8_t *choices, bool skip_bad, arguments *args)
{
    static const flag *const flags[] = {TRACE_FILE_FLAGS, NULL};
    static const verb reading_verb = {.name = "read", .operands = "TRACE", .flags = flags};
    static char dash[] = "-";
    static char skip[] = "--skip-bad";
    static char others[][32] = {"--hex",       "--max-line=40",   "--comment=#", "--ops=touch=skip,look=seek",
                                "--size=size", "--op=request.op", "--key=1",     "--no-header"};
    static char format[40];
    char *words[3 + COUNT_OF(others)] = {dash};
    int count = 1;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (choices[0] >> i & 1)
            words[count++] = others[i];
    (void)snprintf(format, sizeof format, "--trace-format=%s",
                   trace_format_name((trace_format)(choices[1] % NAMES_FORMAT % (TRACE_REDIS + 1))));
    if (choices[1] & NAMES_FORMAT)
        words[count++] = format;
    if (skip_bad)
        words[count++] = skip;
    EXPECT_OK(arguments_parse(args, &reading_verb, count, words, &error));
}

typedef struct reading {
    petal_status status;
    petal_error error;
    trace_summary summary;
    buffer ops;
    uint64_t time;
} reading;

/* The replay trusts each of these limits. */
static inline petal_status note_op(void *context, const trace_op *op, petal_error *error)
{
    reading *so_far = context;
    (void)error;
    EXPECT(op->kind <= OP_SEEK_BACK && op->repeats >= 1 && op->value_size <= PETAL_MAX_VALUE_SIZE);
    EXPECT(op->key.data && op->key.size <= PETAL_MAX_KEY_SIZE && op->end.size <= PETAL_MAX_KEY_SIZE);
    EXPECT((op->answer == ANSWER_UNKNOWN || op->kind == OP_GET) &&
           (op->kind == OP_DELETE_RANGE) == (op->end.data != NULL));
    EXPECT(op->time >= so_far->time && op->time + op->ttl <= UINT64_C(1) << 43);
    so_far->time = op->time;
    buffer_printf(&so_far->ops, "%d %d %u %u %" PRIu64 " %zu ", (int)op->kind, (int)op->answer, op->repeats,
                  op->value_size, op->ttl, op->key.size);
    buffer_append(&so_far->ops, op->key);
    buffer_append(&so_far->ops, op->end);
    return PETAL_OK;
}

static inline void read_trace(const uint8_t *choices, petal_slice text, bool skip_bad, reading *out)
{
    set_standard_input(text);
    arguments args;
    parse_flags(choices, skip_bad, &args);
    *out = (reading){0};
    out->status = trace_read(&args, note_op, out, &out->summary, &out->error);
    EXPECT(out->status == PETAL_OK || (exit_status_of(out->status) == EXIT_USAGE && out->error.message[0]));
    arguments_deinit(&args);
}

static inline bool fuzz_trace(petal_slice input)
{
    /* An archive would test the system's libraries, not this code. */
    if (input.size < CHOICE_BYTES || compression_of(slice_from(input, CHOICE_BYTES)))
        return false;
    reading strict;
    reading lenient;
    read_trace(input.data, slice_from(input, CHOICE_BYTES), false, &strict);
    read_trace(input.data, slice_from(input, CHOICE_BYTES), true, &lenient);
    EXPECT(strict.summary.bad_rows == 0 &&
           slice_starts_with(buffer_slice(&lenient.ops), buffer_slice(&strict.ops)));
    if (lenient.summary.bad_rows == 0) {
        EXPECT(lenient.status == strict.status && lenient.ops.size == strict.ops.size);
        EXPECT(strict.status == PETAL_OK || strcmp(strict.error.message, lenient.error.message) == 0);
    } else {
        /* Only what is no row, such as a record of an absurd size, cannot be skipped. */
        EXPECT(strict.status == PETAL_INVALID && lenient.status != PETAL_INVALID);
        EXPECT(strstr(strict.error.message, ", line ") || strstr(strict.error.message, ", record "));
        EXPECT(
            slice_starts_with(petal_str(strict.error.message), petal_str(lenient.summary.first_bad.message)));
    }
    buffer_deinit(&strict.ops);
    buffer_deinit(&lenient.ops);
    return strict.status == PETAL_OK;
}

/* The first line comes once, and the others in any order. */
static inline void append_lines(uint64_t *random, pt_buffer *out, uint8_t flags, trace_format format,
                                const char *const *lines, size_t count)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    const petal_slice ending = petal_str(endings[test_below(random, COUNT_OF(endings))]);
    pt_buffer_append_u8(out, flags);
    pt_buffer_append_u8(out, (uint8_t)(format | test_below(random, 2) * NAMES_FORMAT));
    for (size_t i = 0, rows = 2 + test_below(random, 6); i < rows; i++) {
        pt_buffer_append(out, petal_str(lines[i ? 1 + test_below(random, count - 1) : 0]));
        pt_buffer_append(out, ending);
    }
}

#endif
