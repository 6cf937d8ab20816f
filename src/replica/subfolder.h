/* Checkpoints are put together, and taken apart, in subfolders of a store's own folder. That is on the same
 * file system, so links and renames work, and it is a place where the store's owner may write. */
#ifndef PT_REPLICA_SUBFOLDER_H
#define PT_REPLICA_SUBFOLDER_H

#include "replica/fail.h"

#include <limits.h>

/* A checkpoint's files are the manifest, lineage and tables of a clone. docs/formats.md gives their names. */
#define PT_MANIFEST_FILE "MANIFEST"
#define PT_LINEAGE_FILE "LINEAGE"
#define PT_LOCK_FILE "LOCK"
#define PT_MAX_FILE_NAME 31

typedef struct pt_path {
    char text[PATH_MAX];
} pt_path;

PT_MUST_USE petal_status pt_path_join(pt_path *path, const char *folder, const char *name,
                                      petal_error *error);

/* Whether it is digits and then this suffix. */
bool pt_is_numbered_file(const char *name, const char *suffix);

bool pt_is_checkpoint_file(const char *name);

/* Gives a new file or folder the owner and the permissions of `model`, as far as this user may. */
void pt_take_access(int descriptor, const char *model);

/* Calls `visit` with each name in a folder, and that file's path, until one fails. It may delete the file. */
typedef petal_status pt_file_visitor(void *context, const char *name, const char *path, petal_error *error);
PT_MUST_USE petal_status pt_subfolder_visit(const char *folder, pt_file_visitor *visit, void *context,
                                            petal_error *error);

PT_MUST_USE petal_status pt_subfolder_sync(const char *folder, petal_error *error);

/* Deletes a folder and the files in it. It need not exist. */
PT_MUST_USE petal_status pt_subfolder_remove(const char *folder, petal_error *error);

/* Takes the exclusive flock of a file or folder, which is then held until `*descriptor` is closed.
 * PETAL_BUSY, with no message, if someone else has it. */
PT_MUST_USE petal_status pt_path_lock(const char *path, int open_flags, int *descriptor, petal_error *error);

#endif
