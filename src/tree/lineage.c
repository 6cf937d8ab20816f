#include "tree/lineage.h"

#include "base/hash.h"
#include "base/slice.h"
#include "os/small_file.h"

#define SLOT_SIZE 24
#define FILE_LIMIT ((uint64_t)PT_LINEAGE_SLOTS * SLOT_SIZE)
#define SPARE_SLOTS 64

/* Ids and links have it set, so neither is 0, and a manifest's size does not depend on chance. */
#define TOP_BIT (UINT64_C(1) << 63)

static uint64_t link_to(const uint8_t *slot)
{
    return pt_hash(pt_slice(slot, SLOT_SIZE)) | TOP_BIT;
}

static uint64_t offset_of(uint64_t depth)
{
    return depth % PT_LINEAGE_SLOTS * SLOT_SIZE;
}

pt_lineage pt_lineage_new(const pt_vfs *vfs)
{
    return (pt_lineage){.id = vfs->random(vfs) | TOP_BIT};
}

petal_status pt_lineage_extend(const pt_folder *folder, pt_lineage *lineage, uint64_t sequence,
                               petal_error *error)
{
    const pt_lineage last = pt_lineage_at(*lineage, sequence);
    *lineage = pt_lineage_new(folder->vfs);
    if (last.id == 0)
        return PETAL_OK;
    lineage->start = sequence;
    lineage->depth = last.depth;
    lineage->link = last.link;
    if (last.start >= sequence)
        return PETAL_OK; /* None of its writes is here, so the new record takes its place. */

    uint8_t slot[SLOT_SIZE];
    pt_store_u64(slot, last.id);
    pt_store_u64(slot + 8, last.start);
    pt_store_u64(slot + 16, last.link);
    lineage->depth++;
    lineage->link = link_to(slot);
    return pt_folder_overwrite(folder, PT_LINEAGE_NAME, offset_of(last.depth), pt_slice(slot, sizeof slot),
                               error);
}

petal_status pt_lineage_keep_room(const pt_folder *folder, pt_lineage newest, petal_error *error)
{
    const uint64_t slots = (newest.depth / SPARE_SLOTS + 2) * SPARE_SLOTS;
    return pt_folder_keep_room(folder, PT_LINEAGE_NAME, PT_MIN(slots, PT_LINEAGE_SLOTS) * SLOT_SIZE, error);
}

petal_status pt_lineage_read(const pt_folder *folder, pt_lineage newest, pt_buffer *slots, petal_error *error)
{
    const petal_status status =
        newest.depth ? pt_folder_read_all(folder, PT_LINEAGE_NAME, FILE_LIMIT, slots, error) : PETAL_OK;
    slots->size = (size_t)PT_MIN(slots->size, PT_MIN(newest.depth, PT_LINEAGE_SLOTS) * SLOT_SIZE);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

pt_lineage pt_lineage_find(pt_lineage newest, petal_slice slots, uint64_t sequence)
{
    pt_lineage record = newest;
    while (record.start >= sequence) {
        if (record.depth == 0 || offset_of(record.depth - 1) + SLOT_SIZE > slots.size)
            return (pt_lineage){0};
        const uint8_t *slot = (const uint8_t *)slots.data + offset_of(record.depth - 1);
        if (link_to(slot) != record.link)
            return (pt_lineage){0};
        record = (pt_lineage){.id = pt_load_u64(slot),
                              .start = pt_load_u64(slot + 8),
                              .depth = record.depth - 1,
                              .link = pt_load_u64(slot + 16)};
    }
    return record;
}
