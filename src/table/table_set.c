#include "table/table_set.h"

#include "table/table.h"

#include <stdlib.h>

#define DEFAULT_CACHE_SIZE (UINT64_C(64) << 20)
#define MOST_OPEN_FILES 65536

uint64_t pt_pool_cache_size(const petal_options *options)
{
    return options->cache_size == PETAL_NO_CACHE ? 0
           : options->cache_size                 ? options->cache_size
                                                 : DEFAULT_CACHE_SIZE;
}

static uint32_t open_file_limit(const petal_options *options)
{
    if (options->max_open_files)
        return options->max_open_files;
    const uint64_t quarter = pt_open_file_limit() / 4;
    return (uint32_t)PT_MAX(1, PT_MIN(quarter, MOST_OPEN_FILES));
}

petal_status pt_pool_init(pt_pool *pool, const pt_folder *folder, uint64_t store_id,
                          const petal_options *options, petal_error *error)
{
    *pool = (pt_pool){.folder = folder, .store_id = store_id, .next_number = 1, .mutex = PT_MUTEX_INIT};
    pt_list_init(&pool->tables);
    pt_file_cache_init(&pool->files, folder, options->direct_reads ? PT_OPEN_DIRECT : PT_OPEN_READ,
                       open_file_limit(options));
    pool->blocks = pt_block_cache_new(pt_pool_cache_size(options));
    return pool->blocks ? PETAL_OK : pt_error_no_memory(error);
}

void pt_pool_deinit(pt_pool *pool)
{
    if (!pool->folder)
        return;
    pt_block_cache_free(pool->blocks);
    pt_file_cache_deinit(&pool->files);
    pt_mutex_deinit(&pool->mutex);
    pool->folder = NULL;
}

void pt_pool_strike_live(pt_pool *pool, pt_buffer *labels)
{
    pt_label *all = PT_ARRAY(labels, pt_label);
    const size_t count = PT_ARRAY_COUNT(labels, pt_label);
    if (count == 0)
        return;
    /* A live table's label is marked by spoiling its store id, which the order ignores. */
    pt_mutex_lock(&pool->mutex);
    for (pt_list *link = pool->tables.next; link != &pool->tables; link = link->next) {
        pt_label *live =
            bsearch(&PT_LIST_OWNER(link, pt_table, link)->label, all, count, sizeof *all, pt_label_order);
        if (live)
            live->store_id = ~pool->store_id;
    }
    pt_mutex_unlock(&pool->mutex);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].store_id == pool->store_id)
            all[kept++] = all[i];
    labels->size = kept * sizeof *all;
}

petal_read_counts pt_pool_counts(pt_pool *pool)
{
    pt_mutex_lock(&pool->mutex);
    petal_read_counts total = pool->past_counts;
    for (pt_list *link = pool->tables.next; link != &pool->tables; link = link->next)
        pt_counts_sum(&PT_LIST_OWNER(link, pt_table, link)->counts, &total);
    pt_mutex_unlock(&pool->mutex);
    return total;
}
