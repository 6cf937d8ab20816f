/* A lost tombstone would uncover the value beneath it, and a deleted key would come back. Nothing says which
 * keys the lost tombstones had. But such a key must lie in the damaged stretch, and pass the damaged table's
 * filter. So repair deletes anew each key that meets both tests and now shows an older value.
 *
 * Some of those were never deleted, and no readable value may be destroyed. So they all go into a store of
 * their own, "damaged/withheld", from which their owner can take them back. */
#include "repair/repair.h"
#include "base/alloc.h"
#include "entry/merging_iterator.h"

#include <inttypes.h>

#define WITHHELD_NAME "withheld"

typedef struct withholding {
    pt_repair_work *work;
    pt_doubt *doubts;
    size_t doubt_count;

    pt_merge *merge;
    pt_cursor **sources; /* One for each run. The merge owns them. */
    pt_buffer last_key;

    pt_name name;
    pt_fresh store;
    pt_builder *values, *tombstones; /* NULL until the first key. */
    uint64_t count;
} withholding;

/* `table` holds the entry. */
static bool lost_range_may_hide(const pt_properties *lost, const pt_table *table, const pt_entry *entry)
{
    const pt_bounds hull = {lost->smallest, lost->largest, lost->largest.size > 0};
    return entry->sequence < lost->largest_sequence &&
           table->properties.ranges_applied < lost->largest_sequence && pt_bounds_contain(&hull, entry->key);
}

/* Keys come in order, so the gaps that end before one are done with. */
static bool lost_entry_may_hide(pt_doubt *doubt, unsigned level, const pt_entry *entry)
{
    const pt_properties *lost = &doubt->table->properties;
    if (level < doubt->level || entry->sequence >= lost->largest_sequence)
        return false;
    for (pt_reader gaps = doubt->gaps_ahead; gaps.left; doubt->gaps_ahead = gaps) {
        const petal_slice smallest = pt_read_sized(&gaps);
        const int order = pt_slice_compare(entry->key, pt_read_sized(&gaps));
        if (order > 0)
            continue;
        if (pt_slice_compare(entry->key, smallest) < 0)
            return false;
        /* Salvaged from this very table. Only just after a gap can a newer version of it have been lost. */
        if (level == doubt->level && entry->sequence >= lost->smallest_sequence)
            return order == 0 && lost->shadowed > 0;
        const pt_filter *filter = pt_table_filter(doubt->table);
        return !filter || pt_filter_may_contain(filter, pt_hash(entry->key));
    }
    return false;
}

/* For a key's newest entry, which the merge is on. */
static bool is_in_doubt(withholding *self, const pt_entry *entry)
{
    const pt_version *version = self->work->version;
    if (entry->kind == PT_DELETE || pt_entry_expired(entry, self->work->now) ||
        pt_ranges_find(&version->ranges, entry, PT_MAX_SEQUENCE))
        return false;
    size_t r = 0;
    while (self->sources[r]->entry != entry)
        r++;
    const pt_run *run = &version->runs[r];
    for (size_t i = 0; i < self->doubt_count; i++) {
        pt_doubt *doubt = &self->doubts[i];
        const pt_properties *lost = &doubt->table->properties;
        bool inside = false;
        if (lost->range_deletes ? lost_range_may_hide(lost, pt_run_find(run, entry->key, &inside), entry)
                                : lost_entry_may_hide(doubt, run->level, entry))
            return true;
    }
    return false;
}

static petal_status start_tables(withholding *self, petal_error *error)
{
    pt_repair_work *work = self->work;
    const pt_system *system = work->aside.system;
    TRY(pt_repair_free_name(work, WITHHELD_NAME, &self->name, error));
    pt_buffer path = {0};
    petal_status status = pt_repair_path(&work->aside, self->name.text, &path, error);
    if (status == PETAL_OK)
        status = pt_fresh_open(&self->store, system, (const char *)path.data, system->random(system), error);
    pt_buffer_deinit(&path);
    TRY(status);
    const pt_recipe recipe = {.settings = &work->settings,
                              .filter_bits = work->settings.bits_per_key,
                              .now = work->now,
                              .ranges_applied = work->version->sequence};
    TRY(pt_builder_new(&self->store.pool, &recipe, &self->values, error));
    return pt_builder_new(&work->pool, &recipe, &self->tombstones, error);
}

static petal_status take_key(withholding *self, const pt_entry *entry, petal_error *error)
{
    TRY(pt_buffer_set(&self->last_key, entry->key, error));
    if (!is_in_doubt(self, entry))
        return PETAL_OK;
    if (self->count++ == 0)
        TRY(start_tables(self, error));
    const pt_entry tombstone = {
        .key = entry->key, .sequence = self->work->version->sequence + 1, .kind = PT_DELETE};
    TRY(pt_builder_add(self->values, entry, error));
    return pt_builder_add(self->tombstones, &tombstone, error);
}

static petal_status scan(withholding *self, petal_error *error)
{
    const pt_version *version = self->work->version;
    if (!self->merge || !self->sources)
        return pt_error_no_memory(error);
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        self->sources[r] = pt_run_cursor_new(run, (pt_span){0, run->count}, PT_READ_MERGE, NULL);
        TRY(pt_merge_take(self->merge, self->sources[r], error));
    }
    pt_cursor *all = &self->merge->cursor;
    petal_status status = all->calls->seek(all, pt_slice("", 0), error);
    for (bool first = true; status == PETAL_OK; status = all->calls->next(all, error), first = false)
        if (first || !pt_slice_equal(all->entry->key, pt_buffer_slice(&self->last_key)))
            TRY(take_key(self, all->entry, error));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status add_table(pt_builder *builder, unsigned level, uint64_t sequence, pt_version **version,
                              petal_error *error)
{
    pt_edit edit = {.sequence = sequence};
    petal_status status = pt_repair_finish_table(builder, level, &edit, error);
    if (status == PETAL_OK)
        status = pt_fresh_apply(version, &edit, error);
    pt_edit_deinit(&edit);
    return status;
}

static petal_status finish(withholding *self, pt_version **withheld, petal_error *error)
{
    pt_repair_work *work = self->work;
    const uint64_t sequence = work->version->sequence;
    TRY(add_table(self->values, PT_LAST_LEVEL, sequence, withheld, error));
    TRY(pt_fresh_commit(&self->store, &work->settings, *withheld, error));
    pt_findings_say(work->audit.findings, PETAL_FINDING_REPAIRED, pt_table_name(self->doubts[0].table), 0,
                    "withheld %" PRIu64 " key%s that may have been deleted: see the store " PT_DAMAGED_NAME
                    "/%s",
                    self->count, self->count == 1 ? "" : "s", self->name.text);
    return add_table(self->tombstones, 0, sequence + 1, &work->version, error);
}

petal_status pt_repair_withhold(pt_repair_work *work, pt_doubt *doubts, size_t count, petal_error *error)
{
    const size_t runs = work->version->run_count;
    withholding self = {.work = work,
                        .doubts = doubts,
                        .doubt_count = count,
                        .merge = pt_merge_new(runs),
                        .sources = pt_alloc_zeroed(runs + 1, sizeof(pt_cursor *))};
    petal_status status = scan(&self, error);
    if (self.merge)
        pt_cursor_free(&self.merge->cursor);
    pt_free(self.sources);
    pt_buffer_deinit(&self.last_key);

    pt_version *withheld = NULL;
    if (status == PETAL_OK && self.count)
        status = finish(&self, &withheld, error);
    pt_version_unref(withheld);
    pt_builder_free(self.values);
    pt_builder_free(self.tombstones);
    pt_fresh_close(&self.store);
    return status;
}
