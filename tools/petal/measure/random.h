/* A repeatable series of random numbers, so that the same command always gives the same figures. */
#ifndef COMMAND_MEASURE_RANDOM_H
#define COMMAND_MEASURE_RANDOM_H

#include <stdint.h>

/* Any state is a good seed. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = (*state * UINT64_C(6364136223846793005)) + UINT64_C(1442695040888963407);
    return ((*state ^ (*state >> 29)) * UINT64_C(0x2545f4914f6cdd1d) >> 11) % limit;
}

#endif
