/* Deleting messages from a stream.
 *
 * A purge does it in one step. But when nats-server 2.9 replays a purge after a crash, it deletes all that
 * the stream held at the time, whatever was asked for. So there a stream with several copies loses its
 * messages one by one.
 *
 * Invariant: only the messages that were named go, on every server, also after a crash. */
#ifndef PT_REPLICA_TRIM_H
#define PT_REPLICA_TRIM_H

#include "replica/connection.h"

PT_MUST_USE petal_status pt_trim_before(const pt_connection *connection, const char *stream,
                                        uint64_t sequence, petal_error *error);

/* Deletes those from `first` to `last` that have this subject, as far as it can. */
void pt_trim_subject(const pt_connection *connection, const char *stream, const char *subject, uint64_t first,
                     uint64_t last);

#endif
