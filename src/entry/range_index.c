#include "entry/range_index.h"

#include "base/alloc.h"

#define FANOUT 8

typedef struct member {
    const pt_range_tombstone *tombstone;
    const pt_range_tombstone *furthest; /* Of this member and those before it, the one that ends last. */
} member;

struct pt_range_group {
    pt_range_group *smaller;         /* The next group with the same newest member. */
    const pt_range_tombstone *older; /* The newest tombstone before the group. */
    uint64_t oldest;                 /* Its members' smallest sequence. */
    size_t count;
    member members[]; /* By lower bound. */
};

/* ---- Adding ---- */

/* Merges sorted members in among the group's, from the back. */
static void merge_in(pt_range_group *group, const member *others, size_t count)
{
    member *members = group->members;
    size_t own = group->count;
    group->count += count;
    while (count > 0) {
        if (own > 0 && pt_slice_compare(members[own - 1].tombstone->bounds.lower,
                                        others[count - 1].tombstone->bounds.lower) > 0) {
            own--;
            members[own + count] = members[own];
        } else {
            count--;
            members[own + count] = others[count];
        }
    }
}

static bool ends_later(const pt_range_tombstone *a, const pt_range_tombstone *b)
{
    return b->bounds.has_upper && pt_bounds_end_after(&a->bounds, b->bounds.upper);
}

/* Makes a group of the newest `count` tombstones, out of their smaller groups. */
static void add_group(pt_range_tombstone *newest, size_t count)
{
    pt_range_group *group = pt_alloc(sizeof *group + count * sizeof(member));
    if (!group)
        return;
    group->smaller = newest->group;
    group->older = newest;
    group->count = 0;
    while (group->count < count) {
        const pt_range_tombstone *next = group->older;
        const pt_range_group *part = next->group;
        merge_in(group, part ? part->members : &(member){next, next}, part ? part->count : 1);
        group->oldest = part ? part->oldest : next->sequence;
        group->older = part ? part->older : next->older;
    }
    const pt_range_tombstone *furthest = group->members[0].tombstone;
    for (size_t i = 0; i < count; i++) {
        PT_ASSERT(i == 0 || pt_slice_compare(group->members[i - 1].tombstone->bounds.lower,
                                             group->members[i].tombstone->bounds.lower) <= 0);
        if (ends_later(group->members[i].tombstone, furthest))
            furthest = group->members[i].tombstone;
        group->members[i].furthest = furthest;
    }
    newest->group = group;
}

void pt_range_index_add(pt_range_index *index, pt_range_tombstone *tombstone, bool is_last)
{
    tombstone->older = pt_range_index_newest(index);
    tombstone->group = NULL;
    index->count++;
    size_t grouped = 1;
    while (index->count % (grouped * FANOUT) == 0) {
        grouped *= FANOUT;
        add_group(tombstone, grouped);
    }
    if (is_last && grouped < index->count)
        add_group(tombstone, index->count);
    atomic_store_explicit(&index->newest, tombstone, memory_order_release);
}

void pt_range_index_deinit(pt_range_index *index)
{
    for (const pt_range_tombstone *next = pt_range_index_newest(index); next; next = next->older) {
        for (pt_range_group *group = next->group; group;) {
            pt_range_group *smaller = group->smaller;
            pt_free(group);
            group = smaller;
        }
    }
    atomic_store_explicit(&index->newest, NULL, memory_order_relaxed);
    index->count = 0;
}

/* ---- Asking ---- */

static bool starts_in_time(const pt_range_tombstone *tombstone, const pt_range_query *query)
{
    return !query->keys.has_upper ||
           pt_slice_compare(tombstone->bounds.lower, query->keys.upper) < (int)query->includes_upper;
}

static bool search(const member *members, size_t count, const pt_range_query *query,
                   pt_range_tombstone *found)
{
    /* The first member to end after the keys begin. If it starts too late, so do all after it. */
    size_t first = 0;
    for (size_t high = count; first < high;) {
        const size_t middle = first + (high - first) / 2;
        if (pt_bounds_end_after(&members[middle].furthest->bounds, query->keys.lower))
            high = middle;
        else
            first = middle + 1;
    }
    if (first == count || !starts_in_time(members[first].tombstone, query))
        return false;
    if (!found)
        return true;

    /* The last member to start by the first key knows which of those ends last. */
    size_t last = first;
    for (size_t left = count - first; left > 1; left -= left / 2)
        if (pt_slice_compare(members[last + left / 2].tombstone->bounds.lower, query->keys.lower) <= 0)
            last += left / 2;
    const pt_range_tombstone *front = members[first].tombstone;
    const pt_range_tombstone *back = members[last].furthest;
    *found = (pt_range_tombstone){.bounds = {front->bounds.lower, back->bounds.upper, back->bounds.has_upper},
                                  .sequence = PT_MIN(front->sequence, back->sequence)};
    return true;
}

bool pt_range_index_find_counting(const pt_range_index *index, const pt_range_query *query,
                                  pt_range_tombstone *found, size_t *visited)
{
    const pt_range_tombstone *next = pt_range_index_newest(index);
    while (next && next->sequence > query->after) {
        /* Take the largest group that is wholly too new, or wholly within the window. */
        const bool too_new = next->sequence > query->visible;
        const pt_range_group *group = next->group;
        while (group && group->oldest <= (too_new ? query->visible : query->after))
            group = group->smaller;
        ++*visited;
        if (!too_new &&
            search(group ? group->members : &(member){next, next}, group ? group->count : 1, query, found))
            return true;
        next = group ? group->older : next->older;
    }
    return false;
}

bool pt_range_index_find(const pt_range_index *index, const pt_range_query *query, pt_range_tombstone *found)
{
    size_t visited = 0;
    return pt_range_index_find_counting(index, query, found, &visited);
}
