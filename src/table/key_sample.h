/* A sample of a table's entries, in which each stands for the same share of the file's bytes. So one large
 * value among a million small ones is in the sample about as often as its size deserves. Compaction asks
 * which of the sampled entries are dead, and so learns how many bytes a rewrite would give back.
 *
 * The sample is read from the file when it is first needed. Tables store nothing for it. */
#ifndef PT_TABLE_KEY_SAMPLE_H
#define PT_TABLE_KEY_SAMPLE_H

#include "table/table.h"

#define PT_SAMPLE_SIZE 32

typedef struct pt_sampled_entry {
    pt_entry entry;  /* Without its value. */
    unsigned shares; /* Of the table's PT_SAMPLE_SIZE. A large entry may be drawn several times. */
    /* Kept by compaction: the sequence of a newer entry of the same key, or 0 if none is known; and whether
     * that entry is in this table. */
    uint64_t superseded_at;
    bool superseded_here;
} pt_sampled_entry;

struct pt_key_sample {
    /* Kept by compaction: newer entries up to this sequence have been looked for. */
    uint64_t checked_through;
    size_t count;
    pt_sampled_entry entries[PT_SAMPLE_SIZE]; /* Their keys follow, in the same allocation. */
};

/* Sets the table's `sample`, unless it has one. A damaged block only makes the sample smaller. */
PT_MUST_USE petal_status pt_table_load_sample(pt_table *table, petal_error *error);

#endif
