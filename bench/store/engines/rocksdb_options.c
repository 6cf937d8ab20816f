#include "engines/rocksdb_options.h"

/* RocksDB sizes a ribbon filter by the Bloom filter that it matches. This one takes 10 bits of memory. */
#define RIBBON_BLOOM_EQUIVALENT_BITS 15.1
#define DEFAULT_WINDOW_BITS (-14)
#define BLOCK_SIZE 4096

/* Filters and indexes stay in memory beside the cache, which is RocksDB's default and its fastest way. */
static void set_table_options(rocksdb_options_t *options, const settings *wanted)
{
#ifdef HAVE_CACHE_CREATE_HYPER_CLOCK
    rocksdb_cache_t *cache = rocksdb_cache_create_hyper_clock(wanted->cache_size, BLOCK_SIZE);
#else
    rocksdb_cache_t *cache = rocksdb_cache_create_lru(wanted->cache_size);
#endif
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(table, cache);
    rocksdb_block_based_options_set_block_size(table, BLOCK_SIZE);
    if (!wanted->ignore_filters) /* With no policy, it leaves the filters of existing tables unread. */
        rocksdb_block_based_options_set_filter_policy(
            table, wanted->ribbon
                       ? rocksdb_filterpolicy_create_ribbon_hybrid(RIBBON_BLOOM_EQUIVALENT_BITS, -1)
                       : rocksdb_filterpolicy_create_bloom_full(wanted->bits_per_key));
    if (wanted->compression != COMPRESS_ZSTD) /* That row is about size, and a hash index takes room. */
        rocksdb_block_based_options_set_data_block_index_type(
            table, rocksdb_block_based_table_data_block_index_type_binary_search_and_hash);
    rocksdb_options_set_block_based_table_factory(options, table);
    rocksdb_block_based_options_destroy(table);
    rocksdb_cache_destroy(cache);
}

static void set_compression(rocksdb_options_t *options, const settings *wanted)
{
    static const int kinds[] = {[COMPRESS_FAST] = rocksdb_lz4_compression,
                                [COMPRESS_NONE] = rocksdb_no_compression,
                                [COMPRESS_ZSTD] = rocksdb_zstd_compression};
    rocksdb_options_set_compression(options, kinds[wanted->compression]);
    rocksdb_options_set_blob_compression_type(options, kinds[wanted->compression]);
    if (wanted->compression == COMPRESS_ZSTD)
        rocksdb_options_set_compression_options(options, DEFAULT_WINDOW_BITS, ZSTD_LEVEL, 0, 0);
}

rocksdb_options_t *tuned_options(const settings *wanted)
{
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(options, 1);
    rocksdb_options_set_write_buffer_size(options, wanted->memtable_size);
    /* These two are its defaults when the memtable is 32 MiB, and keep the tree's shape when it is smaller.
     */
    rocksdb_options_set_target_file_size_base(options, 2 * wanted->memtable_size);
    rocksdb_options_set_max_bytes_for_level_base(options, 8 * wanted->memtable_size);
    rocksdb_options_set_level_compaction_dynamic_level_bytes(options, 1);
    rocksdb_options_set_memtable_whole_key_filtering(options, 1);
    rocksdb_options_set_memtable_prefix_bloom_size_ratio(options, 0.02); /* As OptimizeForPointLookup. */
    rocksdb_options_set_disable_auto_compactions(options, wanted->frozen);
    rocksdb_options_set_allow_mmap_reads(options, wanted->mapped);
    rocksdb_options_set_enable_blob_files(options, wanted->large_values);
    set_compression(options, wanted);
    set_table_options(options, wanted);
    return options;
}
