/* A long list of tables has a file of its own, MANIFEST.tables, to which a commit appends only its edit:
 *
 *   entry: file number (varint) | size (varint) | the table's tagged fields
 *
 * An entry replaces any earlier one with its number, and an empty one removes the table. The manifest states
 * how far the file counts, and a checksum of that. So a damaged last edit cannot pass for a torn one.
 *
 * Invariant: the bytes that a manifest counts never change while a power cut could leave that manifest. To
 * shed dead entries, one manifest lists all the tables itself, and the next begins a new file. */
#ifndef PT_TREE_TABLE_LIST_H
#define PT_TREE_TABLE_LIST_H

#include "tree/version.h"

#define PT_MAX_MANIFEST_SIZE ((uint64_t)1 << 30)
#define PT_MAX_BYTES_BESIDE_TABLES 1024 /* In a manifest. */

/* Zeros if the manifest lists the tables itself. */
typedef struct pt_table_list {
    uint64_t size, checksum;
} pt_table_list;

typedef struct pt_table_metadata {
    uint64_t number, level, file_size;
    petal_slice properties; /* As the table's own file has them. */
} pt_table_metadata;

/* The first replaces what `out` holds. */
void pt_table_metadata_encode(const pt_table *table, unsigned level, pt_buffer *out);
PT_MUST_USE petal_status pt_table_metadata_decode(petal_slice bytes, pt_table_metadata *metadata,
                                                  petal_error *error);

/* The size of a manifest that lists them all, or somewhat more. */
uint64_t pt_table_list_bytes(const pt_version *version);

/* Takes `list` from what a durable manifest says to what the next one should, and writes and syncs what that
 * needs. `version` is that manifest's after `edit`. A list of up to `small_size` gets no file. */
PT_MUST_USE petal_status pt_table_list_advance(const pt_folder *folder, pt_table_list *list,
                                               const pt_version *version, const pt_edit *edit,
                                               uint64_t small_size, petal_error *error);

/* Fills the empty `file`, and adds to `tables` a petal_slice of it for the fields of each live table. */
PT_MUST_USE petal_status pt_table_list_read(const pt_folder *folder, pt_table_list list, pt_buffer *file,
                                            pt_buffer *tables, petal_error *error);

#endif
