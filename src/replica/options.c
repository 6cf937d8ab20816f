#include "replica/options.h"

#include "replica/system.h"

#include <string.h>

#define MAX_STRUCT_SIZE 4096

/* Every options struct starts alike, so the core's call serves them all. */
void petal_replica_options_init(petal_replica_options *options, size_t size)
{
    petal_options_init((void *)options, size);
}

void petal_checkpoint_options_init(petal_checkpoint_options *options, size_t size)
{
    petal_options_init((void *)options, size);
}

petal_status pt_check_reserved(const void *reserved, size_t size, petal_error *error)
{
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)reserved)[i])
            return pt_fail(error, PETAL_UNSUPPORTED,
                           "an option needs a later release than Petal " PETAL_VERSION);
    return PETAL_OK;
}

petal_status pt_copy_options(const void *given, void *ours, size_t size, petal_error *error)
{
    petal_options_init(ours, size);
    if (!given)
        return PETAL_OK;
    uint64_t given_size = 0;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > MAX_STRUCT_SIZE)
        return pt_fail(error, PETAL_INVALID,
                       "the options' struct_size is not set: make them with their macro or their _init call");
    const uint8_t *bytes = given;
    const size_t shared = PT_MIN(size, (size_t)given_size);
    memcpy((uint8_t *)ours + sizeof given_size, bytes + sizeof given_size, shared - sizeof given_size);
    return pt_check_reserved(bytes + shared, (size_t)given_size - shared, error);
}

petal_status pt_copy_write_options(const petal_write_options *given, petal_write_options *ours,
                                   petal_error *error)
{
    TRY(pt_copy_options(given, ours, sizeof *ours, error));
    if (ours->result)
        *ours->result =
            (petal_write_result){.failed_index = PETAL_NO_INDEX, .storage = ours->result->storage};
    if (ours->if_absent || ours->expires_at || ours->ttl_ms)
        return pt_fail(
            error, PETAL_INVALID,
            "give .if_absent, .expires_at and .ttl_ms to petal_batch_put, not with the whole batch");
    TRY(pt_check_reserved(ours->reserved, sizeof ours->reserved, error));
    return pt_check_reserved(&ours->reserved_pointer, sizeof ours->reserved_pointer, error);
}
