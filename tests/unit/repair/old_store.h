/* Makes a closed store look as an earlier release would have written it. */
#ifndef TESTS_REPAIR_OLD_STORE_H
#define TESTS_REPAIR_OLD_STORE_H

#include "table/identity.h"
#include "unit/repair/sample.h"

static inline void strip_identity(const store *s, const char *folder, pt_table *table)
{
    disk_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", folder, pt_table_name(table));
    const uint64_t offset = pt_table_properties_place(table).offset;
    pt_buffer properties = {0};
    pt_buffer file = {0};
    table->properties.identity = 0;
    pt_properties_encode(&table->properties, &properties);
    pt_buffer_append(&file, pt_slice(disk_get(s->disk, path.text).data, (size_t)offset));
    pt_tail_encode(&file, table->id, offset, pt_buffer_slice(&properties));
    disk_remove(s->disk, path.text); /* It may be a hard link. */
    disk_put(s->disk, path.text, pt_buffer_slice(&file));
    EXPECT_OK(pt_table_describe(table, file.size, pt_buffer_slice(&properties), &error));
    pt_buffer_deinit(&properties);
    pt_buffer_deinit(&file);
}

static inline void rewrite_as_old(const store *s, const char *folder, bool keeps_identities)
{
    petal_db *db = open_at(s, folder);
    const pt_version *version = db->state.readers.current->version;
    for (size_t i = 0; !keeps_identities && i < pt_version_file_count(version); i++)
        strip_identity(s, folder, version->tables[i]);
    pt_manifest manifest;
    EXPECT_OK(pt_manifest_read(&db->state.folder, PT_MANIFEST_NAME, &manifest, &error));
    manifest.state.lineage = (pt_lineage){0};
    EXPECT_OK(pt_manifest_prepare(&db->state.folder, &manifest.state, version, &error));
    EXPECT_OK(pt_manifest_commit(&db->state.folder, &error));
    pt_manifest_deinit(&manifest);
    EXPECT_OK(petal_close(db, &error));
}

/* As release 1.1: the manifest has no lineage. */
static inline void forget_lineage(const store *s, const char *folder)
{
    rewrite_as_old(s, folder, true);
}

/* As release 1.0: no table has an identity either. */
static inline void make_old(const store *s, const char *folder)
{
    rewrite_as_old(s, folder, false);
}

#endif
