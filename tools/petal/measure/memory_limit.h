/* Refuses work that cannot fit in memory before it starts, since the alternative is minutes of work and then
 * an allocation that fails, or the kernel's killer. */
#ifndef COMMAND_MEASURE_MEMORY_LIMIT_H
#define COMMAND_MEASURE_MEMORY_LIMIT_H

#include "cli/fail.h"

typedef struct memory_limit {
    uint64_t bytes;
    const char *source; /* As in "ulimit -v". */
} memory_limit;

/* The least of the machine's memory, the control group's limit, the process's limits and its address space.
 */
memory_limit memory_limit_now(void);

/* `what` names the request, as in "5,000 keys", and `way_out` says how to ask for less. */
petal_status memory_limit_check(memory_limit limit, double bytes, const char *what, const char *way_out,
                                petal_error *error);

#endif
