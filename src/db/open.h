/* Opening and closing a store.
 *
 * A writer recovers the writes in the WALs, flushes them and starts afresh, so nothing is ever appended to an
 * old WAL. Until that manifest is durable the open has changed no data, so a crash during recovery is just
 * another crash. A close leaves a manifest and tables, and no WAL. On a full disk both put their flush off:
 * see db/commit/full_disk.h.
 *
 * Of shared handles, the first to open and the last to close do that. The others only catch up, and sync. */
#ifndef PT_DB_OPEN_H
#define PT_DB_OPEN_H

#include "os/file.h"

/* petal_open, over any VFS. */
PT_MUST_USE petal_status pt_db_open(const pt_vfs *vfs, const char *path, const petal_options *options,
                                    petal_db **out, petal_error *error);

/* Frees it with no flush. Accepts a store that is only half open. */
void pt_db_free(petal_db *db);

#endif
