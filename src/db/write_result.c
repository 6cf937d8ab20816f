#include "db/write_result.h"

#include "base/alloc.h"

void petal_write_result_free(petal_write_result *result)
{
    if (!result)
        return;
    petal_buffer_free(&result->storage);
    *result = (petal_write_result){0};
}

petal_status pt_write_result_reserve(petal_write_result *result, size_t count, petal_error *error)
{
    const size_t size = count * sizeof(int64_t);
    if (!result || size <= result->storage.capacity)
        return PETAL_OK;
    void *data = pt_realloc(result->storage.data, size);
    if (!data)
        return pt_error_no_memory(error);
    result->storage = (petal_buffer){.data = data, .capacity = size};
    return PETAL_OK;
}

petal_status pt_write_result_fill(petal_write_result *result, const pt_dependencies *needs,
                                  petal_status status, petal_error *error)
{
    if (needs->has_failed) {
        TRY(pt_buffer_export(&result->storage, needs->failed_key, error));
        result->failed_index = needs->failed_index;
        result->failed_key = pt_slice(result->storage.data, result->storage.size);
    } else if (status == PETAL_OK && needs->add_count) {
        int64_t *sums = result->storage.data;
        for (size_t i = 0; i < needs->add_count; i++)
            sums[i] = needs->adds[i].value;
        result->sums = sums;
        result->sum_count = needs->add_count;
    }
    return status;
}
