#include "repair/repairer.h"

#include <errno.h>
#include <stdio.h>

petal_status pt_repair_free_name(const pt_repairer *repairer, const char *wanted, pt_name *name,
                                 petal_error *error)
{
    (void)snprintf(name->text, sizeof name->text, "%s", wanted);
    for (unsigned suffix = 1;; suffix++) {
        uint64_t size = 0;
        petal_error cause;
        const petal_status status = pt_folder_file_size(&repairer->aside, name->text, &size, &cause);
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
