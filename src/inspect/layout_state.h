/* What a petal_layout holds while it goes through a file.
 *
 * Each kind of file has two functions. One fills `part`, whose offset is set, or gives PETAL_NOT_FOUND at the
 * end of the file; after PETAL_CORRUPT with a size in `part`, those bytes count as damage. The other fills
 * `entry` with the part's next, or its first if `entries_given` is 0. */
#ifndef PT_INSPECT_LAYOUT_STATE_H
#define PT_INSPECT_LAYOUT_STATE_H

#include "entry/range_tombstones.h"
#include "table/block.h"
#include "table/frame_scanner.h"
#include "tree/manifest.h"
#include "wal/wal.h"

struct petal_layout {
    pt_folder folder;
    pt_buffer path;
    const char *name; /* Within `path`. */
    pt_file_id id;
    bool header_is_sound;
    petal_file_info file;

    /* The current part, and what it points to. */
    petal_part part;
    pt_buffer first_key, last_key;
    petal_filter_layout filter;
    petal_manifest_layout state;
    petal_options settings;
    pt_buffer tables; /* Of petal_table_stats. */
    petal_error problem;
    bool failed; /* For good, with `problem` as the cause. */
    bool ended;  /* Nothing is missing at the end of the file, or that has been said. */

    /* The current entry. */
    petal_entry entry;
    uint64_t entries_given;
    petal_slice contents;

    /* Each kind of file uses its own of these. */
    pt_frame_scanner scanner;
    pt_block_cursor block;
    uint64_t ingest_sequence;
    pt_range_tombstones ranges;
    pt_wal_reader wal;
    pt_reader batch;
    pt_manifest manifest;
};

static inline petal_entry pt_layout_entry_of(const pt_entry *entry)
{
    return (petal_entry){.key = entry->key,
                         .value = entry->value,
                         .sequence = entry->sequence,
                         .expires_at = pt_time_to_seconds(entry->expires_at),
                         .kind = entry->kind == PT_DELETE         ? PETAL_ENTRY_DELETE
                                 : entry->kind == PT_DELETE_RANGE ? PETAL_ENTRY_DELETE_RANGE
                                                                  : PETAL_ENTRY_PUT};
}

#endif
