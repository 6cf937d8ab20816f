#include "tree/version.h"

#include "base/alloc.h"

#include <stdlib.h>

petal_status pt_edit_add(pt_edit *edit, pt_table *table, unsigned level, petal_error *error)
{
    const pt_placement placement = {table, level};
    if (!pt_buffer_reserve(&edit->added, sizeof placement))
        return pt_error_no_memory(error);
    pt_table_ref(table);
    PT_ARRAY_PUSH(&edit->added, pt_placement, &placement);
    return PETAL_OK;
}

petal_status pt_edit_remove(pt_edit *edit, pt_table *table, petal_error *error)
{
    PT_ARRAY_PUSH(&edit->removed, pt_table *, &table);
    return pt_buffer_check(&edit->removed, error);
}

void pt_edit_deinit(pt_edit *edit)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++)
        pt_table_unref(PT_ARRAY(&edit->added, pt_placement)[i].table);
    pt_buffer_deinit(&edit->added);
    pt_buffer_deinit(&edit->removed);
}

static int by_address(const void *left, const void *right)
{
    const uintptr_t a = (uintptr_t) * (pt_table *const *)left;
    const uintptr_t b = (uintptr_t) * (pt_table *const *)right;
    return (a > b) - (a < b);
}

/* The new version's tables, in no order. */
typedef struct table_lists {
    pt_buffer placements;   /* Of pt_placement. */
    pt_buffer range_tables; /* Of pt_table *. */
    pt_buffer removed;      /* Of pt_table *, by address: those that it does not keep. */
} table_lists;

static bool removes(const table_lists *lists, const pt_table *table)
{
    return lists->removed.size &&
           bsearch(&table, lists->removed.data, PT_ARRAY_COUNT(&lists->removed, pt_table *), sizeof table,
                   by_address);
}

static void list_table(table_lists *lists, pt_placement placement)
{
    if (placement.table->properties.range_deletes)
        PT_ARRAY_PUSH(&lists->range_tables, pt_table *, &placement.table);
    else
        PT_ARRAY_PUSH(&lists->placements, pt_placement, &placement);
}

static petal_status gather(const pt_version *base, const pt_edit *edit, table_lists *lists,
                           petal_error *error)
{
    if (edit->removed.size) {
        TRY(pt_buffer_set(&lists->removed, pt_buffer_slice(&edit->removed), error));
        qsort(lists->removed.data, PT_ARRAY_COUNT(&lists->removed, pt_table *), sizeof(pt_table *),
              by_address);
    }
    for (size_t r = 0; base && r < base->run_count; r++)
        for (size_t i = 0; i < base->runs[r].count; i++)
            if (!removes(lists, base->runs[r].tables[i]))
                list_table(lists, (pt_placement){base->runs[r].tables[i], base->runs[r].level});
    for (size_t i = 0; base && i < base->ranges.count; i++)
        if (!removes(lists, pt_version_range_table(base, i)))
            list_table(lists, (pt_placement){pt_version_range_table(base, i), 0});
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++)
        list_table(lists, PT_ARRAY(&edit->added, pt_placement)[i]);
    TRY(pt_buffer_check(&lists->placements, error));
    return pt_buffer_check(&lists->range_tables, error);
}

static int in_lookup_order(const void *left, const void *right)
{
    const pt_placement *a = left;
    const pt_placement *b = right;
    const pt_properties *x = &a->table->properties;
    const pt_properties *y = &b->table->properties;
    if (a->level != b->level)
        return a->level < b->level ? -1 : 1;
    if (a->level == 0 && x->largest_sequence != y->largest_sequence)
        return x->largest_sequence > y->largest_sequence ? -1 : 1;
    return pt_slice_compare(x->smallest, y->smallest);
}

static bool ends_before(const pt_placement *a, const pt_placement *b)
{
    return pt_slice_compare(a->table->properties.largest, b->table->properties.smallest) < 0;
}

/* In level 0, the tables of one ingest are a run. They end at the same sequence and do not overlap. */
static bool in_one_run(const pt_placement *a, const pt_placement *b)
{
    if (a->level != b->level)
        return false;
    return a->level > 0 || (a->table->properties.largest_sequence == b->table->properties.largest_sequence &&
                            ends_before(a, b));
}

static petal_status form_runs(pt_version *version, const table_lists *lists, petal_error *error)
{
    pt_placement *placements = PT_ARRAY(&lists->placements, pt_placement);
    const size_t count = PT_ARRAY_COUNT(&lists->placements, pt_placement);
    if (count)
        qsort(placements, count, sizeof *placements, in_lookup_order);
    for (size_t i = 0; i < count && placements[i].level == 0; i++)
        version->level0_count += i == 0 || !in_one_run(&placements[i - 1], &placements[i]);
    version->tables =
        pt_alloc_zeroed(count + PT_ARRAY_COUNT(&lists->range_tables, pt_table *), sizeof(pt_table *));
    version->fences = pt_alloc_zeroed(2 * count, sizeof *version->fences);
    version->runs = pt_alloc_zeroed(version->level0_count + PT_LAST_LEVEL, sizeof *version->runs);
    if (!version->tables || !version->fences || !version->runs)
        return pt_error_no_memory(error);

    for (size_t i = 0, start = 0; i < count; i++) {
        const pt_placement *here = &placements[i];
        version->tables[version->table_count++] = pt_table_ref(here->table);
        if (here->level > 0)
            pt_summary_forget_table(here->table);
        if (i + 1 == count || !in_one_run(here, here + 1)) {
            pt_run *run = &version->runs[version->run_count++];
            pt_run_init(run, here->level, version->tables + start, i + 1 - start,
                        version->fences + 2 * start);
            start = i + 1;
        } else if (!ends_before(here, here + 1)) {
            return pt_error_set(error, PETAL_CORRUPT,
                                "%s/" PT_MANIFEST_NAME ": %s and %s overlap in level %u",
                                here->table->table_set->folder->path, pt_table_name(here->table),
                                pt_table_name(here[1].table), here->level);
        }
    }
    return PETAL_OK;
}

/* No range tombstone up to this sequence hides an entry of the table. */
static uint64_t unhidden_through(const pt_table *table)
{
    return PT_MAX(table->properties.smallest_sequence, table->properties.ranges_applied);
}

bool pt_range_table_may_hide(const pt_table *range_table, const pt_table *table)
{
    const pt_range_query query = {{table->properties.smallest, table->properties.largest, true},
                                  true,
                                  unhidden_through(table),
                                  PT_MAX_SEQUENCE};
    return pt_range_index_find(&range_table->ranges.index, &query, NULL);
}

bool pt_version_may_be_hidden(const pt_version *version, const pt_range_tombstone *range)
{
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_run_within(&version->runs[r], &range->bounds);
        for (size_t i = span.begin; i < span.end; i++)
            if (unhidden_through(version->runs[r].tables[i]) < range->sequence)
                return true;
    }
    return false;
}

static int newest_first(const void *left, const void *right)
{
    const uint64_t a = (*(pt_table *const *)left)->properties.largest_sequence;
    const uint64_t b = (*(pt_table *const *)right)->properties.largest_sequence;
    return (a < b) - (a > b);
}

static petal_status add_range_tables(pt_version *version, const table_lists *lists, petal_error *error)
{
    pt_table **tables = PT_ARRAY(&lists->range_tables, pt_table *);
    const size_t count = PT_ARRAY_COUNT(&lists->range_tables, pt_table *);
    if (count == 0)
        return PETAL_OK;
    const pt_range_index **indexes = pt_alloc_zeroed(count, sizeof *indexes);
    if (!indexes)
        return pt_error_no_memory(error);
    version->ranges.items = indexes;
    qsort(tables, count, sizeof *tables, newest_first);
    for (size_t i = 0; i < count; i++) {
        TRY(pt_table_load_ranges(tables[i], error));
        version->tables[pt_version_file_count(version)] = pt_table_ref(tables[i]);
        indexes[version->ranges.count++] = &tables[i]->ranges.index;
    }
    return PETAL_OK;
}

petal_status pt_version_new(const pt_version *base, const pt_edit *edit, pt_version **out, petal_error *error)
{
    pt_version *version = pt_alloc_zeroed(1, sizeof *version);
    if (!version)
        return pt_error_no_memory(error);
    atomic_init(&version->refs, 1);
    version->sequence = edit->sequence || !base ? edit->sequence : base->sequence;
    if (!edit->detaches)
        version->replica = edit->replica.is_replica || !base ? edit->replica : base->replica;

    table_lists lists = {0};
    petal_status status = gather(base, edit, &lists, error);
    if (status == PETAL_OK)
        status = form_runs(version, &lists, error);
    if (status == PETAL_OK)
        status = add_range_tables(version, &lists, error);
    pt_buffer_deinit(&lists.placements);
    pt_buffer_deinit(&lists.range_tables);
    pt_buffer_deinit(&lists.removed);
    if (status == PETAL_OK)
        *out = version;
    else
        pt_version_unref(version);
    return status;
}

petal_status pt_version_load_filters(const pt_version *version, petal_error *error)
{
    for (size_t i = 0; i < version->table_count; i++)
        TRY(pt_table_load_filter(version->tables[i], error));
    return PETAL_OK;
}

pt_version *pt_version_ref(pt_version *version)
{
    pt_refs_take(&version->refs);
    return version;
}

void pt_version_unref(pt_version *version)
{
    if (!version || !pt_refs_drop(&version->refs))
        return;
    pt_summary_place_deinit(&version->summary);
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        pt_table_unref(version->tables[i]);
    pt_free((void *)version->ranges.items);
    pt_free(version->tables);
    pt_free(version->fences);
    pt_free(version->runs);
    pt_free(version);
}
