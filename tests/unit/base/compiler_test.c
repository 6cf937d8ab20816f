/* The plain C that other compilers get, against this one's built-ins. */
#define PT_PLAIN_C
#include "base/compiler.h"

#include "base/hash.h"
#include "support/test.h"

START_TEST(plain_c_gives_what_the_built_ins_do)
{
    for (uint64_t i = 1; i < 20000; i++) {
        const uint64_t a = (pt_mix(i) | 1) << (i % 64) >> (i / 64 % 64) | UINT64_C(1) << (i % 61);
        const uint64_t b = pt_mix(a) >> (i % 67 % 64);
        EXPECT(pt_trailing_zeros(a) == (unsigned)__builtin_ctzll(a));
        EXPECT(pt_leading_zeros(a) == (unsigned)__builtin_clzll(a));
        EXPECT(pt_count_ones(b) == (unsigned)__builtin_popcountll(b));
        EXPECT(pt_parity(b) == (unsigned)__builtin_parityll(b));
        EXPECT(pt_swap_64(a) == __builtin_bswap64(a));

        int64_t sum = 0, true_sum = 0;
        const bool sum_overflows = __builtin_add_overflow((int64_t)a, (int64_t)b, &true_sum);
        EXPECT(pt_add_overflows_i64((int64_t)a, (int64_t)b, &sum) == sum_overflows);
        EXPECT(sum_overflows || sum == true_sum);
        size_t product = 0, true_product = 0;
        const bool overflows = __builtin_mul_overflow((size_t)a, (size_t)b, &true_product);
        EXPECT(pt_multiply_overflows_size((size_t)a, (size_t)b, &product) == overflows &&
               product == true_product);
#ifdef __SIZEOF_INT128__
        EXPECT(pt_multiply_high(a, b) == (uint64_t)((__uint128_t)a * b >> 64));
#endif
    }
    EXPECT(pt_multiply_high(UINT64_MAX, UINT64_MAX) == UINT64_MAX - 1);
}
END_TEST

TEST_SUITE(plain_c_gives_what_the_built_ins_do)
