#include "format/file_header.h"
#include "support/disk.h"
#include "support/test.h"

START_TEST(only_names_that_we_would_make_are_ours)
{
    pt_file_id id;
    EXPECT(pt_file_name_parse("000042.wal", &id) && id.kind == PT_FILE_WAL && id.number == 42);
    EXPECT(pt_file_name_parse("1234567.sst", &id) && id.kind == PT_FILE_TABLE && id.number == 1234567);
    const char *const foreign_files[] = {"42.sst",
                                         "0000042.sst",
                                         "000042.log",
                                         "000042.sst~",
                                         ".sst",
                                         "+00042.wal",
                                         "99999999999999999999.sst"};
    for (size_t i = 0; i < sizeof foreign_files / sizeof *foreign_files; i++)
        EXPECT(!pt_file_name_parse(foreign_files[i], &id));
}
END_TEST

START_TEST(a_file_is_ours_if_it_has_our_header_or_what_a_crash_leaves_of_it)
{
    const pt_file_id id = {PT_FILE_TABLE, 7, 42};
    uint8_t ours[PT_FILE_HEADER_SIZE];
    uint8_t theirs[PT_FILE_HEADER_SIZE];
    static const uint8_t zeros[100];
    pt_file_header_encode(id, ours);
    pt_file_header_encode((pt_file_id){PT_FILE_TABLE, 8, 42}, theirs);
    const petal_slice contents[] = {{ours, sizeof ours},     {ours, 11},  {ours, 0}, {zeros, sizeof zeros},
                                    {theirs, sizeof theirs}, {"notes", 5}};

    disk *d = disk_new(1);
    pt_folder folder;
    EXPECT_OK(pt_folder_open(&folder, disk_vfs(d), "db", true, &error));
    for (size_t i = 0; i < sizeof contents / sizeof *contents; i++) {
        bool is_ours = false;
        disk_put(d, "db/000042.sst", contents[i]);
        EXPECT_OK(pt_file_header_is_ours(&folder, id, &is_ours, &error));
        EXPECT(is_ours == (i < 4));
    }
    pt_folder_close(&folder);
    disk_free(d);
}
END_TEST

START_TEST(a_later_format_version_is_unsupported_and_not_damage)
{
    uint8_t bytes[PT_FILE_HEADER_SIZE];
    pt_file_id id = {PT_FILE_MANIFEST, 7, 0};
    pt_file_header_encode(id, bytes);
    bytes[24]++;
    EXPECT_STATUS(PETAL_CORRUPT, pt_file_header_decode(pt_slice(bytes, sizeof bytes), &id, &error));
    pt_store_u32(bytes + 28, (uint32_t)pt_hash(pt_slice(bytes, 28)));
    EXPECT_STATUS(PETAL_UNSUPPORTED, pt_file_header_decode(pt_slice(bytes, sizeof bytes), &id, &error));
}
END_TEST

TEST_SUITE(only_names_that_we_would_make_are_ours,
           a_file_is_ours_if_it_has_our_header_or_what_a_crash_leaves_of_it,
           a_later_format_version_is_unsupported_and_not_damage)
