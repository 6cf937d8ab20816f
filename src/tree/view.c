#include "tree/view.h"

#include "base/alloc.h"

pt_view *pt_view_new(void)
{
    pt_view *view = pt_alloc_lines(sizeof *view);
    if (view)
        atomic_init(&view->refs, 1);
    return view;
}

void pt_view_fill(pt_view *view, pt_memtable *active, pt_memtable *flushing, pt_version *version)
{
    PT_ASSERT(active && active != flushing && !view->version);
    view->memtables[PT_ACTIVE] = pt_memtable_ref(active);
    view->memtables[PT_FLUSHING] = pt_memtable_ref(flushing);
    view->version = pt_version_ref(version);
}

pt_view *pt_view_ref(pt_view *view)
{
    pt_refs_take(&view->refs);
    return view;
}

void pt_view_unref(pt_view *view)
{
    if (!view || !pt_refs_drop(&view->refs))
        return;
    pt_memtable_unref(view->memtables[PT_ACTIVE]);
    pt_memtable_unref(view->memtables[PT_FLUSHING]);
    pt_version_unref(view->version);
    pt_free(view);
}

uint64_t pt_view_sequence(const pt_view *view)
{
    uint64_t sequence = view->version->sequence;
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        sequence = PT_MAX(sequence, pt_counter_get(&view->memtables[m]->largest_sequence));
    return sequence;
}

pt_replica_state pt_view_replica_state(const pt_view *view, uint64_t visible)
{
    pt_replica_state state = view->version->replica;
    for (unsigned m = PT_MEMTABLES; m-- > 0;)
        state = pt_replica_state_after(state, view->memtables[m], visible);
    return state;
}

bool pt_view_has_ranges(const pt_view *view)
{
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        if (pt_range_index_newest(&view->memtables[m]->ranges))
            return true;
    return view->version->ranges.count > 0;
}

bool pt_view_memtables_have(const pt_view *view, petal_slice key, uint64_t hash, uint64_t visible)
{
    pt_entry entry;
    for (unsigned m = 0; m < PT_MEMTABLES && view->memtables[m]; m++)
        if (pt_memtable_may_contain(view->memtables[m], hash) &&
            pt_memtable_get(view->memtables[m], key, visible, &entry) == PT_SEARCH_HIT)
            return true;
    return false;
}
