/* A cursor over whatever entries of a table can still be read. It goes forwards from the start, once: its
 * `seek` ignores the key, and it has no way back.
 *
 * Invariant: it gives entries in order, and only from frames whose checksums pass. */
#ifndef PT_REPAIR_SALVAGE_H
#define PT_REPAIR_SALVAGE_H

#include "entry/cursor.h"
#include "table/block.h"
#include "table/frame_scanner.h"
#include "table/properties.h"

typedef struct pt_salvage {
    pt_cursor cursor;
    uint64_t entries, tombstones, expiring; /* Given so far. */
    /* For each stretch of damage among the data blocks, the keys on either side of it, both length-prefixed.
     * It is filled only if the properties are known. */
    pt_buffer gaps;

    const pt_properties *properties;
    pt_frame_scanner scanner;
    pt_block_cursor block;
    bool in_block, in_gap;
    pt_buffer last_key;
    uint64_t last_sequence;
} pt_salvage;

/* It borrows `properties`, which may be NULL. A missing file has no entries. Free it as a cursor. */
PT_MUST_USE petal_status pt_salvage_new(const pt_folder *folder, pt_file_id id,
                                        const pt_properties *properties, pt_salvage **out,
                                        petal_error *error);

#endif
