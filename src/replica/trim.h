/* Deleting messages from a stream.
 *
 * Invariant: every purge names a subject, and every subject has its log's id. So a stream that is deleted and
 * made again meanwhile loses nothing. */
#ifndef PT_REPLICA_TRIM_H
#define PT_REPLICA_TRIM_H

#include "replica/connection.h"

/* Deletes all before `sequence`. It does nothing unless the message there has this subject. */
PT_MUST_USE petal_status pt_trim_before(const pt_connection *connection, const char *stream,
                                        uint64_t sequence, const char *subject, petal_error *error);

/* Deletes all before `sequence` that have neither of these subjects. It reads each message that stays. */
PT_MUST_USE petal_status pt_trim_others(const pt_connection *connection, const char *stream,
                                        uint64_t sequence, const char *const kept[2], petal_error *error);

/* Deletes those with this subject: before `sequence`, or for 0 all. */
PT_MUST_USE petal_status pt_trim_subject(const pt_connection *connection, const char *stream,
                                         const char *subject, uint64_t sequence, petal_error *error);

#endif
