/* The names of a store's files: NNNNNN.sst for a table, NNNNNN.wal for a WAL, and these. */
#ifndef PT_FORMAT_FILENAME_H
#define PT_FORMAT_FILENAME_H

#include "os/file.h"

#define PT_MANIFEST_NAME "MANIFEST"
#define PT_NEW_MANIFEST_NAME "MANIFEST.tmp"
#define PT_SPARE_MANIFEST_NAME "MANIFEST.spare" /* tree/spare_manifest.h */
#define PT_FIRST_MANIFEST_NAME "MANIFEST.first" /* backup/store_builder.h */
#define PT_TABLE_LIST_NAME "MANIFEST.tables"    /* tree/table_list.h */
#define PT_LINEAGE_NAME "LINEAGE"               /* tree/lineage.h */
#define PT_NEW_LINEAGE_NAME "LINEAGE.tmp"
#define PT_SYNCED_NAME "SYNCED"   /* wal/synced.h */
#define PT_RESERVE_NAME "RESERVE" /* db/state/reserve.h */
#define PT_LOCK_NAME "LOCK"       /* This and the next two: db/directory/locks.h */
#define PT_READERS_NAME "LOCK.readers"
#define PT_NO_DELETE_NAME "LOCK.nodelete"
#define PT_SHARED_NAME "SHARED" /* This and the rest: db/directory/sharing.h */
#define PT_SHARED_LOCK_NAMES "LOCK.commit", "LOCK.flush", "LOCK.compaction", "LOCK.manifest"

typedef enum pt_file_kind { PT_FILE_TABLE, PT_FILE_WAL, PT_FILE_MANIFEST } pt_file_kind;

/* Which file this is. Its name has the kind and the number, and its header has all three. */
typedef struct pt_file_id {
    pt_file_kind kind;
    uint64_t store_id;
    uint64_t number; /* Tables and WALs share one series, which never repeats. The manifest has 0. */
} pt_file_id;

/* NNNNNN.sst, NNNNNN.wal or MANIFEST. */
pt_name pt_file_name(pt_file_id id);

/* Sets kind and number from a table's or a WAL's name. False for any other name. */
bool pt_file_name_parse(const char *name, pt_file_id *id);

/* Whether a series that stood at `known` may have come to `number`. A name beyond that is foreign, and
 * counting on from it would use up the numbers that names have digits for. */
static inline bool pt_file_number_in_reach(uint64_t number, uint64_t known)
{
    return number < known + (UINT64_C(1) << 50);
}

/* Whether a series that stood at `known` is likely to have given `number` out before a crash. Only then is a
 * file taken for the store's on the evidence of its name: see db/directory/file_numbers.h. */
static inline bool pt_file_number_is_near(uint64_t number, uint64_t known)
{
    return number < known + 1024;
}

/* Compares two pt_file_id by number, for qsort and bsearch. */
int pt_file_id_compare(const void *left, const void *right);

/* Appends a pt_file_id for each name in the folder that is a table's or a WAL's, by rising number. The ids
 * come from the names alone, with `store_id` filled in. */
PT_MUST_USE petal_status pt_list_files(const pt_folder *folder, uint64_t store_id, pt_buffer *ids,
                                       petal_error *error);

#endif
