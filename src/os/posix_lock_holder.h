/* Finding the process that keeps a store locked, for a message. */
#ifndef PT_OS_POSIX_LOCK_HOLDER_H
#define PT_OS_POSIX_LOCK_HOLDER_H

#include "os/vfs.h"

long pt_posix_lock_holder(const pt_vfs *self, int file);

#endif
