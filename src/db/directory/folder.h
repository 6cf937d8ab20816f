/* A store's folder: is there a store in it, and may one be made there? */
#ifndef PT_DB_DIRECTORY_FOLDER_H
#define PT_DB_DIRECTORY_FOLDER_H

#include "tree/manifest.h"

/* As pt_folder_open, but for a store's folder: says "no store" if it is missing. New files there get
 * the owner and mode of its manifest. */
PT_MUST_USE petal_status pt_store_open_folder(pt_folder *folder, const pt_vfs *vfs, const char *path,
                                              bool create, petal_error *error);

/* PETAL_NOT_FOUND, with a message that says so, and names any other kind of store that is in the folder. */
petal_status pt_store_not_found(const pt_folder *folder, petal_error *error);

/* As pt_manifest_read. Without a manifest it gives PETAL_CORRUPT if the folder has a store's other files, and
 * otherwise PETAL_NOT_FOUND, with a message. */
PT_MUST_USE petal_status pt_store_read_manifest(const pt_folder *folder, pt_manifest *manifest,
                                                petal_error *error);

/* Gives `refusal`, naming a file, unless the folder is empty but for what an interrupted create leaves,
 * and what desktops and version control leave in any folder. */
PT_MUST_USE petal_status pt_store_check_empty(const pt_folder *folder, petal_status refusal,
                                              petal_error *error);

/* PETAL_UNSUPPORTED if the file system refuses direct reads. A new store has only its lock file to try. */
PT_MUST_USE petal_status pt_store_check_direct_reads(const pt_folder *folder, bool has_manifest,
                                                     petal_error *error);

/* Deletes a table or a WAL, if the file of that name is really this store's. */
PT_MUST_USE petal_status pt_store_delete_file(const pt_folder *folder, pt_file_id id, petal_error *error);

#endif
