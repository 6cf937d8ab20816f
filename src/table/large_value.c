#include "table/large_value.h"

static petal_status fetch(const pt_large_value *value, pt_read_mode mode, unsigned slot, pt_block **block,
                          petal_error *error)
{
    pt_table *table = value->table;
    const pt_handle frame = value->frame;
    if (!pt_handle_fits(frame, table->file_size))
        return pt_error_set(error, PETAL_CORRUPT, "%s/%s: a large value's handle points outside the file",
                            table->table_set->folder->path, pt_table_name(table));
    if (mode == PT_READ_COMPACTION)
        return pt_table_read_block(table, frame, PT_FRAME_VALUE, slot, PT_COMPACTION_READS, block, error);

    bool wanted = false;
    if (mode == PT_READ_CACHED)
        *block = pt_block_cache_get(table->table_set->blocks, (pt_block_id){table->id.number, frame.offset},
                                    false, &wanted);
    if (*block) {
        pt_counts_add(&table->counts, slot, PT_CACHE_HITS, 1);
        return PETAL_OK;
    }
    const pt_mapped_table *mapped = pt_table_mapped(table);
    if (mapped) {
        const uint8_t *bytes = pt_table_read_mapped(table, mapped, frame, slot, PT_BLOCK_READS);
        TRY(pt_table_unpack(table, frame, PT_FRAME_VALUE, bytes, block, error));
    } else {
        TRY(pt_table_read_block(table, frame, PT_FRAME_VALUE, slot, PT_BLOCK_READS, block, error));
    }
    pt_counts_add(&table->counts, slot, PT_VALUE_READS, 1);
    pt_counts_add(&table->counts, slot, PT_VALUE_BYTES, frame.size);
    if (wanted)
        pt_table_cache_block(table, *block, PT_BLOCK_DATA);
    return PETAL_OK;
}

petal_status pt_large_value_read(const pt_large_value *value, pt_read_mode mode, unsigned slot,
                                 pt_block **block, petal_error *error)
{
    pt_block_unref(*block);
    *block = NULL;
    TRY(fetch(value, mode, slot, block, error));
    if (pt_block_bytes(*block).size == value->size)
        return PETAL_OK;
    return pt_table_blame(value->table, pt_error_set(error, PETAL_CORRUPT, "its handle gives another size"),
                          PT_FRAME_VALUE, value->frame.offset, error);
}
