/* Giving a file a second name in another folder. */
#ifndef PT_BACKUP_LINK_OR_COPY_H
#define PT_BACKUP_LINK_OR_COPY_H

#include "os/file.h"

/* By a hard link if the system allows one; if not, by a synced copy, and then `*copied` is set. It replaces
 * no file, and a failure leaves none. The caller syncs the folder. */
PT_MUST_USE petal_status pt_link_or_copy(const pt_folder *from, const char *name, const pt_folder *to,
                                         const char *new_name, bool *copied, petal_error *error);

#endif
