/* Deleting a store.
 *
 * Invariant: only the store's own files go, and its manifest goes last. */
#ifndef PT_DB_DIRECTORY_DESTROY_H
#define PT_DB_DIRECTORY_DESTROY_H

#include "os/file.h"

/* petal_destroy, over any VFS. */
PT_MUST_USE petal_status pt_store_destroy(const pt_vfs *vfs, const char *path, petal_error *error);

#endif
