/* The calls of the real VFS that deal with mappings and the page cache. os/vfs.h says what each does. */
#ifndef PT_OS_POSIX_MAPPING_H
#define PT_OS_POSIX_MAPPING_H

#include "os/vfs.h"

int pt_posix_map(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode, void **bytes);
void pt_posix_unmap(const pt_vfs *self, void *bytes, size_t size);
int pt_posix_populate(const pt_vfs *self, void *bytes, size_t size);
void pt_posix_store(const pt_vfs *self, void *to, const void *bytes, size_t size);
void pt_posix_prefetch(const pt_vfs *self, int file, uint64_t offset, uint64_t size);

#endif
