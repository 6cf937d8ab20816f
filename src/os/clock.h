/* A stopwatch. The time of day, which decides expiry, comes from the VFS. */
#ifndef PT_OS_CLOCK_H
#define PT_OS_CLOCK_H

#include <stdint.h>

/* Nanoseconds since some fixed moment. */
uint64_t pt_stopwatch(void);

#endif
