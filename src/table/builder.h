/* The builder writes one table, front to back, from entries that arrive in order. It holds a block of each
 * level, a buffer of output, and 8 bytes a key for the filter.
 *
 * Invariant: every key goes into the filter, a tombstone's and an expired one's too. A lookup must find
 * those, or it would go on to an older value. */
#ifndef PT_TABLE_BUILDER_H
#define PT_TABLE_BUILDER_H

#include "table/table.h"

typedef struct pt_builder pt_builder;

typedef struct pt_builder_options {
    const pt_settings *settings;
    double filter_bits;      /* Per key, for this table. */
    uint64_t expected_keys;  /* A guess, so that the hashes need not be moved as they grow. */
    uint64_t now;            /* For the properties' expiry_due. */
    uint64_t ranges_applied; /* For the property of that name. */
    uint64_t features;       /* Likewise. The builder adds those that it comes to use. */
    bool stores_hashes;      /* So that it can join the summary of level 0. */
    /* For an ingest, whose entries have no sequence yet. The file then ends before its properties, until
     * pt_table_stamp; and the filter is not kept in memory. */
    bool unstamped;
} pt_builder_options;

/* Makes a file, with the table set's next number. */
PT_MUST_USE petal_status pt_builder_new(pt_table_set *table_set, const pt_builder_options *options,
                                        pt_builder **out, petal_error *error);

/* Accepts NULL. A file that was not finished is removed. */
void pt_builder_free(pt_builder *builder);

/* An entry out of order gives PETAL_CORRUPT. If its value is large and has not been read, this reads it. */
PT_MUST_USE petal_status pt_builder_add(pt_builder *builder, const pt_entry *entry, petal_error *error);

/* The key of the last entry; empty before the first. */
petal_slice pt_builder_last_key(const pt_builder *builder);

/* Whether it has reached either limit. */
bool pt_builder_is_full(const pt_builder *builder, uint64_t bytes, uint64_t keys);

/* Writes the rest and syncs the file. The table has its filter and index loaded, and is disposable. It needs
 * either entries, and then `ranges` is NULL, or range deletes. */
PT_MUST_USE petal_status pt_builder_finish(pt_builder *builder, const pt_range_tombstones *ranges,
                                           pt_table **out, petal_error *error);

#endif
