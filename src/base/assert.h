/* Assertions are for our own bugs. Disk bytes, system results and callers' arguments never reach one.
 *
 * A release never aborts its host, so they are on only with the CMake option PETAL_ASSERTIONS, whatever
 * NDEBUG says. Otherwise the condition is still compiled, and never evaluated. */
#ifndef PT_BASE_ASSERT_H
#define PT_BASE_ASSERT_H

#ifdef PT_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define PT_ASSERTING 1
#define PT_ASSERT(condition) assert(condition)
#else
#define PT_ASSERTING 0
#define PT_ASSERT(condition) ((void)(0 && (condition)))
#endif

#endif
