/* A table's file, mapped whole, for a store that was opened with .mapped. Lookups and iterators take blocks
 * from it with no system call, and search one that is not compressed where it lies.
 *
 * Testing such a block's checksum would then cost more than searching it, so a bit remembers that it has
 * passed. There is one bit for each KiB of the file, and it stands for the block that starts there. A block
 * smaller than that may share its KiB with another, so it has no bit, and is tested each time.
 *
 * Invariant: a bit is set only for an uncompressed block whose checksum has passed in this mapping. */
#ifndef PT_TABLE_MAPPED_TABLE_H
#define PT_TABLE_MAPPED_TABLE_H

#include "base/alloc.h"
#include "os/mapping.h"
#include "table/frame.h"
#include "table/table_set.h"

#define PT_BYTES_PER_CHECKED_BIT 1024

typedef struct pt_mapped_table {
    pt_mapping mapping;
    _Atomic uint8_t checked[]; /* Relaxed: the bytes that a bit speaks of never change. */
} pt_mapped_table;

/* NULL if the file cannot be mapped, or the store has mapped its share. The caller then reads the file. */
pt_mapped_table *pt_mapped_table_new(pt_table_set *table_set, pt_cached_file *file, uint64_t file_size);
void pt_mapped_table_free(pt_table_set *table_set, pt_mapped_table *mapped); /* Accepts NULL. */

/* Has the CPU start fetching these bytes, so that their cache misses overlap. */
PT_ALWAYS_INLINE static inline void pt_mapped_prefetch_lines(const pt_mapped_table *mapped, uint64_t offset,
                                                             uint64_t size)
{
    for (size_t line = 0; line < size; line += PT_CACHE_LINE)
        PT_PREFETCH(mapped->mapping.bytes + offset + line);
}

/* Each of the rest takes a handle that fits in the file. */

static inline const uint8_t *pt_mapped_frame(const pt_mapped_table *mapped, pt_handle handle)
{
    return mapped->mapping.bytes + handle.offset;
}

static inline petal_slice pt_mapped_payload(const pt_mapped_table *mapped, pt_handle handle)
{
    return (petal_slice){pt_mapped_frame(mapped, handle) + PT_FRAME_HEADER_SIZE,
                         (size_t)handle.size - PT_FRAME_OVERHEAD};
}

static inline bool pt_mapped_is_checked(const pt_mapped_table *mapped, pt_handle handle)
{
    const uint64_t bit = handle.offset / PT_BYTES_PER_CHECKED_BIT;
    return handle.size >= PT_BYTES_PER_CHECKED_BIT &&
           atomic_load_explicit(&mapped->checked[bit / 8], memory_order_relaxed) >> bit % 8 & 1;
}

void pt_mapped_set_checked(pt_mapped_table *mapped, pt_handle handle);

#endif
