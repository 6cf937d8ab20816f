/* Which level an ingested table goes to: a pure function of the tree.
 *
 * Its entries are the newest of all, so it must lie above every table whose keys overlap its own. Within that
 * limit it goes as deep as it can, since each level that it skips is a rewrite saved. */
#ifndef PT_INGEST_PLACEMENT_H
#define PT_INGEST_PLACEMENT_H

#include "tree/version.h"

/* `busy_level` is where a running compaction will put its output, or 0, or PT_ANY_LEVEL. That output may span
 * the gaps between its inputs, so the table stays out of that level. Level 0 can always take it. */
unsigned pt_ingest_level(const pt_version *version, const pt_properties *table, unsigned busy_level);

#endif
