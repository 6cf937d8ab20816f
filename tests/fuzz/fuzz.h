/* A fuzz target is one file, NAME_fuzz.c, that defines these two functions. It is built two ways:
 *
 *   - always as the test fuzz/NAME, which runs its samples and seeded mutations of them;
 *   - with -DPETAL_LIBFUZZER=ON also as the libFuzzer program libfuzzer_NAME. `tests/fuzz/run` does that.
 *
 * If it needs more than the library, NAME_fuzz.cmake adds that to the CMake target `${target}`.
 *
 * A mutation would never get past a checksum, so a target takes its input as the bytes under the checksums,
 * and computes those itself. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/buffer.h"
#include "support/test.h"

/* Runs one input, and checks with EXPECT whatever must hold for any input. Returns whether the parser
 * accepted it. A leak of the library's memory fails the run. */
bool fuzz_one(petal_slice input);

/* Appends an input that the parser accepts. They are all the corpus that a target needs. */
void fuzz_sample(uint64_t *random, pt_buffer *out);

#endif
