/* What a transaction needs of the public lookups. */
#ifndef PT_DB_READ_H
#define PT_DB_READ_H

#include "db/db.h"

/* petal_get_with_expiry, with the expiry in milliseconds. */
PT_MUST_USE petal_status pt_db_get(petal_db *db, const petal_read_options *options, petal_slice key,
                                   petal_buffer *value, uint64_t *expires_at, petal_error *error);

#endif
