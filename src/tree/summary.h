/* The summary of level 0 is one filter over the keys of all its flushed tables. Its "no" stands for theirs,
 * so an absent key waits for one cache line in place of one for each.
 *
 * A version starts without one. Once its lookups have spent as much time on level 0 as a summary would take
 * to make, one of them makes it. The filter itself passes from version to version, so after a flush only the
 * new table has to be added. It goes when the last of its tables does.
 *
 * Invariant: a summary speaks for the tables that it lists, and for nothing else: not for the other runs, the
 * memtables or any range tombstone. Once a version has one, that never changes. */
#ifndef PT_TREE_SUMMARY_H
#define PT_TREE_SUMMARY_H

#include "tree/run.h"

typedef struct pt_summary {
    pt_summary_filter *filter;
    pt_table **tables; /* Newest first. Each is a run by itself. */
    size_t table_count;
    size_t other_count;
    pt_run others[]; /* Copies of the runs that it does not cover, newest first. */
} pt_summary;

/* A version's. A zeroed one is empty. */
typedef struct pt_summary_place {
    _Atomic(pt_summary *) summary; /* A release store publishes it. */
    uint64_t checks;               /* Made without it. Under the table set's `summarising`. */
} pt_summary_place;

void pt_summary_place_deinit(pt_summary_place *place);

/* NULL if there is none yet. */
static inline const pt_summary *pt_summary_get(const pt_summary_place *place)
{
    return atomic_load_explicit(&place->summary, memory_order_acquire);
}

/* `summary` may be NULL. */
bool pt_summary_covers(const pt_summary *summary, const pt_table *table);

/* Adds to the filter checks that lookups have spent on these runs, which are a version's, and makes the
 * summary if they have paid for it. It never waits for another thread. A table with unreadable hashes is left
 * out. */
void pt_summary_note_checks(pt_summary_place *place, const pt_run *runs, size_t run_count, uint64_t checks);

/* For a table below level 0. If it was moved there, it lets go of the filter that it was in; or if another
 * thread is making a summary, leaves that to the next call. */
void pt_summary_forget_table(pt_table *table);

#endif
