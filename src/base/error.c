#include "base/error.h"

#include "base/runtime.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Appends text. What does not fit is cut from the middle, since the end of a message names the cause. */
static void append(petal_error *error, const char *separator, const char *text)
{
    static const char cut[] = "...";
    const size_t room = sizeof error->message - 1;
    const size_t head = strlen(error->message);
    char joined[3 * sizeof error->message];
    const int length = snprintf(joined, sizeof joined, "%s%s%s", error->message, head ? separator : "", text);
    if (length < 0)
        return;
    if ((size_t)length <= room) {
        memcpy(error->message, joined, (size_t)length + 1);
        return;
    }
    const size_t kept = room / 3;
    const size_t tail = room - kept - (sizeof cut - 1);
    memcpy(error->message, joined, kept);
    memcpy(error->message + kept, cut, sizeof cut - 1);
    memcpy(error->message + room - tail, joined + strlen(joined) - tail, tail + 1);
}

PT_FORMAT(2, 0) static void start(petal_error *error, const char *format, va_list arguments)
{
    char text[2 * sizeof error->message];
    if (vsnprintf(text, sizeof text, format, arguments) < 0)
        text[0] = '\0';
    /* A path may hold any byte, and a message must stay one harmless line. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    error->message[0] = '\0';
    append(error, "", text);
}

void pt_error_format(petal_error *error, petal_status status, const char *format, ...)
{
    if (!error)
        return;
    error->status = status;
    error->os_error = 0;
    va_list arguments;
    va_start(arguments, format);
    start(error, format, arguments);
    va_end(arguments);
}

void pt_error_prepend(petal_error *error, petal_status status, const char *format, ...)
{
    if (!error || status == PETAL_OK || status == PETAL_NOT_FOUND)
        return;
    const petal_error cause = *error;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    start(error, format, arguments);
    va_end(arguments);
    append(error, ": ", cause.message);
}

petal_status pt_status_of_errno(int os_error)
{
    if (os_error == ENOSPC || os_error == PT_EDQUOT || os_error == EFBIG)
        return PETAL_NO_SPACE;
    return os_error == ENOMEM ? PETAL_NO_MEMORY : os_error == EROFS ? PETAL_READ_ONLY : PETAL_IO;
}

void pt_error_format_os(petal_error *error, int os_error, const char *format, ...)
{
    if (!error)
        return;
    error->status = pt_status_of_errno(os_error);
    error->os_error = os_error;
    va_list arguments;
    va_start(arguments, format);
    start(error, format, arguments);
    va_end(arguments);

    char words[128] = "unknown error";
    append(error, ": ", pt_runtime_describe(os_error, words, sizeof words));
}

const char *petal_status_name(petal_status status)
{
    static const char *const names[] = {
        "ok",       "not found", "already exists", "invalid argument", "out of memory", "I/O error",
        "no space", "damaged",   "busy",           "read-only",        "unsupported",   "conflict",
        "timed out"};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
