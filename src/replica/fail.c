#include "replica/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Paths and the servers' words could hold anything, and a message is one line of text. */
static void set_message(petal_error *error, petal_status status, const char *format, va_list arguments)
    PT_FORMAT(3, 0);

static void set_message(petal_error *error, petal_status status, const char *format, va_list arguments)
{
    petal_error made = {.status = status};
    (void)vsnprintf(made.message, sizeof made.message, format, arguments);
    for (char *c = made.message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    *error = made;
}

void pt_fail_format(petal_error *error, petal_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(error, status, format, arguments);
    va_end(arguments);
}

void pt_fail_format_os(petal_error *error, const char *format, ...)
{
    const int os_error = errno;
    va_list arguments;
    va_start(arguments, format);
    set_message(error, PETAL_IO, format, arguments);
    va_end(arguments);
    pt_fail_format(error, os_error == ENOSPC || os_error == EDQUOT ? PETAL_NO_SPACE : PETAL_IO, "%s: %s",
                   error->message, strerror(os_error));
    error->os_error = os_error;
}
