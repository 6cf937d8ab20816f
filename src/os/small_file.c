#include "os/small_file.h"

#include "base/slice.h"

#include <errno.h>

petal_status pt_folder_read_all(const pt_folder *folder, const char *name, uint64_t limit, pt_buffer *out,
                                petal_error *error)
{
    uint64_t size = 0;
    TRY(pt_folder_file_size(folder, name, &size, error));
    /* A writer may rename another into place at any moment, so that size is only a first guess. */
    pt_file file;
    TRY(pt_file_open(&file, folder, name, PT_OPEN_READ, error));
    const petal_status status = pt_file_read_all(&file, PT_MIN(size, limit), limit, out, error);
    pt_file_close(&file);
    return status;
}

petal_status pt_folder_write(const pt_folder *folder, const char *name, petal_slice bytes, petal_error *error)
{
    pt_file file;
    TRY(pt_folder_remove(folder, name, error));
    TRY(pt_file_open(&file, folder, name, PT_OPEN_CREATE, error));
    petal_status status = pt_file_append(&file, bytes, error);
    if (status == PETAL_OK)
        status = pt_file_finish(&file, error);
    pt_file_close(&file);
    return status;
}

petal_status pt_folder_overwrite(const pt_folder *folder, const char *name, uint64_t offset,
                                 petal_slice bytes, petal_error *error)
{
    pt_file file;
    TRY(pt_file_open(&file, folder, name, PT_OPEN_UPDATE, error));
    petal_status status = pt_file_write(&file, offset, bytes, error);
    if (status == PETAL_OK)
        status = pt_file_finish(&file, error);
    pt_file_close(&file);
    return status;
}

petal_status pt_file_write_zeros(const pt_file *file, uint64_t offset, uint64_t end, petal_error *error)
{
    static const uint8_t zeros[16 << 10];
    for (; offset < end; offset += sizeof zeros)
        TRY(pt_file_write(file, offset, pt_slice(zeros, (size_t)PT_MIN(end - offset, sizeof zeros)), error));
    return PETAL_OK;
}

/* It needs no sync: a file system sets the space aside when it takes the write. */
petal_status pt_folder_keep_room(const pt_folder *folder, const char *name, uint64_t size, petal_error *error)
{
    uint64_t now = 0;
    const petal_status found = pt_folder_file_size(folder, name, &now, error);
    if (found != PETAL_NOT_FOUND)
        TRY(found);
    if (now >= size && now / 2 <= size)
        return PETAL_OK;
    pt_file file;
    TRY(pt_file_open(&file, folder, name, PT_OPEN_UPDATE, error));
    const petal_status status =
        now < size ? pt_file_write_zeros(&file, now, size, error) : pt_file_truncate(&file, size, error);
    pt_file_close(&file);
    return status;
}

petal_status pt_folder_find_room(const pt_folder *folder, const char *name, uint64_t *size,
                                 petal_error *error)
{
    pt_file_stat info;
    const petal_status status = pt_folder_stat(folder, name, &info, error);
    if (status == PETAL_NOT_FOUND || (status == PETAL_OK && info.links > 1))
        return pt_error_os(error, ENOSPC, "%s has no %s of its own", folder->path, name);
    TRY(status);
    return pt_folder_file_size(folder, name, size, error);
}
