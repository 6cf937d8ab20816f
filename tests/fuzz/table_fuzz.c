/* A table's frames, between its file header and its footer. They get good checksums, and the table joins a
 * real store as its newest, listed with whatever properties it claims. */
#include "fuzz/samples.h"

#include "tree/manifest.h"

#include <stdio.h>

#define TABLE_NUMBER 500

/* Returns the payload of the last frame, which should be the properties. */
static petal_slice seal(pt_buffer *file, pt_file_id id, petal_slice frames)
{
    EXPECT(
        pt_buffer_reserve(file, PT_FILE_HEADER_SIZE + frames.size + PT_FOOTER_SIZE + PT_FRAME_HEADER_SIZE));
    pt_file_header_encode(id, file->data);
    file->size = (size_t)(pt_store_bytes(file->data + PT_FILE_HEADER_SIZE, frames) - file->data);
    pt_handle last = {PT_FILE_HEADER_SIZE, 0};
    for (size_t at = PT_FILE_HEADER_SIZE; file->size - at >= PT_FRAME_OVERHEAD; at += (size_t)last.size) {
        if (pt_frame_claimed_size(file->data + at) > file->size - at)
            break;
        last = (pt_handle){at, pt_frame_claimed_size(file->data + at)};
        const petal_slice checked = pt_slice(file->data + at, (size_t)last.size - 8);
        pt_store_u64(file->data + at + checked.size, pt_hash_seeded(checked, pt_checksum_seed(id, at)));
    }
    pt_footer_encode(file, id, last);
    return pt_slice(file->data + last.offset + PT_FRAME_HEADER_SIZE,
                    last.size ? (size_t)last.size - PT_FRAME_OVERHEAD : 0);
}

static petal_status relist(pt_manifest *manifest, const pt_folder *folder, const pt_table_metadata *listing)
{
    PT_ARRAY_PUSH(&manifest->tables, pt_table_metadata, listing);
    manifest->state.next_number = TABLE_NUMBER + 1;
    manifest->sequence = 1 << 20;
    pt_table_set table_set = {0};
    pt_version *version = NULL;
    EXPECT_OK(pt_table_set_init(&table_set, folder, manifest->state.store_id,
                                PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), &error));
    const petal_status status = pt_manifest_open_version(manifest, &table_set, NULL, &version, NULL);
    if (status == PETAL_OK) {
        EXPECT_OK(pt_manifest_prepare(folder, &manifest->state, version, &error));
        EXPECT_OK(pt_manifest_commit(folder, &error));
    }
    pt_version_unref(version);
    pt_table_set_deinit(&table_set);
    return status;
}

static petal_status add_table(disk *d, petal_slice frames)
{
    pt_folder folder;
    pt_manifest manifest;
    EXPECT_OK(pt_folder_open(&folder, disk_vfs(d), STORE_PATH, false, &error));
    EXPECT_OK(pt_manifest_read(&folder, PT_MANIFEST_NAME, &manifest, &error));
    const pt_file_id id = {PT_FILE_TABLE, manifest.state.store_id, TABLE_NUMBER};
    pt_buffer file = {0};
    const petal_slice properties = seal(&file, id, frames);
    disk_path path;
    (void)snprintf(path.text, sizeof path.text, STORE_PATH "/%s", pt_file_name(id).text);
    disk_put(d, path.text, pt_buffer_slice(&file));
    const petal_status status =
        relist(&manifest, &folder, &(pt_table_metadata){TABLE_NUMBER, 0, file.size, properties});
    pt_buffer_deinit(&file);
    pt_manifest_deinit(&manifest);
    pt_folder_close(&folder);
    return status;
}

bool fuzz_one(petal_slice input)
{
    disk *d = fuzz_fixed_store();
    if (fuzz_accepted(add_table(d, input)))
        return fuzz_use_store(d, false);
    disk_free(d);
    return false;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    store s = fuzz_sample_store(random);
    const disk_path table = store_file(&s, ".sst", test_below(random, store_count_files(&s, ".sst")));
    const petal_slice file = disk_get(s.disk, table.text);
    pt_buffer_append(out, pt_slice((const uint8_t *)file.data + PT_FILE_HEADER_SIZE,
                                   file.size - PT_FILE_HEADER_SIZE - PT_FOOTER_SIZE));
    store_free(&s);
}
