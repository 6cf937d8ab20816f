#include "db/batch/index.h"

#include "entry/batch.h"

#define STEPS_BEFORE_SORTING 128

/* A memtable grows past its capacity, which here only bounds the size of its chunks. */
#define MEMTABLE_CAPACITY ((uint64_t)64 << 10)

void pt_batch_index_deinit(pt_batch_index *index)
{
    pt_memtable_unref(index->memtable);
    *index = (pt_batch_index){0};
}

static pt_writes not_indexed(const pt_batch_index *index, pt_writes writes)
{
    PT_ASSERT(index->size <= writes.bytes.size && index->count <= writes.count);
    pt_reader reader = pt_reader_over(writes.bytes);
    pt_read_bytes(&reader, index->size);
    return (pt_writes){pt_slice(reader.next, reader.left), writes.count - index->count};
}

petal_status pt_batch_index_catch_up(pt_batch_index *index, pt_writes writes, petal_error *error)
{
    if (writes.count == index->count)
        return PETAL_OK;
    if (!index->memtable)
        index->memtable = pt_memtable_new(MEMTABLE_CAPACITY);
    if (!index->memtable)
        return pt_error_no_memory(error);
    const pt_writes rest = not_indexed(index, writes);
    TRY(pt_memtable_reserve(index->memtable, rest.bytes.size, rest.count, error));
    pt_memtable_add(index->memtable, rest.bytes, rest.count, index->count + 1);
    index->size = writes.bytes.size;
    index->count = writes.count;
    index->steps = 0;
    return PETAL_OK;
}

bool pt_batch_index_hides(const pt_batch_index *index, const pt_entry *entry, pt_range_tombstone *range)
{
    const pt_range_query query = pt_range_query_for(entry, PT_MAX_SEQUENCE);
    return index->memtable && pt_range_index_find(&index->memtable->ranges, &query, range);
}

static bool read_through(petal_slice writes, petal_slice key, pt_entry *last)
{
    bool found = false;
    pt_entry entry = {0};
    for (pt_reader reader = pt_reader_over(writes); pt_batch_next(&reader, &entry);) {
        if (entry.kind == PT_DELETE_RANGE) {
            const pt_range_tombstone range = pt_range_tombstone_of(&entry);
            if (!pt_bounds_contain(&range.bounds, key))
                continue;
            *last = (pt_entry){.key = key, .kind = PT_DELETE};
            found = true;
        } else if (pt_slice_equal(entry.key, key)) {
            *last = entry;
            found = true;
        }
    }
    return found;
}

static bool search_memtable(const pt_batch_index *index, petal_slice key, pt_entry *entry)
{
    const pt_entry nothing = {.key = key, .kind = PT_DELETE};
    const bool found = pt_memtable_get(index->memtable, key, PT_MAX_SEQUENCE, entry) == PT_SEARCH_HIT;
    if (!pt_batch_index_hides(index, found ? entry : &nothing, NULL))
        return found;
    *entry = nothing;
    return true;
}

petal_status pt_batch_index_get(pt_batch_index *index, pt_writes writes, petal_slice key, pt_entry *entry,
                                petal_error *error)
{
    index->steps += writes.count - index->count;
    if (index->steps > STEPS_BEFORE_SORTING)
        TRY(pt_batch_index_catch_up(index, writes, error));
    if (writes.count > index->count && read_through(not_indexed(index, writes).bytes, key, entry))
        return PETAL_OK;
    return index->memtable && search_memtable(index, key, entry) ? PETAL_OK : PETAL_NOT_FOUND;
}
