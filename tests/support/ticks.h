/* A store's threads go by its disk's stopwatch, which stands still. So a test lets time pass, and never
 * sleeps. */
#ifndef TESTS_SUPPORT_TICKS_H
#define TESTS_SUPPORT_TICKS_H

#include "support/store.h"

/* Moves the stopwatch on by one tick of the scheduler, and wakes the threads. */
void store_begin_tick(const store *s);

/* The same, and returns once they have done all that is then due. True if the store is asleep. */
bool store_tick(const store *s);

/* Fails unless the condition holds within so many ticks. */
#define EXPECT_WITHIN_TICKS(s, most, condition)                                                              \
    for (int ticks = 0; !(condition); ticks++, store_tick(s))                                                \
    EXPECT(ticks < (most))

void store_await_sleep(const store *s);

#endif
