/* All that the library asks of a compiler beyond C11. GCC and Clang have a built-in for each. Any other
 * compiler gets plain C, which a test asks for here with PT_PLAIN_C. */
#ifndef PT_BASE_COMPILER_H
#define PT_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if (defined(__GNUC__) || defined(__clang__)) && !defined(PT_PLAIN_C)

#define PT_MUST_USE __attribute__((warn_unused_result))
#define PT_NO_INLINE __attribute__((noinline))
#define PT_ALWAYS_INLINE __attribute__((always_inline))
#define PT_LIKELY(condition) __builtin_expect(condition, true)
#define PT_UNLIKELY(condition) __builtin_expect(condition, false)
#define PT_PREFETCH(address) __builtin_prefetch(address)
#define PT_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)

/* The first two are not for 0. */
#define pt_trailing_zeros(word) ((unsigned)__builtin_ctzll(word))
#define pt_leading_zeros(word) ((unsigned)__builtin_clzll(word))
#define pt_count_ones(word) ((unsigned)__builtin_popcountll(word))
#define pt_parity(word) ((unsigned)__builtin_parityll(word))
#define pt_swap_32(word) __builtin_bswap32(word)
#define pt_swap_64(word) __builtin_bswap64(word)

/* Whether the result does not fit. If it does, it is in `*out`. */
#define pt_add_overflows_i64(a, b, out) __builtin_add_overflow(a, b, out)
#define pt_multiply_overflows_size(a, b, out) __builtin_mul_overflow(a, b, out)

#ifdef __SIZEOF_INT128__
#define pt_multiply_high(a, b) ((uint64_t)(__extension__(unsigned __int128)(a) * (b) >> 64))
#endif

#if defined(__x86_64__) || defined(__i386__)
#define pt_spin_hint() __builtin_ia32_pause()
#elif defined(__aarch64__)
#define pt_spin_hint() __asm__ volatile("yield")
#endif

/* Asking the processor needs a runtime that not all toolchains for those two systems link. */
#if defined(__x86_64__) && !defined(_MSC_VER) && !defined(__APPLE__)
#define PT_AVX2 __attribute__((target("avx2")))
#define pt_has_avx2() __builtin_cpu_supports("avx2")
#endif

#else

#define PT_MUST_USE
#define PT_NO_INLINE
#define PT_ALWAYS_INLINE
#define PT_LIKELY(condition) (condition)
#define PT_UNLIKELY(condition) (condition)
#define PT_PREFETCH(address) ((void)(address))
#define PT_PREFETCH_TO_WRITE(address) ((void)(address))

static inline unsigned pt_count_ones(uint64_t word)
{
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (unsigned)(word * UINT64_C(0x0101010101010101) >> 56);
}

static inline unsigned pt_trailing_zeros(uint64_t word)
{
    return pt_count_ones(~word & (word - 1));
}

static inline unsigned pt_leading_zeros(uint64_t word)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        word |= word >> shift;
    return pt_count_ones(~word);
}

static inline unsigned pt_parity(uint64_t word)
{
    return pt_count_ones(word) & 1;
}

static inline uint32_t pt_swap_32(uint32_t word)
{
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

static inline uint64_t pt_swap_64(uint64_t word)
{
    return (uint64_t)pt_swap_32((uint32_t)word) << 32 | pt_swap_32((uint32_t)(word >> 32));
}

static inline bool pt_add_overflows_i64(int64_t a, int64_t b, int64_t *out)
{
    const bool overflows = b < 0 ? a < INT64_MIN - b : a > INT64_MAX - b;
    *out = overflows ? 0 : a + b;
    return overflows;
}

static inline bool pt_multiply_overflows_size(size_t a, size_t b, size_t *out)
{
    *out = a * b;
    return b && a > SIZE_MAX / b;
}

#endif

#ifndef pt_spin_hint
#define pt_spin_hint() ((void)0)
#endif

/* The top half of the product of two 64-bit numbers. */
#ifndef pt_multiply_high
static inline uint64_t pt_multiply_high(uint64_t a, uint64_t b)
{
    const uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    const uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    const uint64_t other = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
}
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define PT_LITTLE_32(value) pt_swap_32(value)
#define PT_LITTLE_64(value) pt_swap_64(value)
#else
#define PT_LITTLE_32(value) (value)
#define PT_LITTLE_64(value) (value)
#endif

/* Has the arguments checked against a format. `first` is 0 if they come as a va_list. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PT_FORMAT(format_index, first) __attribute__((format(gnu_printf, format_index, first)))
#elif defined(__GNUC__)
#define PT_FORMAT(format_index, first) __attribute__((format(printf, format_index, first)))
#else
#define PT_FORMAT(format_index, first)
#endif
#define PT_PRINTF(format_index) PT_FORMAT(format_index, (format_index) + 1)

/* Runs `statement`, and then `cleanup(pointer)`, also if a C++ exception passes. With GCC or Clang, the file
 * needs -fexceptions. */
#ifdef _MSC_VER
#define PT_FINALLY(statement, cleanup_function, pointer)                                                     \
    __try {                                                                                                  \
        statement;                                                                                           \
    } __finally {                                                                                            \
        cleanup_function(pointer);                                                                           \
    }
#else
typedef struct pt_cleanup {
    void (*run)(void *pointer);
    void *pointer;
} pt_cleanup;

/* Unless it knows that a cleanup cannot throw, Clang adds a call to abort. */
__attribute__((nothrow)) static inline void pt_cleanup_run(const pt_cleanup *cleanup)
{
    cleanup->run(cleanup->pointer);
}

#define PT_FINALLY(statement, cleanup_function, pointer)                                                     \
    do {                                                                                                     \
        __attribute__((cleanup(pt_cleanup_run), unused))                                                     \
        const pt_cleanup pending = {cleanup_function, pointer};                                              \
        statement;                                                                                           \
    } while (0)
#endif

#endif
