#include "replay/line_formats.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "input/names.h"

#define TWITTER_CELLS 7
#define ROCKSDB_CELLS 5

static bool is_number(petal_slice text)
{
    text = text_trim(text);
    const char *bytes = text.data;
    for (size_t i = 0; i < text.size; i++)
        if ((bytes[i] < '0' || bytes[i] > '9') && bytes[i] != '.')
            return false;
    return text.size > 0;
}

static petal_status check_number(const char *what, petal_slice text, petal_error *error)
{
    return is_number(text) ? PETAL_OK
                           : fail_usage(error, "the %s is %s, not a number", what, format_quoted(text).text);
}

/* Twitter quotes nothing, and some of its keys hold commas. So the key is all that the other cells leave. */
petal_status twitter_split(petal_slice line, trace_row *row, petal_error *error)
{
    const char *start = line.data;
    const char *first_comma = memchr(start, ',', line.size);
    const char *end = start + line.size;
    petal_slice cells[TWITTER_CELLS];
    for (size_t i = TWITTER_CELLS - 1; i >= 2; i--) {
        const char *cell = end;
        while (cell > start && cell[-1] != ',')
            cell--;
        if (!first_comma || cell - 1 == first_comma)
            return fail_usage(error,
                              "the row has %s, but Twitter's format has 7: time, key, key size, value size, "
                              "client, operation and TTL",
                              format_counted(TWITTER_CELLS - i + (first_comma != NULL), "cell").text);
        cells[i] = slice_of(cell, (size_t)(end - cell));
        end = cell - 1;
    }
    TRY(check_number("time", slice_of(start, (size_t)(first_comma - start)), error));
    row->key = slice_of(first_comma + 1, (size_t)(end - first_comma - 1));
    row->fields[FIELD_KEY_SIZE] = cells[2];
    row->fields[FIELD_SIZE] = cells[3];
    row->fields[FIELD_OP] = cells[5];
    row->fields[FIELD_TTL] = cells[6];
    return row->key.size > 0 ? PETAL_OK : fail_usage(error, "the key is empty");
}

bool looks_like_twitter(petal_slice line)
{
    trace_row row = {0};
    petal_error ignored;
    return twitter_split(line, &row, &ignored) == PETAL_OK && is_number(row.fields[FIELD_KEY_SIZE]) &&
           is_number(row.fields[FIELD_SIZE]) && !is_number(row.fields[FIELD_OP]);
}

/* Returns how many words there are, and keeps the first ROCKSDB_CELLS. */
static size_t split_words(petal_slice line, petal_slice *words)
{
    size_t count = 0;
    for (line = text_trim(line); line.size > 0; count++) {
        const char *bytes = line.data;
        const char *space = memchr(bytes, ' ', line.size);
        const size_t length = space ? (size_t)(space - bytes) : line.size;
        if (count < ROCKSDB_CELLS)
            words[count] = slice_of(bytes, length);
        line = text_trim(slice_of(bytes + length, line.size - length));
    }
    return count;
}

/* Column families are separate key spaces. The default one keeps its keys, so that --onto finds them. The
 * others go after it, under two bytes FF and their number. */
petal_status rocksdb_split(petal_slice line, buffer *key, trace_row *row, petal_error *error)
{
    petal_slice words[ROCKSDB_CELLS];
    const size_t count = split_words(line, words);
    if (count != ROCKSDB_CELLS)
        return fail_usage(error,
                          "the row has %s, but RocksDB's format has 5: key, type, column family, value size "
                          "and time",
                          format_counted(count, "field").text);
    TRY(check_number("column family", words[2], error));
    TRY(check_number("time", words[4], error));
    key->size = 0;
    row->in_other_family = !slice_equal(words[2], slice_of("0", 1));
    if (row->in_other_family) {
        buffer_append(key, slice_of("\xff\xff", 2));
        buffer_append(key, words[2]);
        buffer_append_byte(key, ':');
    }
    if (!hex_decode(key, words[0]))
        return fail_usage(error, "the key %s is not hexadecimal", format_quoted(words[0]).text);
    row->key = buffer_slice(key);
    row->fields[FIELD_OP] = words[1];
    row->fields[FIELD_SIZE] = words[3];
    return PETAL_OK;
}

bool looks_like_rocksdb(petal_slice line)
{
    trace_row row = {0};
    buffer key = {0};
    petal_error ignored;
    const bool fits = rocksdb_split(line, &key, &row, &ignored) == PETAL_OK &&
                      is_number(row.fields[FIELD_OP]) && is_number(row.fields[FIELD_SIZE]);
    buffer_deinit(&key);
    return fits;
}
