#include "compaction/job.h"

#include "compaction/filter_budget.h"
#include "entry/merging_iterator.h"
#include "tree/view.h"

#define RANGE_OVERHEAD 6 /* About what a range tombstone takes on disk beside its bounds. */
#define MAX_RANGE_TABLE_BYTES (UINT64_C(1) << 30) /* They all lie in one frame. */

/* The state of one stream of entries. */
typedef struct stream {
    pt_job *job;
    const pt_output *output;
    pt_builder_options builder_options;
    uint64_t table_bytes;
    pt_builder *builder; /* NULL between tables. */
    pt_buffer key;       /* The last one seen. */
    uint64_t stripe;
    /* The tables of the next run that `key`, and the builder's first key, lie over. */
    size_t beneath, first_beneath;
} stream;

static petal_status finish_table(pt_job *job, pt_builder **builder, const pt_range_tombstones *ranges,
                                 unsigned level, petal_error *error)
{
    pt_table *table = NULL;
    petal_status status = pt_builder_finish(*builder, ranges, &table, error);
    pt_builder_free(*builder);
    *builder = NULL;
    if (status == PETAL_OK) {
        job->bytes_written += table->file_size;
        status = pt_edit_add(&job->edit, table, level, error);
    }
    pt_table_unref(table);
    return status;
}

/* Whether the table being built should end before this key. */
static bool is_time_to_cut(stream *self, petal_slice key)
{
    const pt_output *output = self->output;
    const pt_run *next = output->max_overlap && output->rules.older_count ? output->rules.older_runs : NULL;
    while (next && self->beneath < next->count &&
           pt_slice_compare(next->tables[self->beneath]->properties.largest, key) < 0)
        self->beneath++;
    return self->builder && output->level > 0 &&
           (pt_builder_is_full(self->builder, self->table_bytes, PT_MAX_TABLE_KEYS) ||
            (next && self->beneath - self->first_beneath >= output->max_overlap));
}

static petal_status take_entry(stream *self, const pt_entry *entry, petal_error *error)
{
    const pt_output *output = self->output;
    if (!pt_slice_equal(entry->key, pt_buffer_slice(&self->key))) {
        TRY(pt_buffer_set(&self->key, entry->key, error));
        self->stripe = 0;
        /* A table ends only here, between keys, so that no key is in two tables of a level. */
        if (is_time_to_cut(self, entry->key))
            TRY(finish_table(self->job, &self->builder, NULL, output->level, error));
    }
    const bool is_newest = self->stripe == 0 && entry->sequence <= output->visible;
    pt_drop_decision decision =
        entry->sequence > output->visible ? PT_DROP : pt_drop_decide(&output->rules, entry, &self->stripe);
    /* Only a range tombstone can hide the value that the present sees. */
    PT_ASSERT(decision == PT_KEEP || !is_newest || entry->kind != PT_PUT || output->rules.ranges.count);
    if (decision != PT_DROP && self->job->later)
        TRY(pt_drop_reconsider(&output->rules, self->job->later, entry, self->stripe, &decision, error));
    if (decision == PT_DROP)
        return PETAL_OK;
    if (!self->builder) {
        self->first_beneath = self->beneath;
        PT_ASSERT(output->level > 0 || self->job->edit.added.size == 0); /* Level 0 gets one table. */
        TRY(pt_builder_new(self->job->table_set, &self->builder_options, &self->builder, error));
    }
    if (decision == PT_KEEP)
        return pt_builder_add(self->builder, entry, error);
    PT_ASSERT(entry->kind == PT_DELETE || pt_entry_expired(entry, &output->rules.horizon.time));
    const pt_entry tombstone = {.key = entry->key, .sequence = entry->sequence, .kind = PT_DELETE};
    return pt_builder_add(self->builder, &tombstone, error);
}

static petal_status take_all(stream *self, pt_cursor *source, petal_error *error)
{
    const _Atomic bool *cancelled = self->job->cancelled;
    petal_status status = source->calls->seek(source, pt_slice("", 0), error);
    for (; status == PETAL_OK; status = source->calls->next(source, error)) {
        if (cancelled && atomic_load_explicit(cancelled, memory_order_relaxed)) /* It orders nothing. */
            return pt_error_set(error, PETAL_BUSY, "the compaction was cancelled");
        TRY(take_entry(self, source->entry, error));
    }
    if (status != PETAL_NOT_FOUND)
        return status;
    return self->builder ? finish_table(self->job, &self->builder, NULL, self->output->level, error)
                         : PETAL_OK;
}

petal_status pt_job_write_entries(pt_job *job, pt_cursor *source, const pt_output *output, petal_error *error)
{
    const uint64_t ranges_applied = PT_MIN(pt_horizon_oldest(&job->horizon), output->visible);
    const uint64_t expected_keys =
        output->level ? PT_MIN(output->entries, PT_MAX_TABLE_KEYS + 1) : output->entries;
    stream self = {.job = job,
                   .output = output,
                   .builder_options = {.settings = job->settings,
                                       .filter_bits = output->filter_bits,
                                       .expected_keys = expected_keys,
                                       .now = job->horizon.time.now,
                                       .ranges_applied = ranges_applied,
                                       .stores_hashes = output->stores_hashes},
                   .table_bytes = pt_plan_table_bytes(job->version, job->settings)};
    const petal_status status = take_all(&self, source, error);
    pt_builder_free(self.builder);
    pt_buffer_deinit(&self.key);
    return status;
}

petal_status pt_job_write_ranges(pt_job *job, const pt_range_tombstones *ranges, petal_error *error)
{
    const pt_builder_options builder_options = {.settings = job->settings,
                                                .features = PT_FEATURE_RANGE_TABLES};
    pt_builder *builder = NULL;
    TRY(pt_builder_new(job->table_set, &builder_options, &builder, error));
    return finish_table(job, &builder, ranges, 0, error);
}

/* Keeps those that may hide an entry, or that are newer than a snapshot. Returns the bytes that they take. */
static uint64_t keep_needed(const pt_job *job, const pt_range_tombstones *ranges, pt_range_tombstones *kept)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < pt_range_tombstones_count(ranges); i++) {
        const pt_range_tombstone *range = pt_range_tombstones_get(ranges, i);
        if (range->sequence > pt_horizon_oldest(&job->horizon) ||
            pt_version_may_be_hidden(job->version, range)) {
            pt_range_tombstones_add(kept, range);
            bytes += RANGE_OVERHEAD + range->bounds.lower.size + range->bounds.upper.size;
        }
    }
    return bytes;
}

/* The new range table takes in the newest old ones while they are less than twice its size. So there are
 * O(log n) of them, and each tombstone is rewritten O(log n) times. */
static petal_status merge_range_tables(pt_job *job, uint64_t bytes, pt_range_tombstones *kept,
                                       petal_error *error)
{
    const pt_version *version = job->version;
    size_t taken = 0;
    for (; taken < version->ranges.count; taken++) {
        pt_table *table = pt_version_range_table(version, taken);
        const uint64_t size = table->properties.ranges.size;
        if (size >= 2 * bytes || size + bytes > MAX_RANGE_TABLE_BYTES)
            break;
        bytes += keep_needed(job, &table->ranges, kept);
        TRY(pt_edit_remove(&job->edit, table, error));
    }
    TRY(pt_buffer_check(&kept->array, error));
    return pt_job_write_ranges(job, kept, error);
}

static petal_status flush_ranges(pt_job *job, const pt_range_tombstones *ranges, petal_error *error)
{
    pt_range_tombstones kept = {0};
    const uint64_t bytes = keep_needed(job, ranges, &kept);
    const petal_status status = bytes ? merge_range_tables(job, bytes, &kept, error) : PETAL_OK;
    pt_range_tombstones_deinit(&kept);
    return status;
}

/* Whether any table lies within the range of a memtable's keys. With keys that arrive in order none does. */
static bool overlaps_tables(const pt_version *version, pt_cursor *keys)
{
    if (keys->calls->seek(keys, pt_slice("", 0), NULL) != PETAL_OK)
        return false;
    const petal_slice smallest = keys->entry->key; /* A memtable's keys stay where they are. */
    pt_ignore(keys->calls->seek_before(keys, NULL, NULL));
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_run_overlap(&version->runs[r], smallest, keys->entry->key);
        if (span.begin < span.end)
            return true;
    }
    return false;
}

static petal_status flush_with(pt_job *job, pt_memtable *memtable, uint64_t visible, pt_cursor *source,
                               pt_range_tombstones *ranges, petal_error *error)
{
    const pt_version *version = job->version;
    pt_memtable_add_ranges(memtable, visible, ranges);

    TRY(pt_range_tombstones_seal(ranges, error));

    /* The version's range tombstones are older than every entry here. */
    const pt_range_index *const index = &ranges->index;
    const pt_range_indexes own_ranges = {&index, pt_range_tombstones_count(ranges) > 0};
    const uint64_t entries = pt_counter_get(&memtable->entries);
    /* A table that overlaps none adds no filter check to any lookup, and will move down as it is. */
    const bool overlaps = overlaps_tables(version, source);
    const pt_output output = {.entries = entries,
                              .filter_bits =
                                  overlaps ? pt_filter_bits_for_output(version, job->settings, NULL, entries)
                                           : job->settings->bits_per_key,
                              .stores_hashes = overlaps,
                              .visible = visible,
                              .rules = {job->horizon, own_ranges, version->runs, version->run_count}};
    TRY(pt_job_write_entries(job, source, &output, error));
    job->edit.sequence = visible;
    job->edit.replica = pt_replica_state_after(version->replica, memtable, visible);

    return flush_ranges(job, ranges, error);
}

petal_status pt_job_flush(pt_job *job, pt_memtable *memtable, uint64_t visible, petal_error *error)
{
    PT_ASSERT(visible >= job->version->sequence);
    job->bytes_read = pt_memtable_written_bytes(memtable);
    pt_cursor *source = pt_memtable_cursor_new(memtable);
    if (!source)
        return pt_error_no_memory(error);
    pt_range_tombstones ranges = {0};
    const petal_status status = flush_with(job, memtable, visible, source, &ranges, error);
    pt_range_tombstones_deinit(&ranges);
    pt_cursor_free(source);
    return status;
}

static petal_status merge_with(pt_job *job, const pt_plan *plan, uint64_t entries, pt_merging_iter *merge,
                               petal_error *error)
{
    const pt_version *version = job->version;
    for (size_t r = plan->first_run; r <= plan->last_run; r++)
        TRY(pt_merging_iter_take(
            merge,
            pt_run_cursor_new(&version->runs[r], pt_plan_span(plan, version, r), PT_READ_COMPACTION, NULL),
            error));
    const size_t older = plan->last_run + 1;
    const pt_output output = {
        .level = plan->level,
        .entries = entries,
        .filter_bits = pt_filter_bits_for_output(version, job->settings, plan, 0),
        .stores_hashes = plan->level == 0,
        .visible = version->sequence,
        .max_overlap = plan->max_overlap,
        .rules = {job->horizon, version->ranges, version->runs + older, version->run_count - older}};
    return pt_job_write_entries(job, &merge->cursor, &output, error);
}

/* Whether a table of the output level that the plan leaves alone overlaps one of its inputs. */
static bool leaves_an_overlap(const pt_plan *plan, const pt_version *version)
{
    for (size_t out = 0; plan->level > 0 && plan->action != PT_DO_DELETE && out < version->run_count; out++) {
        const pt_span taken = pt_plan_span(plan, version, out);
        for (size_t r = plan->first_run; version->runs[out].level == plan->level && r < out; r++) {
            const pt_span span = pt_plan_span(plan, version, r);
            for (size_t i = span.begin; i < span.end; i++) {
                const pt_properties *input = &version->runs[r].tables[i]->properties;
                const pt_span met = pt_run_overlap(&version->runs[out], input->smallest, input->largest);
                if (met.begin < met.end && (met.begin < taken.begin || met.end > taken.end))
                    return true;
            }
        }
    }
    return false;
}

petal_status pt_job_compact(pt_job *job, const pt_plan *plan, petal_error *error)
{
    PT_ASSERT(!leaves_an_overlap(plan, job->version));
    for (size_t i = 0; i < job->version->ranges.count; i++) {
        pt_table *range_table = pt_version_range_table(job->version, i);
        if (!pt_plan_keeps_range_table(plan, job->version, range_table, pt_horizon_oldest(&job->horizon)))
            TRY(pt_edit_remove(&job->edit, range_table, error));
    }
    uint64_t entries = 0;
    for (size_t r = plan->first_run; r <= plan->last_run && r < job->version->run_count; r++) {
        const pt_span span = pt_plan_span(plan, job->version, r);
        for (size_t i = span.begin; i < span.end; i++) {
            pt_table *table = job->version->runs[r].tables[i];
            entries += table->properties.entries;
            job->bytes_read += plan->action == PT_DO_MERGE ? table->file_size : 0;
            TRY(pt_edit_remove(&job->edit, table, error));
            if (plan->action == PT_DO_MOVE)
                TRY(pt_edit_add(&job->edit, table, plan->level, error));
        }
    }
    if (plan->action != PT_DO_MERGE)
        return PETAL_OK;

    pt_merging_iter *merge = pt_merging_iter_new(plan->last_run + 1 - plan->first_run);
    if (!merge)
        return pt_error_no_memory(error);
    const petal_status status = merge_with(job, plan, entries, merge, error);
    pt_cursor_free(&merge->cursor);
    return status;
}
