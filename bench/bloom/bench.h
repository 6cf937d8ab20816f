/* The filter benchmark's two tables, and what they share. */
#ifndef BENCH_BLOOM_BENCH_H
#define BENCH_BLOOM_BENCH_H

#include <petal/bloom.h>

void compare_speeds(size_t items);
void compare_hashes(void);

_Noreturn void give_up(const char *complaint);

static inline void require(bool holds, const char *complaint)
{
    if (!holds)
        give_up(complaint);
}

/* A different random-looking number for each number. */
uint64_t scramble(uint64_t number);

#endif
