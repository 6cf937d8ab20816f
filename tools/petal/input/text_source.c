#include "input/text_source.h"

#include "cli/format.h"
#include "cli/output.h"
#include "input/file_format.h"
#include "system/system.h"

#include <errno.h>
#include <inttypes.h>

#define READ_SIZE ((size_t)128 << 10)
#define IDLE_MILLISECONDS 100
#define MOST_UTF8_PER_BYTE 12 /* In TSCII, one byte may be four letters. */
#define LONGEST_CHARACTER 8
#define BYTES_TO_TELL_BINARY 8000 /* As git has it. */

/* ---- From the file to bytes ---- */

static petal_status read_file(text_source *source, buffer *bytes, petal_error *error)
{
    /* Whoever waits for the results of the lines so far should not also wait for the next line. */
    if (!source->seekable && !system_is_ready(source->descriptor, 0)) {
        TRY(output_flush(error));
        if (source->on_idle && !system_is_ready(source->descriptor, IDLE_MILLISECONDS))
            TRY(source->on_idle(source->idle_context, error));
        (void)system_is_ready(source->descriptor, -1);
    }
    const int64_t count = system_read(source->descriptor, buffer_reserve(bytes, READ_SIZE), READ_SIZE);
    if (count < 0)
        return fail_os(error, errno, "cannot read %s", source->name);
    bytes->size += (size_t)count;
    source->position += (size_t)count;
    source->at_end = count == 0;
    return PETAL_OK;
}

/* Appends at least one byte, unless the file ends. */
static petal_status read_into(text_source *source, buffer *bytes, petal_error *error)
{
    if (!source->decompressor)
        return read_file(source, bytes, error);
    for (const size_t before = bytes->size;;) {
        TRY(decompressor_run(source->decompressor, &source->compressed_left, bytes, READ_SIZE, error));
        if (bytes->size > before)
            return PETAL_OK;
        source->compressed.size = 0;
        TRY(read_file(source, &source->compressed, error));
        source->compressed_left = buffer_slice(&source->compressed);
        if (source->at_end)
            return decompressor_finish(source->decompressor, error);
    }
}

static petal_status read_signature(text_source *source, petal_error *error)
{
    buffer *text = &source->text;
    text->size = 0;
    do
        TRY(read_into(source, text, error));
    while (!source->at_end && text->size < SIGNATURE_SIZE && text->data[text->size - 1] != '\n');
    return PETAL_OK;
}

/* Leaves the first bytes in `text`: those inside the archive, if the file is one. */
static petal_status read_first_bytes(text_source *source, petal_error *error)
{
    TRY(read_signature(source, error));
    source->compression = compression_of(buffer_slice(&source->text));
    if (!source->compression)
        return PETAL_OK;
    TRY(decompressor_new(source->compression, source->name, &source->decompressor, error));
    buffer_set(&source->compressed, buffer_slice(&source->text));
    source->compressed_left = buffer_slice(&source->compressed);
    source->at_end = false;
    TRY(read_signature(source, error));
    if (compression_of(buffer_slice(&source->text)))
        return fail_usage(error, "%s is compressed twice; pipe it through %s -dc, and give --format",
                          source->name, source->compression);
    return PETAL_OK;
}

/* ---- From bytes to UTF-8 ---- */

/* A character that a read has cut stays in `raw`. errno would tell it from a bad one, but on Windows iconv
 * may have another C library's. */
static petal_status convert(text_source *source, petal_error *error)
{
    char *from = source->raw.data;
    const size_t room = (MOST_UTF8_PER_BYTE * source->raw.size) + 64;
    size_t unused = room;
    char *to = buffer_reserve(&source->text, room);
    const bool failed = iconv(source->converter, &from, &source->raw.size, &to, &unused) == (size_t)-1 &&
                        (source->raw.size >= LONGEST_CHARACTER || source->at_end);
    if (source->at_end) /* Some converters hold a letter back, in case an accent follows it. */
        (void)iconv(source->converter, NULL, NULL, &to, &unused);
    source->text.size += room - unused;
    memmove(source->raw.data, from, source->raw.size);
    uint64_t line = source->lines_read + 1;
    for (size_t i = source->next; failed && i < source->text.size; i++)
        line += source->text.data[i] == '\n';
    return failed
               ? fail_with(error, PETAL_UNSUPPORTED, "%s, line %" PRIu64 ": this is not %s; " ENCODING_ADVICE,
                           source->name, line, source->encoding)
               : PETAL_OK;
}

/* Reads enough to tell text from what is not, and drops a byte-order mark. */
static petal_status read_start(text_source *source, const char *encoding, petal_error *error)
{
    buffer *text = &source->text;
    TRY(read_first_bytes(source, error));
    source->binary = binary_format_advice(buffer_slice(text));
    if (source->any_bytes || source->binary)
        return PETAL_OK;
    encoding = encoding ? encoding : encoding_of_mark(buffer_slice(text));
    if (encoding && !source->encoding) {
        source->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)source->converter == -1)
            return fail_usage(error, "%s is no encoding that this system knows; \"iconv -l\" lists them",
                              format_quoted(petal_str(encoding)).text);
        source->encoding = encoding;
        source->converting = true;
    }
    if (encoding) {
        (void)iconv(source->converter, NULL, NULL, NULL, NULL);
        buffer_append(&source->raw, buffer_slice(text));
        text->size = 0;
        TRY(convert(source, error));
    }
    if (slice_starts_with(buffer_slice(text), petal_str("\xef\xbb\xbf"))) {
        text->size -= 3;
        memmove(text->data, text->data + 3, text->size);
    }
    return PETAL_OK;
}

petal_status text_source_check_is_text(const text_source *source, bool is_table, petal_error *error)
{
    const char *start = source->text.data;
    size_t size = source->text.size < BYTES_TO_TELL_BINARY ? source->text.size : BYTES_TO_TELL_BINARY;
    const char *line_end = is_table ? memchr(start, '\n', size) : NULL;
    size = line_end ? (size_t)(line_end - start) : size;
    if (source->any_bytes || (!source->binary && !memchr(start, 0, size)))
        return PETAL_OK;
    return fail_usage(
        error, "%s %s", source->name,
        source->binary
            ? source->binary
            : "has zero bytes, so it is not text. If it is UTF-16, give --encoding utf-16le. If it is "
              "a store's file, " EXPORT_ADVICE ". --encoding bytes reads it as it is");
}

petal_status text_source_open(text_source *source, const char *path, const char *encoding, petal_error *error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    *source = (text_source){.name = is_stdin ? "standard input" : path,
                            .any_bytes = encoding && strcasecmp(encoding, "bytes") == 0,
                            .descriptor = is_stdin ? STDIN_FILENO : system_open(path),
                            .max_line = READ_SIZE,
                            .holding = true};
    file_info info;
    if (source->descriptor < 0 || !system_stat_open(source->descriptor, &info))
        return fail_os(error, errno, "cannot open %s", source->name);
    source->origin = lseek_64(source->descriptor, 0, SEEK_CUR);
    source->seekable = info.is_plain && source->origin >= 0;
    if (source->seekable && info.size > (uint64_t)source->origin)
        source->size = info.size - (uint64_t)source->origin;
    return read_start(source, encoding, error);
}

void text_source_close(text_source *source)
{
    decompressor_free(source->decompressor);
    if (source->descriptor > STDIN_FILENO)
        close(source->descriptor);
    if (source->converting)
        iconv_close(source->converter);
    source->decompressor = NULL;
    source->descriptor = -1;
    source->converting = false;
    buffer_deinit(&source->compressed);
    buffer_deinit(&source->raw);
    buffer_deinit(&source->text);
}

/* ---- From UTF-8 to lines ---- */

/* Reads more, after dropping what lies before the current line. */
static petal_status read_more(text_source *source, petal_error *error)
{
    if (!source->holding && source->start > 0) {
        source->text.size -= source->start;
        memmove(source->text.data, source->text.data + source->start, source->text.size);
        source->next -= source->start;
        source->lf_scan -= source->start;
        source->cr_scan -= source->start;
        source->start = 0;
    }
    TRY(read_into(source, source->encoding ? &source->raw : &source->text, error));
    return source->encoding ? convert(source, error) : PETAL_OK;
}

petal_status text_source_take(text_source *source, size_t size, petal_slice *bytes, petal_error *error)
{
    source->start = source->lf_scan = source->cr_scan = source->next;
    while (source->text.size - source->start < size && !source->at_end)
        TRY(read_more(source, error));
    const size_t left = source->text.size - source->start;
    *bytes = slice_of(source->text.data + source->start, size < left ? size : left);
    source->next += bytes->size;
    return PETAL_OK;
}

/* The offset of the next `byte`, or the text's size. `scan` remembers it, so no byte is searched twice. */
static size_t find_next(const text_source *source, size_t *scan, char byte)
{
    const buffer *text = &source->text;
    if (*scan < source->next)
        *scan = source->next;
    if (*scan < text->size && text->data[*scan] != byte) {
        const char *found = memchr(text->data + *scan, byte, text->size - *scan);
        *scan = found ? (size_t)(found - text->data) : text->size;
    }
    return *scan;
}

/* Reads until the end of a line is in memory, or until the line is too long. */
static inline petal_status find_line_end(text_source *source, size_t *end, petal_error *error)
{
    for (;;) {
        const size_t lf = find_next(source, &source->lf_scan, '\n');
        const size_t cr = find_next(source, &source->cr_scan, '\r');
        *end = lf < cr ? lf : cr;
        /* Only the byte after a CR tells whether it is half of a CRLF. */
        if (*end + (cr < lf) < source->text.size || source->at_end)
            return PETAL_OK;
        if (source->in_long_line)
            source->start = source->next = *end;
        else if (*end - source->start > source->max_line)
            return PETAL_OK;
        TRY(read_more(source, error));
    }
}

static void pass_line_end(text_source *source, size_t end)
{
    const char *here = source->text.data + end;
    const size_t left = source->text.size - end;
    const bool is_crlf = left >= 2 && here[0] == '\r' && here[1] == '\n';
    if (!source->first_ending && left > 0)
        source->first_ending = is_crlf ? "\r\n" : here[0] == '\r' ? "\r" : "\n";
    source->next = end + (left > 0) + is_crlf;
}

petal_status text_source_extend(text_source *source, petal_error *error)
{
    size_t end = 0;
    TRY(find_line_end(source, &end, error));
    if (source->next == source->text.size && source->at_end)
        return PETAL_NOT_FOUND;
    source->lines_read++;
    if (end - source->start > source->max_line) {
        source->in_long_line = true;
        return fail_usage(error, "the line is longer than %s", format_size(source->max_line).text);
    }
    source->line = slice_of(source->text.data + source->start, end - source->start);
    pass_line_end(source, end);
    return PETAL_OK;
}

static inline petal_status next_line(text_source *source, petal_error *error)
{
    if (source->in_long_line) {
        size_t end = 0;
        TRY(find_line_end(source, &end, error));
        pass_line_end(source, end);
        source->in_long_line = false;
    }
    source->line = slice_of("", 0);
    source->start = source->next;
    source->line_number = source->lines_read + 1;
    TRY(text_source_extend(source, error));
    source->second_line = source->next - source->start;
    return PETAL_OK;
}

petal_status text_source_next(text_source *source, petal_error *error)
{
    TRY(next_line(source, error));
    while (source->comment && source->line_number > source->header_lines &&
           slice_starts_with(source->line, petal_str(source->comment))) {
        source->comment_lines++;
        TRY(next_line(source, error));
    }
    return PETAL_OK;
}

static void go_to(text_source *source, size_t offset, uint64_t lines_read)
{
    source->start = source->next = source->lf_scan = source->cr_scan = offset;
    source->lines_read = lines_read;
    source->in_long_line = false;
}

void text_source_retract(text_source *source)
{
    source->line = slice_of("", 0);
    go_to(source, source->start + source->second_line, source->line_number);
}

void text_source_restart(text_source *source)
{
    go_to(source, 0, 0);
    source->comment_lines = 0;
}

petal_status text_source_rewind(text_source *source, petal_error *error)
{
    decompressor_free(source->decompressor);
    source->decompressor = NULL;
    if (lseek_64(source->descriptor, source->origin, SEEK_SET) < 0)
        return fail_os(error, errno, "cannot read %s again", source->name);
    source->raw.size = source->text.size = 0;
    source->position = 0;
    text_source_restart(source);
    return read_start(source, source->encoding, error);
}
