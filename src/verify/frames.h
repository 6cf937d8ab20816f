/* Evaluating the frames of one table, in the file's order. The builder writes each part after what it
 * describes, so the verifier gathers what the part ought to say and then compares: blocks for a leaf, leaves
 * for the top index, hashes for the filter, and counts for the properties.
 *
 * After damage those tallies are incomplete. From there on only what can be evaluated by itself is reported:
 * checksums, the order of keys, and the filter. */
#ifndef PT_VERIFY_FRAMES_H
#define PT_VERIFY_FRAMES_H

#include "table/frame_scanner.h"
#include "verify/verifier.h"

/* One level of the index. */
typedef struct pt_index_level {
    /* Those not yet indexed. Each is its handle, first key and last key, all length-prefixed. */
    pt_buffer children;
    pt_buffer separator, last_key; /* Of the last child that was, */
    bool has_separator;            /* if any. */
} pt_index_level;

typedef struct pt_table_verifier {
    pt_verifier *verifier;
    const pt_table_metadata *metadata;
    pt_frame_scanner scanner;
    pt_extent extent;
    bool damaged, impostor;

    pt_buffer property_bytes;
    pt_properties claimed; /* Zeroed if neither the manifest nor the file can say. */
    pt_properties actual;
    pt_handle properties_place;
    uint64_t footer_end;

    pt_block_cursor block, probe;
    pt_buffer smallest, first_key, last_key;
    uint64_t last_sequence;
    pt_index_level leaves, top;
    pt_buffer hashes;
    pt_buffer values;   /* Of pt_large_value: the frames since the last data block, */
    size_t values_used; /* and how many of them its entries have pointed to. */
    bool unstamped;     /* It has no properties, and its entries have no sequence. */
} pt_table_verifier;

/* Evaluates the frame in `extent`, and adds it to the tallies. After PETAL_CORRUPT the message says what is
 * wrong with it, and the caller adds file and offset. */
PT_MUST_USE petal_status pt_verify_frame(pt_table_verifier *self, petal_error *error);

#endif
