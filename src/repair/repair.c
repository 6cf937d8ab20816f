#include "repair/repair.h"

#include "backup/link_or_copy.h"
#include "db/directory/file_numbers.h"
#include "db/directory/folder.h"
#include "entry/batch.h"
#include "repair/rebuild.h"
#include "repair/rewrite.h"
#include "verify/files.h"
#include "verify/unreadable.h"
#include "verify/verify.h"
#include "verify/wals.h"

#include <inttypes.h>
#include <stdio.h>

#define REPORT_NAME "REPORT"

/* ---- The WALs ---- */

static uint64_t last_write(const pt_repairer *repairer)
{
    return PT_MAX(repairer->verifier.manifest.sequence,
                  pt_counter_get(&repairer->memtable->largest_sequence));
}

/* Those after the last that was read, up to `sequence`. */
static void report_lost_writes(const pt_repairer *repairer, const char *file, uint64_t sequence)
{
    const uint64_t last = last_write(repairer);
    char message[160];
    (void)snprintf(message, sizeof message,
                   "%" PRIu64 " write%s lost (%" PRIu64 " to %" PRIu64
                   "), and nothing says which keys they put or deleted",
                   sequence - last, sequence - last == 1 ? " is" : "s are", last + 1, sequence);
    pt_findings_add_risk(repairer->verifier.findings, file, (petal_slice){0}, (petal_slice){0}, message);
}

/* As replay would, but it steps over a gap that is damage. PETAL_NOT_FOUND at a torn tail. */
static petal_status take_record(pt_repairer *repairer, const pt_wal_reader *wal, const pt_wal_record *record,
                                petal_error *error)
{
    const pt_verifier *verifier = &repairer->verifier;
    const uint64_t last = last_write(repairer);
    uint64_t count = 0;
    if (record->sequence <= last || record->sequence > PT_MAX_SEQUENCE / 4)
        return PETAL_OK;
    if (record->sequence > last + 1 && verifier->has_manifest) {
        if (last >= verifier->whole_sequence && !pt_verifier_is_damaged(verifier, wal->id))
            return PETAL_NOT_FOUND;
        report_lost_writes(repairer, wal->file.name.text, record->sequence - 1);
    }
    if (pt_batch_check(record->batch, &count, NULL) != PETAL_OK) {
        pt_findings_add_risk(verifier->findings, wal->file.name.text, (petal_slice){0}, (petal_slice){0},
                             "a batch is lost, and nothing says which keys it put or deleted");
        return PETAL_OK;
    }
    TRY(pt_memtable_reserve(repairer->memtable, record->batch.size, count, error));
    pt_memtable_add(repairer->memtable, record->batch, count, record->sequence);
    return PETAL_OK;
}

static petal_status read_wal(void *context, pt_wal_reader *wal, petal_error *error)
{
    pt_repairer *repairer = context;
    if (pt_verifier_find_unreadable(&repairer->verifier, wal->file.name.text))
        pt_findings_add_risk(repairer->verifier.findings, wal->file.name.text, (petal_slice){0},
                             (petal_slice){0},
                             "part of it cannot be read, and nothing says which keys were written there");
    pt_wal_record record;
    petal_status status = PETAL_OK;
    while ((status = pt_wal_read(wal, &record, error)) == PETAL_OK)
        TRY(take_record(repairer, wal, &record, error));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status read_wals(pt_repairer *repairer, petal_error *error)
{
    repairer->memtable = pt_memtable_new(repairer->settings.memtable_size);
    if (!repairer->memtable)
        return pt_error_no_memory(error);
    const petal_status status = pt_verifier_visit_wals(&repairer->verifier, read_wal, repairer, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    const pt_synced synced = repairer->verifier.synced;
    if (last_write(repairer) < synced.sequence)
        report_lost_writes(repairer, pt_file_name((pt_file_id){PT_FILE_WAL, 0, synced.wal}).text,
                           synced.sequence);
    return PETAL_OK;
}

/* ---- The commit ---- */

static bool is_needed(const pt_version *version, pt_file_id id)
{
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        if (pt_file_id_compare(&version->tables[i]->id, &id) == 0)
            return true;
    return false;
}

static petal_status link_aside(pt_repairer *repairer, const char *name, petal_error *error)
{
    pt_name new_name;
    bool copied = false;
    TRY(pt_repair_free_name(repairer, name, &new_name, error));
    TRY(pt_link_or_copy(&repairer->verifier.folder, name, &repairer->aside, new_name.text, &copied, error));
    pt_findings_say(repairer->verifier.findings, PETAL_FINDING_REPAIRED, name, 0,
                    "moved to " PT_DAMAGED_NAME "/%s", new_name.text);
    return PETAL_OK;
}

/* Once the store is whole nothing else says which keys are at risk, and the caller may not live
 * to hear it. */
static petal_status write_report(const pt_repairer *repairer, pt_buffer *text, pt_file *file,
                                 petal_error *error)
{
    pt_name name;
    TRY(pt_buffer_check(&repairer->verifier.findings->items, error));
    pt_findings_print(repairer->verifier.findings, text);
    TRY(pt_buffer_check(text, error));
    TRY(pt_repair_free_name(repairer, REPORT_NAME, &name, error));
    TRY(pt_file_open(file, &repairer->aside, name.text, PT_OPEN_CREATE, error));
    TRY(pt_file_append(file, pt_buffer_slice(text), error));
    return pt_file_finish(file, error);
}

static petal_status link_aside_if_there(pt_repairer *repairer, const char *name, petal_error *error)
{
    uint64_t size = 0;
    const petal_status status = pt_folder_file_size(&repairer->verifier.folder, name, &size, error);
    if (status == PETAL_NOT_FOUND)
        return PETAL_OK;
    return status == PETAL_OK ? link_aside(repairer, name, error) : status;
}

/* All that the new version does not list, damaged or not: the next writer would delete it. */
static petal_status set_aside(pt_repairer *repairer, petal_error *error)
{
    const pt_verifier *verifier = &repairer->verifier;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&verifier->files, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&verifier->files, const pt_file_id)[i];
        if (!is_needed(repairer->version, id))
            TRY(link_aside(repairer, pt_file_name(id).text, error));
    }
    TRY(link_aside_if_there(repairer, PT_MANIFEST_NAME, error));
    TRY(link_aside_if_there(repairer, PT_TABLE_LIST_NAME, error));

    pt_buffer text = {0};
    pt_file file = {0};
    const petal_status status = write_report(repairer, &text, &file, error);
    pt_file_close(&file);
    pt_buffer_deinit(&text);
    return status == PETAL_OK ? pt_folder_sync(&repairer->aside, error) : status;
}

static bool has_keys_at_risk(const pt_repairer *repairer)
{
    const pt_buffer *findings = &repairer->verifier.findings->items;
    for (size_t i = 0; i < PT_ARRAY_COUNT(findings, petal_finding *); i++)
        if (PT_ARRAY(findings, petal_finding *const)[i]->kind == PETAL_FINDING_AT_RISK)
            return true;
    return false;
}

/* A backup may hold what the store has lost, so no earlier one may pass for part of its history. The new id
 * also voids the file SYNCED. */
static pt_lineage lineage_after(const pt_repairer *repairer)
{
    const pt_verifier *verifier = &repairer->verifier;
    const pt_lineage kept = pt_lineage_at(verifier->manifest.state.lineage, repairer->version->sequence);
    return kept.id && !has_keys_at_risk(repairer) ? kept : pt_lineage_new(verifier->folder.vfs);
}

/* A replica that has lost anything would evaluate later batches differently from the others. */
static petal_status detach_if_changed(pt_repairer *repairer, petal_error *error)
{
    if (!repairer->version->replica.is_replica || !has_keys_at_risk(repairer))
        return PETAL_OK;
    pt_findings_say(repairer->verifier.findings, PETAL_FINDING_REPAIRED, PT_MANIFEST_NAME, 0,
                    "the replica is detached from its log at index %" PRIu64
                    ", since it may now differ from the others; to follow the log, start a new replica",
                    repairer->version->replica.position.index);
    return pt_version_apply(&repairer->version, &(pt_edit){.detaches = true}, error);
}

static petal_status commit(pt_repairer *repairer, petal_error *error)
{
    PT_ASSERT(pt_file_is_open(&repairer->locks.lock));
    const pt_verifier *verifier = &repairer->verifier;
    /* 1. A crash here leaves the store as damaged as it was, and spare names in "damaged". */
    TRY(set_aside(repairer, error));
    /* It is no unfinished backup now. */
    TRY(pt_folder_remove(&verifier->folder, PT_FIRST_MANIFEST_NAME, error));
    TRY(pt_prepare_closed_manifest(&repairer->table_set, &repairer->settings, repairer->version,
                                   lineage_after(repairer), error));
    /* 2. The commit point. From here the new tables may be listed on disk, whatever we are told. */
    pt_keep_table_files(&repairer->table_set, repairer->version);
    TRY(pt_manifest_commit(&verifier->folder, error));
    /* 3. A crash or a failure here leaves files that are no longer needed, and are safe in "damaged". */
    pt_ignore(pt_folder_remove(&verifier->folder, PT_TABLE_LIST_NAME, NULL));
    for (size_t i = 0; i < PT_ARRAY_COUNT(&verifier->files, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&verifier->files, const pt_file_id)[i];
        if (!is_needed(repairer->version, id))
            pt_ignore(pt_folder_remove(&verifier->folder, pt_file_name(id).text, NULL));
    }
    return PETAL_OK;
}

/* ---- The whole ---- */

static petal_status prepare(pt_repairer *repairer, petal_error *error)
{
    const pt_verifier *verifier = &repairer->verifier;
    const pt_vfs *vfs = verifier->folder.vfs;
    const pt_replica_state *replica = &verifier->manifest.replica;
    repairer->now = replica->is_replica ? pt_time_from_seconds(replica->position.time) : vfs->now(vfs);
    repairer->settings = verifier->has_manifest ? verifier->manifest.state.settings : pt_settings_default();
    if (!verifier->has_manifest)
        TRY(pt_settings_apply(&repairer->settings, &verifier->options, error));
    TRY(pt_table_set_init(&repairer->table_set, &verifier->folder, verifier->manifest.state.store_id,
                          PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), error));
    uint64_t next_number = verifier->next_number;
    TRY(pt_pass_used_numbers(&verifier->folder, verifier->manifest.state.store_id, &next_number,
                             &repairer->table_set.foreign_files, error));
    *repairer->table_set.next_number = next_number;

    pt_buffer path = {0};
    petal_status status = pt_repair_path(&verifier->folder, PT_DAMAGED_NAME, &path, error);
    if (status == PETAL_OK)
        status = pt_folder_open(&repairer->aside, vfs, (const char *)path.data, true, error);
    pt_buffer_deinit(&path);
    TRY(status);
    repairer->aside.model = verifier->folder.model;
    repairer->aside.model_folder = &verifier->folder;
    return pt_folder_take_access(&repairer->aside, &verifier->folder, false, error);
}

static petal_status repair(pt_repairer *repairer, petal_error *error)
{
    pt_verifier *verifier = &repairer->verifier;
    if (verifier->options.read_only)
        return pt_error_set(error, PETAL_READ_ONLY, "a repair cannot be read-only: verify the store instead");
    /* Look before locking, so as to leave no lock file in a folder that is not ours; and again under the
     * lock. */
    TRY(pt_verify_find_files(verifier, error));
    /* Without a manifest, new files take their owner and mode from another of the store's. */
    if (!verifier->has_manifest && verifier->files.size)
        verifier->folder.model = pt_file_name(PT_ARRAY(&verifier->files, const pt_file_id)[0]);
    TRY(pt_store_lock(&verifier->folder, &repairer->locks, error));
    TRY(pt_store_exclude_readers(&repairer->locks, error));
    TRY(pt_verify_find_files(verifier, error));
    TRY(pt_verify_contents(verifier, error));
    if (verifier->damaged.size == 0)
        return PETAL_OK;

    TRY(prepare(repairer, error));
    TRY(read_wals(repairer, error));
    TRY(verifier->has_manifest ? pt_repair_rewrite(repairer, error) : pt_repair_rebuild(repairer, error));
    TRY(detach_if_changed(repairer, error));
    return commit(repairer, error);
}

petal_status pt_repair(const pt_vfs *vfs, const char *path, const petal_options *options,
                       petal_findings **out, petal_error *error)
{
    if (out)
        *out = NULL;
    pt_repairer repairer = {0};
    petal_error own = {0};
    petal_status status = pt_verifier_init(&repairer.verifier, vfs, path, options, &own);
    if (status == PETAL_OK)
        status = repair(&repairer, &own);
    pt_memtable_unref(repairer.memtable);
    pt_version_unref(repairer.version);
    pt_table_set_deinit(&repairer.table_set);
    pt_folder_close(&repairer.aside);
    pt_store_unlock(&repairer.locks);
    pt_verifier_deinit(&repairer.verifier, status == PETAL_OK ? out : NULL);
    return pt_error_report(error, status, &own);
}

petal_status petal_repair(const char *path, const petal_options *options, petal_findings **out,
                          petal_error *error)
{
    return pt_repair(pt_vfs_system(), path, options, out, error);
}
