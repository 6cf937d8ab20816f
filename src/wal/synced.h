/* The file SYNCED says how far the WALs have been synced. A WAL cannot say that of its own last records, nor
 * at all once it is gone.
 *
 *   id of the open (u64) | number of the WAL (u64) | sequence (u64) | checksum (u64)
 *
 * It is overwritten after each sync, and is never synced itself. It counts only while the manifest names the
 * same open (tree/lineage.h) and has not been closed, so one that is left over from before a repair or a
 * restore is ignored.
 *
 * Invariant: it can only understate the truth. So WALs that end before it are damaged, and not torn. */
#ifndef PT_WAL_SYNCED_H
#define PT_WAL_SYNCED_H

#include "format/filename.h"

#define PT_SYNCED_SIZE 32

typedef struct pt_synced {
    uint64_t open_id, wal, sequence;
} pt_synced;

/* Zeros if the file is missing, torn or unreadable. Read it before looking at the WALs or the manifest. */
pt_synced pt_synced_read(const pt_folder *folder);

/* Opens `file` if it is closed. A failure only understates, and is ignored. */
void pt_synced_write(pt_file *file, const pt_folder *folder, pt_synced synced);

#endif
