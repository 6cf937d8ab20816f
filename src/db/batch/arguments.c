#include "db/batch/arguments.h"

#include "base/options_abi.h"

#include <inttypes.h>

/* September 2001. Nobody means a date before it, and every likely duration is below it. */
#define EARLIEST_LIKELY_DATE UINT64_C(1000000000)

petal_status pt_write_options_copy(const petal_write_options *given, petal_write_options *out,
                                   petal_error *error)
{
    TRY(pt_options_abi_import(given, out, sizeof *out, sizeof *out, error));
    static const uint8_t zeros[sizeof out->reserved];
    if (out->reserved_pointer || memcmp(out->reserved, zeros, sizeof zeros) != 0)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "a write option needs a later release than Petal " PETAL_VERSION);
    return PETAL_OK;
}

petal_status pt_check_expiry(const petal_write_options *options, const pt_clock *clock, uint64_t *time,
                             petal_error *error)
{
    if (options->expires_at && options->ttl_ms)
        return pt_error_set(error, PETAL_INVALID, "set .expires_at or .ttl_ms, not both");
    *time = pt_time_from_seconds(options->expires_at);
    if (options->expires_at >= EARLIEST_LIKELY_DATE)
        return PETAL_OK;
    const uint64_t now = clock ? pt_clock_now(clock) : pt_vfs_system()->now(pt_vfs_system());
    if (options->ttl_ms)
        *time = pt_time_after(now, options->ttl_ms);
    else if (*time <= now)
        return pt_error_set(error, PETAL_INVALID,
                            ".expires_at is a Unix time, and %" PRIu64
                            " is long past; for a duration, use .ttl_ms",
                            options->expires_at);
    return PETAL_OK;
}

petal_status pt_check_add(const petal_write_options *options, const pt_clock *clock, petal_slice key,
                          int64_t delta, petal_operation *add, petal_error *error)
{
    *add = (petal_operation){.kind = PETAL_OPERATION_ADD, .key = key, .delta = delta};
    if (options->if_absent)
        return pt_error_set(error, PETAL_INVALID, ".if_absent is for puts, not adds");
    TRY(pt_check_key(key, error));
    return pt_write_options_expire(options) ? pt_check_expiry(options, clock, &add->expires_at, error)
                                            : PETAL_OK;
}

petal_status pt_check_batch_options(const petal_write_options *options, const char *call, petal_error *error)
{
    if (options->if_absent || pt_write_options_expire(options))
        return pt_error_set(error, PETAL_INVALID,
                            "give .if_absent, .expires_at and .ttl_ms to petal_batch_put, not to %s", call);
    return PETAL_OK;
}

static petal_status check_delete_options(const petal_write_options *options, petal_error *error)
{
    if (options->if_absent || pt_write_options_expire(options))
        return pt_error_set(error, PETAL_INVALID,
                            ".if_absent, .expires_at and .ttl_ms are for puts, not deletes");
    return PETAL_OK;
}

petal_status pt_check_delete(const petal_write_options *options, petal_slice key, petal_error *error)
{
    TRY(pt_check_key(key, error));
    return check_delete_options(options, error);
}

petal_status pt_check_range_delete(const petal_write_options *options, const pt_bounds *bounds,
                                   bool *is_empty, petal_error *error)
{
    TRY(pt_check_slice(bounds->lower, "lower bound", PETAL_MAX_KEY_SIZE, error));
    TRY(pt_check_slice(bounds->upper, "upper bound", PETAL_MAX_KEY_SIZE, error));
    const int order = bounds->has_upper ? pt_slice_compare(bounds->lower, bounds->upper) : -1;
    if (order > 0)
        return pt_error_set(
            error, PETAL_INVALID, "the range's lower bound is above its upper bound%s",
            bounds->upper.size ? "" : ", which is empty; to delete to the end, use petal_delete_from");
    *is_empty = order == 0;
    return check_delete_options(options, error);
}

petal_status pt_delete_prefix(pt_range_deleter *delete_bounds, void *target,
                              const petal_write_options *options, petal_slice prefix, petal_error *error)
{
    TRY(pt_check_slice(prefix, "prefix", PETAL_MAX_KEY_SIZE, error));
    if (prefix.size == 0)
        return pt_error_set(error, PETAL_INVALID,
                            "the prefix is empty; to delete every key, use petal_delete_from");
    pt_buffer storage = {0};
    pt_bounds bounds;
    petal_status status = pt_bounds_of_prefix(prefix, &storage, &bounds, error);
    if (status == PETAL_OK)
        status = delete_bounds(target, options, bounds, error);
    pt_buffer_deinit(&storage);
    return status;
}
