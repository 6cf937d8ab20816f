/* RocksDB's traces of queries. The binary one, which DB::StartTrace writes, is a series of records:
 *
 *   time in microseconds (u64) | type (u8) | size (u32) | payload
 *
 * Numbers are little-endian, and a string is a varint length and its bytes. The first record names the
 * trace's version. From 0.2 on, a payload starts with a map (u64) of the fields that it has, and a batch is a
 * string.
 *
 *   get, seek   family (u32) | key | bounds, which are not replayed
 *   multi-get   count (u32) | a string of families (u32 each) | a string of keys
 *   write       sequence (u64) | count (u32) | entries
 *   entry       tag (u8) | family (varint), if the tag has one | strings
 *
 * In the text that trace_analyzer makes of it, a line is key in hex, type, family, value size and time. */
#include "trace/reader.h"

#include "cli/number.h"

#include <inttypes.h>

#define TEXT_FIELDS 5
#define RECORD_HEADER_SIZE 13
#define FIRST_WORDS "feedcafedeadbeef\tTrace Version: "
#define LARGEST_RECORD (UINT64_C(1) << 30)

/* ---- The text ---- */

/* 3 is a single delete, 8 one key of a multi-get, and 9 a put of an entity. */
static const op_names types[] = {
    {" 0 8 ", OP_GET}, {" 1 9 ", OP_PUT}, {" 2 3 ", OP_DELETE},  {" 4 ", OP_DELETE_RANGE},
    {" 5 ", OP_MERGE}, {" 6 ", OP_SEEK},  {" 7 ", OP_SEEK_BACK}, {0}};

/* Returns how many words there are. A range delete may have one more than the rest, for its end. */
static size_t split_words(petal_slice line, petal_slice words[TEXT_FIELDS + 1])
{
    size_t count = 0;
    for (line = text_trim(line); line.size > 0; count++) {
        size_t length = 0;
        while (length < line.size && ((const unsigned char *)line.data)[length] > ' ')
            length++;
        length += length == 0;
        if (count <= TEXT_FIELDS)
            words[count] = slice_of(line.data, length);
        line = text_trim(slice_from(line, length));
    }
    return count;
}

bool looks_like_rocksdb(petal_slice line)
{
    petal_slice words[TEXT_FIELDS + 1];
    const size_t count = split_words(line, words);
    bool fits =
        (count == TEXT_FIELDS || count == TEXT_FIELDS + 1) && slice_starts_with(words[0], petal_str("0x"));
    for (size_t i = count - 4; fits && i < count; i++)
        fits = read_thousandths(words[i], &(uint64_t){0});
    return fits;
}

petal_status rocksdb_read_line(trace_reader *self, petal_error *error)
{
    TRY(text_source_next(&self->source, error));
    petal_slice words[TEXT_FIELDS + 1];
    const size_t count = split_words(self->source.line, words);
    const bool has_end = count == TEXT_FIELDS + 1 && slice_equal(words[2], petal_str("4"));
    if (count != TEXT_FIELDS && !has_end)
        return count == 0
                   ? PETAL_OK
                   : fail_usage(
                         error,
                         "the row has %s, but RocksDB's format has 5: key, type, column family, value size "
                         "and time",
                         format_counted(count, "field").text);
    const petal_slice *last = words + count - 4;
    int kind = 0;
    uint64_t family = 0;
    uint64_t size = 0;
    TRY(reader_find_op(self, types, last[0], &kind, error));
    TRY(read_number("column family", last[1], UINT32_MAX, &family, error));
    TRY(read_number("size", last[2], kind == OP_PUT || kind == OP_MERGE ? PETAL_MAX_VALUE_SIZE : UINT32_MAX,
                    &size, error));
    TRY(read_number("time", last[3], UINT64_MAX, &(uint64_t){0}, error));
    trace_op op = {words[0], has_end ? words[1] : slice_of(NULL, 0), .kind = (op_kind)kind,
                   .value_size = kind == OP_PUT || kind == OP_MERGE ? (uint32_t)size : 0};
    TRY(parse_hex(&op.key, &self->key, ", as a key must be", error));
    TRY(has_end ? parse_hex(&op.end, &self->end, ", as a key must be", error) : PETAL_OK);
    return reader_emit(self, op, family, error);
}

/* ---- The binary trace ---- */

enum {
    RECORD_BEGIN = 1,
    RECORD_END,
    RECORD_WRITE,
    RECORD_GET,
    RECORD_SEEK,
    RECORD_SEEK_BACK,
    RECORD_MULTI_GET = 13
};

/* A cursor that runs out has NULL data from then on. */
static petal_slice take_bytes(petal_slice *cursor, uint64_t size)
{
    const bool has = cursor->data && size <= cursor->size;
    const petal_slice taken = slice_of(has ? cursor->data : NULL, has ? (size_t)size : 0);
    *cursor = has ? slice_from(*cursor, (size_t)size) : taken;
    return taken;
}

static uint64_t take_fixed(petal_slice *cursor, size_t size)
{
    const petal_slice bytes = take_bytes(cursor, size);
    uint64_t number = 0;
    for (size_t i = bytes.size; i > 0; i--)
        number = number << 8 | ((const uint8_t *)bytes.data)[i - 1];
    return number;
}

static uint64_t take_varint(petal_slice *cursor)
{
    uint64_t number = 0;
    for (uint64_t byte = 0x80, shift = 0; byte & 0x80 && shift < 35; shift += 7)
        number |= ((byte = take_fixed(cursor, 1)) & 0x7f) << shift;
    return number;
}

static petal_slice take_string(petal_slice *cursor)
{
    return take_bytes(cursor, take_varint(cursor));
}

static petal_status check_whole(petal_slice cursor, petal_error *error)
{
    return cursor.data ? PETAL_OK : fail_usage(error, "the record is damaged");
}

static petal_status read_batch(trace_reader *self, petal_slice batch, petal_error *error)
{
    /* Those that are skipped mark transactions, or are only for the WAL. A tag of 0 strings and no kind is
     * unknown. */
    static const struct {
        op_kind kind;
        bool has_family;
        int strings;
    } tags[] = {{OP_DELETE, false, 1},
                {OP_PUT, false, 2},
                {OP_MERGE, false, 2},
                {OP_SKIP, false, 1},
                {OP_DELETE, true, 1},
                {OP_PUT, true, 2},
                {OP_MERGE, true, 2},
                {OP_DELETE, false, 1},
                {OP_DELETE, true, 1},
                {OP_SKIP, false, 0},
                {OP_SKIP, false, 1},
                {OP_SKIP, false, 1},
                {OP_SKIP, false, 1},
                {OP_SKIP, false, 0},
                {OP_DELETE_RANGE, true, 2},
                {OP_DELETE_RANGE, false, 2},
                {OP_PUT, true, 2},
                {OP_PUT, false, 2},
                {OP_SKIP, false, 0},
                {OP_SKIP, false, 0},
                [0x15] = {OP_SKIP, false, 2},
                {OP_PUT, false, 2},
                {OP_PUT, true, 2},
                {OP_PUT, false, 2},
                {OP_PUT, true, 2}};
    (void)take_bytes(&batch, 12);
    while (batch.size > 0) {
        const uint64_t tag = take_fixed(&batch, 1);
        if (tag >= COUNT_OF(tags) || tags[tag].kind == OP_GET)
            return fail_usage(error, "the batch has an entry of the unknown type %" PRIu64, tag);
        const uint64_t family = tags[tag].has_family ? take_varint(&batch) : 0;
        trace_op op = {.kind = tags[tag].kind, .key = tags[tag].strings > 0 ? take_string(&batch) : batch};
        const petal_slice second = tags[tag].strings > 1 ? take_string(&batch) : slice_of(NULL, 0);
        if (op.kind == OP_DELETE_RANGE)
            op.end = second;
        else
            op.value_size =
                (uint32_t)(second.size < PETAL_MAX_VALUE_SIZE ? second.size : PETAL_MAX_VALUE_SIZE);
        TRY(batch.data && op.kind != OP_SKIP ? reader_emit(self, op, family, error) : PETAL_OK);
    }
    return check_whole(batch, error);
}

static petal_status read_gets(trace_reader *self, op_kind kind, uint64_t count, petal_slice *families,
                              petal_slice *keys, petal_error *error)
{
    for (; count > 0; count--) {
        const uint64_t family = take_fixed(families, 4);
        const trace_op op = {.kind = kind, .key = take_string(keys)};
        TRY(check_whole(families->data ? *keys : *families, error));
        TRY(reader_emit(self, op, family, error));
    }
    return PETAL_OK;
}

static petal_status read_payload(trace_reader *self, uint64_t type, petal_slice payload, petal_error *error)
{
    (void)take_bytes(&payload, self->has_field_maps ? 8 : 0);
    if (type == RECORD_WRITE)
        return read_batch(self, self->has_field_maps ? take_string(&payload) : payload, error);
    if (type >= RECORD_GET && type <= RECORD_SEEK_BACK)
        return read_gets(self,
                         type == RECORD_GET    ? OP_GET
                         : type == RECORD_SEEK ? OP_SEEK
                                               : OP_SEEK_BACK,
                         1, &payload, &payload, error);
    if (type != RECORD_MULTI_GET)
        return type == RECORD_END ? PETAL_OK
                                  : fail_usage(error, "the record has the unknown type %" PRIu64, type);
    const uint64_t count = take_fixed(&payload, 4);
    petal_slice families = take_string(&payload);
    petal_slice keys = take_string(&payload);
    TRY(check_whole(payload, error));
    return read_gets(self, OP_GET, count, &families, &keys, error);
}

petal_status rocksdb_read_record(trace_reader *self, petal_error *error)
{
    text_source *source = &self->source;
    petal_slice bytes;
    TRY(text_source_take(source, RECORD_HEADER_SIZE, &bytes, error));
    if (bytes.size == 0)
        return PETAL_NOT_FOUND;
    source->line_number++;
    (void)take_bytes(&bytes, 8);
    const uint64_t type = take_fixed(&bytes, 1);
    const uint64_t size = take_fixed(&bytes, 4);
    const bool is_first = type == RECORD_BEGIN || source->line_number == 1;
    if (size > LARGEST_RECORD && !is_first)
        return fail_with(error, PETAL_UNSUPPORTED, "%s is damaged at record %" PRIu64, source->name,
                         source->line_number);
    if (bytes.data && size <= LARGEST_RECORD)
        TRY(text_source_take(source, (size_t)size, &bytes, error));
    if (!is_first && (!bytes.data || bytes.size < size))
        return fail_usage(error, "the file ends within it, as it may if the trace was not ended");
    if (!is_first)
        return read_payload(self, type, bytes, error);
    const petal_slice version = bytes.data ? bytes : petal_str("");
    self->has_field_maps = slice_starts_with(version, petal_str(FIRST_WORDS "0.2\t"));
    if (self->has_field_maps || slice_starts_with(version, petal_str(FIRST_WORDS "0.1\t")))
        return PETAL_OK;
    return fail_with(error, PETAL_UNSUPPORTED, "%s is no trace of RocksDB in version 0.1 or 0.2",
                     source->name);
}
