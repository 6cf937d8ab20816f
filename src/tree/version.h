/* A version is the set of tables at one moment. It never changes: a flush or a compaction makes the next one,
 * and readers keep theirs for as long as they need it.
 *
 * Invariants:
 *   1. Runs stand newest first: those of level 0, then levels 1 to 6. Of two entries for one key, the newer
 *      is in the earlier run, so a lookup stops at its first hit. A run of level 0 is one table, or
 *      the tables that one ingest put there.
 *   2. Within a run, no key is in two tables.
 *   3. Range tombstones are in tables of their own, outside the runs, so that none can be skipped. Each range
 *      table holds a stretch of history, and compaction drops it once no table can hold an entry that
 *      it hides. */
#ifndef PT_TREE_VERSION_H
#define PT_TREE_VERSION_H

#include "entry/timeline.h"
#include "tree/summary.h"

#define PT_LEVELS 7
#define PT_LAST_LEVEL (PT_LEVELS - 1)
#define PT_ANY_LEVEL PT_LEVELS

/* Whether a store is a replica, and if so, where in its log. All zeros for a plain store. */
typedef struct pt_replica_state {
    bool is_replica;
    petal_log_position position; /* Its time is the log time. */
} pt_replica_state;

typedef struct pt_version {
    pt_refs refs;
    pt_summary_place summary;
    uint64_t sequence; /* Every write up to this one is in the tables, and no later one. */
    pt_run *runs;
    size_t run_count;
    size_t level0_count; /* Of the runs. */
    pt_table **tables;   /* Run by run; and after them, not counted, the range tables, newest first. */
    size_t table_count;
    pt_range_indexes ranges; /* One for each range table. */
    uint64_t *fences;
    pt_replica_state replica; /* As of `sequence`. */
} pt_version;

typedef struct pt_placement {
    pt_table *table;
    unsigned level;
} pt_placement;

/* The difference between two versions. Zero it first. It holds a reference to each table that it adds. */
typedef struct pt_edit {
    pt_buffer added;          /* Of pt_placement. */
    pt_buffer removed;        /* Of pt_table *. A table that moves is both removed and added. */
    uint64_t sequence;        /* The new version's, or 0 to leave it. */
    pt_replica_state replica; /* The new version's, or zeros to leave it. */
    bool detaches;            /* The new version is a plain store's. */
} pt_edit;

PT_MUST_USE petal_status pt_edit_add(pt_edit *edit, pt_table *table, unsigned level, petal_error *error);
PT_MUST_USE petal_status pt_edit_remove(pt_edit *edit, pt_table *table, petal_error *error);
void pt_edit_deinit(pt_edit *edit);

/* `base` may be NULL, for no tables. Tables that break an invariant give PETAL_CORRUPT. */
PT_MUST_USE petal_status pt_version_new(const pt_version *base, const pt_edit *edit, pt_version **out,
                                        petal_error *error);
pt_version *pt_version_ref(pt_version *version);
void pt_version_unref(pt_version *version); /* Accepts NULL. */

/* Loads every filter that is not loaded yet. */
PT_MUST_USE petal_status pt_version_load_filters(const pt_version *version, petal_error *error);

/* How many of `tables` there are with the range tables. */
static inline size_t pt_version_file_count(const pt_version *version)
{
    return version->table_count + version->ranges.count;
}

/* Of the tables in its runs. */
static inline uint64_t pt_version_bytes(const pt_version *version)
{
    uint64_t bytes = 0;
    for (size_t r = 0; r < version->run_count; r++)
        bytes += version->runs[r].bytes;
    return bytes;
}

/* Where a run's tables begin in `tables`. */
static inline size_t pt_version_first_index(const pt_version *version, size_t run)
{
    return (size_t)(version->runs[run].tables - version->tables);
}

static inline pt_table *pt_version_range_table(const pt_version *version, size_t index)
{
    return version->tables[version->table_count + index];
}

/* Whether a table may hold an entry that a range table hides. */
bool pt_range_table_may_hide(const pt_table *range_table, const pt_table *table);

/* Whether any table may hold an entry that this range tombstone hides. */
bool pt_version_may_be_hidden(const pt_version *version, const pt_range_tombstone *range);

#endif
