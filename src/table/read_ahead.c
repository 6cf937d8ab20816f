#include "table/read_ahead.h"

#include "table/block.h"

pt_handle pt_read_ahead_avoid_values(petal_slice leaf_bytes, uint64_t file_size, pt_handle block,
                                     pt_handle part)
{
    uint64_t start = 0; /* Of a stretch of data blocks with nothing between them. */
    uint64_t end = 0;

    /* A failure here only ends the stretch early. The reader will meet it again, and report it. */
    pt_block_cursor leaf;
    pt_block_cursor_init(&leaf);
    petal_status status = pt_block_open(&leaf, leaf_bytes, NULL);
    for (status = status == PETAL_OK ? pt_block_first(&leaf, NULL) : status; status == PETAL_OK;
         status = pt_block_next(&leaf, NULL)) {
        pt_handle next;
        if (pt_handle_decode(leaf.entry.value, file_size, &next, NULL) != PETAL_OK ||
            (next.offset != end && next.offset > block.offset))
            break;
        start = next.offset == end ? start : next.offset;
        end = next.offset + next.size;
    }
    pt_block_cursor_deinit(&leaf);

    start = PT_MIN(PT_MAX(start, part.offset), block.offset);
    end = PT_MAX(PT_MIN(end, part.offset + part.size), block.offset + block.size);
    return (pt_handle){start, end - start};
}
