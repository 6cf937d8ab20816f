#include "db/scheduler/pick.h"

#include "base/alloc.h"
#include "compaction/reclaim.h"
#include "db/state/expiry.h"

static petal_status pick_profitable(pt_pick *pick, const pt_version *version, pt_picker_state *state,
                                    petal_error *error)
{
    pt_waste *waste = pt_alloc_zeroed(version->table_count, sizeof *waste);
    if (!waste)
        return pt_error_no_memory(error);
    const petal_status status = pt_measure_waste(version, pick->memtable, state->horizon, waste, error);
    if (pick->memtable) {
        state->memtable_bytes = pt_memtable_written_bytes(pick->memtable);
        state->memtable_dead_bytes = pt_memtable_dead_bytes(pick->memtable, state->horizon);
    }
    state->waste = waste;
    if (status == PETAL_OK)
        pick->plan = pt_pick_profitable(version, state);
    pt_free(waste);
    return status;
}

/* A job that only saves time gives way as soon as writers have made another one due. One that frees space
 * holds on until they would be slowed. */
static size_t yield_point(petal_event_reason reason)
{
    return reason == PETAL_REASON_DEAD_DATA || reason == PETAL_REASON_EXPIRED ? PT_LEVEL0_SLOW
                                                                              : PT_LEVEL0_COMPACT;
}

petal_status pt_pick_for_job(pt_pick *pick, const pt_job *job, petal_error *error)
{
    const pt_compaction_goal goal = pick->request.goal;
    pt_picker_state state = {.settings = job->settings,
                             .horizon = &job->horizon,
                             .writes_are_light = pick->writes_are_light,
                             .memtables_fill = pick->memtables_fill};
    pick->yield_at = SIZE_MAX;
    if (goal == PT_COMPACT_TO_RECLAIM)
        return pt_pick_to_reclaim(job->later, state.horizon, pick->request.tried, &pick->plan, error);
    if (goal == PT_COMPACT_EVERYTHING)
        pick->plan = pt_plan_everything(job->version);
    else if (goal == PT_COMPACT_RANGE)
        pick->plan = pt_pick_in_range(job->version, job->settings, pick->request.range);
    else
        pick->plan = pt_pick_required(job->version, &state);
    if (pick->plan.action != PT_DO_NOTHING || !pt_goal_is_open_ended(goal))
        return PETAL_OK;

    pick->is_optional = state.avoids_damage = goal == PT_COMPACT_AS_DUE;
    TRY(pick_profitable(pick, job->version, &state, error));
    if (pick->plan.action == PT_DO_NOTHING && pick->memtable &&
        pt_expiry_awaits_flush(job->version, pick->memtable))
        pick->plan = (pt_plan){.action = PT_DO_FLUSH, .reason = PETAL_REASON_EXPIRED};
    pick->yield_at = yield_point(pick->plan.reason);
    return PETAL_OK;
}
