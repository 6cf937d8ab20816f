/* petal_put_many: many puts in one commit. With .if_absent it goes through the two steps of
 * db/commit/validate.h, but a key that is present leaves out only its own put. */
#include "base/alloc.h"
#include "db/batch/arguments.h"
#include "db/commit/validate.h"
#include "db/write_result.h"
#include "entry/batch.h"

/* Sets `*size` to the most that the puts take in the WAL. */
static petal_status check_puts(const pt_put_list *puts, size_t *size, petal_error *error)
{
    if (puts->count && !puts->keys)
        return pt_error_null(error, "keys");
    for (size_t i = 0; i < puts->count; i++) {
        const pt_entry put = pt_put_list_get(puts, i);
        const petal_status status = pt_check_pair(put.key, put.value, error);
        if (status != PETAL_OK)
            return pt_error_wrap(error, status, "put %zu", i);
        *size += PT_BATCH_OVERHEAD + put.key.size + put.value.size;
        if (*size > PETAL_MAX_BATCH_SIZE)
            return pt_error_set(error, PETAL_INVALID, "put %zu takes the call past its limit of %zu bytes", i,
                                PETAL_MAX_BATCH_SIZE);
    }
    return PETAL_OK;
}

static petal_status put_all(petal_db *db, const pt_put_list *puts, pt_writer *writer, petal_error *error)
{
    uint8_t *bytes = pt_alloc(writer->batch.size + 1);
    if (!bytes)
        return pt_error_no_memory(error);
    uint8_t *end = bytes;
    for (size_t i = 0; i < puts->count; i++) {
        const pt_entry put = pt_put_list_get(puts, i);
        end = pt_batch_encode(end, &put);
    }
    writer->batch = pt_slice(bytes, (size_t)(end - bytes));
    const petal_status status =
        writer->count || writer->sync ? pt_commit_write(db->commit, writer, error) : PETAL_OK;
    pt_free(bytes);
    return status;
}

/* Flags each put whose key an earlier one has. `seen` is a zeroed hash table of indexes plus one. */
static void flag_repeats(const pt_put_list *puts, uint64_t seed, uint32_t *seen, size_t mask)
{
    for (size_t i = 0; i < puts->count; i++) {
        size_t at = (size_t)pt_hash_seeded(puts->keys[i], seed) & mask;
        while (seen[at] && !pt_slice_equal(puts->keys[seen[at] - 1], puts->keys[i]))
            at = (at + 1) & mask;
        if (seen[at])
            puts->presence[i] = PT_REPEATED;
        else
            seen[at] = (uint32_t)i + 1;
    }
}

static petal_status find_repeats(petal_db *db, const pt_put_list *puts, petal_error *error)
{
    /* A put that has expired already leaves its key absent for the next. */
    if (puts->expires_at &&
        puts->expires_at <= pt_expiry_for_reads(&db->state, pt_state_sequence(&db->state)).now)
        return PETAL_OK;
    size_t slots = 2;
    while (slots < 2 * puts->count)
        slots *= 2;
    uint32_t *seen = pt_alloc_zeroed(slots, sizeof *seen);
    if (!seen)
        return pt_error_no_memory(error);
    flag_repeats(puts, db->state.table_set.store_id, seen, slots - 1);
    pt_free(seen);
    return PETAL_OK;
}

static petal_status put_absent(petal_db *db, const pt_put_list *puts, pt_writer *writer, petal_error *error)
{
    pt_dependencies needs = {.puts = puts, .makes_batch = true};
    size_t absent = 0;
    TRY(pt_db_catch_up(db, error));
    TRY(pt_preread_puts(&db->state, &needs, &absent, error));
    if (absent == 0 && !writer->sync)
        return PETAL_OK;
    TRY(find_repeats(db, puts, error));
    pt_writer dependent = {.batch = writer->batch, .sync = writer->sync, .dependencies = &needs};
    return pt_commit_write(db->commit, &dependent, error);
}

static petal_status put_many(petal_db *db, const petal_write_options *given, pt_put_list *puts,
                             petal_status *results, petal_error *error)
{
    petal_write_options options;
    TRY(pt_db_begin_write(db, given, &options, error));
    if (pt_write_options_expire(&options))
        TRY(pt_check_expiry(&options, &db->state.clock, &puts->expires_at, error));
    pt_writer writer = {.count = puts->count, .sync = options.sync};
    TRY(check_puts(puts, &writer.batch.size, error));
    if (!options.if_absent || puts->count == 0)
        return put_all(db, puts, &writer, error);

    puts->presence = results ? results : pt_alloc_zeroed(puts->count, sizeof *results);
    const petal_status status =
        puts->presence ? put_absent(db, puts, &writer, error) : pt_error_no_memory(error);
    if (!results)
        pt_free(puts->presence);
    return status;
}

petal_status petal_put_many(petal_db *db, const petal_write_options *options, size_t count,
                            const petal_slice *keys, const petal_slice *values, petal_status *results,
                            petal_error *error)
{
    pt_put_list puts = {.count = count, .keys = keys, .values = values};
    const petal_status status = put_many(db, options, &puts, results, error);
    for (size_t i = 0; results && i < count; i++)
        results[i] =
            status == PETAL_OK && puts.presence && results[i] != PETAL_NOT_FOUND ? PETAL_EXISTS : status;
    return status;
}
