#include "repair/rewrite.h"

#include "repair/lost_tombstones.h"
#include "repair/salvage.h"

#include <inttypes.h>

typedef struct rewriter {
    pt_repairer *repairer;
    pt_job job;
    pt_buffer losses; /* Of pt_lost_tombstones. */
} rewriter;

/* Takes the gaps. */
static petal_status add_lost_tombstones(rewriter *self, pt_table *table, unsigned level, pt_buffer *gaps,
                                        petal_error *error)
{
    /* The verifier has evaluated the table already, and its filter is of use even if its
     * properties are damaged. */
    table->confirmed = !pt_verifier_is_impostor(&self->repairer->verifier, table->id);
    const petal_status status = table->confirmed ? pt_table_load_filter(table, error) : PETAL_OK;
    if (status != PETAL_CORRUPT)
        TRY(status);
    if (!pt_buffer_reserve(&self->losses, sizeof(pt_lost_tombstones)))
        return pt_error_no_memory(error);
    const pt_lost_tombstones loss = {pt_table_ref(table), level, *gaps,
                                     pt_reader_over(pt_buffer_slice(gaps))};
    PT_ARRAY_PUSH(&self->losses, pt_lost_tombstones, &loss);
    *gaps = (pt_buffer){0};
    return PETAL_OK;
}

/* Range tables hold separate stretches of history, so a tombstone's sequence tells which one it was read
 * from. */
static petal_status salvage_ranges(const pt_verifier *verifier, const pt_properties *properties,
                                   pt_range_tombstones *salvaged, petal_error *error)
{
    pt_range_tombstones all = {0};
    const petal_status status = pt_range_tombstones_decode(pt_buffer_slice(&verifier->ranges), &all, error);
    for (size_t i = 0; i < pt_range_tombstones_count(&all); i++) {
        const pt_range_tombstone *range = pt_range_tombstones_get(&all, i);
        if (range->sequence >= properties->smallest_sequence &&
            range->sequence <= properties->largest_sequence)
            pt_range_tombstones_add(salvaged, range);
    }
    pt_range_tombstones_deinit(&all);
    return status == PETAL_OK ? pt_buffer_check(&salvaged->array, error) : status;
}

static petal_status replace_range_table(rewriter *self, pt_table *table, const pt_range_tombstones *salvaged,
                                        petal_error *error)
{
    petal_findings *findings = self->repairer->verifier.findings;
    const pt_properties *properties = &table->properties;
    if (pt_range_tombstones_count(salvaged) == 0) {
        pt_findings_add_risk(findings, pt_table_name(table),
                             properties->smallest.size ? properties->smallest : (petal_slice){0},
                             properties->largest.size ? properties->largest : (petal_slice){0},
                             "range deletes are lost, so keys that they may have covered are withheld");
        return add_lost_tombstones(self, table, 0, &(pt_buffer){0}, error);
    }
    pt_findings_say(findings, PETAL_FINDING_REPAIRED, pt_table_name(table), 0,
                    "rewritten with all of its range deletes");
    return pt_job_write_ranges(&self->job, salvaged, error);
}

static petal_status rewrite_range_table(rewriter *self, pt_table *table, petal_error *error)
{
    pt_range_tombstones salvaged = {0};
    petal_status status = salvage_ranges(&self->repairer->verifier, &table->properties, &salvaged, error);
    if (status == PETAL_OK)
        status = replace_range_table(self, table, &salvaged, error);
    pt_range_tombstones_deinit(&salvaged);
    return status;
}

static petal_status rewrite(rewriter *self, const pt_table *table, unsigned level, pt_cursor *source,
                            petal_error *error)
{
    pt_repairer *repairer = self->repairer;
    const pt_builder_options builder_options = {.settings = &repairer->settings,
                                                .filter_bits = pt_table_has_filter(table)
                                                                   ? table->properties.filter_bits
                                                                   : repairer->settings.bits_per_key,
                                                .now = repairer->now,
                                                .ranges_applied = table->properties.ranges_applied,
                                                .stores_hashes = table->properties.key_hashes.size > 0};
    pt_builder *builder = NULL;
    petal_status status = source->calls->seek(source, pt_slice("", 0), error);
    if (status == PETAL_OK)
        status = pt_builder_new(&repairer->table_set, &builder_options, &builder, error);
    while (status == PETAL_OK && (status = pt_builder_add(builder, source->entry, error)) == PETAL_OK)
        status = source->calls->next(source, error);
    if (status == PETAL_NOT_FOUND)
        status = pt_repair_finish_table(builder, level, &self->job.edit, error);
    pt_builder_free(builder);
    return status;
}

static petal_status account_for_losses(rewriter *self, pt_table *table, unsigned level, pt_salvage *salvage,
                                       petal_error *error)
{
    petal_findings *findings = self->repairer->verifier.findings;
    const pt_properties *properties = &table->properties;
    pt_findings_say(findings, PETAL_FINDING_REPAIRED, pt_table_name(table), 0,
                    "salvaged %" PRIu64 " of its %" PRIu64 " entries", salvage->entries, properties->entries);
    if (salvage->entries == properties->entries)
        return PETAL_OK;
    if (salvage->gaps.size == 0) {
        pt_buffer_append_length_prefixed(&salvage->gaps, properties->smallest);
        pt_buffer_append_length_prefixed(&salvage->gaps, properties->largest);
        TRY(pt_buffer_check(&salvage->gaps, error));
    }
    /* An entry that has expired hides older ones just as a tombstone does. */
    const bool lost_deletes =
        salvage->tombstones < properties->tombstones || salvage->expiring < properties->expiring;
    for (pt_reader gaps = pt_reader_over(pt_buffer_slice(&salvage->gaps)); gaps.left;) {
        const petal_slice smallest = pt_read_length_prefixed(&gaps);
        pt_findings_add_risk(findings, pt_table_name(table), smallest, pt_read_length_prefixed(&gaps),
                             lost_deletes ? "entries are lost, perhaps deletes too: keys may be missing"
                                          : "entries are lost: keys may be missing, or show an older value");
    }
    return lost_deletes ? add_lost_tombstones(self, table, level, &salvage->gaps, error) : PETAL_OK;
}

static petal_status rewrite_data_table(rewriter *self, pt_table *table, unsigned level, petal_error *error)
{
    pt_salvage *salvage = NULL;
    TRY(pt_salvage_new(&self->repairer->verifier, table->id, &table->properties, &salvage, error));
    petal_status status = rewrite(self, table, level, &salvage->cursor, error);
    if (status == PETAL_OK)
        status = account_for_losses(self, table, level, salvage, error);
    pt_cursor_free(&salvage->cursor);
    return status;
}

static petal_status take_table(rewriter *self, const pt_table_metadata *metadata, pt_table *table,
                               petal_error *error)
{
    const unsigned level = (unsigned)metadata->level;
    TRY(pt_table_describe(table, metadata->file_size, metadata->properties, error));
    if (!pt_verifier_is_damaged(&self->repairer->verifier, table->id))
        return pt_edit_add(&self->job.edit, table, level, error);
    return table->properties.range_deletes ? rewrite_range_table(self, table, error)
                                           : rewrite_data_table(self, table, level, error);
}

static petal_status flush_wals(pt_repairer *repairer, petal_error *error)
{
    if (pt_memtable_is_empty(repairer->memtable))
        return PETAL_OK;
    pt_job job = pt_repair_job(repairer);
    petal_status status =
        pt_job_flush(&job, repairer->memtable, pt_counter_get(&repairer->memtable->largest_sequence), error);
    if (status == PETAL_OK)
        status = pt_version_apply(&repairer->version, &job.edit, error);
    pt_edit_deinit(&job.edit);
    pt_findings_say(repairer->verifier.findings, PETAL_FINDING_REPAIRED, PT_MANIFEST_NAME, 0,
                    "the writes that could be read from the logs are now in a table");
    return status;
}

static petal_status rewrite_damaged_tables(rewriter *self, petal_error *error)
{
    pt_repairer *repairer = self->repairer;
    const pt_manifest *manifest = &repairer->verifier.manifest;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++) {
        const pt_table_metadata *metadata = &PT_ARRAY(&manifest->tables, const pt_table_metadata)[i];
        pt_table *table = pt_table_new(&repairer->table_set, metadata->number);
        const petal_status status =
            table ? take_table(self, metadata, table, error) : pt_error_no_memory(error);
        pt_table_unref(table);
        TRY(status);
    }
    self->job.edit.sequence = manifest->sequence;
    self->job.edit.replica = manifest->replica;
    TRY(pt_version_apply(&repairer->version, &self->job.edit, error));
    TRY(flush_wals(repairer, error));
    const size_t count = PT_ARRAY_COUNT(&self->losses, pt_lost_tombstones);
    return count ? pt_repair_withhold(repairer, PT_ARRAY(&self->losses, pt_lost_tombstones), count, error)
                 : PETAL_OK;
}

petal_status pt_repair_rewrite(pt_repairer *repairer, petal_error *error)
{
    rewriter self = {.repairer = repairer, .job = pt_repair_job(repairer)};
    const petal_status status = rewrite_damaged_tables(&self, error);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&self.losses, pt_lost_tombstones); i++) {
        pt_table_unref(PT_ARRAY(&self.losses, pt_lost_tombstones)[i].table);
        pt_buffer_deinit(&PT_ARRAY(&self.losses, pt_lost_tombstones)[i].gaps);
    }
    pt_buffer_deinit(&self.losses);
    pt_edit_deinit(&self.job.edit);
    return status;
}
