/* A cursor over whatever entries of a table can still be read. It goes forwards from the start, once: its
 * `seek` ignores the key, and it has no way back.
 *
 * It reads large values itself. In place of a damaged one it gives a tombstone, so that the key is lost but
 * no older value of it comes back, and it names that key in the findings. It gives nothing from a table whose
 * ingest never stamped it.
 *
 * Invariant: it gives entries in order, and only from frames whose checksums pass. */
#ifndef PT_REPAIR_SALVAGE_H
#define PT_REPAIR_SALVAGE_H

#include "entry/cursor.h"
#include "table/block.h"
#include "table/frame_scanner.h"
#include "table/properties.h"
#include "verify/verifier.h"

typedef struct pt_salvage {
    pt_cursor cursor;
    uint64_t entries, tombstones, expiring; /* Given so far. */
    /* For each stretch of damage among the data blocks, the keys on either side of it, both length-prefixed.
     * It is filled only if the properties are known. */
    pt_buffer gaps;

    petal_findings *findings;
    const pt_properties *properties;
    pt_frame_scanner scanner;
    uint64_t ingest_sequence;
    pt_block_cursor block;
    pt_entry entry; /* The block's, with its value. */
    uint64_t gap_offset;
    bool in_block, in_gap;
    pt_buffer last_key;
    uint64_t last_sequence;
} pt_salvage;

/* It borrows `properties`, which may be NULL. A missing file has no entries. Free it as a cursor. */
PT_MUST_USE petal_status pt_salvage_new(const pt_verifier *verifier, pt_file_id id,
                                        const pt_properties *properties, pt_salvage **out,
                                        petal_error *error);

#endif
