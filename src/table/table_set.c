#include "table/table_set.h"

#include <stdlib.h>

#define DEFAULT_CACHE_SIZE (UINT64_C(64) << 20)
#define MOST_OPEN_FILES 65536

uint64_t pt_block_cache_size(const petal_options *options)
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

petal_status pt_table_set_init(pt_table_set *table_set, const pt_folder *folder, uint64_t store_id,
                               const petal_options *options, petal_error *error)
{
    *table_set = (pt_table_set){.folder = folder,
                                .store_id = store_id,
                                .mapped = options->mapped,
                                .next_number = &table_set->own_next_number,
                                .own_next_number = 1,
                                .pins_mutex = PT_MUTEX_INIT(PT_RANK_FILE_CACHE),
                                .mutex = PT_MUTEX_INIT(PT_RANK_LEAF)};
    pt_list_init(&table_set->tables);
    pt_file_cache_init(&table_set->files, folder, options->direct_reads ? PT_OPEN_DIRECT : PT_OPEN_READ,
                       open_file_limit(options));
    table_set->blocks = pt_block_cache_new(pt_block_cache_size(options));
    return table_set->blocks ? PETAL_OK : pt_error_no_memory(error);
}

void pt_table_set_deinit(pt_table_set *table_set)
{
    PT_ASSERT(pt_counter_get(&table_set->table_count) == 0);
    if (!table_set->folder)
        return;
    pt_block_cache_free(table_set->blocks);
    pt_file_cache_deinit(&table_set->files);
    pt_buffer_deinit(&table_set->foreign_files);
    pt_decompressor_deinit(&table_set->decompressor);
    pt_mutex_deinit(&table_set->pins_mutex);
    pt_mutex_deinit(&table_set->mutex);
    table_set->folder = NULL;
}

uint64_t pt_next_file_number(pt_table_set *table_set)
{
    uint64_t number = atomic_fetch_add(table_set->next_number, 1);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&table_set->foreign_files, pt_file_id); i++)
        while (number == PT_ARRAY(&table_set->foreign_files, const pt_file_id)[i].number)
            number = atomic_fetch_add(table_set->next_number, 1);
    return number;
}

static void match_number(void *number, const pt_registration *table)
{
    if (*(uint64_t *)number == table->id->number)
        *(uint64_t *)number = 0;
}

petal_status pt_table_set_pin(pt_table_set *table_set, uint64_t number, petal_error *error)
{
    if (!table_set->pins)
        return PETAL_OK;
    pt_mutex_lock(&table_set->pins_mutex);
    const petal_status status = pt_file_lock_byte(table_set->pins, number, PT_BYTE_HOLD, error);
    pt_mutex_unlock(&table_set->pins_mutex);
    return status;
}

/* After a failed install, two tables in the register may have one number. */
static void unpin(pt_table_set *table_set, uint64_t number)
{
    uint64_t unmatched = number;
    pt_mutex_lock(&table_set->pins_mutex);
    pt_table_set_visit(table_set, match_number, &unmatched);
    if (unmatched) /* A pin that stays only keeps space. */
        pt_ignore(pt_file_lock_byte(table_set->pins, number, PT_BYTE_RELEASE, NULL));
    pt_mutex_unlock(&table_set->pins_mutex);
}

void pt_table_set_register(pt_table_set *table_set, pt_registration *table)
{
    pt_mutex_lock(&table_set->mutex);
    pt_list_append(&table_set->tables, &table->link);
    pt_counter_bump(&table_set->table_count, 1);
    pt_mutex_unlock(&table_set->mutex);
}

void pt_table_set_unregister(pt_table_set *table_set, pt_registration *table)
{
    pt_mutex_lock(&table_set->mutex);
    pt_list_remove(&table->link);
    pt_counter_set(&table_set->table_count, pt_counter_get(&table_set->table_count) - 1);
    pt_counts_sum(table->counts, &table_set->past_counts);
    pt_mutex_unlock(&table_set->mutex);
    if (table_set->pins)
        unpin(table_set, table->id->number);
}

void pt_table_set_visit(pt_table_set *table_set, void (*visit)(void *context, const pt_registration *table),
                        void *context)
{
    pt_mutex_lock(&table_set->mutex);
    for (pt_list *link = table_set->tables.next; link != &table_set->tables; link = link->next)
        visit(context, PT_LIST_OWNER(link, pt_registration, link));
    pt_mutex_unlock(&table_set->mutex);
}

void pt_table_set_exclude_live(pt_table_set *table_set, pt_buffer *ids)
{
    pt_file_id *all = PT_ARRAY(ids, pt_file_id);
    const size_t count = PT_ARRAY_COUNT(ids, pt_file_id);
    if (count == 0)
        return;
    /* A live table is flagged by spoiling its store id, which the order ignores. */
    pt_mutex_lock(&table_set->mutex);
    for (pt_list *link = table_set->tables.next; link != &table_set->tables; link = link->next) {
        pt_file_id *live = bsearch(PT_LIST_OWNER(link, pt_registration, link)->id, all, count, sizeof *all,
                                   pt_file_id_compare);
        if (live)
            live->store_id = ~table_set->store_id;
    }
    pt_mutex_unlock(&table_set->mutex);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].store_id == table_set->store_id)
            all[kept++] = all[i];
    ids->size = kept * sizeof *all;
}

petal_read_counts pt_table_set_counts(pt_table_set *table_set)
{
    pt_mutex_lock(&table_set->mutex);
    petal_read_counts total = table_set->past_counts;
    for (pt_list *link = table_set->tables.next; link != &table_set->tables; link = link->next)
        pt_counts_sum(PT_LIST_OWNER(link, pt_registration, link)->counts, &total);
    pt_mutex_unlock(&table_set->mutex);
    return total;
}
