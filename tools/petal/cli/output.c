#include "cli/output.h"

#include "cli/encoding.h"
#include "system/system.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    bool terminal, colour, hex, tuples;
    bool may_show_status, status_shown;
    int os_error; /* Of the first write that failed. */
    buffer scratch;
} output;

void output_init(void)
{
    static char stream_buffer[1 << 16];
    const char *no_colour = getenv("NO_COLOR");
    output.terminal = system_is_terminal(STDOUT_FILENO);
    output.colour = system_takes_escapes(STDOUT_FILENO) && !(no_colour && *no_colour);
    output.may_show_status = system_takes_escapes(STDERR_FILENO);
    setvbuf(stdout, stream_buffer, _IOFBF, sizeof stream_buffer);
}

void output_set_hex(bool hex)
{
    output.hex = hex;
}

bool output_is_hex(void)
{
    return output.hex;
}

void output_set_tuples(bool tuples)
{
    output.tuples = tuples;
}

bool output_has_tuples(void)
{
    return output.tuples;
}

bool output_is_terminal(void)
{
    return output.terminal;
}

static size_t width_of(int descriptor)
{
    const size_t width = system_terminal_width(descriptor);
    return width ? width : 80;
}

size_t output_width(void)
{
    return width_of(STDOUT_FILENO);
}

void output_status_line(const char *text)
{
    if (!output.may_show_status || (!*text && !output.status_shown))
        return;
    char line[512];
    snprintf(line, sizeof line, "\r%.*s\033[K", (int)width_of(STDERR_FILENO) - 1, text);
    (void)system_show(stderr, slice_of(line, strlen(line)));
    output.status_shown = *text != '\0';
}

static void record_outcome(bool written)
{
    if (!written && !output.os_error)
        output.os_error = errno ? system_write_error() : EIO;
}

void print_exact(petal_slice bytes)
{
    if (output.terminal)
        output_status_line("");
    if (bytes.size > 0)
        record_outcome(output.terminal ? system_show(stdout, bytes)
                                       : fwrite(bytes.data, 1, bytes.size, stdout) == bytes.size);
}

FORMAT_LIKE(1, 0)
static void print_list(const char *format, va_list list)
{
    if (!output.terminal) {
        record_outcome(vprintf(format, list) >= 0);
        return;
    }
    buffer text = {0};
    buffer_vprintf(&text, format, list);
    print_exact(buffer_slice(&text));
    buffer_deinit(&text);
}

void print(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    print_list(format, list);
    va_end(list);
}

static void print_encoded(petal_slice bytes, void (*encode)(buffer *, petal_slice))
{
    output.scratch.size = 0;
    encode(&output.scratch, bytes);
    print_exact(buffer_slice(&output.scratch));
}

void print_text(petal_slice bytes)
{
    if (output.terminal)
        print_encoded(bytes, escape_append);
    else
        print_exact(bytes);
}

void print_data(petal_slice bytes)
{
    if (output.hex)
        print_encoded(bytes, hex_append);
    else
        print_text(bytes);
}

const char *style_code(style look)
{
    static const char *const codes[] = {"\033[0m",  "\033[1m",  "\033[2m",  "\033[31m", "\033[32m",
                                        "\033[33m", "\033[34m", "\033[35m", "\033[36m"};
    return output.colour ? codes[look] : "";
}

void print_styled(style look, const char *format, ...)
{
    print("%s", style_code(look));
    va_list list;
    va_start(list, format);
    print_list(format, list);
    va_end(list);
    print("%s", style_code(STYLE_PLAIN));
}

petal_status output_check(petal_error *error)
{
    return output.os_error ? fail_os(error, output.os_error, "cannot write to standard output") : PETAL_OK;
}

petal_status output_flush(petal_error *error)
{
    record_outcome(fflush(stdout) == 0 && !ferror(stdout));
    return output_check(error);
}

void note(const char *format, ...)
{
    char words[4096];
    va_list list;
    va_start(list, format);
    vsnprintf(words, sizeof words, format, list);
    va_end(list);

    /* Backslashes stay as they are, since parts of the line may have been escaped already. */
    buffer line = {0};
    for (const char *rest = words; *rest;) {
        const size_t length = strcspn(rest, "\\");
        const size_t backslashes = strspn(rest + length, "\\");
        escape_append(&line, slice_of(rest, length));
        buffer_append(&line, slice_of(rest + length, backslashes));
        rest += length + backslashes;
    }
    output_status_line("");
    record_outcome(fflush(stdout) == 0);
    buffer_append_byte(&line, '\n');
    (void)system_show(stderr, buffer_slice(&line));
    buffer_deinit(&line);
}
