/* Making a whole store from tables, with no handle: a backup, or the keys that a repair held back.
 *
 * A new store's folder first gets an empty file MANIFEST.first, and at the end that very name becomes
 * MANIFEST. So what a crash leaves can be told from a store that has lost its manifest, and is cleared away
 * next time.
 *
 * Invariant: the manifest comes last, so the folder is no store, or the one that was there, until it is the
 * whole new one. */
#ifndef PT_BACKUP_STORE_BUILDER_H
#define PT_BACKUP_STORE_BUILDER_H

#include "db/directory/locks.h"
#include "tree/manifest.h"

typedef struct pt_store_builder {
    pt_folder folder;
    pt_writer_locks locks;
    pt_table_set table_set; /* For building its tables. */
    bool made_folder, made_lock, made_first_manifest;
    bool replaces; /* The folder had a store already. */
    bool whole;
} pt_store_builder;

/* Claims a new or empty folder, or one that a crash left unfinished; with `may_replace`, also one that has a
 * store, which the caller must then examine. Any other gives PETAL_EXISTS. The new store is open to nobody
 * who cannot use the one in `original`, which must outlive it. Close it even after a failure. */
PT_MUST_USE petal_status pt_store_builder_open(pt_store_builder *builder, const pt_folder *original,
                                               const char *path, uint64_t store_id, bool may_replace,
                                               petal_error *error);

/* Makes it a cleanly closed store of these tables, whose files must be in the folder and synced. */
PT_MUST_USE petal_status pt_store_builder_commit(pt_store_builder *builder, const pt_settings *settings,
                                                 const pt_version *version, pt_lineage lineage,
                                                 petal_error *error);

/* Deletes the store's tables and WALs that its manifest does not need, unless a reader holds them back. */
PT_MUST_USE petal_status pt_store_builder_delete_unlisted(const pt_store_builder *builder,
                                                          petal_error *error);

/* Unless it is whole, removes what pt_store_builder_open made. The table set's tables must be gone. Accepts
 * a zeroed one. */
void pt_store_builder_close(pt_store_builder *builder);

/* ---- Steps that repair shares ---- */

/* Replaces `*version`, which may be NULL, with its successor. */
PT_MUST_USE petal_status pt_version_apply(pt_version **version, const pt_edit *edit, petal_error *error);

/* The first half of replacing a manifest, with one that needs no WAL. */
PT_MUST_USE petal_status pt_prepare_closed_manifest(const pt_table_set *table_set,
                                                    const pt_settings *settings, const pt_version *version,
                                                    pt_lineage lineage, petal_error *error);

/* Keeps the files of the version's tables that were built in `table_set` from going when the tables do. */
void pt_keep_table_files(const pt_table_set *table_set, const pt_version *version);

#endif
