/* What a transaction needs of the public iterator. */
#ifndef PT_DB_ITER_H
#define PT_DB_ITER_H

#include "db/db.h"

/* Makes the moves of a public iterator, which shows every entry of its cursor. That must be able to turn
 * round anywhere, and must keep to the bounds. */
typedef struct pt_iter_source {
    pt_cursor cursor;
    const pt_bounds *bounds; /* Set by pt_iter_wrap. They change just after `set_bounds` has succeeded. */
    petal_status (*set_bounds)(struct pt_iter_source *source, const petal_read_options *options,
                               petal_error *error);
} pt_iter_source;

/* petal_iter_expiry, in milliseconds. */
uint64_t pt_iter_expiry(const petal_iter *iter);

/* On success it takes the source. */
PT_MUST_USE petal_status pt_iter_wrap(petal_db *db, const petal_read_options *options, pt_iter_source *source,
                                      petal_iter **out, petal_error *error);

#endif
