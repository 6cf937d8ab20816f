/* The backup that an update replaces: may it be replaced, and which of the store's tables does it have?
 *
 * Invariant: an update loses no write that only the backup has. So the backup must be an earlier state of the
 * store, and until that is known nothing in its folder changes. */
#ifndef PT_BACKUP_EARLIER_BACKUP_H
#define PT_BACKUP_EARLIER_BACKUP_H

#include "backup/store_builder.h"
#include "db/db.h"

typedef struct pt_earlier_table {
    pt_table *table;
    pt_table *twin; /* The store's table with the same contents, or NULL. Borrowed. */
    bool is_shared; /* The two are one file, as in a clone. */
} pt_earlier_table;

/* A zeroed one stands for a new folder: it has no table, and has used no number. */
typedef struct pt_earlier_backup {
    pt_manifest manifest;
    pt_buffer tables; /* Of pt_earlier_table: those whose files are there, and are the right ones. */
} pt_earlier_backup;

/* The store as a backup takes it. */
typedef struct pt_original {
    const pt_folder *folder;
    pt_view *view;
    uint64_t sequence;
    pt_lineage lineage;
    pt_buffer slots; /* Of its file LINEAGE. */
} pt_original;

/* Reads the backup in a builder's folder, and pairs its tables with the original's. Gives PETAL_EXISTS unless
 * its last write is provably in the original's history. Deinit it even after a failure. */
PT_MUST_USE petal_status pt_earlier_backup_init(pt_earlier_backup *earlier, pt_store_builder *builder,
                                                const pt_original *original, petal_error *error);
void pt_earlier_backup_deinit(pt_earlier_backup *earlier);

/* The backup's own table with the same contents as this one of the store's, or NULL. */
pt_table *pt_earlier_backup_find(const pt_earlier_backup *earlier, const pt_table *table);

#endif
