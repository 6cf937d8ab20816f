/* All that most absent keys need: one pass over the filters in memory, for as long as they say "no". At the
 * first "maybe", tree/lookup.h takes over.
 *
 * Its time is one wait for memory, and that is why it is inline and short. The fewer instructions lie between
 * two such waits, the more the CPU overlaps them, within a call and from one call to the next.
 *
 * Invariant: a pass allocates nothing, takes no lock and makes no system call. It needs no sequence either,
 * since a filter that lacks a key lacks all its versions. */
#ifndef PT_TREE_FILTER_PASS_H
#define PT_TREE_FILTER_PASS_H

#include "tree/view.h"

#define PT_MOST_PREFETCHED_RUNS 16

/* Where a key lies in the first runs that a pass will ask. */
typedef struct pt_places {
    pt_run_place in_run[PT_MOST_PREFETCHED_RUNS];
} pt_places;

/* How far a pass has come. Zero it first. */
typedef struct pt_pass_progress {
    size_t runs;     /* Of those that the summary does not cover, the first so many lack the key. */
    uint64_t checks; /* Tables that were asked. */
} pt_pass_progress;

/* The runs that must be asked one by one. `summary` is the view's, or NULL. */
static inline const pt_run *pt_runs_to_ask(const pt_view *view, const pt_summary *summary, size_t *count)
{
    *count = summary ? summary->other_count : view->version->run_count;
    return summary ? summary->others : view->version->runs;
}

/* Starts fetching all that a pass will wait for. That pays where there are many runs, or many keys. */
PT_ALWAYS_INLINE static inline void pt_filter_pass_prefetch(const pt_view *view, const pt_summary *summary,
                                                            petal_slice key, uint64_t hash, pt_places *places)
{
    size_t count = 0;
    const pt_run *runs = pt_runs_to_ask(view, summary, &count);
    /* The oldest run first: its filter is the largest, and the least likely to be in the CPU's cache. */
    for (size_t r = PT_MIN(count, PT_MOST_PREFETCHED_RUNS); r-- > 0;) {
        const pt_run_place place = places->in_run[r] = pt_run_place_of(&runs[r], key);
        const pt_filter *filter = pt_table_filter(place.table);
        if (place.inside && filter)
            pt_filter_prefetch(filter, hash);
    }
    if (summary)
        PT_PREFETCH((const void *)pt_summary_filter_word(summary->filter, hash));
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        if (pt_memtable_has_keys(view->memtables[m]))
            PT_PREFETCH((const void *)pt_memtable_filter_word(view->memtables[m], hash));
}

static inline bool pt_memtable_rules_out(const pt_memtable *memtable, uint64_t hash)
{
    return !pt_memtable_has_keys(memtable) || !pt_memtable_may_contain(memtable, hash);
}

/* Whether the key is surely absent. Each answer is counted under `slot`, the caller's reader slot. `places`
 * is NULL, or what a prefetch found. */
PT_ALWAYS_INLINE static inline bool pt_filter_pass(const pt_view *view, const pt_summary *summary,
                                                   unsigned slot, petal_slice key, uint64_t hash,
                                                   const pt_places *places, pt_pass_progress *progress)
{
    if (!pt_memtable_rules_out(view->memtables[PT_ACTIVE], hash) ||
        !pt_memtable_rules_out(view->memtables[PT_FLUSHING], hash) ||
        (summary && pt_summary_filter_may_contain(summary->filter, hash)))
        return false;

    size_t count = 0;
    const pt_run *runs = pt_runs_to_ask(view, summary, &count);
    for (size_t r = 0; r < count; progress->runs = ++r) {
        const pt_run_place place =
            places && r < PT_MOST_PREFETCHED_RUNS ? places->in_run[r] : pt_run_place_of(&runs[r], key);
        pt_counter *counts = place.table->counts.by_slot[slot];
        if (!place.inside) {
            pt_counter_bump(&counts[PT_RANGE_SKIPS], 1);
            continue;
        }
        if (!pt_table_filter(place.table) || pt_filter_may_contain(&place.table->parsed_filter, hash))
            return false;
        pt_counter_bump(&counts[PT_FILTER_NEGATIVES], 1);
        progress->checks++;
    }

    if (summary) {
        pt_table *const *covered = summary->tables;
        for (size_t i = summary->table_count; i-- > 0;)
            pt_counter_bump(&covered[i]->counts.by_slot[slot][PT_SUMMARY_NEGATIVES], 1);
        progress->checks += summary->table_count;
    }
    return true;
}

#endif
