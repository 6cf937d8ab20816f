/* The command's file readers, from the encoding to the row. The first byte picks the format and the flags. */
#include "fuzz/fuzz.h"

#include "cli/encoding.h"
#include "cli/json_scan.h"
#include "fuzz/standard_input.h"
#include "input/key_file.h"
#include "input/key_file_internal.h"

enum {
    FORMAT_BITS = 3,
    NO_HEADER = 4,
    SKIP_BAD = 8,
    NAMED_KEY = 16,
    HEX = 32,
    SHORT_LINES = 64,
    WINDOWS = 128
};

static const verb reading_verb = {.name = "read", .flags = FLAGS(KEY_FILE_FLAGS, &value_flag, &hex_flag)};

static void parse_flags(uint8_t choices, arguments *args)
{
    static char formats[][16] = {"--format=lines", "--format=csv", "--format=tsv", "--format=jsonl"};
    static char others[][24] = {"--no-header", "--skip-bad",    "--key=key",
                                "--hex",       "--max-line=40", "--encoding=cp1252"};
    char *words[1 + COUNT_OF(others)] = {formats[choices & FORMAT_BITS]};
    int count = 1;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (choices & NO_HEADER << i)
            words[count++] = others[i];
    EXPECT_OK(arguments_parse(args, &reading_verb, count, words, &error));
}

/* Reads every row into `rows`, and checks that each line of the file is accounted for. */
static petal_status read_all(key_file *file, buffer *rows)
{
    petal_error error = {0};
    petal_status status = PETAL_OK;
    key_row row;
    uint64_t lines = file->source.lines_read;
    while ((status = key_file_next(file, &row, &error)) == PETAL_OK) {
        EXPECT(row.key.data && row.key.size <= PETAL_MAX_KEY_SIZE && row.line > lines);
        lines += file->source.lines_read - row.line + 1;
        if (is_delimited(file->format) && file->csv.value_column == CSV_TABLE_OTHER_COLUMNS)
            EXPECT(utf8_is_valid(row.value) && json_scan_object(row.value, NULL, NULL, &error) == PETAL_OK);
        buffer_printf(rows, "%zu %zu ", row.key.size, row.value.size);
        buffer_append(rows, row.key);
        buffer_append(rows, row.value);
    }
    if (status == PETAL_NOT_FOUND) {
        lines += file->counts.bad_lines + file->counts.empty_rows;
        /* An empty row may be a quoted line break, and so take more than one line. */
        EXPECT(file->counts.empty_rows ? lines <= file->source.lines_read : lines == file->source.lines_read);
        EXPECT(!error.message[0] && file->source.position == file->source.size);
    } else {
        /* Bytes that are not in the file's encoding are no row that could be skipped. */
        EXPECT(status == PETAL_INVALID ? !file->skip_bad
                                       : status == PETAL_UNSUPPORTED && file->source.encoding);
        EXPECT(strstr(error.message, ", line "));
    }
    return status;
}

static bool read_twice(key_file *file)
{
    buffer first = {0};
    buffer second = {0};
    const petal_status status = read_all(file, &first);
    EXPECT_OK(key_file_rewind(file, &error));
    EXPECT(read_all(file, &second) == status && slice_equal(buffer_slice(&first), buffer_slice(&second)));
    buffer_deinit(&first);
    buffer_deinit(&second);
    return status == PETAL_NOT_FOUND;
}

bool fuzz_one(petal_slice input)
{
    /* An archive would test the system's libraries, not this code. */
    if (input.size == 0 || compression_of(slice_of((const char *)input.data + 1, input.size - 1)))
        return false;
    const uint8_t *bytes = input.data;
    set_standard_input(slice_of(bytes + 1, input.size - 1));

    arguments args;
    parse_flags(bytes[0], &args);
    key_file *file = NULL;
    petal_error error = {0};
    const petal_status status = key_file_open(&args, "-", &file, &error);
    EXPECT(status == PETAL_OK || (exit_status_of(status) == EXIT_USAGE && error.message[0] && !file));
    const bool accepted = file && read_twice(file);
    key_file_close(file);
    arguments_deinit(&args);
    return accepted;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const char *const samples[][4] = {
        {"apple", "banana split", "", "007"},
        {"sep=;", "Stock;;", "key;name;price", "a;\"x;\n\"\"y\"\"\";1,5"},
        {"key\tvalue", "a\t\"Hi,\" she said", "\t", "b\t\"two\r\nlines\""},
        {"{\"key\":\"a\\u00e9\\ud83d\\ude00\",\"value\":{\"n\":[1.5e3,null]}}", " ",
         "{\"key_base64\":\"/w==\",\"value_hex\":\"00\",\"expires_at\":4000000000}", "{\"KEY\":-12}"},
    };
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    const size_t format = test_below(random, COUNT_OF(samples));
    const char *ending = endings[test_below(random, COUNT_OF(endings))];
    buffer text = {0};
    for (size_t i = 0, count = 4 + test_below(random, 4); i < count; i++)
        buffer_printf(&text, "%s%s", samples[format][i < 4 ? i : 3], ending);

    const bool is_utf16 = test_below(random, 4) == 0;
    pt_buffer_append_u8(out, (uint8_t)(format | test_below(random, 2) * SKIP_BAD));
    pt_buffer_append(out, petal_str(is_utf16 ? "\xff\xfe" : ""));
    for (size_t i = 0; i < text.size; i++)
        pt_buffer_append(out, slice_of((const char[]){text.data[i], 0}, is_utf16 ? 2 : 1));
    buffer_deinit(&text);
}
