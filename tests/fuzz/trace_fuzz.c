/* The trace readers of `petal replay`, from telling the format to the operation. The first byte picks the
 * flags, and the second may name the format.
 *
 * Each trace is read twice, without and with --skip-bad, and the two must agree up to the first bad row. */
#include "fuzz/fuzz.h"

#include "cli/encoding.h"
#include "fuzz/standard_input.h"
#include "replay/trace_file.h"

#define CHOICE_BYTES 2

static const verb reading_verb = {.name = "read", .flags = FLAGS(TRACE_FILE_FLAGS)};

static void parse_flags(const uint8_t *choices, bool skip_bad, arguments *args)
{
    static char skip[] = "--skip-bad";
    static char formats[][24] = {"--trace-format=generic", "--trace-format=twitter", "--trace-format=meta",
                                 "--trace-format=rocksdb"};
    static char others[][32] = {"--hex",       "--max-line=40",   "--comment=#", "--ops=touch=skip,look=seek",
                                "--size=size", "--op=request.op", "--key=1",     "--no-header"};
    char *words[2 + COUNT_OF(others)] = {0};
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (choices[0] >> i & 1)
            words[count++] = others[i];
    if (choices[1] & 4)
        words[count++] = formats[choices[1] & 3];
    if (skip_bad)
        words[count++] = skip;
    EXPECT_OK(arguments_parse(args, &reading_verb, count, words, &error));
}

typedef struct reading {
    bool opened;
    petal_status status;
    petal_error error;
    trace_caveats caveats;
    buffer ops;
} reading;

/* The replay trusts each of these limits. */
static void note_op(const trace_op *op, buffer *ops)
{
    EXPECT(op->kind <= OP_SEEK_BACK && op->repeats >= 1 && op->value_size <= PETAL_MAX_VALUE_SIZE);
    EXPECT(op->key.data && op->key.size <= PETAL_MAX_KEY_SIZE);
    EXPECT(op->answer == ANSWER_UNKNOWN || op->kind == OP_GET);
    buffer_printf(ops, "%d %d %u %u %zu ", (int)op->kind, (int)op->answer, op->repeats, op->value_size,
                  op->key.size);
    buffer_append(ops, op->key);
}

static void read_trace(const uint8_t *choices, petal_slice text, bool skip_bad, reading *out)
{
    set_standard_input(text);
    arguments args;
    parse_flags(choices, skip_bad, &args);
    trace_file file;
    *out = (reading){0};
    out->status = trace_file_open(&file, &args, "-", &out->caveats, &out->error);
    out->opened = out->status == PETAL_OK;
    trace_op op;
    while (out->status == PETAL_OK && (out->status = trace_file_next(&file, &op, &out->error)) == PETAL_OK)
        note_op(&op, &out->ops);
    EXPECT(out->status == (out->error.message[0] ? PETAL_INVALID : PETAL_NOT_FOUND));
    trace_file_close(&file);
    arguments_deinit(&args);
}

bool fuzz_one(petal_slice input)
{
    if (input.size < CHOICE_BYTES)
        return false;
    const petal_slice text = slice_of((const char *)input.data + CHOICE_BYTES, input.size - CHOICE_BYTES);
    if (compression_of(text)) /* An archive would test the system's programs, not this code. */
        return false;
    reading strict;
    reading lenient;
    read_trace(input.data, text, false, &strict);
    read_trace(input.data, text, true, &lenient);

    const bool accepted = strict.status == PETAL_NOT_FOUND;
    EXPECT(strict.opened == lenient.opened && strict.caveats.bad_rows == 0);
    if (strict.opened) {
        EXPECT(lenient.status == PETAL_NOT_FOUND && accepted == (lenient.caveats.bad_rows == 0));
        EXPECT(slice_starts_with(buffer_slice(&lenient.ops), buffer_slice(&strict.ops)));
        EXPECT(accepted ? lenient.ops.size == strict.ops.size
                        : strstr(strict.error.message, ", line ") != NULL);
        EXPECT(
            slice_starts_with(petal_str(strict.error.message), petal_str(lenient.caveats.first_bad.message)));
    }
    buffer_deinit(&strict.ops);
    buffer_deinit(&lenient.ops);
    return accepted;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const struct {
        uint8_t flags;
        trace_format format;
        const char *lines[4]; /* The first comes once, and the others in any order. */
    } samples[] = {
        {0,
         TRACE_GENERIC,
         {"op,key,value_size,ttl", "put,\"a,\"\"b\",1KiB,60", "get,apple,,", "delete,007,,0"}},
        {1, TRACE_GENERIC, {"Key\tOperation\tvalue", "00ff\tSET\tred", "0x61\tREAD\t", "62\tseek\t"}},
        {0,
         TRACE_GENERIC,
         {"{\"op\":\"get\",\"key\":\"a\\u00e9\"}", "{\"OP\":\"put\",\"key\":12,\"valueSize\":\"7\"}",
          "{\"op\":\"set\",\"key_base64\":\"/w==\",\"value\":{\"n\":[1,null]}}", " "}},
        {8 | 16 | 32,
         TRACE_GENERIC,
         {"{\"request\":{\"op\":\"put\"},\"key\":\"a\",\"size\":3}",
          "{\"request\":{\"op\":\"touch\"},\"key\":\"b\"}", "{\"request.op\":\"look\",\"key\":\"c\"}", ""}},
        {0,
         TRACE_TWITTER,
         {"0,a,1,5,1,get,0", "17,with,commas,40,200,4,set,3600", "18,b,9,0,4,gets,0", "19,b,9,3,4,append,0"}},
        {0,
         TRACE_META,
         {"op_time,key,key_size,op,op_count,size", "1665,a,9,GET,3,0", "1666,b,40,SET,1,100",
          "1667,a,9,DELETE,2,0"}},
        {0,
         TRACE_ROCKSDB,
         {"0x6162 0 0 0 1700000000000000", "0x00FF 1 7 100 1700000000000001", "0x61 4 0 0 2",
          "0x62 6 0 0 3"}},
    };
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    const size_t pick = test_below(random, COUNT_OF(samples));
    const petal_slice ending = petal_str(endings[test_below(random, COUNT_OF(endings))]);
    pt_buffer_append_u8(out, samples[pick].flags);
    pt_buffer_append_u8(out, (uint8_t)(samples[pick].format | test_below(random, 2) * 4));
    for (size_t i = 0, count = 2 + test_below(random, 6); i < count; i++) {
        pt_buffer_append(out, petal_str(samples[pick].lines[i ? 1 + test_below(random, 3) : 0]));
        pt_buffer_append(out, ending);
    }
}
