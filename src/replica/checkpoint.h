/* Putting a clone into JetStream, so that the log before it can go.
 *
 * Invariant: the latest checkpoint is whole, and the log holds every message after it. A checkpoint is
 * committed by one message, its record, which the servers accept only if no other has been committed since
 * this one began. A seed's record is the log's first message, so no write can come before it. */
#ifndef PT_REPLICA_CHECKPOINT_H
#define PT_REPLICA_CHECKPOINT_H

#include "replica/connection.h"

/* As petal_log_checkpoint. */
PT_MUST_USE petal_status pt_checkpoint_make(const pt_connection *connection, const char *path,
                                            const petal_checkpoint_options *options, petal_error *error);

#endif
