#include "compaction/plan.h"

#define TABLES_PER_STORE 16

pt_span pt_plan_span(const pt_plan *plan, const pt_version *version, size_t run)
{
    if (plan->action == PT_DO_NOTHING || plan->action == PT_DO_FLUSH || run < plan->first_run ||
        run > plan->last_run)
        return (pt_span){0, 0};
    return run == plan->first_run  ? plan->first
           : run == plan->last_run ? plan->last
                                   : (pt_span){0, version->runs[run].count};
}

pt_plan pt_plan_merge(const pt_version *version, size_t first_run, pt_span first, size_t last_run,
                      unsigned level)
{
    PT_ASSERT(first_run <= last_run && last_run < version->run_count &&
              level >= version->runs[last_run].level);
    PT_ASSERT(first.begin < first.end && first.end <= version->runs[first_run].count);
    const pt_run *last = &version->runs[last_run];
    pt_plan plan = {.action = PT_DO_MERGE,
                    .first_run = first_run,
                    .last_run = last_run,
                    .first = first,
                    .last = {0, last->count},
                    .level = level,
                    .max_overlap = PT_MAX_OVERLAP};
    if (first_run == last_run || last->level != level || level == 0)
        return plan;

    petal_slice smallest = version->runs[first_run].tables[first.begin]->properties.smallest;
    petal_slice largest = smallest;
    for (size_t r = first_run; r < last_run; r++) {
        const pt_span span = pt_plan_span(&plan, version, r);
        const petal_slice start = version->runs[r].tables[span.begin]->properties.smallest;
        const petal_slice end = version->runs[r].tables[span.end - 1]->properties.largest;
        smallest = pt_slice_compare(start, smallest) < 0 ? start : smallest;
        largest = pt_slice_compare(end, largest) > 0 ? end : largest;
    }
    plan.last = pt_run_overlap(last, smallest, largest);
    return plan;
}

pt_plan pt_plan_rewrite(const pt_version *version, size_t run, pt_span span)
{
    return pt_plan_merge(version, run, span, run, version->runs[run].level);
}

uint64_t pt_plan_bytes(const pt_plan *plan, const pt_version *version)
{
    uint64_t bytes = 0;
    for (size_t r = plan->first_run; r <= plan->last_run && r < version->run_count; r++)
        bytes += pt_run_bytes(&version->runs[r], pt_plan_span(plan, version, r));
    return bytes;
}

void pt_plan_note_damage(const pt_plan *plan, const pt_version *version)
{
    for (size_t r = plan->first_run; r <= plan->last_run; r++) {
        const pt_span span = pt_plan_span(plan, version, r);
        for (size_t i = span.begin; i < span.end; i++)
            version->runs[r].tables[i]->merge_met_damage = true;
    }
}

bool pt_plan_risks_damage(const pt_plan *plan, const pt_version *version)
{
    for (size_t r = plan->first_run; plan->action == PT_DO_MERGE && r <= plan->last_run; r++) {
        const pt_span span = pt_plan_span(plan, version, r);
        for (size_t i = span.begin; i < span.end; i++)
            if (version->runs[r].tables[i]->merge_met_damage)
                return true;
    }
    return false;
}

bool pt_plan_keeps_range_table(const pt_plan *plan, const pt_version *version, const pt_table *range_table,
                               uint64_t oldest_snapshot)
{
    if (range_table->properties.largest_sequence > oldest_snapshot)
        return true;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span gone = plan->action == PT_DO_MOVE ? (pt_span){0, 0} : pt_plan_span(plan, version, r);
        for (size_t i = 0; i < version->runs[r].count; i++)
            if ((i < gone.begin || i >= gone.end) &&
                pt_range_table_may_hide(range_table, version->runs[r].tables[i]))
                return true;
    }
    return false;
}

pt_plan pt_plan_everything(const pt_version *version)
{
    if (version->run_count == 0)
        return (pt_plan){.action = version->ranges.count ? PT_DO_DELETE : PT_DO_NOTHING};
    const size_t last = version->run_count - 1;
    pt_plan plan = pt_plan_merge(version, 0, (pt_span){0, version->runs[0].count}, last, PT_LAST_LEVEL);
    plan.last = (pt_span){0, version->runs[last].count};
    return plan;
}

uint64_t pt_plan_table_bytes(const pt_version *version, const pt_settings *settings)
{
    return PT_MIN(PT_MAX(pt_version_bytes(version) / TABLES_PER_STORE, settings->memtable_size),
                  PT_MAX_TABLE_BYTES);
}
