#include "repair/lost_tombstones.h"

#include "base/alloc.h"
#include "entry/merging_iterator.h"

#include <inttypes.h>

#define WITHHELD_NAME "withheld"

typedef struct withholding {
    pt_repairer *repairer;
    pt_lost_tombstones *losses;
    size_t loss_count;

    pt_merging_iter *merge;
    pt_cursor **sources; /* One for each run. The merge owns them. */
    pt_buffer last_key;

    pt_name name;
    pt_store_builder store;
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
static bool lost_entry_may_hide(pt_lost_tombstones *loss, unsigned level, const pt_entry *entry)
{
    const pt_properties *lost = &loss->table->properties;
    if (level < loss->level || entry->sequence >= lost->largest_sequence)
        return false;
    for (pt_reader gaps = loss->gaps_ahead; gaps.left; loss->gaps_ahead = gaps) {
        const petal_slice smallest = pt_read_length_prefixed(&gaps);
        const int order = pt_slice_compare(entry->key, pt_read_length_prefixed(&gaps));
        if (order > 0)
            continue;
        if (pt_slice_compare(entry->key, smallest) < 0)
            return false;
        /* Salvaged from this very table. Only just after a gap can a newer version of it have been lost. */
        if (level == loss->level && entry->sequence >= lost->smallest_sequence)
            return order == 0 && lost->shadowed > 0;
        const pt_filter *filter = pt_table_filter(loss->table);
        return !filter || pt_filter_may_contain(filter, pt_hash(entry->key));
    }
    return false;
}

/* For a key's newest entry, which the merge is on. */
static bool may_be_deleted(withholding *self, const pt_entry *entry)
{
    const pt_version *version = self->repairer->version;
    const pt_range_query covering = pt_range_query_for(entry, PT_MAX_SEQUENCE);
    if (entry->kind == PT_DELETE || pt_entry_expired(entry, &(pt_timeline){.now = self->repairer->now}) ||
        pt_range_indexes_find(version->ranges, &covering, NULL))
        return false;
    size_t r = 0;
    while (self->sources[r]->entry != entry)
        r++;
    const pt_run *run = &version->runs[r];
    for (size_t i = 0; i < self->loss_count; i++) {
        pt_lost_tombstones *loss = &self->losses[i];
        const pt_properties *lost = &loss->table->properties;
        bool inside = false;
        if (lost->range_deletes ? lost_range_may_hide(lost, pt_run_find(run, entry->key, &inside), entry)
                                : lost_entry_may_hide(loss, run->level, entry))
            return true;
    }
    return false;
}

static petal_status start_tables(withholding *self, petal_error *error)
{
    pt_repairer *repairer = self->repairer;
    const pt_vfs *vfs = repairer->aside.vfs;
    TRY(pt_repair_free_name(repairer, WITHHELD_NAME, &self->name, error));
    pt_buffer path = {0};
    petal_status status = pt_repair_path(&repairer->aside, self->name.text, &path, error);
    if (status == PETAL_OK)
        status = pt_store_builder_open(&self->store, &repairer->verifier.folder, (const char *)path.data,
                                       vfs->random(vfs), false, error);
    pt_buffer_deinit(&path);
    TRY(status);
    const pt_builder_options builder_options = {.settings = &repairer->settings,
                                                .filter_bits = repairer->settings.bits_per_key,
                                                .now = repairer->now,
                                                .ranges_applied = repairer->version->sequence};
    TRY(pt_builder_new(&self->store.table_set, &builder_options, &self->values, error));
    return pt_builder_new(&repairer->table_set, &builder_options, &self->tombstones, error);
}

static petal_status take_key(withholding *self, const pt_entry *entry, petal_error *error)
{
    TRY(pt_buffer_set(&self->last_key, entry->key, error));
    if (!may_be_deleted(self, entry))
        return PETAL_OK;
    if (self->count++ == 0)
        TRY(start_tables(self, error));
    const pt_entry tombstone = {
        .key = entry->key, .sequence = self->repairer->version->sequence + 1, .kind = PT_DELETE};
    TRY(pt_builder_add(self->values, entry, error));
    return pt_builder_add(self->tombstones, &tombstone, error);
}

static petal_status scan(withholding *self, petal_error *error)
{
    const pt_version *version = self->repairer->version;
    if (!self->merge || !self->sources)
        return pt_error_no_memory(error);
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        self->sources[r] = pt_run_cursor_new(run, (pt_span){0, run->count}, PT_READ_COMPACTION, NULL);
        TRY(pt_merging_iter_take(self->merge, self->sources[r], error));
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
        status = pt_version_apply(version, &edit, error);
    pt_edit_deinit(&edit);
    return status;
}

static petal_status finish(withholding *self, pt_version **withheld, petal_error *error)
{
    pt_repairer *repairer = self->repairer;
    const uint64_t sequence = repairer->version->sequence;
    TRY(add_table(self->values, PT_LAST_LEVEL, sequence, withheld, error));
    TRY(pt_store_builder_commit(&self->store, &repairer->settings, *withheld,
                                pt_lineage_new(self->store.folder.vfs), error));
    pt_findings_say(
        repairer->verifier.findings, PETAL_FINDING_REPAIRED, pt_table_name(self->losses[0].table), 0,
        "withheld %" PRIu64 " key%s that may have been deleted: see the store " PT_DAMAGED_NAME "/%s",
        self->count, self->count == 1 ? "" : "s", self->name.text);
    return add_table(self->tombstones, 0, sequence + 1, &repairer->version, error);
}

petal_status pt_repair_withhold(pt_repairer *repairer, pt_lost_tombstones *losses, size_t count,
                                petal_error *error)
{
    const size_t runs = repairer->version->run_count;
    withholding self = {.repairer = repairer,
                        .losses = losses,
                        .loss_count = count,
                        .merge = pt_merging_iter_new(runs),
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
    pt_store_builder_close(&self.store);
    return status;
}
