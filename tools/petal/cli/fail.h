/* How the command fails. Its functions report as the library's do, by a status and a petal_error, and print
 * no error themselves: main prints the message as one line, and picks the exit status. */
#ifndef COMMAND_CLI_FAIL_H
#define COMMAND_CLI_FAIL_H

#include "system/compiler.h"

#include <petal/petal.h>

/* Returns a failure to the caller. Use it only where the function owns nothing. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const petal_status try_status = (call);                                                              \
        if (try_status != PETAL_OK)                                                                          \
            return try_status;                                                                               \
    } while (0)

typedef enum exit_status {
    EXIT_DONE = 0,
    EXIT_ABSENT = 1,  /* PETAL_NOT_FOUND, PETAL_CONFLICT. With no message, nothing is printed. */
    EXIT_USAGE = 2,   /* PETAL_INVALID, PETAL_EXISTS, PETAL_UNSUPPORTED */
    EXIT_IO = 3,      /* PETAL_IO, PETAL_NO_SPACE, PETAL_READ_ONLY, PETAL_NO_MEMORY, PETAL_TIMED_OUT */
    EXIT_DAMAGED = 4, /* PETAL_CORRUPT */
    EXIT_LOCKED = 5   /* PETAL_BUSY */
} exit_status;

exit_status exit_status_of(petal_status status);

void error_format(petal_error *error, petal_status status, const char *format, ...) PRINTF_LIKE(3);
void error_format_os(petal_error *error, int os_error, const char *format, ...) PRINTF_LIKE(3);

/* Put words before or after a message. They bring their own punctuation. */
void error_prepend(petal_error *error, const char *format, ...) PRINTF_LIKE(2);
void error_append(petal_error *error, const char *format, ...) PRINTF_LIKE(2);

/* Macros, so that the analyser can see which status comes back. A message names the cause and the way out. */
#define fail_with(error, status, ...) (error_format(error, status, __VA_ARGS__), (status))
#define fail_usage(error, ...) fail_with(error, PETAL_INVALID, __VA_ARGS__)

/* For a failed system call; appends the system's words. A path that names no file is bad input. */
#define fail_os(error, os_error, ...)                                                                        \
    (error_format_os(error, os_error, __VA_ARGS__), (error)->status == PETAL_OK ? PETAL_IO : (error)->status)

#endif
