#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

void give_up(const char *complaint)
{
    fprintf(stderr, "bloom-bench: %s\n", complaint);
    exit(EXIT_FAILURE);
}

uint64_t scramble(uint64_t number)
{
    return XXH64(&number, sizeof number, 0);
}

int main(int count, char **words)
{
    const bool speeds = count == 1 || (count <= 3 && strcmp(words[1], "speed") == 0);
    const bool hashes = count == 1 || (count == 2 && strcmp(words[1], "hashes") == 0);
    require(speeds || hashes, "usage: bloom-bench [speed [ITEMS] | hashes]");
    char *end = NULL;
    const unsigned long long items = strtoull(count == 3 ? words[2] : "10000000", &end, 10);
    require(!*end && items >= 1000 && items <= 200000000, "libbloom takes from 1000 to 200000000 items");
    if (speeds)
        compare_speeds((size_t)items);
    if (hashes)
        compare_hashes();
    return EXIT_SUCCESS;
}
