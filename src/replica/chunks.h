/* A clone's files as a series of messages, and back again. Each file is one or more chunks in a row.
 *
 * Invariant: memory holds one chunk on the way up, and one pull of them on the way down. A download succeeds
 * only if it got every chunk, in order, with its checksum. */
#ifndef PT_REPLICA_CHUNKS_H
#define PT_REPLICA_CHUNKS_H

#include "replica/connection.h"
#include "replica/message.h"

/* Sends the clone in `folder` under the checkpoint's id, and fills in its counts and sequences. */
PT_MUST_USE petal_status pt_chunks_send(const pt_connection *connection, const char *folder,
                                        pt_checkpoint *checkpoint, petal_error *error);

/* Fills an empty folder with synced files, which get the permissions of the file `model`. PETAL_CORRUPT if a
 * chunk is damaged or missing, as it is once a later checkpoint has been made. */
PT_MUST_USE petal_status pt_chunks_receive(const pt_connection *connection, const pt_checkpoint *checkpoint,
                                           const char *folder, const char *model, petal_error *error);

#endif
