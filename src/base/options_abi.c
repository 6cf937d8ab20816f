#include "base/options_abi.h"

#include "base/bytes.h"

#include <inttypes.h>

#define MAX_STRUCT_SIZE 4096

void pt_options_abi_init(void *options, size_t size)
{
    const uint64_t struct_size = size;
    if (!options || size < sizeof struct_size)
        return;
    memset(options, 0, size);
    memcpy(options, &struct_size, sizeof struct_size);
}

static petal_status read_size(const void *options, size_t *size, petal_error *error)
{
    uint64_t struct_size = 0;
    memcpy(&struct_size, options, sizeof struct_size);
    if (struct_size < sizeof struct_size || struct_size > MAX_STRUCT_SIZE)
        return pt_error_set(
            error, PETAL_INVALID,
            "the options' struct_size is %" PRIu64 ": make them with their macro or _init call", struct_size);
    *size = (size_t)struct_size;
    return PETAL_OK;
}

petal_status pt_options_abi_check_unknown(const void *options, size_t begin, size_t end, petal_error *error)
{
    for (size_t i = begin; i < end; i++)
        if (((const uint8_t *)options)[i])
            return pt_error_set(
                error, PETAL_UNSUPPORTED,
                "the option at byte %zu of its struct needs a later release than Petal " PETAL_VERSION, i);
    return PETAL_OK;
}

petal_status pt_options_abi_import(const void *options, void *out, size_t size, size_t known,
                                   petal_error *error)
{
    memset(out, 0, size);
    if (!options)
        return PETAL_OK;
    size_t given = 0;
    TRY(read_size(options, &given, error));
    TRY(pt_options_abi_check_unknown(options, known, given, error));
    memcpy(out, options, PT_MIN(given, known));
    return PETAL_OK;
}

petal_status pt_options_abi_export(const void *ours, size_t size, void *options, petal_error *error)
{
    size_t given = 0;
    TRY(read_size(options, &given, error));
    pt_options_abi_init(options, given);
    const size_t skip = sizeof(uint64_t);
    memcpy((uint8_t *)options + skip, (const uint8_t *)ours + skip, PT_MIN(given, size) - skip);
    return PETAL_OK;
}
