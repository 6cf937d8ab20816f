/* Errors. The origin states the fact, and each layer above adds what it alone knows:
 *
 *   loading the filter: db/000042.sst: block at offset 81920: bad checksum
 *
 * Every function here accepts a NULL error, and returns the status so that callers can return it. */
#ifndef PT_BASE_ERROR_H
#define PT_BASE_ERROR_H

#include "base/assert.h"
#include "base/compiler.h"

#include <petal/petal.h>

/* Returns a failure to the caller. Use it only where the function owns nothing. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const petal_status try_status = (call);                                                              \
        if (try_status != PETAL_OK)                                                                          \
            return try_status;                                                                               \
    } while (0)

void pt_error_format(petal_error *error, petal_status status, const char *format, ...) PT_PRINTF(3);
void pt_error_prepend(petal_error *error, petal_status status, const char *format, ...) PT_PRINTF(3);

/* These two are macros so that the compiler and the analyser can see which status comes back. `status` is
 * evaluated twice. pt_error_wrap puts its words before a failure's message, and passes PETAL_OK through. */
#define pt_error_set(error, status, ...) (pt_error_format(error, status, __VA_ARGS__), (status))
#define pt_error_wrap(error, status, ...) (pt_error_prepend(error, status, __VA_ARGS__), (status))

void pt_error_format_os(petal_error *error, int os_error, const char *format, ...) PT_PRINTF(3);
petal_status pt_status_of_errno(int os_error);

/* For a failed system call: picks the status from errno, and appends the system's words to the message. */
#define pt_error_os(error, os_error, ...)                                                                    \
    (pt_error_format_os(error, os_error, __VA_ARGS__), pt_failure(pt_status_of_errno(os_error)))

/* The same status, in a form that the analyser knows to be no success. */
static inline petal_status pt_failure(petal_status status)
{
    return status == PETAL_OK ? PETAL_IO : status;
}

/* For a failure that changes nothing for the caller. Say why beside it. */
static inline void pt_ignore(petal_status status)
{
    (void)status;
}

static inline petal_status pt_error_no_memory(petal_error *error)
{
    return pt_error_set(error, PETAL_NO_MEMORY, "out of memory");
}

static inline petal_status pt_error_null(petal_error *error, const char *argument)
{
    return pt_error_set(error, PETAL_INVALID, "%s is NULL", argument);
}

/* Ends a public call that may get past failures on its way. It works on a zeroed error of its own, so that a
 * success leaves the caller's untouched. */
static inline petal_status pt_error_report(petal_error *error, petal_status status, const petal_error *own)
{
    if (error && status != PETAL_OK && own->status != PETAL_OK)
        *error = *own;
    return status;
}

/* Hands a failure that was recorded earlier, or on another thread, to a caller. */
static inline petal_status pt_error_copy(petal_error *error, const petal_error *source)
{
    if (error)
        *error = *source;
    return source->status;
}

#endif
