/* Whether the log that the servers have is the one that a store has followed.
 *
 * A log has a random id, which is part of its subject and of each message. One that is deleted and made again
 * has another, so old writers cannot reach it and old replicas know it. A store's position also has the
 * checksum of its last message. That catches servers which lost messages, as in a power cut, and have given
 * their places to new ones.
 *
 *   stream NAME               petal.NAME.log.ID
 *   stream NAME_checkpoints   petal.NAME.checkpoint.ID.CHECKPOINT   chunks
 *                             petal.NAME.checkpoint.ID.record       records */
#ifndef PT_REPLICA_HISTORY_H
#define PT_REPLICA_HISTORY_H

#include "replica/message.h"
#include "replica/stream.h"

void pt_history_log_subject(const pt_connection *connection, uint64_t log_id, char subject[PT_SUBJECT_SIZE]);

/* 0 if the stream is no log of Petal's. */
uint64_t pt_history_log_id(const pt_connection *connection, const pt_stream_state *state);

/* Finds the log, and fills in what the connection knows of it. */
PT_MUST_USE petal_status pt_history_join(pt_connection *connection, petal_error *error);

/* The log's state. PETAL_CORRUPT if it is no longer the log that was joined, or no longer reaches `index`.
 * PETAL_INVALID if it has been given a setting that loses messages. */
PT_MUST_USE petal_status pt_history_get_state(const pt_connection *connection, uint64_t index,
                                              pt_stream_state *state, petal_error *error);

/* The same, and that the log goes on from this position. PETAL_NOT_FOUND if it has been trimmed past it. */
PT_MUST_USE petal_status pt_history_check(const pt_connection *connection, const petal_log_position *position,
                                          pt_stream_state *state, petal_error *error);

/* The latest checkpoint, or else the seed, or PETAL_NOT_FOUND. `*record`, unless that is NULL, gets the
 * sequence of the latest record, also if that is damaged, or 0. */
PT_MUST_USE petal_status pt_history_find_checkpoint(const pt_connection *connection,
                                                    pt_checkpoint *checkpoint, uint64_t *record,
                                                    petal_error *error);

/* The subject of a checkpoint's chunks, or for id 0 that of the records. */
void pt_history_checkpoint_subject(const pt_connection *connection, uint64_t id,
                                   char subject[PT_SUBJECT_SIZE]);

/* Puts the message's place before an error from decoding it, and returns the status. */
petal_status pt_history_blame(const char *stream, uint64_t sequence, petal_status status, petal_error *error);

/* Refuses a batch that one message cannot hold. */
PT_MUST_USE petal_status pt_history_check_size(const pt_connection *connection, const petal_batch *batch,
                                               petal_error *error);

#endif
