/* Making a log's two streams, and sharing the servers' room between them.
 *
 * Only a checkpoint trims the log, and that needs room for itself and the one before it. So the log may fill
 * only a quarter of the room. The servers do not tell their quota, but they refuse a stream whose limit
 * exceeds it, so by default the room is found by halving. */
#ifndef PT_REPLICA_CREATE_H
#define PT_REPLICA_CREATE_H

#include "replica/connection.h"

/* As petal_log_create. */
PT_MUST_USE petal_status pt_create_log(const pt_connection *connection, const petal_replica_options *options,
                                       petal_error *error);

#endif
