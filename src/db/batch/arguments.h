/* Checking the arguments of each kind of write, alike for a store and for a batch. */
#ifndef PT_DB_BATCH_ARGUMENTS_H
#define PT_DB_BATCH_ARGUMENTS_H

#include "entry/bounds.h"
#include "entry/operation.h"
#include "tree/expiry_clock.h"

/* Copies a caller's options, which may be of another release's size, and checks them. */
PT_MUST_USE petal_status pt_write_options_copy(const petal_write_options *given, petal_write_options *out,
                                               petal_error *error);

/* The same, with no call for NULL, which is what most callers pass. */
PT_MUST_USE static inline petal_status pt_write_options_read(const petal_write_options *given,
                                                             petal_write_options *out, petal_error *error)
{
    *out = (petal_write_options){0};
    return given ? pt_write_options_copy(given, out, error) : PETAL_OK;
}

PT_MUST_USE static inline petal_status pt_check_slice(petal_slice bytes, const char *what, size_t limit,
                                                      petal_error *error)
{
    if (bytes.size > limit)
        return pt_error_set(error, PETAL_INVALID, "the %s has %zu bytes, and the limit is %zu", what,
                            bytes.size, limit);
    if (bytes.size && !bytes.data)
        return pt_error_set(error, PETAL_INVALID, "the %s has a size of %zu, but its data is NULL", what,
                            bytes.size);
    return PETAL_OK;
}

PT_MUST_USE static inline petal_status pt_check_key(petal_slice key, petal_error *error)
{
    return pt_check_slice(key, "key", PETAL_MAX_KEY_SIZE, error);
}

PT_MUST_USE static inline petal_status pt_check_pair(petal_slice key, petal_slice value, petal_error *error)
{
    TRY(pt_check_key(key, error));
    return pt_check_slice(value, "value", PETAL_MAX_VALUE_SIZE, error);
}

static inline bool pt_write_options_expire(const petal_write_options *options)
{
    return (options->expires_at | options->ttl_ms) != 0;
}

/* Turns .expires_at or .ttl_ms, one of which is set, into a time. A batch has no store, and passes NULL for
 * the system's clock. */
PT_MUST_USE petal_status pt_check_expiry(const petal_write_options *options, const pt_clock *clock,
                                         uint64_t *time, petal_error *error);

PT_MUST_USE static inline petal_status pt_check_put(const petal_write_options *options, const pt_clock *clock,
                                                    petal_slice key, petal_slice value, pt_entry *put,
                                                    petal_error *error)
{
    TRY(pt_check_pair(key, value, error));
    *put = (pt_entry){.key = key, .value = value, .kind = PT_PUT};
    if (!pt_write_options_expire(options))
        return PETAL_OK;
    put->kind = PT_PUT_EXPIRING;
    return pt_check_expiry(options, clock, &put->expires_at, error);
}

PT_MUST_USE petal_status pt_check_add(const petal_write_options *options, const pt_clock *clock,
                                      petal_slice key, int64_t delta, petal_operation *add,
                                      petal_error *error);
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
