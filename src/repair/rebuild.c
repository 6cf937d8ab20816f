#include "repair/rebuild.h"

#include "entry/merging_iterator.h"
#include "repair/salvage.h"

static petal_status merge_all(pt_repairer *repairer, pt_merging_iter *merge, pt_range_tombstones *ranges,
                              pt_job *job, petal_error *error)
{
    const pt_verifier *verifier = &repairer->verifier;
    TRY(pt_merging_iter_take(merge, pt_memtable_cursor_new(repairer->memtable), error));
    for (size_t i = 0; i < PT_ARRAY_COUNT(&verifier->files, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&verifier->files, const pt_file_id)[i];
        pt_salvage *salvage = NULL;
        if (id.kind == PT_FILE_TABLE) {
            TRY(pt_salvage_new(verifier, id, NULL, &salvage, error));
            TRY(pt_merging_iter_take(merge, &salvage->cursor, error));
        }
    }
    const uint64_t sequence =
        PT_MAX(verifier->largest_sequence, pt_counter_get(&repairer->memtable->largest_sequence));
    TRY(pt_range_tombstones_decode(pt_buffer_slice(&verifier->ranges), ranges, error));
    pt_memtable_add_ranges(repairer->memtable, sequence, ranges);
    TRY(pt_range_tombstones_seal(ranges, error));

    const pt_range_index *const index = &ranges->index;
    const pt_output output = {.level = PT_LAST_LEVEL,
                              .filter_bits = repairer->settings.bits_per_key,
                              .visible = sequence,
                              .rules = {.horizon = job->horizon, .ranges = {&index, 1}}};
    TRY(pt_job_write_entries(job, &merge->cursor, &output, error));
    job->edit.sequence = sequence;
    return pt_version_apply(&repairer->version, &job->edit, error);
}

petal_status pt_repair_rebuild(pt_repairer *repairer, petal_error *error)
{
    TRY(pt_version_apply(&repairer->version, &(pt_edit){0}, error));
    pt_merging_iter *merge = pt_merging_iter_new(PT_ARRAY_COUNT(&repairer->verifier.files, pt_file_id) + 1);
    if (!merge)
        return pt_error_no_memory(error);
    pt_range_tombstones ranges = {0};
    pt_job job = pt_repair_job(repairer);
    const petal_status status = merge_all(repairer, merge, &ranges, &job, error);
    pt_edit_deinit(&job.edit);
    pt_range_tombstones_deinit(&ranges);
    pt_cursor_free(&merge->cursor);

    petal_findings *findings = repairer->verifier.findings;
    pt_findings_say(findings, PETAL_FINDING_REPAIRED, PT_MANIFEST_NAME, 0,
                    "made anew, for one run of all that could be read; the store's settings are reset, "
                    "and if it was a replica, it is detached");
    pt_findings_add_risk(
        findings, PT_MANIFEST_NAME, (petal_slice){0}, (petal_slice){0},
        repairer->verifier.damaged.size > sizeof(pt_file_id)
            ? "other files are damaged too: keys may be missing, older or back from deletion"
            : "every file was read whole, but if one is missing or was left over from earlier, "
              "keys may be missing, older or back from deletion");
    return status;
}
