#include "table/expiry.h"

#include "base/bytes.h"

static unsigned bucket_of(uint64_t seconds)
{
    if (seconds < 4)
        return (unsigned)seconds;
    const unsigned shift = 61 - pt_leading_zeros(seconds); /* Leaves the top three bits: 4 to 7. */
    return 4 * shift + (unsigned)(seconds >> shift);
}

void pt_expiry_add(pt_expiry_histogram *histogram, uint64_t expires_at, uint64_t bytes)
{
    const unsigned i = bucket_of(expires_at > histogram->now ? expires_at - histogram->now : 0);
    histogram->buckets[i].bytes += bytes;
    histogram->buckets[i].latest = PT_MAX(histogram->buckets[i].latest, expires_at);
}

uint64_t pt_expiry_time_of(const pt_expiry_histogram *histogram, uint64_t bytes)
{
    uint64_t expired = 0;
    for (unsigned i = 0; i < PT_EXPIRY_BUCKETS; i++) {
        expired += histogram->buckets[i].bytes;
        if (histogram->buckets[i].latest && expired >= bytes)
            return histogram->buckets[i].latest;
    }
    return 0;
}
