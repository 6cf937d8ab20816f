/* A cache of the spans in which iterators have found only dead keys.
 *
 * A queue leaves a growing trail of tombstones at its head, and a snapshot can keep compaction from removing
 * them. Without this cache, every pop would step over the whole trail again. With it, an iterator that has
 * crossed the trail says so, and the next one treats that as a range tombstone and jumps.
 *
 * Invariant: a span states a fact about one moment in the store's history, so no write ever makes it untrue.
 * Entries that were written later are newer than it, and it does not hide them. */
#ifndef PT_MEMTABLE_DEAD_SPANS_H
#define PT_MEMTABLE_DEAD_SPANS_H

#include "base/refs.h"
#include "entry/range_index.h"

/* A move that takes this many steps tells later iterators, and compaction, what it has crossed. */
#define PT_MANY_STEPS 32

/* How far a reader must have come to find the same keys dead. Some may have expired, and a flush or a
 * compaction may have removed others that had, by a clock that has since been put back. */
typedef struct pt_dead_since {
    uint64_t time;
    uint64_t view_number;
} pt_dead_since;

/* No key within the range's bounds was live just before the range's sequence. It never changes. */
typedef struct pt_dead_span {
    pt_range_tombstone range;
    pt_dead_since since;
    pt_refs refs;
    uint8_t keys[];
} pt_dead_span;

void pt_dead_span_unref(pt_dead_span *span); /* Accepts NULL. */

/* Any number of threads may use it. */
typedef struct pt_dead_spans pt_dead_spans;

pt_dead_spans *pt_dead_spans_new(void); /* NULL if memory is short. */
pt_dead_spans *pt_dead_spans_ref(pt_dead_spans *cache);
void pt_dead_spans_unref(pt_dead_spans *cache); /* Accepts NULL. */

/* Keeps a copy, if there is memory and nothing newer is known about those keys. */
void pt_dead_spans_add(pt_dead_spans *cache, const pt_range_tombstone *range, pt_dead_since since);

/* The span that holds `key`, if that is true for a reader at this sequence, time and view; else NULL. The
 * caller unrefs it. */
pt_dead_span *pt_dead_spans_find(pt_dead_spans *cache, petal_slice key, uint64_t visible,
                                 pt_dead_since reader);

#endif
