/* What all of a store's tables share: their folder, the caches, the series of file numbers, and a register of
 * the tables that exist in memory.
 *
 * Invariant: a table is in the register from before its file is made until no one can read it any more. So a
 * table file that is not in the register is garbage. */
#ifndef PT_TABLE_TABLE_SET_H
#define PT_TABLE_TABLE_SET_H

#include "base/buffer.h"
#include "cache/block_cache.h"
#include "cache/file_cache.h"
#include "table/read_counts.h"

typedef struct pt_pool {
    const pt_folder *folder;
    uint64_t store_id;
    pt_block_cache *blocks;
    pt_file_cache files;
    _Atomic uint64_t next_number; /* For tables and logs. */
    _Atomic bool has_garbage;     /* Some file may have become garbage since this was cleared. */
    pt_counter filter_memory, index_memory;

    pt_mutex mutex; /* Guards the rest. */
    pt_list tables;
    petal_read_counts past_counts; /* Of the tables that are gone. */
} pt_pool;

/* Uses the options' cache_size, max_open_files and direct_reads. */
PT_MUST_USE petal_status pt_pool_init(pt_pool *pool, const pt_folder *folder, uint64_t store_id,
                                      const petal_options *options, petal_error *error);

/* Its tables must be gone. Accepts a zeroed pool. */
void pt_pool_deinit(pt_pool *pool);

static inline uint64_t pt_pool_take_number(pt_pool *pool)
{
    return atomic_fetch_add(&pool->next_number, 1);
}

/* The size that these options come to. */
uint64_t pt_pool_cache_size(const petal_options *options);

/* Removes from a list of pt_label, sorted by number, those of registered tables. */
void pt_pool_strike_live(pt_pool *pool, pt_buffer *labels);

/* Of all tables, past and present. */
petal_read_counts pt_pool_counts(pt_pool *pool);

#endif
