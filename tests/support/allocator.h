/* The tests' allocator, linked in place of the library's. It counts, and fails when told to. */
#ifndef TESTS_SUPPORT_ALLOCATOR_H
#define TESTS_SUPPORT_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

/* Fails the nth allocation from now, counted from 1, and with `persist` every later one too. 0 fails none. */
void allocator_fail_at(uint64_t nth, bool persist);
uint64_t allocator_failures(void); /* Since allocator_fail_at. */

uint64_t allocator_calls(void);
uint64_t allocator_live_bytes(void);
uint64_t allocator_take_peak_bytes(void); /* The most that was live since the last call. */

#endif
