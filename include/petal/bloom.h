/* Bloom filters on their own, with no store. A filter remembers a set of items in a few bits each, and
 * answers "surely not in the set" or "maybe". It never says no to an item that it holds. It says maybe to a
 * share of all other items: its false positive rate, here called the error rate.
 *
 *     petal_bloom *seen;
 *     if (petal_bloom_new(PETAL_BLOOM(.capacity = 1000000, .error_rate = 0.01), &seen, &error) != PETAL_OK)
 *         return fail(error.message);
 *     petal_bloom_add(seen, petal_str("apple"), NULL, NULL);
 *     petal_bloom_may_contain(seen, petal_str("apple"));     true
 *     petal_bloom_may_contain(seen, petal_str("cherry"));    false, 99 times in 100 or more
 *     petal_bloom_free(seen);
 *
 * The rules of petal.h on errors, options and memory hold here too, and these:
 *
 * Items     An item is any bytes, of any size. The filter keeps no copy, and cannot list its items.
 * Threads   Any number of threads may use a filter through a const pointer at once. A call that takes a
 *           pointer without const needs the filter to itself. */
#ifndef PETAL_BLOOM_H
#define PETAL_BLOOM_H

#include <petal/petal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A call that exceeds a limit gives PETAL_INVALID. */
#define PETAL_BLOOM_MAX_BITS (UINT64_C(1) << 48)
#define PETAL_BLOOM_MAX_PROBES 64 /* A blocked filter makes at most 32. */
#define PETAL_BLOOM_MIN_RATE 1e-15

/* ---- Making a filter ---- */

typedef struct petal_bloom petal_bloom;

/* Each comment starts with the bits per item needed for a rate of 1%. Later releases may append kinds. */
typedef enum petal_bloom_kind {
    /* 9.6. Each item sets a few bits anywhere in one array, as in the textbooks. */
    PETAL_BLOOM_CLASSIC = 0,
    /* 9.9. An item's bits share one cache line, which makes it the fastest. The lower the rate, the more that
     * costs: at 1 in a million, a third more memory than classic. */
    PETAL_BLOOM_BLOCKED,
    /* 38. A 4-bit counter in place of each bit, so that items can be removed. */
    PETAL_BLOOM_COUNTING,
    /* 12. Classic, plus a map of the regions in which items collided. Most items can be removed. */
    PETAL_BLOOM_DELETABLE,
    /* 13 and up. Adds a larger stage whenever it is full, and keeps its rate however many items come. */
    PETAL_BLOOM_SCALABLE
} petal_bloom_kind;

/* A filter's size comes from .capacity or .bits, so one of them is needed; the rest is worked out:
 *
 *     given                   worked out
 *     capacity, error_rate    the fewest bits that meet the rate
 *     capacity                the same, for a rate of 1%
 *     bits, error_rate        the capacity at that rate
 *     bits, capacity          the rate at that capacity
 *     bits, probes            the capacity at which half the bits are set, and the rate then
 *     bits                    the capacity at a rate of 1%
 *     all three               nothing: PETAL_INVALID if the bits are too few
 *
 * Sizes allow for bad luck with the items, so at capacity 9,999 filters in 10,000 are within the rate.
 * A small filter therefore gets more bits than the textbook formula gives. For a scalable filter, capacity,
 * bits and probes are those of its first stage. */
typedef struct petal_bloom_options {
    uint64_t struct_size;
    uint64_t capacity; /* How many different items it is to hold. More may be added, at a worse rate. */
    double error_rate; /* A fraction below 1: 0.01 is 1%. */
    uint64_t bits;     /* Counting: counters. Blocked: rounded up to a multiple of 512. */
    /* Filters with different seeds make independent mistakes, and cannot be merged. The hash is not
     * cryptographic: no seed makes a filter safe from someone who picks items to fool it. */
    uint64_t seed;
    petal_bloom_kind kind;
    uint32_t probes; /* Bits for each item; by default the number that gives the lowest rate. */
    /* Deletable only: the bits in a region; by default 4, with which 9 in 10 items of a full 1% filter can be
     * removed. Each region takes one more bit. */
    uint32_t region_bits;
    uint32_t growth; /* Scalable only: each stage's capacity over the last's; 2 to 16, by default 2. */
} petal_bloom_options;

#define PETAL_BLOOM(...) (&(petal_bloom_options){.struct_size = sizeof(petal_bloom_options), __VA_ARGS__})
PETAL_API void petal_bloom_options_init(petal_bloom_options *options, size_t size);

PETAL_API petal_status petal_bloom_new(const petal_bloom_options *options, petal_bloom **out,
                                       petal_error *error);
PETAL_API void petal_bloom_free(petal_bloom *filter);

/* Makes the filter as it was when new. */
PETAL_API void petal_bloom_clear(petal_bloom *filter);

/* ---- Adding, querying and removing ---- */

/* `was_new`, which may be NULL, is the opposite of what petal_bloom_may_contain would have said just before:
 * so true is certain, and false is wrong at the error rate. Given good arguments only a scalable filter can
 * fail, when it cannot grow, and is then unchanged.
 *
 * Adding an item again counts it again in a counting filter, makes it unremovable in a deletable one, and
 * changes nothing in the others. */
PETAL_API petal_status petal_bloom_add(petal_bloom *filter, petal_slice item, bool *was_new,
                                       petal_error *error);

/* False means surely absent. A bad argument gives true. */
PETAL_API bool petal_bloom_may_contain(const petal_bloom *filter, petal_slice item);

/* The same as one call for each item in turn, but faster, since the cache misses overlap. `results` has
 * `count` elements, and so has `was_new` unless it is NULL. After a failure, some of the items may have been
 * added. */
PETAL_API petal_status petal_bloom_add_many(petal_bloom *filter, size_t count, const petal_slice *items,
                                            bool *was_new, petal_error *error);
PETAL_API petal_status petal_bloom_may_contain_many(const petal_bloom *filter, size_t count,
                                                    const petal_slice *items, bool *results,
                                                    petal_error *error);

/* Undoes one petal_bloom_add, in a counting or deletable filter; any other kind gives PETAL_INVALID.
 *
 * Remove only what you added. A filter cannot tell its false positives from its items, and removing one of
 * them takes bits from real items, which then test absent.
 *
 * `removed`, which may be NULL, is false if nothing changed: the item is surely absent, or each of its bits
 * is stuck and it will test "maybe" for good. A counter sticks once it reaches 15, and a deletable filter's
 * bit once two items have collided in its region. */
PETAL_API petal_status petal_bloom_remove(petal_bloom *filter, petal_slice item, bool *removed,
                                          petal_error *error);

/* Adds all that `other` holds to `filter`. Both must have the same kind, seed and shape, as filters made from
 * the same options do. If not, the error names the difference and nothing changes. Size them for the union,
 * or the result is overfull.
 *
 * A scalable filter takes over the other's stages where its own have no room, so its rate can reach the sum
 * of the two. If that fails, it keeps its own items and may have some of the other's. */
PETAL_API petal_status petal_bloom_merge(petal_bloom *filter, const petal_bloom *other, petal_error *error);

/* ---- To and from bytes ----
 *
 * The bytes carry a version and a checksum, and mean the same on every machine and to every later release. */

/* Replaces the buffer's contents. */
PETAL_API petal_status petal_bloom_to_bytes(const petal_bloom *filter, petal_buffer *out, petal_error *error);

/* Copies the bytes, which need not be trusted. Gives PETAL_CORRUPT if they are damaged or not a filter, and
 * PETAL_UNSUPPORTED if they need a later release. */
PETAL_API petal_status petal_bloom_from_bytes(petal_slice bytes, petal_bloom **out, petal_error *error);

/* ---- Figures ---- */

/* Set it up with petal_bloom_info_init. For a scalable filter, capacity, bits, bytes, items and current_rate
 * cover all the stages so far, and probes is the last stage's. */
typedef struct petal_bloom_info {
    uint64_t struct_size;

    /* The options, with none left "default". */
    uint64_t capacity;
    double error_rate;
    uint64_t bits;
    uint64_t seed;
    petal_bloom_kind kind;
    uint32_t probes;
    uint32_t region_bits;
    uint32_t growth;

    uint64_t bytes; /* Of its bits, counters and region map. petal_bloom_to_bytes adds 56, and 16 a stage. */
    /* Different items, estimated from the fill. If every bit is set, there may be any number more. */
    uint64_t items;
    double fill;  /* The share of bits that is set: about a half at capacity. */
    double stuck; /* The share of bits that petal_bloom_remove can no longer clear, if the kind has it. */
    double current_rate; /* The chance that an absent item tests "maybe" now. */
    uint32_t stages;     /* 1 unless scalable. */
    bool overfull;       /* The current rate is above the error rate: make a larger filter. */
    uint8_t reserved[3];
} petal_bloom_info;

PETAL_API void petal_bloom_info_init(petal_bloom_info *info, size_t size);

/* Counts the set bits, so it takes time in proportion to the filter's size. */
PETAL_API petal_status petal_bloom_get_info(const petal_bloom *filter, petal_bloom_info *info,
                                            petal_error *error);

/* The figures of the empty filter that petal_bloom_new would make, without making it. */
PETAL_API petal_status petal_bloom_plan(const petal_bloom_options *options, petal_bloom_info *info,
                                        petal_error *error);

/* "classic", "blocked" and so on. The text is static. NULL past the last kind. */
PETAL_API const char *petal_bloom_kind_name(petal_bloom_kind kind);

/* ---- Looking inside ----
 *
 * For drawing a filter. Stages are numbered from 0, oldest first. */

/* As petal_bloom_get_info, of one stage alone. PETAL_NOT_FOUND past the last. */
PETAL_API petal_status petal_bloom_get_stage_info(const petal_bloom *filter, uint32_t stage,
                                                  petal_bloom_info *info, petal_error *error);

/* Gives the bit that each of an item's probes tests, and returns how many there are: 0 for a bad argument.
 * Two probes may meet the same bit. */
PETAL_API uint32_t petal_bloom_positions(const petal_bloom *filter, uint32_t stage, petal_slice item,
                                         uint64_t positions[PETAL_BLOOM_MAX_PROBES]);

/* A bit, or a counter's value; 0 for a bad argument. `stuck` may be NULL, and is as
 * for petal_bloom_remove. */
PETAL_API uint32_t petal_bloom_cell(const petal_bloom *filter, uint32_t stage, uint64_t position,
                                    bool *stuck);

/* ---- The textbook's maths ---- */

/* The four terms of p = (1 - e^(-kn/m))^k. */
typedef struct petal_bloom_formula {
    uint64_t items;    /* n */
    uint64_t bits;     /* m */
    uint64_t probes;   /* k */
    double error_rate; /* p */
} petal_bloom_formula;

/* Fills in the terms that are zero, and changes no other. It needs two or three, with items or bits among
 * them. From two, it takes k = (m/n) ln 2, the best number, which it rounds; from n, m and p it finds the
 * fewest probes that will do. The formula is exact only for huge classic filters: petal_bloom_plan has real
 * sizes. */
PETAL_API petal_status petal_bloom_solve(petal_bloom_formula *formula, petal_error *error);

#ifdef __cplusplus
}
#endif

#endif
