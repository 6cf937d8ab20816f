/* The work itself: entries stream from a cursor, past the drop rules, into new tables. A job changes nothing
 * that a reader can see. It only fills in an edit, and if that is never installed, its files go with it. */
#ifndef PT_COMPACTION_JOB_H
#define PT_COMPACTION_JOB_H

#include "compaction/drop.h"
#include "compaction/plan.h"
#include "memtable/memtable.h"
#include "table/builder.h"

typedef struct pt_job {
    pt_table_set *table_set; /* Where the new tables go. */
    const pt_settings *settings;
    const pt_version *version; /* What the job starts from. */
    pt_horizon horizon;
    const _Atomic bool *cancelled; /* May be NULL. Once it is set, the job gives up with PETAL_BUSY. */
    /* On a full disk: what this view's later writes hide is left out too. They must be synced. Else NULL. */
    const pt_view *later;

    pt_edit edit; /* The caller deinits it, whatever happens. */
    uint64_t bytes_read, bytes_written;
} pt_job;

/* Writes a memtable's entries, up to sequence `visible`, as one table of level 0. Its range tombstones go in
 * a range table, and a replica's last position in the edit. */
PT_MUST_USE petal_status pt_job_flush(pt_job *job, pt_memtable *memtable, uint64_t visible,
                                      petal_error *error);

PT_MUST_USE petal_status pt_job_compact(pt_job *job, const pt_plan *plan, petal_error *error);

/* The steps that those two are made of. */
typedef struct pt_output {
    unsigned level;   /* Level 0 gets one table, however large. */
    uint64_t entries; /* About how many are coming, or 0. */
    double filter_bits;
    bool stores_hashes; /* As for a builder. */
    uint64_t visible;   /* Later entries are left out. `rules` has the range deletes up to here. */
    size_t max_overlap; /* With the first of the rules' older runs, as in a plan; 0 for no limit. */
    pt_drop_rules rules;
} pt_output;

PT_MUST_USE petal_status pt_job_write_entries(pt_job *job, pt_cursor *source, const pt_output *output,
                                              petal_error *error);
PT_MUST_USE petal_status pt_job_write_ranges(pt_job *job, const pt_range_tombstones *ranges,
                                             petal_error *error);

#endif
