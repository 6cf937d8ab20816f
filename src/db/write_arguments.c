#include "db/write_arguments.h"

petal_status pt_check_add(const petal_write_options *options, petal_slice key, int64_t delta,
                          petal_operation *add, petal_error *error)
{
    *add = (petal_operation){
        .kind = PETAL_OPERATION_ADD, .key = key, .delta = delta, .expires_at = options->expires_at};
    if (options->if_absent)
        return pt_error_set(error, PETAL_INVALID, ".if_absent is for puts, not adds");
    return pt_check_key(key, error);
}

petal_status pt_check_batch_options(const petal_write_options *options, const char *call, petal_error *error)
{
    if (options->if_absent || options->expires_at)
        return pt_error_set(error, PETAL_INVALID,
                            "give .if_absent and .expires_at to petal_batch_put, not to %s", call);
    return PETAL_OK;
}

static petal_status check_delete_options(const petal_write_options *options, petal_error *error)
{
    if (options->if_absent || options->expires_at)
        return pt_error_set(error, PETAL_INVALID, ".if_absent and .expires_at are for puts, not deletes");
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
