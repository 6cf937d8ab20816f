/* Bad sectors. A read that the device refuses is split in halves until the bad sectors are found. Those read
 * as filler, which no checksum passes, so the rest of verify and repair meets them as ordinary damage.
 *
 * Invariant: a sector counts as bad only if it fails twice while another of the store's files can be read. If
 * none can, the whole device is failing, and the I/O error stands: a repair would take
 * everything for lost. */
#ifndef PT_VERIFY_UNREADABLE_H
#define PT_VERIFY_UNREADABLE_H

#include "verify/verifier.h"

#define PT_BAD_SECTOR "the device gives an I/O error for these bytes"

typedef struct pt_unreadable_file {
    pt_name name;
    uint64_t offset; /* Of its first bad sector. */
} pt_unreadable_file;

/* From now on, reads of the verifier's folder go round bad sectors, and note them. */
void pt_verifier_tolerate_bad_sectors(pt_verifier *verifier);

/* Whether a failure to read the named file is a bad sector's doing. */
bool pt_is_bad_sector(const pt_folder *folder, const char *name, const petal_error *failure);

/* NULL if no bad sector has been met in that file. */
const pt_unreadable_file *pt_verifier_find_unreadable(const pt_verifier *verifier, const char *name);

/* Adds a finding for each damaged table, and each needed WAL, that has a bad sector. */
void pt_verifier_report_unreadable(pt_verifier *verifier);

#endif
