/* Verifying a whole store: its files (files.c), then each table (table.c), then the WALs (wals.c). */
#ifndef PT_VERIFY_VERIFY_H
#define PT_VERIFY_VERIFY_H

#include "verify/verifier.h"

/* Reads every file that pt_verify_find_files found. The caller holds a lock that keeps them from being
 * deleted. */
PT_MUST_USE petal_status pt_verify_contents(pt_verifier *verifier, petal_error *error);

/* petal_verify, over any VFS. */
PT_MUST_USE petal_status pt_verify(const pt_vfs *vfs, const char *path, const petal_options *options,
                                   petal_findings **out, petal_error *error);

#endif
