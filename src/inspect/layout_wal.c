#include "inspect/layout_wal.h"

#include "entry/batch.h"
#include "entry/log_position.h"

/* After the last record come torn bytes, or zeros, or the one and then the other. */
static petal_status tail_part(petal_layout *layout, petal_error *error)
{
    petal_part *part = &layout->part;
    uint64_t zeros = 0;
    TRY(pt_wal_find_zero_tail(&layout->wal, &zeros, error));
    if (zeros > part->offset) {
        part->kind = PETAL_PART_TORN_TAIL;
        part->size = zeros - part->offset;
        part->problem = petal_str("no whole record");
    } else {
        part->kind = PETAL_PART_UNUSED;
        part->size = layout->file.size - part->offset;
    }
    return PETAL_OK;
}

petal_status pt_layout_wal_part(petal_layout *layout, petal_error *error)
{
    petal_part *part = &layout->part;
    if (part->offset >= layout->file.size)
        return PETAL_NOT_FOUND;
    if (part->offset == 0 && layout->header_is_sound) {
        part->size = PT_FILE_HEADER_SIZE;
        return PETAL_OK;
    }

    pt_wal_record record;
    layout->wal.offset = PT_MAX(part->offset, PT_FILE_HEADER_SIZE);
    const petal_status status = pt_wal_read(&layout->wal, &record, error);
    if (status == PETAL_NOT_FOUND)
        return tail_part(layout, error);
    TRY(status);
    if (record.offset > part->offset) { /* The next call finds that record again. */
        part->size = record.offset - part->offset;
        return pt_error_set(error, PETAL_CORRUPT, "no checksum passes");
    }

    part->kind = PETAL_PART_RECORD;
    part->size = PT_WAL_HEADER_SIZE + record.batch.size;
    part->raw_size = record.batch.size;
    part->sequence = record.sequence;
    part->synced_sequence = record.synced_sequence;
    layout->contents = record.batch;
    uint64_t count = 0;
    TRY(pt_batch_check(record.batch, &count, error));
    pt_entry entry;
    for (pt_reader reader = pt_reader_over(record.batch); pt_batch_next(&reader, &entry);) {
        if (entry.kind == PT_LOG_POSITION) {
            part->has_position = true;
            part->position = pt_log_position_decode(&entry);
        }
    }
    return PETAL_OK;
}

petal_status pt_layout_wal_entry(petal_layout *layout)
{
    if (layout->entries_given == 0)
        layout->batch = pt_reader_over(layout->contents);
    pt_entry entry;
    if (layout->part.kind != PETAL_PART_RECORD || !pt_batch_next(&layout->batch, &entry) ||
        entry.kind == PT_LOG_POSITION)
        return PETAL_NOT_FOUND;
    entry.sequence = layout->part.sequence + layout->entries_given;
    layout->entry = pt_layout_entry_of(&entry);
    return PETAL_OK;
}
