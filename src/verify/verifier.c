#include "verify/verifier.h"

#include "db/directory/folder.h"
#include "db/options.h"

petal_status pt_verifier_init(pt_verifier *verifier, const pt_vfs *vfs, const char *path,
                              const petal_options *options, petal_error *error)
{
    *verifier = (pt_verifier){0};
    TRY(pt_options_read(options, &verifier->options, error));
    return pt_store_open_folder(&verifier->folder, vfs, path, false, error);
}

void pt_verifier_deinit(pt_verifier *verifier, petal_findings **out)
{
    if (out)
        *out = verifier->findings;
    else
        petal_findings_free(verifier->findings);
    pt_manifest_deinit(&verifier->manifest);
    pt_buffer_deinit(&verifier->files);
    pt_buffer_deinit(&verifier->wals);
    pt_buffer_deinit(&verifier->damaged);
    pt_buffer_deinit(&verifier->impostors);
    pt_buffer_deinit(&verifier->unreadable);
    pt_buffer_deinit(&verifier->ranges);
    pt_reader_locks_close(&verifier->locks);
    pt_folder_close(&verifier->folder);
}

static bool contains(const pt_buffer *ids, pt_file_id id)
{
    for (size_t i = PT_ARRAY_COUNT(ids, pt_file_id); i-- > 0;)
        if (pt_file_id_compare(&PT_ARRAY(ids, const pt_file_id)[i], &id) == 0)
            return true;
    return false;
}

bool pt_verifier_is_damaged(const pt_verifier *verifier, pt_file_id id)
{
    return contains(&verifier->damaged, id);
}

bool pt_verifier_is_impostor(const pt_verifier *verifier, pt_file_id id)
{
    return contains(&verifier->impostors, id);
}

void pt_verifier_note_damaged(pt_verifier *verifier, pt_file_id id)
{
    if (!pt_verifier_is_damaged(verifier, id))
        PT_ARRAY_PUSH(&verifier->damaged, pt_file_id, &id);
}
