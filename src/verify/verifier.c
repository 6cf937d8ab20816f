#include "verify/verifier.h"

#include "verify/verify.h"
#include "db/options.h"
#include "db/directory.h"

#include <inttypes.h>

petal_status pt_audit_begin(pt_audit *audit, const pt_system *system, const char *path,
                            const petal_options *options, petal_error *error)
{
    *audit = (pt_audit){0};
    TRY(pt_options_read(options, &audit->options, error));
    return pt_store_open_folder(&audit->folder, system, path, false, error);
}

void pt_audit_end(pt_audit *audit, petal_findings **out)
{
    if (out)
        *out = audit->findings;
    else
        petal_findings_free(audit->findings);
    pt_manifest_deinit(&audit->manifest);
    pt_buffer_deinit(&audit->files);
    pt_buffer_deinit(&audit->logs);
    pt_buffer_deinit(&audit->damaged);
    pt_buffer_deinit(&audit->ranges);
    if (audit->folder.path)
        pt_ignore(pt_folder_lock(&audit->folder, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    pt_folder_close(&audit->folder);
}

bool pt_audit_is_damaged(const pt_audit *audit, pt_label label)
{
    for (size_t i = PT_ARRAY_COUNT(&audit->damaged, pt_label); i-- > 0;)
        if (pt_label_order(&PT_ARRAY(&audit->damaged, const pt_label)[i], &label) == 0)
            return true;
    return false;
}

void pt_audit_mark_damaged(pt_audit *audit, pt_label label)
{
    if (!pt_audit_is_damaged(audit, label))
        PT_ARRAY_PUSH(&audit->damaged, pt_label, &label);
}

petal_status pt_audit_read_files(pt_audit *audit, petal_error *error)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&audit->manifest.listings, pt_listing); i++) {
        const pt_listing *listing = &PT_ARRAY(&audit->manifest.listings, const pt_listing)[i];
        TRY(pt_audit_table(audit, pt_audit_label(audit, PT_FILE_TABLE, listing->number), listing, error));
    }
    for (size_t i = 0; !audit->has_manifest && i < PT_ARRAY_COUNT(&audit->files, pt_label); i++) {
        const pt_label label = PT_ARRAY(&audit->files, const pt_label)[i];
        if (label.kind == PT_FILE_TABLE)
            TRY(pt_audit_table(audit, label, NULL, error));
    }
    TRY(pt_audit_logs(audit, error));
    TRY(pt_buffer_check(&audit->damaged, error));
    TRY(pt_buffer_check(&audit->ranges, error));
    return pt_buffer_check(&audit->findings->items, error);
}

/* ---- Verify ---- */

static petal_status inspect(pt_audit *audit, petal_error *error)
{
    /* As for a read-only open: while we hold this, a writer deletes nothing. */
    TRY(pt_folder_lock(&audit->folder, PT_LOCK_SHARED, error));
    TRY(pt_audit_find_files(audit, error));
    return pt_audit_read_files(audit, error);
}

static petal_status give_verdict(const pt_audit *audit, petal_error *error)
{
    const size_t files = PT_ARRAY_COUNT(&audit->damaged, pt_label);
    for (size_t i = 0; i < petal_findings_count(audit->findings); i++) {
        const petal_finding *first = petal_findings_get(audit->findings, i);
        if (first->kind == PETAL_FINDING_DAMAGE)
            return pt_error_set(
                error, PETAL_CORRUPT, "%s/%s: at offset %" PRIu64 ": %s (%zu damaged file%s in all)",
                audit->folder.path, first->file, first->offset, first->message, files, files == 1 ? "" : "s");
    }
    return PETAL_OK;
}

petal_status pt_verify(const pt_system *system, const char *path, const petal_options *options,
                       petal_findings **out, petal_error *error)
{
    if (out)
        *out = NULL;
    pt_audit audit;
    petal_status status = pt_audit_begin(&audit, system, path, options, error);
    if (status == PETAL_OK)
        status = inspect(&audit, error);
    const bool has_list = status == PETAL_OK || status == PETAL_CORRUPT;
    if (status == PETAL_OK)
        status = give_verdict(&audit, error);
    pt_audit_end(&audit, has_list ? out : NULL);
    return status;
}

petal_status petal_verify(const char *path, const petal_options *options, petal_findings **out,
                          petal_error *error)
{
    return pt_verify(pt_system_posix(), path, options, out, error);
}
