/* The real VFS's calls for owners and modes. os/vfs.h describes them. */
#ifndef PT_OS_POSIX_ACCESS_H
#define PT_OS_POSIX_ACCESS_H

#include "os/vfs.h"

int pt_posix_stat_file(const pt_vfs *self, int folder, const char *name, pt_file_stat *info);
int pt_posix_set_access(const pt_vfs *self, int file, const pt_file_stat *like);

#endif
