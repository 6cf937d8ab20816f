/* A version is the set of tables at one moment. It never changes: a flush or a compaction makes the next one,
 * and readers keep theirs for as long as they need it.
 *
 * Invariants:
 *   1. Runs stand newest first: level 0's tables, then levels 1 to 6. Of two entries for one key, the newer
 *      is in the earlier run, so a lookup stops at its first hit.
 *   2. Within a run, no key is in two tables.
 *   3. All range deletes are in one table of their own, outside the runs, so that none can be skipped.
 *      A range delete is forgotten once no table can hold an entry that it hides. */
#ifndef PT_TREE_VERSION_H
#define PT_TREE_VERSION_H

#include "tree/run.h"

#define PT_LEVELS 7
#define PT_LAST_LEVEL (PT_LEVELS - 1)

typedef struct pt_version {
    pt_refs refs;
    uint64_t sequence; /* Every write up to this one is in the tables, and no later one. */
    pt_run *runs;
    size_t run_count;
    size_t level0_count;
    pt_table **tables; /* Run by run; and last, not counted, the range table if there is one. */
    size_t table_count;
    pt_table *range_table;
    pt_range_tombstones ranges;
    uint64_t *fences;
} pt_version;

typedef struct pt_placement {
    pt_table *table;
    unsigned level;
} pt_placement;

/* The difference between two versions. Zero it first. It holds a reference to each table that it adds. */
typedef struct pt_edit {
    pt_buffer added;   /* Of pt_placement. A range table replaces the one before. */
    pt_buffer removed; /* Of pt_table *. A table that moves is both removed and added. */
    uint64_t sequence; /* The new version's, or 0 to leave it. */
} pt_edit;

PT_MUST_USE petal_status pt_edit_add(pt_edit *edit, pt_table *table, unsigned level, petal_error *error);
PT_MUST_USE petal_status pt_edit_remove(pt_edit *edit, pt_table *table, petal_error *error);
void pt_edit_deinit(pt_edit *edit);

/* `base` may be NULL, for no tables. Tables that break an invariant give PETAL_CORRUPT. */
PT_MUST_USE petal_status pt_version_new(const pt_version *base, const pt_edit *edit, pt_version **out,
                                        petal_error *error);
pt_version *pt_version_ref(pt_version *version);
void pt_version_unref(pt_version *version); /* Accepts NULL. */

/* How many of `tables` there are with the range table. */
static inline size_t pt_version_file_count(const pt_version *version)
{
    return version->table_count + (version->range_table != NULL);
}

/* Whether a table that overlaps a range delete may hold entries that it hides. */
static inline bool pt_range_may_hide(const pt_range_tombstone *range, const pt_table *table)
{
    return table->properties.smallest_sequence < range->sequence &&
           table->properties.ranges_applied < range->sequence;
}

#endif
