/* Part of a file, mapped into memory through the VFS. A zeroed mapping has nothing mapped.
 *
 * Where pt_mapping_open fails, the caller reads and writes the file instead. So that failure has no
 * message. A mapping stays good after its file is closed or deleted. */
#ifndef PT_OS_MAPPING_H
#define PT_OS_MAPPING_H

#include "os/file.h"

typedef struct pt_mapping {
    const pt_vfs *vfs;
    uint8_t *bytes;
    uint64_t offset; /* Of the first byte, in the file. */
    size_t size;
} pt_mapping;

/* False if the system will not map it. */
PT_MUST_USE bool pt_mapping_open(pt_mapping *mapping, const pt_file *file, uint64_t offset, uint64_t size,
                                 pt_map_mode mode);
void pt_mapping_close(pt_mapping *mapping);

/* Maps the start of a file as shared memory, ready for stores. Close it even after a failure. */
PT_MUST_USE petal_status pt_mapping_share(pt_mapping *mapping, const pt_file *file, size_t size,
                                          petal_error *error);

/* Makes every page ready for stores. The file must have grown to cover the mapping by now. */
PT_MUST_USE petal_status pt_mapping_populate(const pt_mapping *mapping, const pt_file *file,
                                             petal_error *error);

/* `offset` is in the file. */
static inline void pt_mapping_store(const pt_mapping *mapping, uint64_t offset, petal_slice bytes)
{
    mapping->vfs->store(mapping->vfs, mapping->bytes + (offset - mapping->offset), bytes.data, bytes.size);
}

/* Asks for part of a file to be brought into the page cache, where reads and mappings will find it. */
static inline void pt_file_prefetch(const pt_file *file, uint64_t offset, uint64_t size)
{
    file->folder->vfs->prefetch(file->folder->vfs, file->descriptor, offset, size);
}

#endif
