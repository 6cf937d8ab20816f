/* The false-positive rates of Bloom filters, for m bits, n keys and k probes.
 *
 * A filter's rate is its share of set bits to the power k. That share depends on which keys it was given, so
 * two filters of one shape differ: hardly at all when they are large, severalfold when they are tiny. */
#ifndef PT_FILTER_MATHS_H
#define PT_FILTER_MATHS_H

#include <stdint.h>

#define PT_LN_2 0.693147180559945309417

/* How a figure varies from one set of keys to another. */
typedef struct pt_spread {
    double mean;
    double deviation;
} pt_spread;

/* (1 - e^(-kn/m))^k. */
double pt_textbook_rate(double bits, double keys, uint32_t probes);

/* The share of `bits` that is set after `throws` random positions have been. */
pt_spread pt_fill(double bits, double throws);

/* The rate of a blocked filter. It is above the textbook's because some lines get more keys than others, and
 * a crowded line loses more than an empty one gains. */
pt_spread pt_blocked_rate(uint64_t lines, uint64_t keys, uint32_t probes);

#endif
