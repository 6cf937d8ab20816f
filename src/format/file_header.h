/* How a store knows its own files: by their names, and by the file header at the start of each.
 *
 *   "petalSST", "petalWAL" or "petalMAN" | store id (u64) | file number (u64) | format version (u32) |
 *   checksum of all that (u32)
 *
 * Invariant: the store deletes no file that fails pt_file_header_is_ours. */
#ifndef PT_FORMAT_FILE_HEADER_H
#define PT_FORMAT_FILE_HEADER_H

#include "base/buffer.h"
#include "base/hash.h"
#include "os/file.h"

#define PT_FILE_HEADER_SIZE 32
#define PT_FORMAT_VERSION 1

#define PT_MANIFEST_NAME "MANIFEST"
#define PT_NEW_MANIFEST_NAME "MANIFEST.tmp"
#define PT_LOCK_NAME "LOCK"

typedef enum pt_file_kind { PT_FILE_TABLE, PT_FILE_LOG, PT_FILE_MANIFEST } pt_file_kind;

typedef struct pt_file_id {
    pt_file_kind kind;
    uint64_t store_id;
    uint64_t number; /* Tables and logs share one series, which never repeats. The manifest has 0. */
} pt_file_id;

void pt_file_header_encode(pt_file_id id, uint8_t bytes[PT_FILE_HEADER_SIZE]);
PT_MUST_USE petal_status pt_file_header_decode(petal_slice bytes, pt_file_id *id, petal_error *error);

/* NNNNNN.sst, NNNNNN.wal or MANIFEST. */
pt_name pt_file_name(pt_file_id id);

/* Sets kind and number from a table's or a log's name. False for any other name. */
bool pt_file_name_parse(const char *name, pt_file_id *id);

/* Whether a series that stood at `known` may have come to `number`. A name beyond that is foreign, and
 * counting on from it would use up the numbers that names have digits for. */
static inline bool pt_file_number_in_reach(uint64_t number, uint64_t known)
{
    return number < known + (UINT64_C(1) << 50);
}

/* Seeds the checksum of the bytes at `offset`, so that they pass in no other place, file or store. */
static inline uint64_t pt_checksum_seed(pt_file_id id, uint64_t offset)
{
    return pt_mix(pt_mix(id.store_id + id.number) + offset);
}

/* Compares two pt_file_id by number, for qsort and bsearch. */
int pt_file_id_compare(const void *left, const void *right);

/* Appends a pt_file_id for each name in the folder that is a table's or a log's, by rising number. The file
 * headers come from the names alone, with `store_id` filled in. */
PT_MUST_USE petal_status pt_list_files(const pt_folder *folder, uint64_t store_id, pt_buffer *ids,
                                       petal_error *error);

/* Reads the file header that a file really has. PETAL_CORRUPT if it has none. */
PT_MUST_USE petal_status pt_file_header_read(const pt_folder *folder, const char *name, pt_file_id *id,
                                             petal_error *error);

/* Whether the file of that name starts with this file header, or with what a crash can leave of it. */
PT_MUST_USE petal_status pt_file_header_is_ours(const pt_folder *folder, pt_file_id id, bool *ours,
                                                petal_error *error);

#endif
