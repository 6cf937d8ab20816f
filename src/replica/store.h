/* Looking at a local store, to see whether it may follow a log. */
#ifndef PT_REPLICA_STORE_H
#define PT_REPLICA_STORE_H

#include "replica/connection.h"

/* How long a replica waits for its store's lock, which a health check takes for an instant. */
#define PT_LOCK_WAIT_MS 200

typedef struct pt_store_info {
    petal_log_position position; /* Zeros unless it follows a log. */
    bool has_keys;               /* Set only if it follows none. */
} pt_store_info;

/* It changes nothing, and works beside a writer. PETAL_NOT_FOUND if there is no store, and PETAL_EXISTS if
 * it follows another log. */
PT_MUST_USE petal_status pt_store_look(const char *path, const pt_connection *connection, pt_store_info *info,
                                       petal_error *error);

PT_MUST_USE petal_status pt_store_has_keys(petal_db *db, bool *has_keys, petal_error *error);

/* Whether a store at this position has contents that it is putting, or has put, before the log's first
 * message. That message must then be its seed. */
static inline bool pt_is_seed(const petal_log_position *position)
{
    return position->index == 0 && position->check != 0;
}

#endif
