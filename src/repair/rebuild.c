/* Repair without a manifest. Nothing says any more which tables were live, or on what level. But every entry
 * has its sequence, so a merge of all that can be read finds each key's newest, whatever table it is in.
 *
 * What it cannot know is whether a table is missing, or has outlived the tombstones that hid its keys. */
#include "repair/repair.h"
#include "repair/salvage.h"
#include "entry/merging_iterator.h"

static petal_status merge_all(pt_repair_work *work, pt_merge *merge, pt_ranges *ranges, pt_job *job,
                              petal_error *error)
{
    const pt_audit *audit = &work->audit;
    TRY(pt_merge_take(merge, pt_memtable_cursor_new(work->memtable), error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(&audit->files, pt_label); i++) {
        const pt_label label = PT_ARRAY(&audit->files, const pt_label)[i];
        pt_salvage *salvage = NULL;
        if (label.kind == PT_FILE_TABLE) {
            TRY(pt_salvage_new(&audit->folder, label, NULL, &salvage, error));
            TRY(pt_merge_take(merge, &salvage->cursor, error));
        }
    }
    const uint64_t sequence =
        PT_MAX(audit->largest_sequence, pt_counter_get(&work->memtable->largest_sequence));
    TRY(pt_ranges_decode(pt_buffer_slice(&audit->ranges), ranges, error));
    pt_memtable_add_ranges(work->memtable, sequence, ranges);
    TRY(pt_ranges_seal(ranges, error));

    const pt_output output = {.level = PT_LAST_LEVEL,
                              .filter_bits = work->settings.bits_per_key,
                              .visible = sequence,
                              .rules = {.horizon = job->horizon, .ranges = ranges}};
    TRY(pt_job_write_entries(job, &merge->cursor, &output, error));
    job->edit.sequence = sequence;
    return pt_fresh_apply(&work->version, &job->edit, error);
}

petal_status pt_repair_rebuild(pt_repair_work *work, petal_error *error)
{
    TRY(pt_fresh_apply(&work->version, &(pt_edit){0}, error));
    pt_merge *merge = pt_merge_new(PT_ARRAY_COUNT(&work->audit.files, pt_label) + 1);
    if (!merge)
        return pt_error_no_memory(error);
    pt_ranges ranges = {0};
    pt_job job = pt_repair_job(work);
    const petal_status status = merge_all(work, merge, &ranges, &job, error);
    pt_edit_deinit(&job.edit);
    pt_ranges_deinit(&ranges);
    pt_cursor_free(&merge->cursor);

    petal_findings *findings = work->audit.findings;
    pt_findings_say(findings, PETAL_FINDING_REPAIRED, PT_MANIFEST_NAME, 0,
                    "made anew, for one run of all that could be read; the store's settings are reset");
    pt_findings_add_risk(
        findings, PT_MANIFEST_NAME, (petal_slice){0}, (petal_slice){0},
        work->audit.damaged.size > sizeof(pt_label)
            ? "other files are damaged too: keys may be missing, older or back from deletion"
            : "every file was read whole, but if one is missing or was left over from earlier, "
              "keys may be missing, older or back from deletion");
    return status;
}
