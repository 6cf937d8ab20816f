/* A store and its backups share an id and a series of file numbers. Once they go their own ways, different
 * tables get the same name and the same checksum seeds, so checksums cannot tell one from the other.
 *
 * A table's identity can. It is a hash of the table's frames, without their checksums, so it does not depend
 * on the file's number. It is one of the properties, which the manifest repeats. A table from release 1.0 has
 * none, and is told from others by the rest of its properties: its key range, sequences, counts and sizes.
 *
 * Invariant: nothing that is read from a table is used before the properties in its file have been found
 * equal to the manifest's. pt_table_confirm does that. */
#ifndef PT_TABLE_IDENTITY_H
#define PT_TABLE_IDENTITY_H

#include "base/hash.h"

#define PT_WRONG_TABLE                                                                                       \
    "this is not the table that the manifest means; it may be from another copy of the store"
#define PT_MIXED_TABLE "the blocks before them are not all this table's own"

/* Adds the next frame before the properties, given whole, to a digest that starts as 0. The top bit is set so
 * that an identity is never 0, and always takes the same room. */
static inline uint64_t pt_identity_add_frame(uint64_t digest, const uint8_t *frame, uint64_t size)
{
    return pt_hash_seeded(pt_slice(frame, (size_t)size - sizeof(uint64_t)), digest) | UINT64_C(1) << 63;
}

#endif
