/* What the fuzz targets for a store's files share. */
#ifndef TESTS_FUZZ_SAMPLES_H
#define TESTS_FUZZ_SAMPLES_H

#include "fuzz/fuzz.h"
#include "support/store.h"

/* Whether a parser accepted its input. It may refuse only as damaged or as too new. */
bool fuzz_accepted(petal_status status);

/* Appends a batch of every kind of write, and returns how many it has. */
size_t fuzz_sample_batch(uint64_t *random, pt_buffer *out);

/* A closed store with tables in two levels, tombstones, expiry and a range delete. All have the same id. */
store fuzz_sample_store(uint64_t *random);
/* A copy of one of those, always the same. */
disk *fuzz_fixed_store(void);

/* Opens the store on a disk, reads it in every way, writes to it and compacts it. Returns whether every call
 * accepted the files. With `consistent`, lookups must agree with scans, before and after. Takes the disk. */
bool fuzz_use_store(disk *d, bool consistent);

#endif
