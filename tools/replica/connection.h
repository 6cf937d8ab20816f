/* How a verb reaches the log that its first operand names: the flags and variables that say how, and failures
 * that name the way out.
 *
 * Invariant: no message repeats a URL, since it may hold a secret. Quoted words are hidden if they could be
 * one, and a URL that stands in place of a path or a name is refused before anything can mention it. */
#ifndef REPLICA_COMMAND_CONNECTION_H
#define REPLICA_COMMAND_CONNECTION_H

#include "cli/arguments.h"

#include <petal/replica.h>

#define EXAMPLE_URL "nats://localhost:4222/fruit"

extern const flag timeout_flag, creds_flag, user_flag, tls_ca_flag, tls_cert_flag, tls_key_flag;
#define CONNECTION_FLAGS &timeout_flag, &creds_flag, &user_flag, &tls_ca_flag, &tls_cert_flag, &tls_key_flag

/* Also true of a URL that lacks its scheme, as in "secret@host/name". */
bool could_be_url(petal_slice word);

/* Call it, or one of the next two, before any operand or flag is used as a path or a name. */
petal_status connection_options(const arguments *args, petal_replica_options *options, petal_error *error);

petal_status connection_open_log(const arguments *args, petal_log **out, petal_error *error);

/* Opens or makes the replica at `path`, with any settings that the flags give. */
petal_status connection_open_replica(const arguments *args, const char *path, petal_replica **out,
                                     petal_error *error);

/* Each closes a handle, which may be NULL, after work that ended in `status`. The first failure is the one
 * reported. */
petal_status connection_close_log(petal_log *log, petal_status status, petal_error *error);
petal_status connection_close_replica(petal_replica *replica, petal_status status, petal_error *error);

/* Reads a store's position without disturbing whoever has it open. It is all zeros if that is no replica. */
petal_status read_position(const char *path, bool *is_replica, petal_log_position *position,
                           petal_error *error);

#endif
