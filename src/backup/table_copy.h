/* Copying a table into another folder, perhaps under another number.
 *
 * Checksums are seeded with the file's number, so the copy checks each frame and seals it anew. Offsets,
 * payloads and properties stay as they are, and with them the table's identity. The source is read through
 * its descriptor, since a writer may have deleted the name of a table that a read-only handle still has open.
 *
 * Invariant: a damaged table is never given good checksums. It fails the copy with PETAL_CORRUPT. */
#ifndef PT_BACKUP_TABLE_COPY_H
#define PT_BACKUP_TABLE_COPY_H

#include "table/table.h"

/* Makes and syncs the file of `copy`, a new table with the same description, and makes that disposable. */
PT_MUST_USE petal_status pt_table_copy(pt_table *source, pt_table *copy, petal_error *error);

/* Reads a whole table, and gives the identity that it would have if it had one. */
PT_MUST_USE petal_status pt_table_digest(pt_table *table, uint64_t *digest, petal_error *error);

#endif
