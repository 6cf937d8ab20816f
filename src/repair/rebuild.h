/* Repair without a manifest. Nothing says any more which tables were live, or on what level. But every entry
 * has its sequence, so a merge of all that can be read finds each key's newest, whatever table it is in.
 *
 * What it cannot know is whether a table is missing, or has outlived the tombstones that hid its keys. */
#ifndef PT_REPAIR_REBUILD_H
#define PT_REPAIR_REBUILD_H

#include "repair/repairer.h"

/* Sets the repairer's `version`. */
PT_MUST_USE petal_status pt_repair_rebuild(pt_repairer *repairer, petal_error *error);

#endif
