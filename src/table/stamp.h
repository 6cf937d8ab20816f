/* The last step in writing an ingested table. The builder left its file without properties or a footer. Once
 * the ingest has its sequence, these are appended, so no byte of the table is written twice.
 *
 * Invariant: no one reads a table before it is stamped. From then on its file never changes. */
#ifndef PT_TABLE_STAMP_H
#define PT_TABLE_STAMP_H

#include "table/table.h"

/* Gives every entry this sequence, and syncs the file. After a failure, give the table up. */
PT_MUST_USE petal_status pt_table_stamp(pt_table *table, uint64_t sequence, petal_error *error);

#endif
