/* Errors, in the core's manner. This library sees only the core's public headers, so it words its own.
 *
 * Inside the library `error` is never NULL: a public call works on one of its own, and ends
 * with pt_report. */
#ifndef PT_REPLICA_FAIL_H
#define PT_REPLICA_FAIL_H

#include <petal/replica.h>

/* To the letter as in the core, since tests see both. */
#define PT_MUST_USE __attribute__((warn_unused_result))
#define PT_FORMAT(format_index, first) __attribute__((format(printf, format_index, first)))
#define PT_PRINTF(format_index) PT_FORMAT(format_index, (format_index) + 1)

#ifdef PT_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define PT_ASSERT(condition) assert(condition)
#else
#define PT_ASSERT(condition) ((void)(0 && (condition)))
#endif

/* Returns a failure to the caller. Use it only where the function owns nothing. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const petal_status try_status = (call);                                                              \
        if (try_status != PETAL_OK)                                                                          \
            return try_status;                                                                               \
    } while (0)

void pt_fail_format(petal_error *error, petal_status status, const char *format, ...) PT_PRINTF(3);
void pt_fail_format_os(petal_error *error, const char *format, ...) PT_PRINTF(2);

/* Macros, so that the analyser can see that they fail. The arguments of pt_fail may include the error's own
 * message. pt_fail_os takes the cause from errno. */
#define pt_fail(error, status, ...) (pt_fail_format(error, status, __VA_ARGS__), (petal_status)(status))
#define pt_fail_os(error, ...)                                                                               \
    (pt_fail_format_os(error, __VA_ARGS__),                                                                  \
     (petal_status)((error)->status == PETAL_NO_SPACE ? PETAL_NO_SPACE : PETAL_IO))
#define pt_fail_no_memory(error) pt_fail(error, PETAL_NO_MEMORY, "out of memory")
#define pt_fail_null(error, argument) pt_fail(error, PETAL_INVALID, "%s is NULL", argument)

/* Ends a public call. A success leaves the caller's error untouched. */
static inline petal_status pt_report(petal_error *error, petal_status status, const petal_error *own)
{
    if (error && status != PETAL_OK)
        *error = *own;
    return status;
}

#endif
