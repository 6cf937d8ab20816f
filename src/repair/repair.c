#include "repair/repair.h"

#include "verify/verify.h"
#include "backup/link_or_copy.h"
#include "db/directory.h"
#include "entry/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define REPORT_NAME "REPORT"

petal_status pt_repair_free_name(const pt_repair_work *work, const char *wanted, pt_name *name,
                                 petal_error *error)
{
    (void)snprintf(name->text, sizeof name->text, "%s", wanted);
    for (unsigned suffix = 1;; suffix++) {
        uint64_t size = 0;
        petal_error cause;
        const petal_status status = pt_folder_file_size(&work->aside, name->text, &size, &cause);
        if (status == PETAL_NOT_FOUND)
            return PETAL_OK;
        if (status != PETAL_OK && cause.os_error != EISDIR)
            return pt_error_copy(error, &cause);
        (void)snprintf(name->text, sizeof name->text, "%.22s.%u", wanted, suffix % 100000000);
    }
}

petal_status pt_repair_path(const pt_folder *folder, const char *name, pt_buffer *out, petal_error *error)
{
    TRY(pt_buffer_set(out, petal_str(folder->path), error));
    pt_buffer_append_u8(out, '/');
    pt_buffer_append(out, pt_slice(name, strlen(name) + 1));
    return pt_buffer_check(out, error);
}

petal_status pt_repair_finish_table(pt_builder *builder, unsigned level, pt_edit *edit, petal_error *error)
{
    if (!builder)
        return PETAL_OK;
    pt_table *table = NULL;
    TRY(pt_builder_finish(builder, NULL, &table, error));
    const petal_status status = pt_edit_add(edit, table, level, error);
    pt_table_unref(table);
    return status;
}

/* ---- The logs ---- */

/* As replay would, but it steps over a gap that is damage. PETAL_NOT_FOUND at a torn tail. */
static petal_status take_record(pt_repair_work *work, const pt_log_reader *log, const pt_log_record *record,
                                petal_error *error)
{
    const pt_audit *audit = &work->audit;
    const uint64_t last = PT_MAX(audit->manifest.sequence, pt_counter_get(&work->memtable->largest_sequence));
    uint64_t count = 0;
    if (record->sequence <= last || record->sequence > PT_MAX_SEQUENCE / 4)
        return PETAL_OK;
    if (record->sequence > last + 1 && audit->has_manifest) {
        if (last >= audit->synced_sequence && !pt_audit_is_damaged(audit, log->label))
            return PETAL_NOT_FOUND;
        char message[160];
        (void)snprintf(message, sizeof message,
                       "writes %" PRIu64 " to %" PRIu64
                       " are lost, and nothing says which keys they put or deleted",
                       last + 1, record->sequence - 1);
        pt_findings_add_risk(audit->findings, log->file.name.text, (petal_slice){0}, (petal_slice){0},
                             message);
    }
    if (pt_batch_check(record->batch, &count, NULL) != PETAL_OK) {
        pt_findings_add_risk(audit->findings, log->file.name.text, (petal_slice){0}, (petal_slice){0},
                             "a batch is lost, and nothing says which keys it put or deleted");
        return PETAL_OK;
    }
    TRY(pt_memtable_reserve(work->memtable, record->batch.size, count, error));
    pt_memtable_add(work->memtable, record->batch, count, record->sequence);
    return PETAL_OK;
}

static petal_status read_log(void *work, pt_log_reader *log, petal_error *error)
{
    pt_log_record record;
    petal_status status = PETAL_OK;
    while ((status = pt_log_read(log, &record, error)) == PETAL_OK)
        TRY(take_record(work, log, &record, error));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status read_logs(pt_repair_work *work, petal_error *error)
{
    work->memtable = pt_memtable_new(work->settings.memtable_size);
    if (!work->memtable)
        return pt_error_no_memory(error);
    const petal_status status = pt_audit_visit_logs(&work->audit, read_log, work, error);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* ---- The commit ---- */

static bool is_needed(const pt_version *version, pt_label label)
{
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        if (pt_label_order(&version->tables[i]->label, &label) == 0)
            return true;
    return false;
}

static petal_status link_aside(pt_repair_work *work, const char *name, petal_error *error)
{
    pt_name new_name;
    bool copied = false;
    TRY(pt_repair_free_name(work, name, &new_name, error));
    TRY(pt_link_or_copy(&work->audit.folder, name, &work->aside, new_name.text, &copied, error));
    pt_findings_say(work->audit.findings, PETAL_FINDING_REPAIRED, name, 0, "moved to " PT_DAMAGED_NAME "/%s",
                    new_name.text);
    return PETAL_OK;
}

/* Once the store is whole nothing else says which keys are at risk, and the caller may not live
 * to hear it. */
static petal_status write_report(const pt_repair_work *work, pt_buffer *text, pt_file *file,
                                 petal_error *error)
{
    pt_name name;
    TRY(pt_buffer_check(&work->audit.findings->items, error));
    pt_findings_print(work->audit.findings, text);
    TRY(pt_buffer_check(text, error));
    TRY(pt_repair_free_name(work, REPORT_NAME, &name, error));
    TRY(pt_file_open(file, &work->aside, name.text, PT_OPEN_CREATE, error));
    TRY(pt_file_append(file, pt_buffer_slice(text), error));
    return pt_file_finish(file, error);
}

/* All that the new version does not list, damaged or not: the next writer would delete it. */
static petal_status set_aside(pt_repair_work *work, petal_error *error)
{
    const pt_audit *audit = &work->audit;
    for (size_t i = 0; i < PT_ARRAY_COUNT(&audit->files, pt_label); i++) {
        const pt_label label = PT_ARRAY(&audit->files, const pt_label)[i];
        if (!is_needed(work->version, label))
            TRY(link_aside(work, pt_label_name(label).text, error));
    }
    uint64_t size = 0;
    petal_status status = pt_folder_file_size(&audit->folder, PT_MANIFEST_NAME, &size, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status == PETAL_OK ? link_aside(work, PT_MANIFEST_NAME, error) : status);

    pt_buffer text = {0};
    pt_file file = {0};
    status = write_report(work, &text, &file, error);
    pt_file_close(&file);
    pt_buffer_deinit(&text);
    return status == PETAL_OK ? pt_folder_sync(&work->aside, error) : status;
}

static petal_status commit(pt_repair_work *work, petal_error *error)
{
    const pt_audit *audit = &work->audit;
    /* 1. A crash here leaves the store as damaged as it was, and spare names in "damaged". */
    TRY(set_aside(work, error));
    TRY(pt_fresh_prepare_manifest(&work->pool, &work->settings, work->version, error));
    /* 2. The commit point. From here the new tables may be listed on disk, whatever we are told. */
    pt_fresh_keep_tables(&work->pool, work->version);
    TRY(pt_manifest_commit(&audit->folder, error));
    /* 3. A crash or a failure here leaves files that are no longer needed, and are safe in "damaged". */
    for (size_t i = 0; i < PT_ARRAY_COUNT(&audit->files, pt_label); i++) {
        const pt_label label = PT_ARRAY(&audit->files, const pt_label)[i];
        if (!is_needed(work->version, label))
            pt_ignore(pt_folder_remove(&audit->folder, pt_label_name(label).text, NULL));
    }
    return PETAL_OK;
}

/* ---- The whole ---- */

static petal_status prepare(pt_repair_work *work, petal_error *error)
{
    const pt_audit *audit = &work->audit;
    const pt_system *system = audit->folder.system;
    work->now = system->now(system);
    work->settings = audit->has_manifest ? audit->manifest.state.settings : pt_settings_default();
    if (!audit->has_manifest)
        TRY(pt_settings_apply(&work->settings, &audit->options, error));
    TRY(pt_pool_init(&work->pool, &audit->folder, audit->manifest.state.store_id,
                     PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), error));
    work->pool.next_number = audit->next_number;

    pt_buffer path = {0};
    petal_status status = pt_repair_path(&audit->folder, PT_DAMAGED_NAME, &path, error);
    if (status == PETAL_OK)
        status = pt_folder_open(&work->aside, system, (const char *)path.data, true, error);
    pt_buffer_deinit(&path);
    return status;
}

static petal_status repair(pt_repair_work *work, petal_error *error)
{
    pt_audit *audit = &work->audit;
    if (audit->options.read_only)
        return pt_error_set(error, PETAL_READ_ONLY, "a repair cannot be read-only: verify the store instead");
    /* Look before locking, so as to leave no lock file in a folder that is not ours; and again under the
     * lock. */
    TRY(pt_audit_find_files(audit, error));
    TRY(pt_store_lock(&audit->folder, &work->lock, error));
    TRY(pt_folder_lock(&audit->folder, PT_LOCK_TRY_EXCLUSIVE, error));
    TRY(pt_audit_find_files(audit, error));
    TRY(pt_audit_read_files(audit, error));
    if (audit->damaged.size == 0)
        return PETAL_OK;

    TRY(prepare(work, error));
    TRY(read_logs(work, error));
    TRY(audit->has_manifest ? pt_repair_mend(work, error) : pt_repair_rebuild(work, error));
    return commit(work, error);
}

petal_status pt_repair(const pt_system *system, const char *path, const petal_options *options,
                       petal_findings **out, petal_error *error)
{
    if (out)
        *out = NULL;
    pt_repair_work work = {0};
    petal_status status = pt_audit_begin(&work.audit, system, path, options, error);
    if (status == PETAL_OK)
        status = repair(&work, error);
    pt_memtable_unref(work.memtable);
    pt_version_unref(work.version);
    pt_pool_deinit(&work.pool);
    pt_folder_close(&work.aside);
    pt_store_unlock(&work.lock);
    pt_audit_end(&work.audit, status == PETAL_OK ? out : NULL);
    return status;
}

petal_status petal_repair(const char *path, const petal_options *options, petal_findings **out,
                          petal_error *error)
{
    return pt_repair(pt_system_posix(), path, options, out, error);
}
