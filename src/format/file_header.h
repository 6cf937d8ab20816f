/* The header at the start of every table, WAL and manifest, by which a store knows its own files.
 *
 *   "petalSST", "petalWAL" or "petalMAN" | store id (u64) | file number (u64) | format version (u32) |
 *   checksum of all that (u32)
 *
 * Invariant: the store deletes no file that fails pt_file_header_is_ours. */
#ifndef PT_FORMAT_FILE_HEADER_H
#define PT_FORMAT_FILE_HEADER_H

#include "base/hash.h"
#include "format/filename.h"

#define PT_FILE_HEADER_SIZE 32
#define PT_FORMAT_VERSION 1

void pt_file_header_encode(pt_file_id id, uint8_t bytes[PT_FILE_HEADER_SIZE]);
PT_MUST_USE petal_status pt_file_header_decode(petal_slice bytes, pt_file_id *id, petal_error *error);

/* Seeds the checksum of the bytes at `offset`, so that they pass in no other place, file or store. */
static inline uint64_t pt_checksum_seed(pt_file_id id, uint64_t offset)
{
    return pt_mix(pt_mix(id.store_id + id.number) + offset);
}

/* Reads the file header that a file really has. PETAL_CORRUPT if it has none. */
PT_MUST_USE petal_status pt_file_header_read(const pt_folder *folder, const char *name, pt_file_id *id,
                                             petal_error *error);

/* Whether the file of that name starts with this file header, or with what a crash can leave of it. */
PT_MUST_USE petal_status pt_file_header_is_ours(const pt_folder *folder, pt_file_id id, bool *ours,
                                                petal_error *error);

#endif
