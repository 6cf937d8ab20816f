/* A repair builds a new version beside the old files, and then replaces the manifest:
 *
 *   verify       what is damaged?                                               verify/
 *   read WALs    all that can be read, into a memtable                          repair.c
 *   rewrite      with a manifest: rewrite each damaged table in its place       rewrite.c
 *                and hold back the keys that a lost tombstone may have hidden   lost_tombstones.c
 *   or rebuild   without one: merge all that can be read into one run           rebuild.c
 *   commit       link the files that it no longer needs into "damaged"          repair.c
 *
 * Invariant: until the commit it changes no file that was there, so a repair that is cut short can be run
 * again. */
#ifndef PT_REPAIR_REPAIR_H
#define PT_REPAIR_REPAIR_H

#include "base/error.h"
#include "os/vfs.h"

/* petal_repair, over any VFS. */
PT_MUST_USE petal_status pt_repair(const pt_vfs *vfs, const char *path, const petal_options *options,
                                   petal_findings **out, petal_error *error);

#endif
