#include "cli/fail.h"

#include "system/system.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE sizeof(((petal_error *)NULL)->message)

exit_status exit_status_of(petal_status status)
{
    switch (status) {
    case PETAL_OK:
        return EXIT_DONE;
    case PETAL_NOT_FOUND:
    case PETAL_CONFLICT:
        return EXIT_ABSENT;
    case PETAL_INVALID:
    case PETAL_EXISTS:
    case PETAL_UNSUPPORTED:
        return EXIT_USAGE;
    case PETAL_CORRUPT:
        return EXIT_DAMAGED;
    case PETAL_BUSY:
        return EXIT_LOCKED;
    default:
        return EXIT_IO;
    }
}

/* Puts formatted words between two texts. What does not fit is cut from near the start, where the paths are,
 * since the end names the cause and the way out. */
FORMAT_LIKE(4, 0)
static void compose(petal_error *error, const char *before, const char *after, const char *format,
                    va_list list)
{
    char words[16 * MESSAGE_SIZE];
    char whole[sizeof words + 2 * MESSAGE_SIZE];
    vsnprintf(words, sizeof words, format, list);
    snprintf(whole, sizeof whole, "%s%s%s", before, words, after);
    const size_t length = strlen(whole);
    if (length >= MESSAGE_SIZE) {
        const size_t head = MESSAGE_SIZE / 5;
        const size_t tail = MESSAGE_SIZE - head - 3;
        memset(whole + head, '.', 3);
        memmove(whole + head + 3, whole + length + 1 - tail, tail);
    }
    memcpy(error->message, whole, strlen(whole) + 1);
}

void error_format(petal_error *error, petal_status status, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    compose(error, "", "", format, list);
    va_end(list);
    error->status = status;
    error->os_error = 0;
}

void error_format_os(petal_error *error, int os_error, const char *format, ...)
{
    char cause[128];
    snprintf(cause, sizeof cause, ": %s", strerror(os_error));
    va_list list;
    va_start(list, format);
    compose(error, "", cause, format, list);
    va_end(list);
    error->os_error = os_error;
    if (os_error == ENOENT || os_error == EISDIR || os_error == ENOTDIR || os_error == ENAMETOOLONG)
        error->status = PETAL_INVALID;
    else
        error->status = os_error == ENOSPC || os_error == EDQUOT ? PETAL_NO_SPACE : PETAL_IO;
}

void error_prepend(petal_error *error, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    compose(error, "", error->message, format, list);
    va_end(list);
}

void error_append(petal_error *error, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    compose(error, error->message, "", format, list);
    va_end(list);
}
