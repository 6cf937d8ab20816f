/* The compaction picker: what to do next, as pure functions of the tree and of what its tables waste.
 *
 * First comes what must be done: tables that hold nothing are deleted, and levels that are too full are
 * relieved. Everything else follows one rule. A job costs the bytes that it rewrites, and saves the waste
 * that it removes, which the price list in picker.c turns into bytes too. The job with the best ratio runs,
 * if it saves at least what it costs.
 *
 * Invariant: a job removes the waste that paid for it, or moves its cause down the tree. So once writes stop,
 * the jobs end. */
#ifndef PT_COMPACTION_PICKER_H
#define PT_COMPACTION_PICKER_H

#include "compaction/plan.h"
#include "compaction/waste.h"

typedef struct pt_picker_state {
    const pt_settings *settings;
    const pt_horizon *horizon;
    bool writes_are_light; /* So light that the next flush is far off. */
    bool memtables_fill;   /* The last flush was of a full one, and so not the end of a load. */
    /* For pt_pick_profitable. */
    const pt_waste *waste;                        /* One for each table. */
    uint64_t memtable_bytes, memtable_dead_bytes; /* 0 unless a flush may be picked. */
    bool avoids_damage;                           /* Leave out the tables of merges that met any. */
} pt_picker_state;

/* Tables that these range tombstones hide whole, or else range tables that hide nothing any more. */
pt_plan pt_pick_deletion(const pt_version *version, pt_range_indexes ranges, uint64_t oldest_snapshot);

pt_plan pt_pick_required(const pt_version *version, const pt_picker_state *state);

/* If no job pays and writes are light, it turns to the filters' budget. */
pt_plan pt_pick_profitable(const pt_version *version, const pt_picker_state *state);

/* A caller's request to compact some keys. */
typedef struct pt_compaction_range {
    pt_bounds bounds;
    uint64_t sequence;     /* Later writes need not be compacted. */
    uint64_t first_number; /* Tables from this number on were made since the request. */
    bool in_place;         /* Each table is only rewritten, where it lies. */
} pt_compaction_range;

/* The next step in taking those keys to the last level, and rewriting them there. */
pt_plan pt_pick_in_range(const pt_version *version, const pt_settings *settings,
                         const pt_compaction_range *range);

#endif
