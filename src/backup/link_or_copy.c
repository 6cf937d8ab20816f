#include "backup/link_or_copy.h"

#include "base/alloc.h"

#define CHUNK_SIZE ((size_t)1 << 20)

static petal_status copy_bytes(const pt_file *source, uint64_t size, pt_file *target, petal_error *error)
{
    uint8_t *chunk = pt_alloc((size_t)PT_MIN(size + 1, CHUNK_SIZE));
    petal_status status = chunk ? PETAL_OK : pt_error_no_memory(error);
    for (uint64_t offset = 0; status == PETAL_OK && offset < size; offset += CHUNK_SIZE) {
        const size_t part = (size_t)PT_MIN(size - offset, CHUNK_SIZE);
        status = pt_file_read(source, offset, chunk, part, error);
        if (status == PETAL_OK)
            status = pt_file_append(target, pt_slice(chunk, part), error);
    }
    pt_free(chunk);
    return status == PETAL_OK ? pt_file_finish(target, error) : status;
}

static petal_status copy_to(const pt_file *source, uint64_t size, const pt_folder *to, const char *new_name,
                            petal_error *error)
{
    pt_file target;
    TRY(pt_file_open(&target, to, new_name, PT_OPEN_CREATE, error));
    const petal_status status = copy_bytes(source, size, &target, error);
    pt_file_close(&target);
    if (status != PETAL_OK)
        pt_ignore(pt_folder_remove(to, new_name, NULL)); /* The first failure is the one to report. */
    return status;
}

petal_status pt_link_or_copy(const pt_folder *from, const char *name, const pt_folder *to,
                             const char *new_name, bool *copied, petal_error *error)
{
    *copied = !pt_folder_try_link(from, name, to, new_name);
    if (!*copied)
        return PETAL_OK;
    pt_file source;
    uint64_t size = 0;
    TRY(pt_file_open(&source, from, name, PT_OPEN_READ, error));
    petal_status status = pt_folder_file_size(from, name, &size, error);
    if (status == PETAL_OK)
        status = copy_to(&source, size, to, new_name, error);
    pt_file_close(&source);
    return status;
}
