/* Making a whole store from tables, with no handle: a backup, or the keys that a repair held back.
 *
 * Invariant: the manifest comes last, so the folder is no store until it is a whole one. */
#ifndef PT_BACKUP_STORE_BUILDER_H
#define PT_BACKUP_STORE_BUILDER_H

#include "tree/manifest.h"

typedef struct pt_fresh {
    pt_folder folder;
    pt_file lock;
    pt_pool pool; /* For building its tables. */
    bool made_folder, made_lock;
    bool whole;
} pt_fresh;

/* Claims a new or empty folder; any other gives PETAL_EXISTS. Close it even after a failure. */
PT_MUST_USE petal_status pt_fresh_open(pt_fresh *fresh, const pt_system *system, const char *path,
                                       uint64_t store_id, petal_error *error);

/* Makes it a cleanly closed store of these tables, whose files must be in the folder and synced. */
PT_MUST_USE petal_status pt_fresh_commit(pt_fresh *fresh, const pt_settings *settings,
                                         const pt_version *version, petal_error *error);

/* Unless it is whole, removes what pt_fresh_open made. The pool's tables must be gone. Accepts
 * a zeroed one. */
void pt_fresh_close(pt_fresh *fresh);

/* ---- Steps that repair shares ---- */

/* Replaces `*version`, which may be NULL, with its successor. */
PT_MUST_USE petal_status pt_fresh_apply(pt_version **version, const pt_edit *edit, petal_error *error);

/* The first half of replacing a manifest, with one that needs no log. */
PT_MUST_USE petal_status pt_fresh_prepare_manifest(const pt_pool *pool, const pt_settings *settings,
                                                   const pt_version *version, petal_error *error);

/* Keeps the files of the version's tables that were built in `pool` from going when the tables do. */
void pt_fresh_keep_tables(const pt_pool *pool, const pt_version *version);

#endif
