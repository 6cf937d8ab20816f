/* The manifest is the whole list of live tables, and the store's settings:
 *
 *   file header | tagged fields, and padding | checksum of the fields (u64)
 *
 * It is rewritten on each change and renamed into place. So it cannot grow with history or be torn, and a
 * reader in another process always gets a whole one. A long list is kept apart: see table_list.h. */
#ifndef PT_TREE_MANIFEST_H
#define PT_TREE_MANIFEST_H

#include "tree/lineage.h"
#include "tree/table_list.h"
#include "wal/synced.h"

/* What it says beside the tables. */
typedef struct pt_store_state {
    uint64_t store_id;
    pt_settings settings;
    uint64_t next_number; /* No file with this number or a later one had been made. */
    uint64_t first_wal;   /* The writes of all earlier WALs are in the tables. */
    uint64_t closed_cleanly;
    uint64_t features; /* Writing the manifest adds those of its tables. */
    pt_lineage lineage;
    /* The WALs reach at least this far. On a full disk, the tables may lack what those writes hide. */
    uint64_t synced_sequence;
    uint64_t reserve_wal; /* The WAL that was made of the reserve, if it is not before first_wal. */
    pt_table_list list;
} pt_store_state;

/* The features of a store that has used `earlier`, and now has this version. */
uint64_t pt_store_features(uint64_t earlier, const pt_version *version);

/* How far the WALs must reach, by the manifest and by the file SYNCED. */
static inline pt_synced pt_store_synced(const pt_store_state *state, pt_synced file)
{
    return !state->closed_cleanly && file.open_id == state->lineage.id && file.wal >= state->first_wal &&
                   file.sequence >= state->synced_sequence
               ? file
               : (pt_synced){state->lineage.id, PT_MAX(state->first_wal, state->reserve_wal),
                             state->synced_sequence};
}

/* A manifest as it was read. */
typedef struct pt_manifest {
    pt_store_state state;
    uint64_t sequence;
    pt_replica_state replica;
    pt_buffer tables;          /* Of pt_table_metadata. */
    pt_buffer file, list_file; /* What they borrow from. */
    bool list_failed;          /* The manifest's own file is sound, and the failure is that of the list. */
} pt_manifest;

/* PETAL_NOT_FOUND if there is no such file. Deinit the manifest even after a failure. */
PT_MUST_USE petal_status pt_manifest_read(const pt_folder *folder, const char *name, pt_manifest *manifest,
                                          petal_error *error);
void pt_manifest_deinit(pt_manifest *manifest);

/* Whether this is one of its tables. */
bool pt_manifest_lists(const pt_manifest *manifest, pt_file_id id);

/* Makes a pt_table from its metadata, if its file is there with the right size. */
PT_MUST_USE petal_status pt_manifest_open_table(const pt_table_metadata *metadata, pt_table_set *table_set,
                                                pt_table **out, petal_error *error);

/* A version of them all. It shares those that `old` has already, which may be NULL. */
PT_MUST_USE petal_status pt_manifest_open_version(const pt_manifest *manifest, pt_table_set *table_set,
                                                  const pt_version *old, pt_version **out,
                                                  petal_error *error);

/* Fills an empty buffer with a manifest that is padded to `size`, if it is smaller. With a size of 0 it gets
 * a little padding, so that a full disk's next manifest will fit in the same file. */
PT_MUST_USE petal_status pt_manifest_encode(const pt_store_state *state, const pt_version *version,
                                            uint64_t size, pt_buffer *out, petal_error *error);

/* Replacing the manifest takes two calls. If the first fails, the old manifest stands. If the second does,
 * either may be the one that a crash leaves, so nothing that either names may be deleted until a later
 * replacement has succeeded. The tables must be synced, and in this folder. */
PT_MUST_USE petal_status pt_manifest_prepare(const pt_folder *folder, const pt_store_state *state,
                                             const pt_version *version, petal_error *error);
PT_MUST_USE petal_status pt_manifest_commit(const pt_folder *folder, petal_error *error);

#endif
