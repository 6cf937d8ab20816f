#include "wal/mapped_tail.h"

#include "base/alloc.h"
#include "base/slice.h"

/* The file doubles at first, so that a WAL of few records stays small. */
#define LEAST_GROWTH ((uint64_t)512)
#define MOST_GROWTH ((uint64_t)256 << 10)
#define LARGE_RECORD ((size_t)8 << 10)
#define ZEROS_AT_ONCE ((size_t)64 << 10)

/* How many zeros follow the first `size` bytes. */
static size_t room_after(const pt_mapped_tail *tail, uint64_t size)
{
    const uint64_t end = tail->mapping.offset + tail->mapping.size;
    return end > size ? (size_t)(end - size) : 0;
}

static petal_status append_zeros(const pt_file *file, size_t count, petal_error *error)
{
    const size_t most = PT_MIN(count, ZEROS_AT_ONCE);
    uint8_t *zeros = pt_alloc_zeroed(most, 1);
    petal_status status = zeros ? PETAL_OK : pt_error_no_memory(error);
    for (; status == PETAL_OK && count > 0; count -= PT_MIN(count, most))
        status = pt_file_append(file, pt_slice(zeros, PT_MIN(count, most)), error);
    pt_free(zeros);
    return status;
}

/* Makes room for `wanted` bytes after the first `size`, unless the system will not map them. */
static petal_status grow(pt_mapped_tail *tail, const pt_file *file, uint64_t size, size_t wanted,
                         petal_error *error)
{
    PT_ASSERT(size > 0 && wanted > room_after(tail, size));
    uint64_t step = LEAST_GROWTH;
    while (step < PT_MIN(size, MOST_GROWTH))
        step *= 2;
    const uint64_t old_end = size + room_after(tail, size);
    const uint64_t new_end = (size + wanted + step - 1) / step * step;

    /* Map first: zeros that could not be mapped would lie in the way of appending. */
    pt_mapping larger;
    tail->enabled = pt_mapping_open(&larger, file, size, new_end - size, PT_MAP_WRITE);
    if (!tail->enabled)
        return PETAL_OK;
    pt_mapping_close(&tail->mapping);
    tail->mapping = larger;
    TRY(append_zeros(file, (size_t)(new_end - old_end), error));
    return pt_mapping_populate(&tail->mapping, file, error);
}

petal_status pt_mapped_tail_append(pt_mapped_tail *tail, const pt_file *file, uint64_t size,
                                   petal_slice bytes, petal_error *error)
{
    /* The first record is appended, so that no reader finds zeros in place of the file header. */
    if (bytes.size > room_after(tail, size) && tail->enabled && size > 0 && bytes.size < LARGE_RECORD)
        TRY(grow(tail, file, size, bytes.size, error));

    const size_t stored = PT_MIN(bytes.size, room_after(tail, size));
    if (stored > 0)
        pt_mapping_store(&tail->mapping, size, pt_slice(bytes.data, stored));
    if (stored == bytes.size)
        return PETAL_OK;
    return pt_file_append(file, pt_slice((const uint8_t *)bytes.data + stored, bytes.size - stored), error);
}

void pt_mapped_tail_close(pt_mapped_tail *tail)
{
    pt_mapping_close(&tail->mapping);
}
