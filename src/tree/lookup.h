/* The point lookup asks the memtables and then the runs, newest first, until one has an entry for the key.
 * Each table is asked in three steps, and a "no" at any of them leads on to the next run:
 *
 *   1. its filter, or for level 0 first the summary;
 *   2. its second filter, if that is in the cache;
 *   3. index, block, checksum, decompress, search.
 *
 * Most absent keys never come here: see tree/filter_pass.h. */
#ifndef PT_TREE_LOOKUP_H
#define PT_TREE_LOOKUP_H

#include "tree/expiry_clock.h"
#include "tree/filter_pass.h"

/* What is the same for all the keys of one call. */
typedef struct pt_lookup {
    const pt_view *view;
    const pt_summary *summary; /* The view's, or NULL to ask each table. */
    uint64_t visible;          /* The reader's sequence. */
    pt_lazy_time time;
    unsigned slot;
    pt_view *held; /* With PT_NO_SLOT: the reference that stands in for one. */
    bool ignore_filters, skip_cache, keys_only;
    bool memory_only; /* Stop at the first "maybe", and call it found. */
    bool watch_waits; /* Time each search of a table, and set `waited` if one was slow. */

    bool waited; /* For the device, it seems. See tree/prefetch.h. */
    uint64_t memtable_hits;
    uint64_t extra_checks; /* Tables asked beyond each key's first: what merging the runs would save. */
} pt_lookup;

/* Whether it may make a summary or load a second filter. All writers wait for the leader, so that reads
 * nothing that it does not need. */
static inline bool pt_lookup_may_load_filters(const pt_lookup *lookup)
{
    return !lookup->skip_cache && !lookup->ignore_filters && lookup->slot != PT_LEADER_SLOT;
}

/* One key. Set the first group, and zero the rest. */
typedef struct pt_query {
    petal_slice key;
    uint64_t hash;
    petal_buffer *value; /* May be NULL. */
    /* What a filter pass has done, if there was one. The lookup goes on from there. */
    pt_pass_progress passed;

    size_t summarised; /* How many of the summary's tables it has come to. */
    /* Of the memtable or run that was asked last. */
    petal_step_verdict verdict;
    petal_filter_answer summary, second_filter;
    pt_handle block;     /* The last data block that was searched. */
    uint64_t leaf_reads; /* Index leaves that were read for that. */
    /* Of the entry that ended the lookup. */
    uint64_t sequence, expires_at, value_size;
} pt_query;

static inline bool pt_query_is_answered(const pt_query *query)
{
    return query->verdict >= PETAL_STEP_FOUND;
}

/* Each gives PETAL_OK or a failure, and sets the query's verdict. The first stops once that is an answer. The
 * view's runs must be asked in their order. */
PT_MUST_USE petal_status pt_lookup_ask_memtables(pt_lookup *lookup, pt_query *query, petal_error *error);
PT_MUST_USE petal_status pt_lookup_ask_memtable(pt_lookup *lookup, pt_query *query,
                                                const pt_memtable *memtable, petal_error *error);
PT_MUST_USE petal_status pt_lookup_ask_run(pt_lookup *lookup, pt_query *query, const pt_run *run,
                                           petal_error *error);

/* At the end of a key's lookup. */
static inline void pt_lookup_count_checks(pt_lookup *lookup, pt_pass_progress passed)
{
    lookup->extra_checks += passed.checks - (passed.checks > 0);
}

/* Whether a filter pass rules the key out, which ends its lookup. `places` is from a prefetch. */
PT_ALWAYS_INLINE static inline bool pt_lookup_pass(pt_lookup *lookup, petal_slice key, uint64_t hash,
                                                   const pt_places *places, pt_pass_progress *passed)
{
    if (lookup->ignore_filters || lookup->slot == PT_NO_SLOT ||
        !pt_filter_pass(lookup->view, lookup->summary, lookup->slot, key, hash, places, passed))
        return false;
    pt_lookup_count_checks(lookup, *passed);
    return true;
}

/* Asks them all in turn. PETAL_OK, PETAL_NOT_FOUND or a failure. */
PT_MUST_USE petal_status pt_lookup_key(pt_lookup *lookup, pt_query *query, petal_error *error);

/* The same, after a filter pass of its own. */
PT_MUST_USE petal_status pt_lookup_with_pass(pt_lookup *lookup, pt_query *query, petal_error *error);

#endif
