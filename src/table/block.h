/* A block is a few KiB of entries in order. Data blocks and both levels of the index have this one form.
 *
 *   restarts (u32) | common prefix (u32) | size of the keys (u32) | heads | offsets | keys | values
 *
 *   heads:    for each restart, its key's 4 bytes after the block's common prefix, as a number (u32)
 *   offsets:  for each restart, where its key starts (u32) and where its value does (u32)
 *   key:      shared | unshared | value size | sequence and kind | expiry, if any (varints) | the rest
 *
 * An expiry is in seconds. One that falls between two is stored as 0, and then in milliseconds.
 *
 * A key stores only what differs from the one before, except at a restart, where it is whole. A search picks
 * a restart by the heads and walks on from there. Values lie apart, so it touches few cache lines.
 *
 * For a large value, the kind has PT_LARGE_KIND added, and a handle takes the value's place:
 *
 *   handle:   offset of its frame | size of its frame | size of the value (varints)
 *
 * Invariant: whatever the bytes, a cursor stays inside them. */
#ifndef PT_TABLE_BLOCK_H
#define PT_TABLE_BLOCK_H

#include "base/buffer.h"
#include "entry/entry.h"
#include "table/frame.h"

#define PT_BLOCK_HEADER_SIZE 12
#define PT_RESTART_SIZE 12
#define PT_LARGE_KIND 4U

/* Where a large value lies. */
typedef struct pt_large_value {
    struct pt_table *table; /* Borrowed. NULL if the block came from a frame scanner. */
    pt_handle frame;
    size_t size;
} pt_large_value;

/* Zero it and set `interval`. It is ready for the next block after each finish. */
typedef struct pt_block_builder {
    unsigned interval; /* Entries from one restart to the next; more where keys share a long prefix. */
    size_t count, last_restart;
    pt_buffer offsets, keys, values;
    pt_buffer last_key; /* Kept from one block to the next. */
} pt_block_builder;

void pt_block_builder_deinit(pt_block_builder *builder);

/* `shared` is what the key has in common with last_key. */
PT_MUST_USE petal_status pt_block_builder_add(pt_block_builder *builder, const pt_entry *entry, size_t shared,
                                              petal_error *error);

/* The same for a put whose value has been written to `frame`. */
PT_MUST_USE petal_status pt_block_builder_add_large(pt_block_builder *builder, const pt_entry *entry,
                                                    pt_handle frame, size_t shared, petal_error *error);

/* Replaces `out` with the block, which must have an entry. */
PT_MUST_USE petal_status pt_block_builder_finish(pt_block_builder *builder, pt_buffer *out,
                                                 petal_error *error);

static inline size_t pt_block_builder_size(const pt_block_builder *builder)
{
    return PT_BLOCK_HEADER_SIZE + builder->offsets.size / 8 * PT_RESTART_SIZE + builder->keys.size +
           builder->values.size;
}

/* It points into itself, so it must not be copied. Moves give PETAL_NOT_FOUND past either end; the caller
 * adds file and offset to a failure's message. */
typedef struct pt_block_cursor {
    pt_entry entry;
    pt_reader keys, values; /* What lies after the entry. */
    const uint8_t *record;  /* Where the entry starts among the keys. */

    petal_slice all_keys, all_values;
    const uint8_t *heads;
    uint32_t restarts, prefix_size;
    uint64_t added_tag; /* An ingested table's sequence, as in a tag. */
    bool is_data;
    pt_large_value large; /* What entry.large points to. */

    uint8_t *key; /* short_key, until a longer one needs the heap. */
    size_t key_capacity;
    uint8_t short_key[80];
} pt_block_cursor;

void pt_block_cursor_init(pt_block_cursor *cursor);
void pt_block_cursor_deinit(pt_block_cursor *cursor);

/* Borrows a block, in place of any earlier one. */
PT_MUST_USE petal_status pt_block_open(pt_block_cursor *cursor, petal_slice block, petal_error *error);

/* The same for a data block, which alone may have large values. `table` may be NULL. `ingest_sequence` is the
 * table's property of that name. */
PT_MUST_USE static inline petal_status pt_block_open_data(pt_block_cursor *cursor, petal_slice block,
                                                          struct pt_table *table, uint64_t ingest_sequence,
                                                          petal_error *error)
{
    TRY(pt_block_open(cursor, block, error));
    cursor->added_tag = ingest_sequence << PT_KIND_BITS;
    cursor->is_data = true;
    cursor->large.table = table;
    return PETAL_OK;
}

/* To the first entry whose key is >= `key`, which must not be the cursor's own. */
PT_MUST_USE petal_status pt_block_seek(pt_block_cursor *cursor, petal_slice key, petal_error *error);
PT_MUST_USE petal_status pt_block_first(pt_block_cursor *cursor, petal_error *error);
PT_MUST_USE petal_status pt_block_last(pt_block_cursor *cursor, petal_error *error);
PT_MUST_USE petal_status pt_block_next(pt_block_cursor *cursor, petal_error *error);
PT_MUST_USE petal_status pt_block_prev(pt_block_cursor *cursor, petal_error *error);

#endif
