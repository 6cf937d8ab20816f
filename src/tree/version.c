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

static bool removes(const pt_edit *edit, const pt_table *table)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->removed, pt_table *); i++)
        if (PT_ARRAY(&edit->removed, pt_table *)[i] == table)
            return true;
    return false;
}

/* Lists the new version's tables, in no order, and apart from them its range table. */
static void gather(const pt_version *base, const pt_edit *edit, pt_buffer *placements, pt_table **range_table)
{
    *range_table = base ? base->range_table : NULL;
    for (size_t r = 0; base && r < base->run_count; r++) {
        for (size_t i = 0; i < base->runs[r].count; i++) {
            const pt_placement kept = {base->runs[r].tables[i], base->runs[r].level};
            if (!removes(edit, kept.table))
                PT_ARRAY_PUSH(placements, pt_placement, &kept);
        }
    }
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++) {
        const pt_placement *added = &PT_ARRAY(&edit->added, pt_placement)[i];
        if (added->table->properties.range_deletes)
            *range_table = added->table;
        else
            PT_ARRAY_PUSH(placements, pt_placement, added);
    }
}

static int in_lookup_order(const void *left, const void *right)
{
    const pt_placement *a = left;
    const pt_placement *b = right;
    const pt_properties *x = &a->table->properties;
    const pt_properties *y = &b->table->properties;
    if (a->level != b->level)
        return a->level < b->level ? -1 : 1;
    if (a->level == 0)
        return (x->largest_sequence < y->largest_sequence) - (x->largest_sequence > y->largest_sequence);
    return pt_slice_compare(x->smallest, y->smallest);
}

static petal_status form_runs(pt_version *version, pt_placement *placements, size_t count, petal_error *error)
{
    if (count)
        qsort(placements, count, sizeof *placements, in_lookup_order);
    while (version->level0_count < count && placements[version->level0_count].level == 0)
        version->level0_count++;
    version->tables = pt_alloc_zeroed(count + 1, sizeof(pt_table *));
    version->fences = pt_alloc_zeroed(2 * count, sizeof *version->fences);
    version->runs = pt_alloc_zeroed(version->level0_count + PT_LAST_LEVEL, sizeof *version->runs);
    if (!version->tables || !version->fences || !version->runs)
        return pt_error_no_memory(error);

    for (size_t i = 0, start = 0; i < count; i++) {
        const pt_placement *here = &placements[i];
        version->tables[version->table_count++] = pt_table_ref(here->table);
        if (here->level == 0 || i + 1 == count || here[1].level != here->level) {
            pt_run_init(&version->runs[version->run_count++], here->level, version->tables + start,
                        i + 1 - start, version->fences + 2 * start);
            start = i + 1;
        } else if (pt_slice_compare(here->table->properties.largest, here[1].table->properties.smallest) >=
                   0) {
            return pt_error_set(error, PETAL_CORRUPT,
                                "%s/" PT_MANIFEST_NAME ": %s and %s overlap in level %u",
                                here->table->table_set->folder->path, pt_table_name(here->table),
                                pt_table_name(here[1].table), here->level);
        }
    }
    return PETAL_OK;
}

static bool still_hides(const pt_version *version, const pt_range_tombstone *range)
{
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_run_within(&version->runs[r], &range->bounds);
        for (size_t i = span.begin; i < span.end; i++)
            if (pt_range_may_hide(range, version->runs[r].tables[i]))
                return true;
    }
    return false;
}

static petal_status keep_live_ranges(pt_version *version, pt_table *range_table, petal_error *error)
{
    pt_range_tombstones all = {0};
    const petal_status status = pt_table_add_ranges(range_table, &all, error);
    for (size_t i = 0; status == PETAL_OK && i < pt_range_tombstones_count(&all); i++)
        if (still_hides(version, pt_range_tombstones_get(&all, i)))
            pt_range_tombstones_add(&version->ranges, pt_range_tombstones_get(&all, i));
    pt_range_tombstones_deinit(&all);
    TRY(status);
    if (pt_range_tombstones_count(&version->ranges))
        version->tables[version->table_count] = version->range_table = pt_table_ref(range_table);
    return pt_range_tombstones_seal(&version->ranges, error);
}

petal_status pt_version_new(const pt_version *base, const pt_edit *edit, pt_version **out, petal_error *error)
{
    pt_version *version = pt_alloc_zeroed(1, sizeof *version);
    if (!version)
        return pt_error_no_memory(error);
    atomic_init(&version->refs, 1);
    version->sequence = edit->sequence || !base ? edit->sequence : base->sequence;

    pt_buffer placements = {0};
    pt_table *range_table = NULL;
    gather(base, edit, &placements, &range_table);
    petal_status status = pt_buffer_check(&placements, error);
    if (status == PETAL_OK)
        status = form_runs(version, PT_ARRAY(&placements, pt_placement),
                           PT_ARRAY_COUNT(&placements, pt_placement), error);
    if (status == PETAL_OK && range_table)
        status = keep_live_ranges(version, range_table, error);
    pt_buffer_deinit(&placements);
    if (status == PETAL_OK)
        *out = version;
    else
        pt_version_unref(version);
    return status;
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
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        pt_table_unref(version->tables[i]);
    pt_range_tombstones_deinit(&version->ranges);
    pt_free(version->tables);
    pt_free(version->fences);
    pt_free(version->runs);
    pt_free(version);
}
