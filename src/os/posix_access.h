/* The real VFS's calls for owners and modes. os/vfs.h describes them. */
#ifndef PT_OS_POSIX_ACCESS_H
#define PT_OS_POSIX_ACCESS_H

#include "os/vfs.h"

int pt_posix_facts(const pt_vfs *self, int folder, const char *name, pt_file_facts *facts);
int pt_posix_set_access(const pt_vfs *self, int file, const pt_file_facts *like);

#endif
