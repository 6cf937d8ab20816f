#include "os/mapping.h"

#include <errno.h>

bool pt_mapping_open(pt_mapping *mapping, const pt_file *file, uint64_t offset, uint64_t size,
                     pt_map_mode mode)
{
    const pt_vfs *vfs = file->folder->vfs;
    void *bytes = NULL;
    *mapping = (pt_mapping){0};
    if (size > SIZE_MAX / 2 || vfs->map(vfs, file->descriptor, offset, (size_t)size, mode, &bytes) != 0)
        return false;
    *mapping = (pt_mapping){vfs, bytes, offset, (size_t)size};
    return true;
}

void pt_mapping_close(pt_mapping *mapping)
{
    if (mapping->bytes)
        mapping->vfs->unmap(mapping->vfs, mapping->bytes, mapping->size);
    *mapping = (pt_mapping){0};
}

petal_status pt_mapping_populate(const pt_mapping *mapping, const pt_file *file, petal_error *error)
{
    int failure = EINTR;
    while (failure == EINTR)
        failure = mapping->vfs->populate(mapping->vfs, mapping->bytes, mapping->size);
    return failure ? pt_error_os(error, failure, "making room in %s/%s", file->folder->path, file->name.text)
                   : PETAL_OK;
}

petal_status pt_mapping_share(pt_mapping *mapping, const pt_file *file, size_t size, petal_error *error)
{
    const pt_vfs *vfs = file->folder->vfs;
    void *bytes = NULL;
    int failure = EINTR;
    while (failure == EINTR)
        failure = vfs->map(vfs, file->descriptor, 0, size, PT_MAP_SHARED, &bytes);
    if (failure)
        return pt_error_os(error, failure, "mapping %s/%s", file->folder->path, file->name.text);
    *mapping = (pt_mapping){vfs, bytes, 0, size};
    return pt_mapping_populate(mapping, file, error);
}
