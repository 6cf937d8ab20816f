/* The manifest is the whole list of live tables, and the store's settings:
 *
 *   file header | tagged fields | checksum of the fields (u64)
 *
 * It is rewritten on each change and renamed into place. So it cannot grow with history or be torn, and a
 * reader in another process always gets a whole one. */
#ifndef PT_TREE_MANIFEST_H
#define PT_TREE_MANIFEST_H

#include "tree/version.h"

/* What tells the update of a backup whether it would discard the only copy of a write. Each is 0 for none. */
typedef struct pt_store_marks {
    uint64_t backup; /* pt_backup_mark of the sequence at which a backup made this store. */
    uint64_t repair; /* The next file number after the last repair that put keys at risk. Backups copy it. */
} pt_store_marks;

/* What it says beside the tables. */
typedef struct pt_store_state {
    uint64_t store_id;
    pt_settings settings;
    uint64_t next_number; /* No file with this number or a later one had been made. */
    uint64_t first_log;   /* The writes of all earlier logs are in the tables. */
    uint64_t closed_cleanly;
    pt_store_marks marks;
    bool mapped_logs; /* The logs from first_log on may be, or become, mapped ones. */
} pt_store_state;

/* Writers leave the mark as it is, so it stops matching the sequence at the first write to a backup. */
static inline uint64_t pt_backup_mark(uint64_t sequence)
{
    return sequence + 1;
}

typedef struct pt_table_metadata {
    uint64_t number, level, file_size;
    petal_slice properties; /* As the table's own file has them. */
} pt_table_metadata;

/* A manifest as it was read. */
typedef struct pt_manifest {
    pt_store_state state;
    uint64_t sequence;
    pt_replica_state replica;
    pt_buffer tables; /* Of pt_table_metadata. */
    pt_buffer file;   /* What they borrow from. */
} pt_manifest;

/* PETAL_NOT_FOUND if there is no such file. Deinit the manifest even after a failure. */
PT_MUST_USE petal_status pt_manifest_read(const pt_folder *folder, const char *name, pt_manifest *manifest,
                                          petal_error *error);
void pt_manifest_deinit(pt_manifest *manifest);

/* Whether this is one of its tables. */
bool pt_manifest_lists(const pt_manifest *manifest, pt_file_id id);

/* Makes a pt_table from its metadata, if its file is there with the right size; or a version of them all. */
PT_MUST_USE petal_status pt_manifest_open_table(const pt_table_metadata *metadata, pt_table_set *table_set,
                                                pt_table **out, petal_error *error);
PT_MUST_USE petal_status pt_manifest_open_version(const pt_manifest *manifest, pt_table_set *table_set,
                                                  pt_version **out, petal_error *error);

/* Replacing the manifest takes two calls. If the first fails, the old manifest stands. If the second does,
 * either may be the one that a crash leaves, so nothing that either names may be deleted until a later
 * replacement has succeeded. The tables must be synced, and in this folder. */
PT_MUST_USE petal_status pt_manifest_prepare(const pt_folder *folder, const pt_store_state *state,
                                             const pt_version *version, petal_error *error);
PT_MUST_USE petal_status pt_manifest_commit(const pt_folder *folder, petal_error *error);

#endif
