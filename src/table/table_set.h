/* What all of a store's tables share: their folder, the caches, the series of file numbers, and a register of
 * the tables that exist in memory.
 *
 * Invariant: a table is in the register from before its file is made until no one can read it any more. So a
 * table file that is not in the register is obsolete.
 *
 * Shared handles extend that across processes. Each pins the tables in its register, by a lock on the byte of
 * one file whose offset is the table's number. */
#ifndef PT_TABLE_TABLE_SET_H
#define PT_TABLE_TABLE_SET_H

#include "base/buffer.h"
#include "base/compress.h"
#include "cache/block_cache.h"
#include "cache/file_cache.h"
#include "format/filename.h"
#include "table/read_counts.h"

/* A table's entry in the register. The table holds it. */
typedef struct pt_registration {
    pt_list link;
    const pt_file_id *id;
    const pt_counts *counts;
} pt_registration;

typedef struct pt_table_set {
    const pt_folder *folder;
    uint64_t store_id;
    bool mapped; /* Tables are mapped when they are first searched. */
    pt_block_cache *blocks;
    pt_file_cache files;
    pt_decompressor decompressor;
    _Atomic uint64_t *next_number; /* For tables and WALs. It is the next field, unless a store has it. */
    _Atomic uint64_t own_next_number;
    pt_buffer foreign_files;         /* Of pt_file_id, by number: names that the series must step over. */
    _Atomic bool has_obsolete_files; /* Some file may have become obsolete since this was cleared. */
    _Atomic bool summarising;        /* A lock that is only ever tried: see tree/summary.c. */
    pt_counter filter_memory, index_memory;
    pt_counter table_count; /* In the register. */

    const pt_file *pins; /* NULL unless the handle is shared. */
    pt_mutex pins_mutex; /* Keeps those locks in step with the register. */

    pt_mutex mutex; /* Guards the rest. */
    pt_list tables;
    uint64_t mapped_tables, mapped_bytes;
    petal_read_counts past_counts; /* Of the tables that are gone. */
} pt_table_set;

/* Uses the options' cache_size, max_open_files, direct_reads and mapped. */
PT_MUST_USE petal_status pt_table_set_init(pt_table_set *table_set, const pt_folder *folder,
                                           uint64_t store_id, const petal_options *options,
                                           petal_error *error);

/* Its tables must be gone. Accepts a zeroed table set. */
void pt_table_set_deinit(pt_table_set *table_set);

uint64_t pt_next_file_number(pt_table_set *table_set);

void pt_table_set_register(pt_table_set *table_set, pt_registration *table);

/* For a registered table, before its file is made or looked for. It lasts until the table is unregistered. */
PT_MUST_USE petal_status pt_table_set_pin(pt_table_set *table_set, uint64_t number, petal_error *error);

/* The set keeps the table's read counts. */
void pt_table_set_unregister(pt_table_set *table_set, pt_registration *table);

/* Calls `visit` for each registered table, under the set's mutex. */
void pt_table_set_visit(pt_table_set *table_set, void (*visit)(void *context, const pt_registration *table),
                        void *context);

/* The size that these options come to. */
uint64_t pt_block_cache_size(const petal_options *options);

/* Removes from a list of pt_file_id, sorted by number, those of registered tables. */
void pt_table_set_exclude_live(pt_table_set *table_set, pt_buffer *ids);

/* Of all tables, past and present. */
petal_read_counts pt_table_set_counts(pt_table_set *table_set);

#endif
