/* The features that the first release's format lacks, as bits of one number. A table that uses any has that
 * number as a required property, and the manifest has all that the store has used as a required field.
 *
 * Invariant: a release refuses a file that has a feature it does not know, with PETAL_UNSUPPORTED. So it
 * never misreads such a store, or repairs it into loss. */
#ifndef PT_FORMAT_FEATURES_H
#define PT_FORMAT_FEATURES_H

#include "base/compress.h"

/* These numbers are in files. */
#define PT_FEATURE_RANGE_TABLES UINT64_C(1) /* There may be more than one table of range tombstones. */
#define PT_FEATURE_LARGE_VALUES UINT64_C(2) /* Values in frames of their own. */
#define PT_FEATURE_ZSTD UINT64_C(4)         /* Frames that are compressed with zstd. */
#define PT_FEATURE_INGEST UINT64_C(8)       /* Entries that take their sequence from a property. */
#define PT_FEATURE_ZERO_TAILS UINT64_C(16)  /* Only in a manifest: its WALs may end in zeros. */
#define PT_FEATURE_REPLICA UINT64_C(32)     /* Only in a manifest: it and its WALs hold log positions. */
#define PT_FEATURE_LINEAGE UINT64_C(64)     /* In every manifest: a writer must keep the lineage. */
#define PT_FEATURE_EXPIRY_MS UINT64_C(128)  /* Entries that expire between two seconds. */

#define PT_KNOWN_FEATURES (2 * PT_FEATURE_EXPIRY_MS - 1)

/* A manifest loses these again, so that a build without zstd, or a plain writer, can open the store. It keeps
 * the others for good. */
#define PT_REVERSIBLE_FEATURES (PT_FEATURE_ZSTD | PT_FEATURE_REPLICA)

PT_MUST_USE static inline petal_status pt_features_check(uint64_t features, petal_error *error)
{
    const uint64_t unknown = features & ~(PT_KNOWN_FEATURES);
    if (unknown)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "format feature %u needs a later release than Petal " PETAL_VERSION,
                            pt_trailing_zeros(unknown));
    return features & PT_FEATURE_ZSTD ? pt_codec_check(PT_CODEC_ZSTD, error) : PETAL_OK;
}

#endif
