/* Replacing a replica's store with a checkpoint, inside the store's own folder and under its writer's lock.
 * Other processes may be reading the old store: they keep their view, until petal_refresh tells them to open
 * the path again.
 *
 * Invariant: a crash leaves the old store, or a subfolder from which pt_restore_finish makes the new one. */
#ifndef PT_REPLICA_RESTORE_H
#define PT_REPLICA_RESTORE_H

#include "replica/connection.h"
#include "replica/message.h"

/* The store must be a replica of this log, and closed. */
PT_MUST_USE petal_status pt_restore(const pt_connection *connection, const pt_checkpoint *checkpoint,
                                    const char *path, petal_error *error);

/* Ends or undoes a restore that was interrupted, if there was one. */
PT_MUST_USE petal_status pt_restore_finish(const char *path, petal_error *error);

#endif
