/* The layout of a file, read by the same decoders that the store uses. layout.c opens the file and knows the
 * manifest, layout_table.c knows tables, and layout_log.c logs.
 *
 * Invariant: a part's entries have all been decoded once before the part is given. So bytes that pass their
 * checksum and yet make no sense are damage too, and no entry of a sound part can turn out bad. */
#ifndef PT_INSPECT_LAYOUT_H
#define PT_INSPECT_LAYOUT_H

#include "entry/range_tombstones.h"
#include "table/block.h"
#include "table/frame_scanner.h"
#include "tree/manifest.h"
#include "wal/log.h"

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
    pt_range_tombstones ranges;
    pt_log_reader log;
    pt_reader batch;
    pt_manifest manifest;
};

/* petal_layout_open, on any file system. */
PT_MUST_USE petal_status pt_layout_open(const pt_vfs *vfs, const char *path, petal_layout **out,
                                        petal_error *error);

/* Each fills `part`, whose offset is set, or gives PETAL_NOT_FOUND at the end of the file. After
 * PETAL_CORRUPT with a size in `part`, those bytes count as damage. */
PT_MUST_USE petal_status pt_layout_table_part(petal_layout *layout, petal_error *error);
PT_MUST_USE petal_status pt_layout_log_part(petal_layout *layout, petal_error *error);

/* Each fills `entry` with the part's next, or its first if `entries_given` is 0. */
PT_MUST_USE petal_status pt_layout_table_entry(petal_layout *layout, petal_error *error);
PT_MUST_USE petal_status pt_layout_log_entry(petal_layout *layout);

/* Adds one to what petal_layout_table gives. */
PT_MUST_USE petal_status pt_layout_add_table(petal_layout *layout, const pt_table_metadata *metadata,
                                             petal_error *error);

static inline petal_entry pt_layout_entry_of(const pt_entry *entry)
{
    return (petal_entry){.key = entry->key,
                         .value = entry->value,
                         .sequence = entry->sequence,
                         .expires_at = entry->expires_at,
                         .kind = entry->kind == PT_DELETE         ? PETAL_ENTRY_DELETE
                                 : entry->kind == PT_DELETE_RANGE ? PETAL_ENTRY_DELETE_RANGE
                                                                  : PETAL_ENTRY_PUT};
}

#endif
