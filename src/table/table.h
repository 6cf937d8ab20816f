/* A table in memory: its properties, and the parts of its file that stay once loaded. Those are the filter,
 * on first use, and the top index, on the first "maybe". Everything else goes through the block cache.
 *
 * Invariant: a table's file never changes. Any number of threads may read through one pt_table. */
#ifndef PT_TABLE_TABLE_H
#define PT_TABLE_TABLE_H

#include "entry/range_tombstones.h"
#include "filter/filter.h"
#include "table/mapped_table.h"
#include "table/properties.h"
#include "table/summary_filter.h"
#include "table/table_set.h"

typedef struct pt_key_sample pt_key_sample;

/* For table/second_filter.c. All of it only steers, so the counts are relaxed, and threads may lose a few. */
typedef struct pt_second_filter_state {
    pt_filter shape;        /* Its bits are in the block cache, not here. */
    _Atomic bool has_shape; /* Set once, by a release store. */
    _Atomic bool is_damaged, has_wasted_a_read;
    pt_counter asks_left;
    pt_counter loads;
    pt_counter wasted_reads;                  /* Since a load was last considered, */
    pt_counter evictions_before, hits_before; /* and the cache's counts as of then. */
    pt_counter deferred_reads;                /* Wasted while the cache was too busy to make room. */
} pt_second_filter_state;

typedef struct pt_table {
    /* NULL until loaded. A release store publishes each, with the bytes behind it. */
    _Atomic(const pt_filter *) filter;
    pt_filter parsed_filter;
    _Atomic(pt_block *) top_index;
    _Atomic(pt_block *) range_block;
    _Atomic(pt_mapped_table *) mapped;
    _Atomic bool cannot_map; /* Relaxed: it only saves trying again. */
    pt_mutex load_mutex;     /* So that each part is read once. */
    uint8_t *filter_memory;
    pt_range_tombstones ranges; /* Of a range table, once loaded. They borrow from `range_block`. */

    /* Fixed once the table is described. */
    pt_table_set *table_set;
    pt_file_id id;
    uint64_t file_size;
    pt_properties properties;
    pt_buffer property_bytes;

    pt_refs refs;
    pt_registration registration;
    pt_cached_file file;
    _Atomic bool has_cached_blocks;
    _Atomic bool confirmed; /* Its file is the one that was meant. Relaxed: it publishes no data. */
    bool disposable; /* We made its file, and no manifest can name it: the file goes when the table does. */

    /* For the compaction picker: what iterators have done here; and two notes that belong to whoever is
     * compacting. */
    pt_counter seeks, skipped_tombstones;
    pt_key_sample *sample;
    size_t sample_size;
    bool merge_met_damage; /* In it, or in another input of the same merge. */

    pt_second_filter_state second_filter;
    pt_summary_filter *summary_filter; /* The last that took its keys in, or NULL. See tree/summary.c. */

    pt_counts counts;
} pt_table;

/* A registered table that knows only its number. NULL if memory is short. */
pt_table *pt_table_new(pt_table_set *table_set, uint64_t number);

/* Gives it its size and a copy of its encoded properties. */
PT_MUST_USE petal_status pt_table_describe(pt_table *table, uint64_t file_size, petal_slice properties,
                                           petal_error *error);

pt_table *pt_table_ref(pt_table *table);
void pt_table_unref(pt_table *table); /* Accepts NULL. */

static inline const char *pt_table_name(const pt_table *table)
{
    return table->file.name.text;
}

/* Where its properties must lie, given their size in the manifest. */
pt_handle pt_table_properties_place(const pt_table *table);

/* Compares the bytes that were read from that place with the manifest's. PETAL_CORRUPT if they differ: see
 * table/identity.h. */
PT_MUST_USE petal_status pt_table_confirm_from(pt_table *table, const uint8_t *frame, petal_error *error);

/* The same, unless it has been done, with a read of its own that counts as an index read. */
PT_MUST_USE petal_status pt_table_confirm(pt_table *table, petal_error *error);

/* Reads part of the file, and counts that under `reads`. */
PT_MUST_USE petal_status pt_table_read(pt_table *table, pt_handle part, void *bytes, unsigned slot,
                                       pt_count reads, petal_error *error);

/* Asks for part of the file to be brought into the page cache. It is only a hint, and is not counted. */
void pt_table_prefetch(pt_table *table, pt_handle part);

/* The table's mapping, which is made on first use. NULL if the table is to be read instead. */
pt_mapped_table *pt_table_map(pt_table *table);

static inline pt_mapped_table *pt_table_mapped(pt_table *table)
{
    pt_mapped_table *mapped = atomic_load_explicit(&table->mapped, memory_order_acquire);
    return mapped || !table->table_set->mapped ? mapped : pt_table_map(table);
}

/* Counts one read of `size` bytes under `reads`. */
static inline void pt_table_count_read(pt_table *table, unsigned slot, pt_count reads, uint64_t size)
{
    pt_counts_add(&table->counts, slot, reads, 1);
    pt_counts_add(&table->counts, slot, (pt_count)(reads + 1), size);
}

/* Counts a read, and gives the frame's bytes in the mapping, for a caller who will go through them all. */
const uint8_t *pt_table_read_mapped(pt_table *table, const pt_mapped_table *mapped, pt_handle frame,
                                    unsigned slot, pt_count reads);

/* Checks a frame that will be used where it lies. */
PT_MUST_USE petal_status pt_table_check(const pt_table *table, pt_handle handle, pt_frame_kind kind,
                                        const uint8_t *bytes, petal_error *error);

/* Checks and unpacks a frame that has been read. */
PT_MUST_USE petal_status pt_table_unpack(const pt_table *table, pt_handle handle, pt_frame_kind kind,
                                         const uint8_t *bytes, pt_block **out, petal_error *error);

/* Reads, checks and unpacks, past the cache. */
PT_MUST_USE petal_status pt_table_read_block(pt_table *table, pt_handle handle, pt_frame_kind kind,
                                             unsigned slot, pt_count reads, pt_block **out,
                                             petal_error *error);

/* Reads and checks a frame that is never compressed, and counts that as a filter read. The payload lies in
 * `storage`. */
PT_MUST_USE petal_status pt_table_read_filter_frame(pt_table *table, pt_handle handle, pt_frame_kind kind,
                                                    pt_buffer *storage, petal_slice *payload,
                                                    petal_error *error);

/* Puts "folder/file: data block at offset N: " before a failure's message, and returns the status. */
petal_status pt_table_blame(const pt_table *table, petal_status status, pt_frame_kind kind, uint64_t offset,
                            petal_error *error);

/* Its size without its filters. Compaction goes by this, so that the filters' settings do not change the
 * tree's shape. */
static inline uint64_t pt_table_data_bytes(const pt_table *table)
{
    const pt_properties *properties = &table->properties;
    return table->file_size - properties->filter.size - properties->second_filter.size -
           properties->key_hashes.size;
}

/* The memory that a range table's tombstones take beside their keys. */
static inline uint64_t pt_table_range_index_bytes(const pt_table *table)
{
    return pt_range_tombstones_count(&table->ranges) * (sizeof(pt_range_tombstone) + PT_RANGE_INDEX_BYTES);
}

static inline bool pt_table_has_filter(const pt_table *table)
{
    return table->properties.filter_kind != PETAL_FILTER_NONE;
}

/* What its filter is built from. It differs from table to table, and yet the same writes always give the same
 * filters. */
static inline uint64_t pt_table_filter_seed(const pt_table *table)
{
    return pt_mix(table->id.number);
}

/* NULL if it has none, or that is not loaded. */
static inline const pt_filter *pt_table_filter(const pt_table *table)
{
    return atomic_load_explicit(&table->filter, memory_order_acquire);
}

/* Does nothing if the filter is loaded, or there is none. */
PT_MUST_USE petal_status pt_table_load_filter(pt_table *table, petal_error *error);

/* Takes aligned memory whose `size` bytes at `offset` are the table's filter. */
PT_MUST_USE petal_status pt_table_take_filter(pt_table *table, uint8_t *memory, size_t offset, size_t size,
                                              petal_error *error);

/* From the builder: keeps a copy of a leaf or the top index, if there is memory, so that the lookups after a
 * compaction need not read it back. */
void pt_table_offer_index(pt_table *table, pt_frame_kind kind, pt_handle handle, petal_slice bytes);

/* Offers one of its blocks to the cache. */
void pt_table_cache_block(pt_table *table, pt_block *block, pt_block_kind kind);

PT_MUST_USE petal_status pt_table_top_index(pt_table *table, petal_slice *block, petal_error *error);

/* Fills `ranges`, unless it already has. */
PT_MUST_USE petal_status pt_table_load_ranges(pt_table *table, petal_error *error);

#endif
