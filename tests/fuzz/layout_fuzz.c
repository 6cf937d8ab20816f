/* A table's frames, through the layout reader. Each that fits gets a good checksum. */
#include "fuzz/samples.h"

#include "table/frame.h"
#include "unit/inspect/layout_walk.h"

#define PATH "000007.sst"

bool fuzz_one(petal_slice input)
{
    const pt_file_id id = {PT_FILE_TABLE, 1, 7};
    pt_buffer file = {0};
    EXPECT(pt_buffer_reserve(&file, PT_FILE_HEADER_SIZE + input.size));
    pt_file_header_encode(id, file.data);
    file.size = PT_FILE_HEADER_SIZE;
    pt_buffer_append(&file, input);
    pt_handle last = {PT_FILE_HEADER_SIZE, 0};
    for (size_t at = PT_FILE_HEADER_SIZE;
         file.size - at >= PT_FRAME_OVERHEAD && pt_frame_claimed_size(file.data + at) <= file.size - at;
         at += (size_t)last.size) {
        last = (pt_handle){at, pt_frame_claimed_size(file.data + at)};
        const size_t end = at + (size_t)last.size - sizeof(uint64_t);
        pt_store_u64(file.data + end,
                     pt_hash_seeded(pt_slice(file.data + at, end - at), pt_checksum_seed(id, at)));
    }
    pt_footer_encode(&file, id, last);

    disk *d = disk_new(1);
    disk_put(d, PATH, pt_buffer_slice(&file));
    walked seen;
    const petal_status status = walk_file(d, PATH, &seen, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_UNSUPPORTED);
    disk_free(d);
    pt_buffer_deinit(&file);
    return status == PETAL_OK && seen.unreadable_parts == 0;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    store s = fuzz_sample_store(random);
    const size_t which = test_below(random, store_count_files(&s, ".sst"));
    const petal_slice file = disk_get(s.disk, store_file(&s, ".sst", which).text);
    const size_t frames = file.size - PT_FILE_HEADER_SIZE - PT_FOOTER_SIZE;
    pt_buffer_append(out, pt_slice((const uint8_t *)file.data + PT_FILE_HEADER_SIZE, frames));
    store_free(&s);
}
