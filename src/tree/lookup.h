/* The point lookup.
 *
 *   1. Hash the key, once.
 *   2. In each run, find the one table whose range holds it, and start fetching that filter's line.
 *   3. Newest first, ask each memtable's filter and then each table's.
 *   4. Only on "maybe": index, block, checksum, decompress, search.
 *
 * Steps 1 and 2 are pt_lookup_plan. They are apart from the rest so that the cache misses of all runs, and of
 * many keys, overlap.
 *
 * Invariant: once filters are loaded, a lookup that hears only "no" allocates nothing, takes no lock and
 * makes no system call. */
#ifndef PT_TREE_LOOKUP_H
#define PT_TREE_LOOKUP_H

#include "tree/expiry_clock.h"
#include "tree/view.h"

#define PT_PLANNED_RUNS 16 /* Any further ones are searched when their turn comes. */

/* What is the same for all the keys of one call. */
typedef struct pt_lookup {
    const pt_view *view;
    uint64_t visible; /* The reader's sequence. */
    pt_lazy_time time;
    unsigned slot;
    bool ignore_filters, skip_cache, keys_only;
    bool memory_only;    /* Stop at the first "maybe", and call it found. */
    bool memtables_only; /* Ask no run. */
    bool watch_waits;    /* Time each search of a table, and set `waited` if one was slow. */
    petal_step *steps;   /* NULL; or one for each memtable and run, to record the path in. */

    bool waited; /* For the device, it seems. See tree/prefetch.h. */
    uint64_t memtable_hits;
    uint64_t extra_probes; /* Tables asked beyond each key's first: what merging the runs would save. */
} pt_lookup;

/* What a key will meet in one run. */
typedef struct pt_planned_run {
    pt_run_place place;
    const pt_filter *filter; /* NULL unless the key lies inside a table whose filter is loaded. */
    uint64_t remixed_hash;   /* For that filter. */
} pt_planned_run;

typedef struct pt_query {
    petal_slice key;
    uint64_t hash;
    pt_planned_run runs[PT_PLANNED_RUNS];

    petal_buffer *value; /* Set by the caller; may be NULL. */
    uint64_t expires_at;
} pt_query;

void pt_lookup_plan(const pt_lookup *lookup, pt_query *query, petal_slice key);

/* PETAL_OK, PETAL_NOT_FOUND or a failure. */
PT_MUST_USE petal_status pt_lookup_resolve(pt_lookup *lookup, pt_query *query, petal_error *error);

#endif
