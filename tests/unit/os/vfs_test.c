/* What os/vfs.h promises, of the real VFS of each system. */
#include "os/mapping.h"
#include "os/small_file.h"
#include "support/test.h"

static pt_folder open_folder(void)
{
    pt_folder folder;
    EXPECT_OK(pt_folder_open(&folder, pt_vfs_system(), test_path("folder"), true, &error));
    return folder;
}

static pt_file open_file(const pt_folder *folder, pt_open_mode mode)
{
    pt_file file;
    EXPECT_OK(pt_file_open(&file, folder, "file", mode, &error));
    return file;
}

static void expect_bytes(const pt_file *file, const char *text)
{
    pt_buffer bytes = {0};
    EXPECT_OK(pt_file_read_all(file, 0, 100, &bytes, &error));
    EXPECT(bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0);
    pt_buffer_deinit(&bytes);
}

START_TEST(a_lock_belongs_to_one_open_and_bars_no_read_or_write)
{
    pt_folder folder = open_folder();
    pt_file one = open_file(&folder, PT_OPEN_UPDATE);
    pt_file other = open_file(&folder, PT_OPEN_UPDATE);
    for (int twice = 0; twice < 2; twice++)
        EXPECT_OK(pt_file_lock(&one, PT_LOCK_TRY_EXCLUSIVE, &error));
    EXPECT_STATUS(PETAL_BUSY, pt_file_lock(&other, PT_LOCK_TRY_SHARED, &error));
    EXPECT_OK(pt_file_write(&other, 0, petal_str("bytes"), &error));
    expect_bytes(&other, "bytes");

    for (int twice = 0; twice < 2; twice++)
        EXPECT_OK(pt_file_lock(&one, PT_LOCK_TRY_SHARED, &error));
    EXPECT_STATUS(PETAL_BUSY, pt_file_try_lock(&other, &error));
    EXPECT_OK(pt_file_lock(&other, PT_LOCK_SHARED, &error));
    EXPECT_OK(pt_file_lock(&one, PT_LOCK_RELEASE, &error));
    EXPECT_OK(pt_file_try_lock(&other, &error));
    pt_file_close(&other);
    EXPECT_OK(pt_file_try_lock(&one, &error));
    pt_file_close(&one);
    pt_folder_close(&folder);
}
END_TEST

START_TEST(a_test_of_a_byte_sees_the_others_and_keeps_its_own)
{
    pt_folder folder = open_folder();
    pt_file one = open_file(&folder, PT_OPEN_UPDATE);
    pt_file other = open_file(&folder, PT_OPEN_UPDATE);
    const uint64_t bytes[] = {0, 1, UINT64_C(1) << 62};
    for (size_t i = 0; i < 3; i++) {
        for (int twice = 0; twice < 2; twice++)
            EXPECT_OK(pt_file_lock_byte(&one, bytes[i], PT_BYTE_HOLD, &error));
        EXPECT_OK(pt_file_lock_byte(&one, bytes[i], PT_BYTE_TEST, &error));
        EXPECT_STATUS(PETAL_BUSY, pt_file_lock_byte(&other, bytes[i], PT_BYTE_TEST, &error));
        EXPECT_OK(pt_file_lock_byte(&other, bytes[(i + 1) % 3], PT_BYTE_TEST, &error));
        EXPECT_OK(pt_file_lock_byte(&other, bytes[i], PT_BYTE_HOLD, &error));
        EXPECT_STATUS(PETAL_BUSY, pt_file_lock_byte(&one, bytes[i], PT_BYTE_TEST, &error));
        EXPECT_OK(pt_file_lock_byte(&one, bytes[i], PT_BYTE_RELEASE, &error));
        EXPECT_OK(pt_file_lock_byte(&other, bytes[i], PT_BYTE_TEST, &error));
        EXPECT_OK(pt_file_lock_byte(&other, bytes[i], PT_BYTE_RELEASE, &error));
    }
    pt_file_close(&one);
    pt_file_close(&other);
    pt_folder_close(&folder);
}
END_TEST

static void count_name(void *count, const char *name)
{
    (void)name;
    ++*(size_t *)count;
}

START_TEST(a_deleted_file_frees_its_name_and_stays_readable)
{
    pt_folder folder = open_folder();
    EXPECT_OK(pt_folder_write(&folder, "file", petal_str("old"), &error));
    pt_file old = open_file(&folder, PT_OPEN_READ);
    pt_mapping mapping;
    EXPECT(pt_mapping_open(&mapping, &old, 1, 2, PT_MAP_READ));
    EXPECT_OK(pt_file_sync(&old, &error));
    EXPECT_OK(pt_folder_write(&folder, "file", petal_str("new"), &error));

    bool has_name = true;
    size_t names = 0;
    EXPECT_OK(pt_file_has_name(&old, &has_name, &error));
    EXPECT_OK(pt_folder_list(&folder, count_name, &names, &error));
    EXPECT(!has_name && names == 1);
    expect_bytes(&old, "old");
    pt_file_close(&old);
    EXPECT(memcmp(mapping.bytes, "ld", 2) == 0);
    pt_mapping_close(&mapping);

    EXPECT_OK(pt_folder_remove(&folder, "file", &error));
    EXPECT_OK(pt_folder_list(&folder, count_name, &names, &error));
    EXPECT_OK(pt_folder_sync(&folder, &error));
    EXPECT_OK(pt_folder_sync_parent(&folder, &error));
    pt_folder_close(&folder);
    EXPECT(pt_vfs_system()->remove_folder(pt_vfs_system(), PT_CURRENT_FOLDER, test_path("folder")) == 0);
}
END_TEST

TEST_SUITE(a_lock_belongs_to_one_open_and_bars_no_read_or_write,
           a_test_of_a_byte_sees_the_others_and_keeps_its_own,
           a_deleted_file_frees_its_name_and_stays_readable)
