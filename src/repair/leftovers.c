/* What a destroy leaves behind. It deletes only the store's own files, so the folder may still hold data. */
#include "base/alloc.h"
#include "db/db.h"
#include "repair/repairer.h"

static void note_leftover(void *findings, const char *name)
{
    pt_findings_say(findings, PETAL_FINDING_NOTE, name, 0, "%s",
                    strcmp(name, PT_DAMAGED_NAME) == 0
                        ? "a repair set old data aside here; delete it if you no longer need it"
                        : "not one of this store's files");
}

static petal_status list_leftovers(const char *path, petal_findings *findings, petal_error *error)
{
    pt_folder folder;
    petal_status status = pt_folder_open(&folder, pt_vfs_system(), path, false, error);
    if (status == PETAL_NOT_FOUND)
        return PETAL_OK;
    if (status == PETAL_OK)
        status = pt_folder_list(&folder, note_leftover, findings, error);
    pt_folder_close(&folder);
    if (status == PETAL_OK)
        status = pt_buffer_check(&findings->items, error);
    return pt_error_wrap(error, status, "the store is destroyed, but what is left cannot be listed");
}

petal_status petal_destroy_with_findings(const char *path, petal_findings **out, petal_error *error)
{
    if (!out)
        return petal_destroy(path, error);
    *out = pt_alloc_zeroed(1, sizeof **out);
    petal_error own = {0};
    petal_status status = *out ? petal_destroy(path, &own) : pt_error_no_memory(&own);
    if (status == PETAL_OK)
        status = list_leftovers(path, *out, &own);
    if (status != PETAL_OK) {
        petal_findings_free(*out);
        *out = NULL;
    }
    return pt_error_report(error, status, &own);
}
