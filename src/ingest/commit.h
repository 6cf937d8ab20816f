/* Making an ingest's tables part of the store, as one write.
 *
 * Their entries were written with no sequence. The commit takes the leader's place in the commit queue,
 * flushes the memtable, and stamps the next sequence in each table's properties. So the version's invariant
 * still holds: every write up to its sequence is in tables. The WAL has no record of the ingest, and needs
 * none, since the next WAL goes on from the manifest's sequence. */
#ifndef PT_INGEST_COMMIT_H
#define PT_INGEST_COMMIT_H

#include "db/db.h"

/* The tables are unstamped, in key order, and at least one. The caller keeps its references. */
PT_MUST_USE petal_status pt_ingest_commit_tables(petal_db *db, pt_table *const *tables, size_t count,
                                                 petal_error *error);

#endif
