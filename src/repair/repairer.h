/* The state of one repair, and the small steps that all of its stages share. */
#ifndef PT_REPAIR_REPAIRER_H
#define PT_REPAIR_REPAIRER_H

#include "backup/store_builder.h"
#include "compaction/job.h"
#include "db/directory/locks.h"
#include "verify/verifier.h"

#define PT_DAMAGED_NAME "damaged"

typedef struct pt_repairer {
    pt_verifier verifier;
    pt_writer_locks locks;
    pt_folder aside; /* The subfolder "damaged". */
    pt_settings settings;
    pt_table_set table_set;
    uint64_t now;
    pt_memtable *memtable; /* What the WALs hold. */
    pt_version *version;   /* The store to be. */
} pt_repairer;

/* `wanted`, or if "damaged" has that already, the first of wanted.1, wanted.2, ... that it has not. */
PT_MUST_USE petal_status pt_repair_free_name(const pt_repairer *repairer, const char *wanted, pt_name *name,
                                             petal_error *error);

/* Replaces `out` with "folder/name" as a C string. */
PT_MUST_USE petal_status pt_repair_path(const pt_folder *folder, const char *name, pt_buffer *out,
                                        petal_error *error);

static inline pt_job pt_repair_job(pt_repairer *repairer)
{
    return (pt_job){.table_set = &repairer->table_set,
                    .settings = &repairer->settings,
                    .version = repairer->version,
                    .horizon.time.now = repairer->now};
}

/* Finishes a table of entries and adds it to an edit. A NULL builder had none, and adds nothing. */
PT_MUST_USE petal_status pt_repair_finish_table(pt_builder *builder, unsigned level, pt_edit *edit,
                                                petal_error *error);

#endif
