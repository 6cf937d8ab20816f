/* A lost tombstone would uncover the value beneath it, and a deleted key would come back. Nothing says which
 * keys the lost tombstones had. But such a key must lie in the damaged stretch, and pass the damaged table's
 * filter. So repair deletes anew each key that meets both tests and now shows an older value.
 *
 * Some of those were never deleted, and no readable value may be destroyed. So they all go into a store of
 * their own, "damaged/withheld", from which their owner can take them back. */
#ifndef PT_REPAIR_LOST_TOMBSTONES_H
#define PT_REPAIR_LOST_TOMBSTONES_H

#include "repair/repairer.h"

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

#endif
