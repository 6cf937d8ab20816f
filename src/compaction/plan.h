/* A plan names some tables, and what is to become of them.
 *
 * Invariant: its inputs are in neighbouring runs, and whatever overlaps them in the output level is among
 * them. So after it, newer entries still come before older ones, and no two tables of a level overlap. */
#ifndef PT_COMPACTION_PLAN_H
#define PT_COMPACTION_PLAN_H

#include "tree/version.h"

/* A table ends at whichever comes first. That keeps the manifest short, and the builder small. */
#define PT_MAX_TABLE_BYTES (UINT64_C(256) << 20)
#define PT_MAX_TABLE_KEYS (UINT64_C(1) << 20)

/* A new table also ends once it spans this many tables of the next run. That bounds the job that will move it
 * down. */
#define PT_MAX_OVERLAP 4

/* Runs in level 0 at which a compaction is due, writers begin to be slowed, and they stop. Filters make a run
 * there cheap for lookups, and each one more that a compaction takes saves writing. */
#define PT_LEVEL0_COMPACT 7
#define PT_LEVEL0_COMPACT_YOUNG 4 /* While it is as large as all that lies below. */
#define PT_LEVEL0_SLOW 14
#define PT_LEVEL0_STOP 24

typedef enum pt_action {
    PT_DO_NOTHING,
    PT_DO_MERGE,
    PT_DO_MOVE,   /* The tables change level, and keep their files. */
    PT_DO_DELETE, /* No one can see what they hold. They may be none, if only a range table is obsolete. */
    PT_DO_FLUSH   /* No tables: the memtable should be flushed. */
} pt_action;

typedef struct pt_plan {
    pt_action action;
    size_t first_run, last_run; /* Any runs between these two are taken whole. */
    pt_span first, last;        /* If there is one run, `first` counts. */
    unsigned level;             /* Of the output. */
    size_t max_overlap;         /* Of each output, as PT_MAX_OVERLAP. */
    petal_event_reason reason;
    bool expects_flushes; /* So its filters should leave some of the budget for level 0. */
} pt_plan;

/* A plan's tables in one run. */
pt_span pt_plan_span(const pt_plan *plan, const pt_version *version, size_t run);

/* Merges a span of one run, and all the later runs up to `last_run`, into `level`. If the last run is that
 * level, only the part of it that overlaps the others is taken. */
pt_plan pt_plan_merge(const pt_version *version, size_t first_run, pt_span first, size_t last_run,
                      unsigned level);

/* Rewrites a span of one run in its own level. */
pt_plan pt_plan_rewrite(const pt_version *version, size_t run, pt_span span);

/* The bytes of a plan's inputs, as pt_table_data_bytes counts them. */
uint64_t pt_plan_bytes(const pt_plan *plan, const pt_version *version);

/* Notes in a merge's inputs that it has met damage; and asks whether a plan would read any such table. */
void pt_plan_note_damage(const pt_plan *plan, const pt_version *version);
bool pt_plan_risks_damage(const pt_plan *plan, const pt_version *version);

/* Whether a range table is needed for the sake of a table that the plan leaves alone, or of a snapshot. A
 * transaction's validation needs every range tombstone that is newer than its snapshot, even one that hides
 * nothing. */
bool pt_plan_keeps_range_table(const pt_plan *plan, const pt_version *version, const pt_table *range_table,
                               uint64_t oldest_snapshot);

/* Merges every table into the last level. */
pt_plan pt_plan_everything(const pt_version *version);

/* The size at which to end a table. It grows with the store. */
uint64_t pt_plan_table_bytes(const pt_version *version, const pt_settings *settings);

#endif
