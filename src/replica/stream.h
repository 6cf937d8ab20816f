/* The requests that Petal makes of a JetStream stream. Each is retried until the connection's timeout. */
#ifndef PT_REPLICA_STREAM_H
#define PT_REPLICA_STREAM_H

#include "replica/connection.h"

/* Within this time the servers store only the first copy of a message. */
#define PT_DUPLICATE_WINDOW_MS 120000

typedef struct pt_stream_state {
    char subject[PT_SUBJECT_SIZE];
    uint64_t first, last; /* Sequences. In a stream that has been emptied, first is last + 1. */
    uint64_t last_time, bytes;
    uint64_t max_bytes; /* 0 for no limit. */
    uint64_t duplicate_window_ms;
    size_t max_message_size;
    uint32_t copies, current_copies;
    uint64_t leader;            /* As pt_leader_of gives it; 0 if there is only one copy. */
    const char *unsafe_setting; /* One by which the servers would drop or add messages, or NULL. */
} pt_stream_state;

/* A hash of the name of the server that leads a stream or a consumer. */
uint64_t pt_leader_of(const jsClusterInfo *cluster);

/* As told by a server that takes itself for the leader, and has lately heard from a majority. It may have
 * been replaced all the same. PETAL_NOT_FOUND if there is no such stream. */
PT_MUST_USE petal_status pt_stream_get_state(const pt_connection *connection, const char *stream,
                                             pt_stream_state *state, petal_error *error);

/* These two refuse a stream that could lose what it has acknowledged. */
PT_MUST_USE petal_status pt_stream_check_settings(const char *stream, const pt_stream_state *state,
                                                  petal_error *error);
PT_MUST_USE petal_status pt_stream_check_release(const pt_connection *connection, const char *stream,
                                                 petal_error *error);

/* PETAL_EXISTS if there is one that differs, PETAL_UNSUPPORTED for several copies on a lone server, and
 * PETAL_NO_SPACE if the servers cannot reserve `max_bytes`. That may be 0, for no limit. */
PT_MUST_USE petal_status pt_stream_create(const pt_connection *connection, const char *stream,
                                          const char *subject, uint32_t copies, uint64_t max_bytes,
                                          petal_error *error);
PT_MUST_USE petal_status pt_stream_set_max_bytes(const pt_connection *connection, const char *stream,
                                                 uint64_t max_bytes, petal_error *error);

/* The message with this sequence, or else the last with this subject; or PETAL_NOT_FOUND. */
PT_MUST_USE petal_status pt_stream_get(const pt_connection *connection, const char *stream, uint64_t sequence,
                                       const char *subject, natsMsg **out, petal_error *error);

#endif
