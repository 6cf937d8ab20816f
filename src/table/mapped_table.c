#include "table/mapped_table.h"

#include "base/alloc.h"

/* The host needs address space and mappings too. Linux allows a process 65,530 mappings by default. */
#define SHARE_OF_ADDRESS_SPACE 4
#define MOST_MAPPED_TABLES 16384

static uint64_t checked_bytes(uint64_t file_size)
{
    return file_size / PT_BYTES_PER_CHECKED_BIT / 8 + 1;
}

static bool take_share(pt_table_set *table_set, uint64_t file_size)
{
    const uint64_t limit = pt_address_space_limit() / SHARE_OF_ADDRESS_SPACE;
    pt_mutex_lock(&table_set->mutex);
    const bool fits =
        table_set->mapped_tables < MOST_MAPPED_TABLES && table_set->mapped_bytes + file_size <= limit;
    if (fits) {
        table_set->mapped_tables++;
        table_set->mapped_bytes += file_size;
    }
    pt_mutex_unlock(&table_set->mutex);
    return fits;
}

static void return_share(pt_table_set *table_set, uint64_t file_size)
{
    pt_mutex_lock(&table_set->mutex);
    table_set->mapped_tables--;
    table_set->mapped_bytes -= file_size;
    pt_mutex_unlock(&table_set->mutex);
}

static bool map_file(pt_file_cache *files, pt_cached_file *file, uint64_t file_size, pt_mapping *mapping)
{
    if (pt_file_cache_acquire(files, file, NULL) != PETAL_OK)
        return false;
    const bool mapped = pt_mapping_open(mapping, &file->file, 0, file_size, PT_MAP_READ);
    pt_file_cache_release(file);
    return mapped;
}

pt_mapped_table *pt_mapped_table_new(pt_table_set *table_set, pt_cached_file *file, uint64_t file_size)
{
    if (!take_share(table_set, file_size))
        return NULL;
    pt_mapped_table *mapped = pt_alloc_zeroed(1, sizeof *mapped + (size_t)checked_bytes(file_size));
    if (!mapped || !map_file(&table_set->files, file, file_size, &mapped->mapping)) {
        pt_free(mapped);
        return_share(table_set, file_size);
        return NULL;
    }
    pt_counter_add(&table_set->index_memory, checked_bytes(file_size));
    return mapped;
}

void pt_mapped_table_free(pt_table_set *table_set, pt_mapped_table *mapped)
{
    if (!mapped)
        return;
    pt_counter_add(&table_set->index_memory, -checked_bytes(mapped->mapping.size));
    return_share(table_set, mapped->mapping.size);
    pt_mapping_close(&mapped->mapping);
    pt_free(mapped);
}

void pt_mapped_set_checked(pt_mapped_table *mapped, pt_handle handle)
{
    PT_ASSERT(handle.offset + handle.size <= mapped->mapping.size);
    const uint64_t bit = handle.offset / PT_BYTES_PER_CHECKED_BIT;
    if (handle.size >= PT_BYTES_PER_CHECKED_BIT)
        atomic_fetch_or_explicit(&mapped->checked[bit / 8], (uint8_t)(1U << bit % 8), memory_order_relaxed);
}
