/* A manifest's fields, put in place of those of a real store. */
#include "fuzz/samples.h"

#include "format/features.h"
#include "format/file_header.h"
#include "format/tagged.h"

#define MANIFEST_PATH STORE_PATH "/" PT_MANIFEST_NAME
#define CHECKSUM_SIZE 8

bool fuzz_one(petal_slice input)
{
    disk *d = fuzz_fixed_store();
    const petal_slice old = disk_get(d, MANIFEST_PATH);
    pt_file_id id;
    EXPECT_OK(pt_file_header_decode(old, &id, &error));
    pt_buffer file = {0};
    pt_buffer_append(&file, pt_slice(old.data, PT_FILE_HEADER_SIZE));
    pt_buffer_append(&file, input);
    pt_buffer_append_u64(&file, pt_hash_seeded(input, pt_checksum_seed(id, PT_FILE_HEADER_SIZE)));
    disk_put(d, MANIFEST_PATH, pt_buffer_slice(&file));
    pt_buffer_deinit(&file);
    return fuzz_use_store(d, false);
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    disk *d = fuzz_fixed_store();
    const petal_slice file = disk_get(d, MANIFEST_PATH);
    pt_buffer_append(out, pt_slice((const uint8_t *)file.data + PT_FILE_HEADER_SIZE,
                                   file.size - PT_FILE_HEADER_SIZE - CHECKSUM_SIZE));
    pt_tagged_append(out, PT_OPTIONAL_TAG(50 + (unsigned)test_below(random, 50)),
                     petal_str("of a later release"));
    if (test_below(random, 3) == 0) { /* A replica's feature bit, and then its position. */
        pt_tagged_append(out, PT_REQUIRED_TAG(7), pt_slice(&(uint8_t){PT_FEATURE_REPLICA}, 1));
        for (unsigned id = 14; id <= 17; id++)
            pt_tagged_append(out, PT_REQUIRED_TAG(id),
                             pt_slice(&(uint8_t){(uint8_t)test_below(random, 128)}, 1));
    }
    disk_free(d);
}
