/* Numbered items, and short ways to use a filter with them. */
#ifndef TESTS_BLOOM_ITEMS_H
#define TESTS_BLOOM_ITEMS_H

#include "base/slice.h"
#include "support/test.h"

#include <petal/bloom.h>

#define KINDS (PETAL_BLOOM_SCALABLE + 1)

/* The number as eight bytes. Good to the end of the enclosing block. */
#define ITEM(number) pt_slice(&(uint64_t){PT_LITTLE_64((uint64_t)(number))}, sizeof(uint64_t))

static inline petal_bloom *make(const petal_bloom_options *options)
{
    petal_bloom *filter = NULL;
    EXPECT_OK(petal_bloom_new(options, &filter, &error));
    return filter;
}

static inline void add_range(petal_bloom *filter, uint64_t first, uint64_t end)
{
    for (uint64_t i = first; i < end; i++)
        EXPECT_OK(petal_bloom_add(filter, ITEM(i), NULL, &error));
}

static inline uint64_t count_maybes(const petal_bloom *filter, uint64_t first, uint64_t end)
{
    uint64_t count = 0;
    for (uint64_t i = first; i < end; i++)
        count += petal_bloom_may_contain(filter, ITEM(i));
    return count;
}

static inline petal_bloom_info info_of(const petal_bloom *filter)
{
    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    EXPECT_OK(petal_bloom_get_info(filter, &info, &error));
    return info;
}

/* A checksum of all that the filter is. */
static inline uint64_t fingerprint(const petal_bloom *filter)
{
    petal_buffer bytes = {0};
    EXPECT_OK(petal_bloom_to_bytes(filter, &bytes, &error));
    const uint64_t checksum = pt_load_u64((const uint8_t *)bytes.data + bytes.size - 8);
    petal_buffer_free(&bytes);
    return checksum;
}

#endif
