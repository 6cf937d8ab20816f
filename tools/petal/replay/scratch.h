/* The disk space that a replay borrows: files with no name, and one folder for its stores.
 *
 * Invariant: the folder is removed however the command ends, unless it is killed by SIGKILL or crashes. */
#ifndef COMMAND_REPLAY_SCRATCH_H
#define COMMAND_REPLAY_SCRATCH_H

#include "cli/arguments.h"

#define SCRATCH_ADVICE "--scratch names another folder"

extern const flag scratch_flag;

/* The folder that --scratch names, or else TMPDIR, or else /tmp. */
const char *scratch_parent(const arguments *args);

/* Gives PETAL_NO_SPACE unless `parent` has that many bytes free. */
petal_status scratch_check_space(const char *parent, double bytes, petal_error *error);

petal_status scratch_file_open(const char *parent, int *descriptor, petal_error *error);

/* There is one folder at a time, as signals belong to the process. `path` is good until it is removed. */
petal_status scratch_folder_make(const char *parent, const char **path, petal_error *error);
void scratch_folder_remove(void);

#endif
