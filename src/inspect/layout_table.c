#include "inspect/layout_table.h"

#include "inspect/stats.h"

petal_status pt_layout_add_table(petal_layout *layout, const pt_table_metadata *metadata, petal_error *error)
{
    pt_properties properties;
    TRY(pt_properties_decode(metadata->properties, metadata->file_size, &properties, error));
    petal_table_stats table = pt_describe_table(metadata->number, metadata->file_size, &properties);
    table.level = (uint32_t)metadata->level;
    PT_ARRAY_PUSH(&layout->tables, petal_table_stats, &table);
    return pt_buffer_check(&layout->tables, error);
}

static petal_status describe_filter(petal_layout *layout, const petal_filter_layout **shown,
                                    petal_error *error)
{
    pt_filter filter;
    TRY(pt_filter_parse(layout->contents, &filter, error));
    petal_filter_layout *out = &layout->filter;
    *out = (petal_filter_layout){.seed = filter.seed, .kind = filter.kind};
    if (filter.kind == PETAL_FILTER_BLOOM) {
        out->bits = pt_slice(filter.bits, (size_t)filter.bloom.lines * PT_LINE_BYTES);
        out->lines = filter.bloom.lines;
        out->probes = filter.bloom.probes;
    } else {
        out->bits = pt_slice(filter.bits, pt_ribbon_offset(&filter.ribbon, filter.ribbon.groups));
        out->lines = (uint64_t)filter.ribbon.groups * PT_RIBBON_GROUP_ROWS;
        out->probes = filter.ribbon.columns;
    }
    for (size_t i = 0; i < out->bits.size; i += sizeof(uint64_t))
        out->set_bits += pt_count_ones(pt_load_u64(filter.bits + i));
    *shown = out;
    return PETAL_OK;
}

static petal_status describe_frame(petal_layout *layout, const pt_frame *frame, petal_error *error)
{
    petal_part *part = &layout->part;
    part->raw_size = frame->raw_size;
    part->compressed = frame->codec != PT_CODEC_NONE;
    TRY(pt_frame_scanner_unpack(&layout->scanner, frame, &layout->contents, error));
    switch (frame->kind) {
    case PT_FRAME_VALUE:
        part->kind = PETAL_PART_LARGE_VALUE;
        return PETAL_OK;
    case PT_FRAME_DATA:
        part->kind = PETAL_PART_DATA;
        return pt_block_open_data(&layout->block, layout->contents, NULL, layout->ingest_sequence, error);
    case PT_FRAME_LEAF:
    case PT_FRAME_TOP_INDEX:
        part->kind = frame->kind == PT_FRAME_LEAF ? PETAL_PART_INDEX_LEAF : PETAL_PART_TOP_INDEX;
        return pt_block_open(&layout->block, layout->contents, error);
    case PT_FRAME_FILTER:
        part->kind = PETAL_PART_FILTER;
        return describe_filter(layout, &part->filter, error);
    case PT_FRAME_SECOND_FILTER:
        part->kind = PETAL_PART_SECOND_FILTER;
        return describe_filter(layout, &part->second_filter, error);
    case PT_FRAME_KEY_HASHES:
        part->kind = PETAL_PART_KEY_HASHES;
        return PETAL_OK;
    case PT_FRAME_RANGES:
        part->kind = PETAL_PART_RANGE_DELETES;
        pt_buffer_clear(&layout->ranges.array);
        return pt_range_tombstones_decode(layout->contents, &layout->ranges, error);
    case PT_FRAME_PROPERTIES:
        part->kind = PETAL_PART_PROPERTIES;
        return pt_layout_add_table(
            layout, &(pt_table_metadata){layout->id.number, 0, layout->file.size, layout->contents}, error);
    default:
        part->kind = PETAL_PART_UNKNOWN;
        return PETAL_OK;
    }
}

petal_status pt_layout_table_part(petal_layout *layout, petal_error *error)
{
    if (layout->part.offset == 0)
        TRY(pt_frame_scanner_find_ingest_sequence(&layout->scanner, &layout->ingest_sequence, error));
    pt_extent extent;
    const petal_status status = pt_frame_scanner_next(&layout->scanner, &extent, error);
    if (status == PETAL_NOT_FOUND && !layout->ended) {
        layout->ended = true;
        return pt_error_set(error, PETAL_CORRUPT, "the file ends before its footer");
    }
    TRY(status);
    layout->part.size = extent.place.size;
    layout->ended = layout->scanner.offset == layout->file.size && extent.kind != PT_EXTENT_FRAME &&
                    extent.kind != PT_EXTENT_HEADER;
    if (extent.kind == PT_EXTENT_DAMAGE)
        return pt_error_set(error, PETAL_CORRUPT, "no checksum passes");
    if (extent.kind == PT_EXTENT_FRAME)
        return describe_frame(layout, &extent.frame, error);
    layout->part.kind = extent.kind == PT_EXTENT_HEADER ? PETAL_PART_LABEL : PETAL_PART_FOOTER;
    return PETAL_OK;
}

petal_status pt_layout_table_value(petal_layout *layout, petal_error *error)
{
    if (layout->part.kind != PETAL_PART_DATA || !layout->block.entry.large)
        return PETAL_OK;
    petal_slice value;
    const petal_status status =
        pt_frame_scanner_read_value(&layout->scanner, &layout->block.large, &value, error);
    if (status == PETAL_OK)
        layout->entry.value = value;
    return status == PETAL_CORRUPT ? PETAL_OK : status;
}

static petal_status range_entry(petal_layout *layout)
{
    if (layout->entries_given == pt_range_tombstones_count(&layout->ranges))
        return PETAL_NOT_FOUND;
    const pt_range_tombstone *range = pt_range_tombstones_get(&layout->ranges, (size_t)layout->entries_given);
    layout->entry = (petal_entry){.key = range->bounds.lower,
                                  .value = range->bounds.upper,
                                  .sequence = range->sequence,
                                  .kind = PETAL_ENTRY_DELETE_RANGE};
    return PETAL_OK;
}

petal_status pt_layout_table_entry(petal_layout *layout, petal_error *error)
{
    const petal_part_kind kind = layout->part.kind;
    if (kind == PETAL_PART_RANGE_DELETES)
        return range_entry(layout);
    if (kind != PETAL_PART_DATA && kind != PETAL_PART_INDEX_LEAF && kind != PETAL_PART_TOP_INDEX)
        return PETAL_NOT_FOUND;

    TRY(layout->entries_given ? pt_block_next(&layout->block, error) : pt_block_first(&layout->block, error));
    const pt_entry *entry = &layout->block.entry;
    if (kind == PETAL_PART_DATA) {
        layout->entry = pt_layout_entry_of(entry);
        if (entry->large) {
            layout->entry.value = pt_slice("", 0);
            layout->entry.block_offset = entry->large->frame.offset;
            layout->entry.block_size = entry->large->frame.size;
        }
        return PETAL_OK;
    }
    pt_handle handle;
    TRY(pt_handle_decode(entry->value, layout->file.size, &handle, error));
    layout->entry = (petal_entry){.key = entry->key,
                                  .block_offset = handle.offset,
                                  .block_size = handle.size,
                                  .kind = PETAL_ENTRY_INDEX};
    return PETAL_OK;
}
