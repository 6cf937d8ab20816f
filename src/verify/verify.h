/* petal_verify and petal_repair, over any VFS. petal_backup uses its handle's. */
#ifndef PT_VERIFY_VERIFY_H
#define PT_VERIFY_VERIFY_H

#include "base/error.h"
#include "os/vfs.h"

PT_MUST_USE petal_status pt_verify(const pt_vfs *vfs, const char *path, const petal_options *options,
                                   petal_findings **out, petal_error *error);
PT_MUST_USE petal_status pt_repair(const pt_vfs *vfs, const char *path, const petal_options *options,
                                   petal_findings **out, petal_error *error);

#endif
