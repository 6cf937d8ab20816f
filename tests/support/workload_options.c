/* The settings under which a workload opens its store. They are tiny, so that a few writes fill a memtable, a
 * block or a cache. */
#include "support/workload.h"

#define PICK(random, type, ...)                                                                              \
    ((const type[]){__VA_ARGS__}[test_below(random, sizeof((const type[]){__VA_ARGS__}) / sizeof(type))])

petal_options workload_any_options(workload *w)
{
    uint64_t *random = &w->random;
    petal_options options = *PETAL_OPTIONS(.create = !w->history.span.created, .no_threads = !w->plan.threads,
                                           .shared = w->plan.shared);
    options.memtable_size = PICK(random, uint64_t, 1024, 1024, 1024, 2048, 8192);
    options.block_size = PICK(random, uint32_t, 64, 64, 200, 4096);
    options.filter = (petal_filter_kind)test_below(random, 4);
    options.filter_budget = (petal_filter_budget)test_below(random, 3);
    options.filter_bits_per_key = PICK(random, double, 0, 1, 4.5, 10, 24);
    options.compression = (petal_compression)test_below(random, 3);
#ifdef PT_HAVE_ZSTD
    if (w->plan.formats && test_below(random, 2))
        options.compression = PETAL_COMPRESSION_ZSTD;
#endif
    if (test_below(random, 4) == 0)
        options.prefix_delimiter = PICK(random, uint32_t, MODEL_DELIMITER, PETAL_ZERO_BYTE);
    else
        options.prefix_length =
            PICK(random, uint32_t, 0, PETAL_NO_PREFIX, (uint32_t)w->history.keys.stem_size + 1,
                 (uint32_t)w->history.keys.stem_size + 2);
    options.cache_size = PICK(random, uint64_t, PETAL_NO_CACHE, 4096, 65536, 1 << 20);
    options.max_open_files = PICK(random, uint32_t, 0, 1, 3);
    options.preload_filters = test_below(random, 4) == 0;
    options.direct_reads = test_below(random, 8) == 0;
    options.mapped = test_below(random, 2) == 0 && !options.direct_reads;
    options.manual_compaction = test_below(random, 10) == 0;
    if (w->plan.warm) {
        options.memtable_size = PICK(random, uint64_t, 4096, 16384);
        options.filter = PICK(random, petal_filter_kind, PETAL_FILTER_BLOOM, PETAL_FILTER_RIBBON);
        options.filter_bits_per_key = PICK(random, double, 1, 4.5);
        options.cache_size = PICK(random, uint64_t, 16384, 1 << 20);
    }
    return options;
}
