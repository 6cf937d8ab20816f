/* From what a compaction is asked to achieve to its plan, by the pure functions of compaction/picker.h. */
#ifndef PT_DB_SCHEDULER_PICK_H
#define PT_DB_SCHEDULER_PICK_H

#include "compaction/job.h"
#include "compaction/picker.h"

typedef enum pt_compaction_goal {
    PT_COMPACT_AS_REQUIRED, /* Only what pt_pick_required gives. */
    PT_COMPACT_AS_DUE,
    PT_COMPACT_AS_IF_PAUSED,
    PT_COMPACT_RANGE, /* From here on, they run under .manual_compaction too. */
    PT_COMPACT_EVERYTHING,
    PT_COMPACT_TO_RECLAIM
} pt_compaction_goal;

typedef struct pt_compaction_request {
    pt_compaction_goal goal;
    const pt_compaction_range *range; /* For PT_COMPACT_RANGE. */
    uint64_t *tried;                  /* For PT_COMPACT_TO_RECLAIM, as in pt_pick_to_reclaim. */
} pt_compaction_request;

/* Whether the goal takes in work that merely pays. */
static inline bool pt_goal_is_open_ended(pt_compaction_goal goal)
{
    return goal == PT_COMPACT_AS_DUE || goal == PT_COMPACT_AS_IF_PAUSED;
}

/* Set the first group, and zero the rest. */
typedef struct pt_pick {
    pt_compaction_request request;
    bool writes_are_light, memtables_fill; /* As in pt_picker_state. */
    pt_memtable *memtable;                 /* The active one, if the plan may be to flush it; else NULL. */

    pt_plan plan;
    bool is_optional; /* Neither the tree's shape nor a caller needs it. */
    size_t yield_at;  /* It should give way once level 0 has this many runs. */
} pt_pick;

PT_MUST_USE petal_status pt_pick_for_job(pt_pick *pick, const pt_job *job, petal_error *error);

#endif
