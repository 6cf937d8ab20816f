/* Taking a store out from under its replicated log. */
#ifndef PT_DB_APPLY_H
#define PT_DB_APPLY_H

#include "os/file.h"

/* petal_detach, over any VFS. */
PT_MUST_USE petal_status pt_db_detach(const pt_vfs *vfs, const char *path, petal_error *error);

#endif
