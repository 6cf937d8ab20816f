#include "table/table.h"

#include "base/alloc.h"
#include "os/pages.h"
#include "table/identity.h"

#include <inttypes.h>

/* A frame up to this size is read onto the stack. */
#define SMALL_FRAME 6144

/* A mapped frame above this size is worth a system call, lest each of its pages wait for the
 * device in turn. */
#define LARGE_FRAME 16384

/* Properties up to this size may be read with the filter, whose memory they then share. */
#define SMALL_PROPERTIES 512

pt_table *pt_table_new(pt_table_set *table_set, uint64_t number)
{
    pt_table *table = pt_alloc_lines(sizeof *table);
    if (!table)
        return NULL;
    atomic_init(&table->refs, 1);
    table->load_mutex = PT_MUTEX_INIT(PT_RANK_FILE);
    table->table_set = table_set;
    table->id = (pt_file_id){PT_FILE_TABLE, table_set->store_id, number};
    table->file.name = pt_file_name(table->id);
    table->registration = (pt_registration){.id = &table->id, .counts = &table->counts};
    pt_table_set_register(table_set, &table->registration);
    return table;
}

petal_status pt_table_describe(pt_table *table, uint64_t file_size, petal_slice properties,
                               petal_error *error)
{
    table->file_size = file_size;
    TRY(pt_buffer_set(&table->property_bytes, properties, error));
    return pt_properties_decode(pt_buffer_slice(&table->property_bytes), file_size, &table->properties,
                                error);
}

pt_table *pt_table_ref(pt_table *table)
{
    pt_refs_take(&table->refs);
    return table;
}

static void drop_resident(pt_table_set *table_set, pt_block *block)
{
    if (block)
        pt_counter_add(&table_set->index_memory, -(uint64_t)block->size);
    pt_block_unref(block);
}

void pt_table_unref(pt_table *table)
{
    if (!table || !pt_refs_drop(&table->refs))
        return;
    pt_table_set *table_set = table->table_set;
    pt_mapped_table_free(table_set, table->mapped);
    pt_file_cache_forget(&table_set->files, &table->file);
    if (table->has_cached_blocks)
        pt_block_cache_forget(table_set->blocks, table->id.number);
    const bool removed =
        table->disposable && pt_folder_remove(table_set->folder, pt_table_name(table), NULL) == PETAL_OK;

    pt_table_set_unregister(table_set, &table->registration);
    if (!removed)
        atomic_store(&table_set->has_obsolete_files, true);

    const uint64_t filter_bytes = table->filter_memory ? pt_properties_filter_bytes(&table->properties) : 0;
    pt_counter_add(&table_set->filter_memory, -filter_bytes);
    pt_pages_release(table->filter_memory, (size_t)filter_bytes);
    pt_free(table->filter_memory);
    drop_resident(table_set, table->top_index);
    pt_counter_add(&table_set->index_memory, -pt_table_range_index_bytes(table));
    pt_range_tombstones_deinit(&table->ranges);
    pt_counter_add(&table_set->index_memory, -(uint64_t)table->sample_size);
    pt_free(table->sample);
    pt_summary_filter_unref(table->summary_filter);
    drop_resident(table_set, table->range_block);
    pt_buffer_deinit(&table->property_bytes);
    pt_mutex_deinit(&table->load_mutex);
    pt_free(table);
}

petal_status pt_table_blame(const pt_table *table, petal_status status, pt_frame_kind kind, uint64_t offset,
                            petal_error *error)
{
    return pt_error_wrap(error, status, "%s/%s: %s at offset %" PRIu64, table->table_set->folder->path,
                         pt_table_name(table), pt_frame_kind_name(kind), offset);
}

pt_handle pt_table_properties_place(const pt_table *table)
{
    const uint64_t size = table->property_bytes.size + PT_FRAME_OVERHEAD;
    return (pt_handle){table->file_size - PT_MIN(table->file_size, size + PT_FOOTER_SIZE), size};
}

static bool is_confirmed(const pt_table *table)
{
    return atomic_load_explicit(&table->confirmed, memory_order_relaxed);
}

petal_status pt_table_confirm_from(pt_table *table, const uint8_t *frame, petal_error *error)
{
    const pt_handle place = pt_table_properties_place(table);
    pt_frame found;
    petal_status status =
        pt_frame_decode(pt_slice(frame, (size_t)place.size), table->id, place.offset, &found, error);
    if (status == PETAL_OK && !pt_slice_equal(found.payload, pt_buffer_slice(&table->property_bytes)))
        status = pt_error_set(error, PETAL_CORRUPT, PT_WRONG_TABLE);
    if (status == PETAL_OK)
        atomic_store_explicit(&table->confirmed, true, memory_order_relaxed);
    return pt_table_blame(table, status, PT_FRAME_PROPERTIES, place.offset, error);
}

/* Two threads may both do this. That costs a read, and saves a lock. */
petal_status pt_table_confirm(pt_table *table, petal_error *error)
{
    if (is_confirmed(table))
        return PETAL_OK;
    const pt_handle place = pt_table_properties_place(table);
    uint8_t *frame = pt_alloc((size_t)place.size);
    if (!frame)
        return pt_error_no_memory(error);
    petal_status status = pt_file_cache_read(&table->table_set->files, &table->file, place.offset, frame,
                                             (size_t)place.size, error);
    if (status == PETAL_OK) {
        pt_table_count_read(table, PT_NO_SLOT, PT_INDEX_READS, place.size);
        status = pt_table_confirm_from(table, frame, error);
    }
    pt_free(frame);
    return status;
}

petal_status pt_table_read(pt_table *table, pt_handle part, void *bytes, unsigned slot, pt_count reads,
                           petal_error *error)
{
    TRY(pt_table_confirm(table, error));
    TRY(pt_file_cache_read(&table->table_set->files, &table->file, part.offset, bytes, (size_t)part.size,
                           error));
    pt_table_count_read(table, slot, reads, part.size);
    return PETAL_OK;
}

void pt_table_prefetch(pt_table *table, pt_handle part)
{
    if (pt_file_cache_acquire(&table->table_set->files, &table->file, NULL) != PETAL_OK)
        return;
    pt_file_prefetch(&table->file.file, part.offset, part.size);
    pt_file_cache_release(&table->file);
}

const uint8_t *pt_table_read_mapped(pt_table *table, const pt_mapped_table *mapped, pt_handle frame,
                                    unsigned slot, pt_count reads)
{
    if (frame.size > LARGE_FRAME)
        pt_table_prefetch(table, frame);
    pt_mapped_prefetch_lines(mapped, frame.offset, PT_MIN(frame.size, SMALL_FRAME));
    pt_table_count_read(table, slot, reads, frame.size);
    return pt_mapped_frame(mapped, frame);
}

pt_mapped_table *pt_table_map(pt_table *table)
{
    /* A table that cannot be confirmed is left to the plain read, which says why. */
    if (atomic_load_explicit(&table->cannot_map, memory_order_relaxed) ||
        pt_table_confirm(table, NULL) != PETAL_OK)
        return NULL;
    pt_mutex_lock(&table->load_mutex);
    pt_mapped_table *mapped = atomic_load_explicit(&table->mapped, memory_order_relaxed);
    if (!mapped) {
        mapped = pt_mapped_table_new(table->table_set, &table->file, table->file_size);
        atomic_store_explicit(&table->mapped, mapped, memory_order_release);
        atomic_store_explicit(&table->cannot_map, !mapped, memory_order_relaxed);
    }
    pt_mutex_unlock(&table->load_mutex);
    return mapped;
}

static petal_status check_frame(const pt_table *table, pt_handle handle, pt_frame_kind kind,
                                const uint8_t *bytes, pt_frame *frame, petal_error *error)
{
    TRY(pt_frame_decode(pt_slice(bytes, (size_t)handle.size), table->id, handle.offset, frame, error));
    return frame->kind == kind ? PETAL_OK
                               : pt_error_set(error, PETAL_CORRUPT, "another kind of block lies there");
}

petal_status pt_table_check(const pt_table *table, pt_handle handle, pt_frame_kind kind, const uint8_t *bytes,
                            petal_error *error)
{
    pt_frame frame;
    return pt_table_blame(table, check_frame(table, handle, kind, bytes, &frame, error), kind, handle.offset,
                          error);
}

petal_status pt_table_unpack(const pt_table *table, pt_handle handle, pt_frame_kind kind,
                             const uint8_t *bytes, pt_block **out, petal_error *error)
{
    pt_frame frame;
    pt_block *block = NULL;
    petal_status status = check_frame(table, handle, kind, bytes, &frame, error);
    if (status == PETAL_OK) {
        block = pt_block_new((pt_block_id){table->id.number, handle.offset}, frame.raw_size);
        status = block ? pt_frame_unpack(&frame, &table->table_set->decompressor, block->bytes, error)
                       : pt_error_no_memory(error);
    }
    if (status != PETAL_OK) {
        pt_block_unref(block);
        return pt_failure(pt_table_blame(table, status, kind, handle.offset, error));
    }
    *out = block;
    return PETAL_OK;
}

petal_status pt_table_read_block(pt_table *table, pt_handle handle, pt_frame_kind kind, unsigned slot,
                                 pt_count reads, pt_block **out, petal_error *error)
{
    _Alignas(PT_CACHE_LINE) uint8_t small[SMALL_FRAME];
    uint8_t *bytes = handle.size <= sizeof small ? small : pt_alloc((size_t)handle.size);
    if (!bytes)
        return pt_error_no_memory(error);
    petal_status status = pt_table_read(table, handle, bytes, slot, reads, error);
    if (status == PETAL_OK)
        status = pt_table_unpack(table, handle, kind, bytes, out, error);
    if (bytes != small)
        pt_free(bytes);
    return status;
}

petal_status pt_table_read_filter_frame(pt_table *table, pt_handle handle, pt_frame_kind kind,
                                        pt_buffer *storage, petal_slice *payload, petal_error *error)
{
    if (!pt_buffer_reserve(storage, (size_t)handle.size))
        return pt_error_no_memory(error);
    TRY(pt_table_read(table, handle, storage->data, PT_NO_SLOT, PT_FILTER_READS, error));
    PT_ASSERT(is_confirmed(table));
    *payload = pt_slice(storage->data + PT_FRAME_HEADER_SIZE, (size_t)pt_handle_payload_size(handle));
    return pt_table_check(table, handle, kind, storage->data, error);
}

petal_status pt_table_take_filter(pt_table *table, uint8_t *memory, size_t offset, size_t size,
                                  petal_error *error)
{
    const petal_status status =
        pt_filter_parse(pt_slice(memory + offset, size), &table->parsed_filter, error);
    if (status != PETAL_OK) {
        pt_free(memory);
        return pt_table_blame(table, status, PT_FRAME_FILTER, table->properties.filter.offset, error);
    }
    table->filter_memory = memory;
    pt_counter_add(&table->table_set->filter_memory, size);
    atomic_store_explicit(&table->filter, &table->parsed_filter, memory_order_release);
    return PETAL_OK;
}

/* How many bytes after the filter are worth reading with it. The properties lie there, and a table's first
 * read is nearly always of its filter, so confirming the table then takes no read of its own. */
static size_t properties_after_filter(const pt_table *table)
{
    const pt_handle filter = table->properties.filter;
    const pt_handle properties = pt_table_properties_place(table);
    return !is_confirmed(table) && properties.offset == filter.offset + filter.size &&
                   properties.size <= SMALL_PROPERTIES
               ? (size_t)properties.size
               : 0;
}

static petal_status read_filter_bytes(pt_table *table, uint8_t *bytes, size_t extra, petal_error *error)
{
    const pt_handle handle = table->properties.filter;
    if (extra == 0)
        return pt_table_read(table, handle, bytes, PT_NO_SLOT, PT_FILTER_READS, error);
    TRY(pt_file_cache_read(&table->table_set->files, &table->file, handle.offset, bytes,
                           (size_t)handle.size + extra, error));
    pt_table_count_read(table, PT_NO_SLOT, PT_FILTER_READS, handle.size + extra);
    return pt_table_confirm_from(table, bytes + handle.size, error);
}

/* Reads the frame so that its payload starts on a cache line, and uses it where it lies. */
static petal_status read_filter(pt_table *table, petal_error *error)
{
    const pt_handle handle = table->properties.filter;
    const size_t extra = properties_after_filter(table);
    uint8_t *memory = pt_alloc_aligned(PT_CACHE_LINE, PT_CACHE_LINE + (size_t)handle.size + extra);
    if (!memory)
        return pt_error_no_memory(error);
    uint8_t *bytes = memory + PT_CACHE_LINE - PT_FRAME_HEADER_SIZE;
    pt_frame frame;
    petal_status status = read_filter_bytes(table, bytes, extra, error);
    if (status == PETAL_OK) {
        status = check_frame(table, handle, PT_FRAME_FILTER, bytes, &frame, error);
        if (status == PETAL_OK)
            return pt_table_take_filter(table, memory, PT_CACHE_LINE, frame.payload.size, error);
        pt_table_blame(table, status, PT_FRAME_FILTER, handle.offset, error);
    }
    pt_free(memory);
    return status;
}

petal_status pt_table_load_filter(pt_table *table, petal_error *error)
{
    if (pt_table_filter(table) || !pt_table_has_filter(table))
        return PETAL_OK;
    pt_mutex_lock(&table->load_mutex);
    const petal_status status = pt_table_filter(table) ? PETAL_OK : read_filter(table, error);
    pt_mutex_unlock(&table->load_mutex);
    return status;
}

static void keep_resident(pt_table *table, _Atomic(pt_block *) *resident, pt_block *block)
{
    pt_counter_add(&table->table_set->index_memory, block->size);
    atomic_store_explicit(resident, block, memory_order_release);
}

static petal_status load_resident(pt_table *table, _Atomic(pt_block *) *resident, pt_handle handle,
                                  pt_frame_kind kind, petal_slice *bytes, petal_error *error)
{
    pt_block *block = atomic_load_explicit(resident, memory_order_acquire);
    if (!block) {
        pt_mutex_lock(&table->load_mutex);
        petal_status status = PETAL_OK;
        block = atomic_load_explicit(resident, memory_order_relaxed);
        if (!block && (status = pt_table_read_block(table, handle, kind, PT_NO_SLOT, PT_INDEX_READS, &block,
                                                    error)) == PETAL_OK)
            keep_resident(table, resident, block);
        pt_mutex_unlock(&table->load_mutex);
        TRY(status);
    }
    *bytes = pt_block_bytes(block);
    return PETAL_OK;
}

void pt_table_cache_block(pt_table *table, pt_block *block, pt_block_kind kind)
{
    /* Relaxed, since only the table's last holder reads it. */
    atomic_store_explicit(&table->has_cached_blocks, true, memory_order_relaxed);
    pt_block_cache_insert(table->table_set->blocks, block, kind);
}

void pt_table_offer_index(pt_table *table, pt_frame_kind kind, pt_handle handle, petal_slice bytes)
{
    if (kind == PT_FRAME_LEAF && table->table_set->mapped)
        return; /* It will be searched in place. */
    pt_block *block = pt_block_new((pt_block_id){table->id.number, handle.offset}, (uint32_t)bytes.size);
    if (!block)
        return;
    pt_store_bytes(block->bytes, bytes);
    if (kind == PT_FRAME_TOP_INDEX) {
        keep_resident(table, &table->top_index, block);
        return;
    }
    pt_table_cache_block(table, block, PT_BLOCK_INDEX);
    pt_block_unref(block);
}

petal_status pt_table_top_index(pt_table *table, petal_slice *block, petal_error *error)
{
    return load_resident(table, &table->top_index, table->properties.top_index, PT_FRAME_TOP_INDEX, block,
                         error);
}

static petal_status index_ranges(pt_table *table, petal_slice bytes, petal_error *error)
{
    petal_status status = pt_range_tombstones_decode(bytes, &table->ranges, error);
    if (status == PETAL_OK)
        status = pt_range_tombstones_seal(&table->ranges, error);
    if (status != PETAL_OK)
        pt_range_tombstones_deinit(&table->ranges);
    pt_counter_add(&table->table_set->index_memory, pt_table_range_index_bytes(table));
    return pt_table_blame(table, status, PT_FRAME_RANGES, table->properties.ranges.offset, error);
}

petal_status pt_table_load_ranges(pt_table *table, petal_error *error)
{
    petal_slice bytes;
    TRY(load_resident(table, &table->range_block, table->properties.ranges, PT_FRAME_RANGES, &bytes, error));
    pt_mutex_lock(&table->load_mutex);
    const petal_status status =
        pt_range_tombstones_count(&table->ranges) ? PETAL_OK : index_ranges(table, bytes, error);
    pt_mutex_unlock(&table->load_mutex);
    return status;
}
