/* What a transaction needs of the public writes. */
#ifndef PT_DB_WRITE_H
#define PT_DB_WRITE_H

#include "db/commit/read_set.h"
#include "db/db.h"

/* petal_write. With `reads`, it gives PETAL_CONFLICT unless those are all unchanged. */
PT_MUST_USE petal_status pt_db_write(petal_db *db, const petal_write_options *options,
                                     const petal_batch *batch, const pt_read_set *reads, petal_error *error);

#endif
