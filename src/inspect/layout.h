/* The layout of a file, read by the same decoders that the store uses. layout.c opens the file and knows the
 * manifest, layout_table.c knows tables, and layout_wal.c WALs.
 *
 * Invariant: a part's entries have all been decoded once before the part is given. So bytes that pass their
 * checksum and yet make no sense are damage too, and no entry of a sound part can turn out bad. */
#ifndef PT_INSPECT_LAYOUT_H
#define PT_INSPECT_LAYOUT_H

#include "base/error.h"
#include "os/vfs.h"

#include <petal/inspect.h>

/* petal_layout_open, on any file system. */
PT_MUST_USE petal_status pt_layout_open(const pt_vfs *vfs, const char *path, petal_layout **out,
                                        petal_error *error);

#endif
