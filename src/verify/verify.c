#include "verify/verify.h"

#include "verify/files.h"
#include "verify/table.h"
#include "verify/unreadable.h"
#include "verify/wals.h"

#include <inttypes.h>

petal_status pt_verify_contents(pt_verifier *verifier, petal_error *error)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&verifier->manifest.tables, pt_table_metadata); i++) {
        const pt_table_metadata *metadata = &PT_ARRAY(&verifier->manifest.tables, const pt_table_metadata)[i];
        TRY(pt_verify_table(verifier, pt_verifier_file_id(verifier, PT_FILE_TABLE, metadata->number),
                            metadata, error));
    }
    for (size_t i = 0; !verifier->has_manifest && i < PT_ARRAY_COUNT(&verifier->files, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&verifier->files, const pt_file_id)[i];
        if (id.kind == PT_FILE_TABLE)
            TRY(pt_verify_table(verifier, id, NULL, error));
    }
    TRY(pt_verify_wals(verifier, error));
    pt_verifier_report_unreadable(verifier);
    TRY(pt_buffer_check(&verifier->damaged, error));
    TRY(pt_buffer_check(&verifier->impostors, error));
    TRY(pt_buffer_check(&verifier->ranges, error));
    return pt_buffer_check(&verifier->findings->items, error);
}

static petal_status verify(pt_verifier *verifier, petal_error *error)
{
    TRY(pt_reader_locks_open(&verifier->locks, &verifier->folder, error));
    TRY(pt_reader_locks_defer_deletion(&verifier->locks, error));
    TRY(pt_verify_find_files(verifier, error));
    return pt_verify_contents(verifier, error);
}

static petal_status give_verdict(const pt_verifier *verifier, petal_error *error)
{
    const size_t files = PT_ARRAY_COUNT(&verifier->damaged, pt_file_id);
    for (size_t i = 0; i < petal_findings_count(verifier->findings); i++) {
        const petal_finding *first = petal_findings_get(verifier->findings, i);
        if (first->kind == PETAL_FINDING_DAMAGE)
            return pt_error_set(error, PETAL_CORRUPT,
                                "%s/%s: at offset %" PRIu64 ": %s (%zu damaged file%s in all)",
                                verifier->folder.path, first->file, first->offset, first->message, files,
                                files == 1 ? "" : "s");
    }
    return PETAL_OK;
}

petal_status pt_verify(const pt_vfs *vfs, const char *path, const petal_options *options,
                       petal_findings **out, petal_error *error)
{
    if (out)
        *out = NULL;
    pt_verifier verifier;
    petal_error own = {0};
    petal_status status = pt_verifier_init(&verifier, vfs, path, options, &own);
    if (status == PETAL_OK)
        status = verify(&verifier, &own);
    const bool has_list = status == PETAL_OK || status == PETAL_CORRUPT;
    if (status == PETAL_OK)
        status = give_verdict(&verifier, &own);
    pt_verifier_deinit(&verifier, has_list ? out : NULL);
    return pt_error_report(error, status, &own);
}

petal_status petal_verify(const char *path, const petal_options *options, petal_findings **out,
                          petal_error *error)
{
    return pt_verify(pt_vfs_system(), path, options, out, error);
}
