/* Repair with a whole manifest. Sound tables stay as they are. Each damaged one is rewritten from what can be
 * read of it and takes its old place, and the manifest's copy of its properties says what is missing. */
#include "repair/repair.h"
#include "repair/salvage.h"

#include <inttypes.h>

typedef struct mending {
    pt_repair_work *work;
    pt_job job;
    pt_buffer doubts; /* Of pt_doubt. */
} mending;

/* Takes the gaps. */
static petal_status add_doubt(mending *self, pt_table *table, unsigned level, pt_buffer *gaps,
                              petal_error *error)
{
    const petal_status status = pt_table_load_filter(table, error);
    if (status != PETAL_CORRUPT)
        TRY(status);
    if (!pt_buffer_reserve(&self->doubts, sizeof(pt_doubt)))
        return pt_error_no_memory(error);
    const pt_doubt doubt = {pt_table_ref(table), level, *gaps, pt_reader_over(pt_buffer_slice(gaps))};
    PT_ARRAY_PUSH(&self->doubts, pt_doubt, &doubt);
    *gaps = (pt_buffer){0};
    return PETAL_OK;
}

static petal_status mend_ranges(mending *self, pt_table *table, petal_error *error)
{
    const pt_audit *audit = &self->work->audit;
    const pt_properties *properties = &table->properties;
    if (audit->ranges.size == 0) {
        pt_findings_add_risk(audit->findings, pt_table_name(table),
                             properties->smallest.size ? properties->smallest : (petal_slice){0},
                             properties->largest.size ? properties->largest : (petal_slice){0},
                             "range deletes are lost, so keys that they may have covered are withheld");
        return add_doubt(self, table, 0, &(pt_buffer){0}, error);
    }
    pt_ranges ranges = {0};
    petal_status status = pt_ranges_decode(pt_buffer_slice(&audit->ranges), &ranges, error);
    if (status == PETAL_OK)
        status = pt_job_write_ranges(&self->job, &ranges, error);
    pt_ranges_deinit(&ranges);
    pt_findings_say(audit->findings, PETAL_FINDING_REPAIRED, pt_table_name(table), 0,
                    "rewritten with all of its range deletes");
    return status;
}

static petal_status rewrite(mending *self, const pt_table *table, unsigned level, pt_cursor *source,
                            petal_error *error)
{
    pt_repair_work *work = self->work;
    const pt_recipe recipe = {.settings = &work->settings,
                              .filter_bits = pt_table_has_filter(table) ? table->properties.filter_bits
                                                                        : work->settings.bits_per_key,
                              .now = work->now,
                              .ranges_applied = table->properties.ranges_applied};
    pt_builder *builder = NULL;
    petal_status status = source->calls->seek(source, pt_slice("", 0), error);
    if (status == PETAL_OK)
        status = pt_builder_new(&work->pool, &recipe, &builder, error);
    while (status == PETAL_OK && (status = pt_builder_add(builder, source->entry, error)) == PETAL_OK)
        status = source->calls->next(source, error);
    if (status == PETAL_NOT_FOUND)
        status = pt_repair_finish_table(builder, level, &self->job.edit, error);
    pt_builder_free(builder);
    return status;
}

static petal_status account_for_losses(mending *self, pt_table *table, unsigned level, pt_salvage *salvage,
                                       petal_error *error)
{
    petal_findings *findings = self->work->audit.findings;
    const pt_properties *properties = &table->properties;
    pt_findings_say(findings, PETAL_FINDING_REPAIRED, pt_table_name(table), 0,
                    "salvaged %" PRIu64 " of its %" PRIu64 " entries", salvage->entries, properties->entries);
    if (salvage->entries == properties->entries)
        return PETAL_OK;
    if (salvage->gaps.size == 0) {
        pt_buffer_append_sized(&salvage->gaps, properties->smallest);
        pt_buffer_append_sized(&salvage->gaps, properties->largest);
        TRY(pt_buffer_check(&salvage->gaps, error));
    }
    /* An entry that has expired hides older ones just as a tombstone does. */
    const bool lost_deletes =
        salvage->tombstones < properties->tombstones || salvage->expiring < properties->expiring;
    for (pt_reader gaps = pt_reader_over(pt_buffer_slice(&salvage->gaps)); gaps.left;) {
        const petal_slice smallest = pt_read_sized(&gaps);
        pt_findings_add_risk(findings, pt_table_name(table), smallest, pt_read_sized(&gaps),
                             lost_deletes ? "entries are lost, perhaps deletes too: keys may be missing"
                                          : "entries are lost: keys may be missing, or show an older value");
    }
    return lost_deletes ? add_doubt(self, table, level, &salvage->gaps, error) : PETAL_OK;
}

static petal_status mend_entries(mending *self, pt_table *table, unsigned level, petal_error *error)
{
    pt_salvage *salvage = NULL;
    TRY(pt_salvage_new(&self->work->audit.folder, table->label, &table->properties, &salvage, error));
    petal_status status = rewrite(self, table, level, &salvage->cursor, error);
    if (status == PETAL_OK)
        status = account_for_losses(self, table, level, salvage, error);
    pt_cursor_free(&salvage->cursor);
    return status;
}

static petal_status take_listing(mending *self, const pt_listing *listing, pt_table *table,
                                 petal_error *error)
{
    const unsigned level = (unsigned)listing->level;
    TRY(pt_table_describe(table, listing->file_size, listing->properties, error));
    if (!pt_audit_is_damaged(&self->work->audit, table->label))
        return pt_edit_add(&self->job.edit, table, level, error);
    return table->properties.range_deletes ? mend_ranges(self, table, error)
                                           : mend_entries(self, table, level, error);
}

static petal_status flush_logs(pt_repair_work *work, petal_error *error)
{
    if (pt_memtable_is_empty(work->memtable))
        return PETAL_OK;
    pt_job job = pt_repair_job(work);
    petal_status status =
        pt_job_flush(&job, work->memtable, pt_counter_get(&work->memtable->largest_sequence), error);
    if (status == PETAL_OK)
        status = pt_fresh_apply(&work->version, &job.edit, error);
    pt_edit_deinit(&job.edit);
    pt_findings_say(work->audit.findings, PETAL_FINDING_REPAIRED, PT_MANIFEST_NAME, 0,
                    "the writes that could be read from the logs are now in a table");
    return status;
}

static petal_status mend(mending *self, petal_error *error)
{
    pt_repair_work *work = self->work;
    const pt_manifest *manifest = &work->audit.manifest;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->listings, pt_listing); i++) {
        const pt_listing *listing = &PT_ARRAY(&manifest->listings, const pt_listing)[i];
        pt_table *table = pt_table_new(&work->pool, listing->number);
        const petal_status status =
            table ? take_listing(self, listing, table, error) : pt_error_no_memory(error);
        pt_table_unref(table);
        TRY(status);
    }
    self->job.edit.sequence = manifest->sequence;
    TRY(pt_fresh_apply(&work->version, &self->job.edit, error));
    TRY(flush_logs(work, error));
    const size_t count = PT_ARRAY_COUNT(&self->doubts, pt_doubt);
    return count ? pt_repair_withhold(work, PT_ARRAY(&self->doubts, pt_doubt), count, error) : PETAL_OK;
}

petal_status pt_repair_mend(pt_repair_work *work, petal_error *error)
{
    mending self = {.work = work, .job = pt_repair_job(work)};
    const petal_status status = mend(&self, error);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&self.doubts, pt_doubt); i++) {
        pt_table_unref(PT_ARRAY(&self.doubts, pt_doubt)[i].table);
        pt_buffer_deinit(&PT_ARRAY(&self.doubts, pt_doubt)[i].gaps);
    }
    pt_buffer_deinit(&self.doubts);
    pt_edit_deinit(&self.job.edit);
    return status;
}
