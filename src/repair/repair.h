/* A repair builds a new version beside the old files, and then replaces the manifest:
 *
 *   verifier        what is damaged?                                               verifier*.c
 *   read logs    all that can be read, into a memtable                          repair.c
 *   rewrite         with a manifest: rewrite each damaged table in its place       rewrite.c
 *                and hold back the keys that a lost delete may have hidden      withhold.c
 *   or rebuild   without one: merge all that can be read into one run           rebuild.c
 *   commit       link the files that it no longer needs into "damaged"          repair.c
 *
 * Invariant: until the commit it changes no file that was there, so a repair that is cut short can be run
 * again. */
#ifndef PT_REPAIR_REPAIR_H
#define PT_REPAIR_REPAIR_H

#include "backup/store_builder.h"
#include "compaction/job.h"
#include "verify/verifier.h"

#define PT_DAMAGED_NAME "damaged"

typedef struct pt_repairer {
    pt_verifier verifier;
    pt_file lock;
    pt_folder aside; /* The subfolder "damaged". */
    pt_settings settings;
    pt_table_set table_set;
    uint64_t now;
    pt_memtable *memtable; /* What the logs hold. */
    pt_version *version;   /* The store to be. */
} pt_repairer;

/* Each sets `version`. */
PT_MUST_USE petal_status pt_repair_rewrite(pt_repairer *repairer, petal_error *error);
PT_MUST_USE petal_status pt_repair_rebuild(pt_repairer *repairer, petal_error *error);

/* A table that has lost deletes. */
typedef struct pt_lost_tombstones {
    pt_table *table; /* As the manifest describes it, with its filter if that can be read. */
    unsigned level;
    pt_buffer gaps; /* As in pt_salvage. A range table has none. */
    pt_reader gaps_ahead;
} pt_lost_tombstones;

/* Deletes from `version` the keys that would otherwise perhaps come back, and saves them in a store apart. */
PT_MUST_USE petal_status pt_repair_withhold(pt_repairer *repairer, pt_lost_tombstones *losses, size_t count,
                                            petal_error *error);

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
                    .horizon.now = repairer->now};
}

/* Finishes a table of entries and adds it to an edit. A NULL builder had none, and adds nothing. */
PT_MUST_USE petal_status pt_repair_finish_table(pt_builder *builder, unsigned level, pt_edit *edit,
                                                petal_error *error);

#endif
