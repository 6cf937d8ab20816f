#include "db/options.h"

#include "base/options_abi.h"
#include "db/db.h"
#include "db/state/expiry.h"
#include "db/state/snapshots.h"

#include <petal/inspect.h>

const char *petal_version(void)
{
    return PETAL_VERSION;
}

void petal_options_init(petal_options *options, size_t size)
{
    pt_options_abi_init(options, size);
}

void petal_write_options_init(petal_write_options *options, size_t size)
{
    pt_options_abi_init(options, size);
}

void petal_read_options_init(petal_read_options *options, size_t size)
{
    pt_options_abi_init(options, size);
}

petal_status pt_options_read(const petal_options *given, petal_options *out, petal_error *error)
{
    TRY(pt_options_abi_import(given, out, sizeof *out, sizeof *out, error));
    TRY(pt_options_abi_check_unknown(out, offsetof(petal_options, reserved),
                                     offsetof(petal_options, on_event), error));
    if (out->create && out->read_only)
        return pt_error_set(error, PETAL_INVALID,
                            "a read-only open cannot create a store: set .create or .read_only, not both");
    if (out->mapped && out->direct_reads)
        return pt_error_set(error, PETAL_INVALID,
                            "a mapping cannot bypass the page cache: set .mapped or .direct_reads, not both");
    if (out->shared && out->read_only)
        return pt_error_set(
            error, PETAL_INVALID,
            "a .shared handle is a writer: set .shared or .read_only, not both; a read-only handle "
            "works beside shared ones");
    if (out->shared && out->replica)
        return pt_error_set(
            error, PETAL_INVALID,
            "a replica has one writer, which applies its log: set .shared or .replica, not both");
    out->replica = out->replica && !out->read_only;
    pt_settings trial = pt_settings_default();
    return pt_settings_apply(&trial, out, error);
}

petal_status pt_read_options_copy(const petal_db *db, const petal_read_options *given,
                                  petal_read_options *out, petal_error *error)
{
    TRY(pt_options_abi_import(given, out, sizeof *out, offsetof(petal_read_options, reserved), error));
    if (out->reserved_pointer)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "a read option needs a later release than Petal " PETAL_VERSION);
    if (out->snapshot && out->snapshot->db != db)
        return pt_error_set(error, PETAL_INVALID, "the snapshot belongs to another handle");
    return PETAL_OK;
}

petal_status pt_read_options_bounds(const petal_read_options *options, pt_buffer *storage, pt_bounds *bounds,
                                    petal_error *error)
{
    *bounds = (pt_bounds){.upper = options->upper, .has_upper = options->upper.data != NULL};
    if (options->lower.data)
        bounds->lower = options->lower;
    if (!options->prefix.data)
        return PETAL_OK;
    pt_bounds prefixed;
    TRY(pt_bounds_of_prefix(options->prefix, storage, &prefixed, error));
    pt_bounds_intersect(bounds, &prefixed);
    return PETAL_OK;
}

petal_status petal_get_options(petal_db *db, petal_options *options, petal_error *error)
{
    TRY(pt_db_check(db, error));
    if (!options)
        return pt_error_null(error, "options");
    TRY(db->shared ? pt_shared_follower_catch_up(db->shared, error) : PETAL_OK);
    petal_options ours = db->state.options;
    ours.lock_timeout_ms = db->shared ? db->state.sharing->timeout / PT_MILLISECOND : ours.lock_timeout_ms;
    const pt_settings settings = pt_state_settings(&db->state);
    pt_settings_export(&settings, &ours);
    ours.cache_size = ours.cache_size ? ours.cache_size : pt_block_cache_size(&ours);
    ours.max_open_files = (uint32_t)db->state.table_set.files.limit;
    return pt_options_abi_export(&ours, sizeof ours, options, error);
}

petal_status petal_set_time(petal_db *db, uint64_t unix_ms, petal_error *error)
{
    TRY(pt_db_check(db, error));
    if (!db->state.options.no_threads || db->shared)
        return pt_error_set(error, PETAL_INVALID,
                            "petal_set_time needs a handle with .no_threads, and not .shared");
    pt_expiry_set_time(&db->state, unix_ms);
    return PETAL_OK;
}
