/* Filling a caller's petal_write_result from what validation found. */
#ifndef PT_DB_WRITE_RESULT_H
#define PT_DB_WRITE_RESULT_H

#include "db/batch/arguments.h"
#include "db/commit/validate.h"
#include "db/db.h"

/* Accepts NULL. */
static inline void pt_write_result_clear(petal_write_result *result)
{
    if (result)
        *result = (petal_write_result){.failed_index = PETAL_NO_INDEX, .storage = result->storage};
}

/* Makes room for `count` sums. Call it before the commit, since a write that has happened must not fail for
 * want of memory. Accepts NULL. */
PT_MUST_USE petal_status pt_write_result_reserve(petal_write_result *result, size_t count,
                                                 petal_error *error);

/* Returns `status`, which is the write's, unless there is no memory for the key that failed. */
PT_MUST_USE petal_status pt_write_result_fill(petal_write_result *result, const pt_dependencies *needs,
                                              petal_status status, petal_error *error);

/* How every call that writes to a store begins: it copies the options, clears their result and checks the
 * store. */
PT_MUST_USE static inline petal_status pt_db_begin_write(const petal_db *db, const petal_write_options *given,
                                                         petal_write_options *options, petal_error *error)
{
    TRY(pt_write_options_read(given, options, error));
    pt_write_result_clear(options->result);
    return pt_db_check_takes_writes(db, error);
}

#endif
