/* Checking the arguments of each kind of write, alike for a store and for a batch. */
#ifndef PT_DB_WRITE_ARGUMENTS_H
#define PT_DB_WRITE_ARGUMENTS_H

#include "db/options.h"
#include "entry/operation.h"

PT_MUST_USE static inline petal_status pt_check_put(petal_slice key, petal_slice value, petal_error *error)
{
    TRY(pt_check_key(key, error));
    return pt_check_slice(value, "value", PETAL_MAX_VALUE_SIZE, error);
}

PT_MUST_USE petal_status pt_check_add(const petal_write_options *options, petal_slice key, int64_t delta,
                                      petal_operation *add, petal_error *error);
PT_MUST_USE petal_status pt_check_delete(const petal_write_options *options, petal_slice key,
                                         petal_error *error);
PT_MUST_USE petal_status pt_check_range_delete(const petal_write_options *options, const pt_bounds *bounds,
                                               bool *is_empty, petal_error *error);

/* Deletes a range from `target`, a store or a batch. */
typedef petal_status pt_range_deleter(void *target, const petal_write_options *options, pt_bounds bounds,
                                      petal_error *error);

/* Checks a prefix, and calls `delete_bounds` with the range of its keys. */
PT_MUST_USE petal_status pt_delete_prefix(pt_range_deleter *delete_bounds, void *target,
                                          const petal_write_options *options, petal_slice prefix,
                                          petal_error *error);

/* For the options of `call`, which writes a whole batch. */
PT_MUST_USE petal_status pt_check_batch_options(const petal_write_options *options, const char *call,
                                                petal_error *error);

#endif
