#include "input/text_source.h"

#include "cli/format.h"
#include "cli/output.h"
#include "input/file_format.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE ((size_t)128 << 10)
#define IDLE_MILLISECONDS 100
#define SIGNATURE(text)                                                                                      \
    {                                                                                                        \
        text, sizeof(text) - 1                                                                               \
    }

/* ---- From the file to UTF-8 ---- */

static bool is_ready(const text_source *source, int milliseconds)
{
    if (source->decompressor)
        return decompressor_is_ready(source->decompressor, milliseconds);
    struct pollfd request = {.fd = source->descriptor, .events = POLLIN};
    return poll(&request, 1, milliseconds) != 0;
}

static petal_status read_bytes(text_source *source, char *bytes, size_t *count, petal_error *error)
{
    if (source->decompressor) {
        TRY(decompressor_read(source->decompressor, bytes, READ_SIZE, count, error));
        source->position = decompressor_position(source->decompressor);
        return PETAL_OK;
    }
    ssize_t got = 0;
    do
        got = read(source->descriptor, bytes, READ_SIZE);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return fail_os(error, errno, "cannot read %s", source->name);
    *count = (size_t)got;
    source->position += *count;
    return PETAL_OK;
}

static petal_status read_into(text_source *source, buffer *bytes, petal_error *error)
{
    /* Whoever waits for the results of the lines so far should not also wait for the next line. */
    if (!source->seekable && !is_ready(source, 0)) {
        TRY(output_flush(error));
        if (source->on_idle && !is_ready(source, IDLE_MILLISECONDS))
            TRY(source->on_idle(source->idle_context, error));
        (void)is_ready(source, -1);
    }
    size_t count = 0;
    TRY(read_bytes(source, buffer_reserve(bytes, READ_SIZE), &count, error));
    bytes->size += count;
    source->at_end = count == 0;
    return PETAL_OK;
}

/* Some converters hold a letter back, in case an accent follows it. */
static void flush_converter(text_source *source)
{
    const size_t room = 64;
    size_t unused = room;
    char *to = buffer_reserve(&source->text, room);
    (void)iconv(source->converter, NULL, NULL, &to, &unused);
    source->text.size += room - unused;
}

/* What cannot be converted becomes the byte FF, which no UTF-8 holds, so that its line is refused. */
static void convert(text_source *source)
{
    char *from = source->raw.data;
    size_t left = source->raw.size;
    while (left > 0) {
        const size_t room = 2 * left + 16;
        size_t unused = room;
        char *to = buffer_reserve(&source->text, room);
        const int problem = iconv(source->converter, &from, &left, &to, &unused) == (size_t)-1 ? errno : 0;
        source->text.size += room - unused;
        if (problem == EINVAL && !source->at_end)
            break;
        if (problem != 0 && problem != E2BIG) {
            const size_t unit = strstr(source->encoding, "-32") ? 4 : strstr(source->encoding, "-16") ? 2 : 1;
            const size_t skipped = unit < left ? unit : left;
            buffer_append_byte(&source->text, '\xff');
            from += skipped;
            left -= skipped;
        }
    }
    if (left > 0)
        memmove(source->raw.data, from, left);
    source->raw.size = left;
    if (source->at_end)
        flush_converter(source);
}

/* By the byte-order mark; or, since UTF-16 may lack one, by the zeros in its first two characters. */
static const char *guess_encoding(const buffer *bytes)
{
    static const struct {
        petal_slice mark;
        const char *name;
    } marks[] = {{SIGNATURE("\xff\xfe\0\0"), "UTF-32LE"},
                 {SIGNATURE("\0\0\xfe\xff"), "UTF-32BE"},
                 {SIGNATURE("\xff\xfe"), "UTF-16LE"},
                 {SIGNATURE("\xfe\xff"), "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (slice_starts_with(buffer_slice(bytes), marks[i].mark))
            return marks[i].name;
    const char *first = bytes->data;
    if (bytes->size >= 4 && first[0] && !first[1] && first[2] && !first[3])
        return "UTF-16LE";
    if (bytes->size >= 4 && !first[0] && first[1] && !first[2] && first[3])
        return "UTF-16BE";
    return NULL;
}

static petal_status start_converting(text_source *source, const char *encoding, petal_error *error)
{
    source->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)source->converter == -1)
        return fail_usage(error, "%s is no encoding that this system knows; \"iconv -l\" lists them",
                          format_quoted(petal_str(encoding)).text);
    source->encoding = encoding;
    source->converting = true;
    return PETAL_OK;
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
    TRY(decompressor_new(source->compression, source->name, source->descriptor, buffer_slice(&source->text),
                         &source->decompressor, error));
    TRY(read_signature(source, error));
    if (compression_of(buffer_slice(&source->text)))
        return fail_usage(error, "%s is compressed twice; pipe it through %s -dc, and give --format",
                          source->name, source->compression);
    return PETAL_OK;
}

/* Reads enough to tell the encoding, and drops a byte-order mark. */
static petal_status read_start(text_source *source, const char *encoding, petal_error *error)
{
    buffer *text = &source->text;
    TRY(read_first_bytes(source, error));
    if (source->any_bytes)
        return PETAL_OK;
    const char *advice = binary_format_advice(buffer_slice(text));
    if (advice)
        return fail_usage(error, "%s %s", source->name, advice);
    if (!encoding)
        encoding = guess_encoding(text);
    if (encoding && !source->encoding)
        TRY(start_converting(source, encoding, error));
    if (encoding) {
        (void)iconv(source->converter, NULL, NULL, NULL, NULL);
        buffer_append(&source->raw, buffer_slice(text));
        text->size = 0;
        convert(source);
    }
    if (slice_starts_with(buffer_slice(text), (petal_slice)SIGNATURE("\xef\xbb\xbf"))) {
        text->size -= 3;
        memmove(text->data, text->data + 3, text->size);
    }
    return PETAL_OK;
}

petal_status text_source_open(text_source *source, const char *path, const char *encoding, petal_error *error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    *source = (text_source){.name = is_stdin ? "standard input" : path,
                            .any_bytes = encoding && strcasecmp(encoding, "bytes") == 0,
                            .descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
                            .max_line = READ_SIZE,
                            .holding = true};
    struct stat info;
    if (source->descriptor < 0 || fstat(source->descriptor, &info) != 0)
        return fail_os(error, errno, "cannot open %s", source->name);
    source->origin = lseek(source->descriptor, 0, SEEK_CUR);
    source->seekable = S_ISREG(info.st_mode) && source->origin >= 0;
    if (source->seekable && info.st_size > source->origin)
        source->size = (uint64_t)(info.st_size - source->origin);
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
    if (source->encoding)
        convert(source);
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

void text_source_release(text_source *source)
{
    source->holding = false;
}

size_t text_source_held(const text_source *source)
{
    return source->next;
}

petal_status text_source_rewind(text_source *source, petal_error *error)
{
    decompressor_free(source->decompressor);
    source->decompressor = NULL;
    if (lseek(source->descriptor, source->origin, SEEK_SET) < 0)
        return fail_os(error, errno, "cannot read %s again", source->name);
    source->raw.size = source->text.size = 0;
    source->position = 0;
    text_source_restart(source);
    return read_start(source, source->encoding, error);
}
