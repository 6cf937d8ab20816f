#include "format/file_header.h"
#include "support/disk.h"
#include "support/test.h"

START_TEST(only_names_that_we_would_make_are_ours)
{
    pt_label label;
    EXPECT(pt_label_parse_name("000042.wal", &label) && label.kind == PT_FILE_LOG && label.number == 42);
    EXPECT(pt_label_parse_name("1234567.sst", &label) && label.kind == PT_FILE_TABLE &&
           label.number == 1234567);
    const char *const strangers[] = {"42.sst",
                                     "0000042.sst",
                                     "000042.log",
                                     "000042.sst~",
                                     ".sst",
                                     "+00042.wal",
                                     "99999999999999999999.sst"};
    for (size_t i = 0; i < sizeof strangers / sizeof *strangers; i++)
        EXPECT(!pt_label_parse_name(strangers[i], &label));
}
END_TEST

START_TEST(a_file_is_ours_if_it_has_our_label_or_what_a_crash_leaves_of_it)
{
    const pt_label label = {PT_FILE_TABLE, 7, 42};
    uint8_t ours[PT_LABEL_SIZE];
    uint8_t theirs[PT_LABEL_SIZE];
    static const uint8_t zeros[100];
    pt_label_encode(label, ours);
    pt_label_encode((pt_label){PT_FILE_TABLE, 8, 42}, theirs);
    const petal_slice contents[] = {{ours, sizeof ours},     {ours, 11},  {ours, 0}, {zeros, sizeof zeros},
                                    {theirs, sizeof theirs}, {"notes", 5}};

    disk *d = disk_new(1);
    pt_folder folder;
    EXPECT_OK(pt_folder_open(&folder, disk_system(d), "db", true, &error));
    for (size_t i = 0; i < sizeof contents / sizeof *contents; i++) {
        bool is_ours = false;
        disk_put(d, "db/000042.sst", contents[i]);
        EXPECT_OK(pt_label_is_ours(&folder, label, &is_ours, &error));
        EXPECT(is_ours == (i < 4));
    }
    pt_folder_close(&folder);
    disk_free(d);
}
END_TEST

START_TEST(a_later_format_version_is_unsupported_and_not_damage)
{
    uint8_t bytes[PT_LABEL_SIZE];
    pt_label label = {PT_FILE_MANIFEST, 7, 0};
    pt_label_encode(label, bytes);
    bytes[24]++;
    EXPECT_STATUS(PETAL_CORRUPT, pt_label_decode(pt_slice(bytes, sizeof bytes), &label, &error));
    pt_store_u32(bytes + 28, (uint32_t)pt_hash(pt_slice(bytes, 28)));
    EXPECT_STATUS(PETAL_UNSUPPORTED, pt_label_decode(pt_slice(bytes, sizeof bytes), &label, &error));
}
END_TEST

TEST_SUITE(only_names_that_we_would_make_are_ours,
           a_file_is_ours_if_it_has_our_label_or_what_a_crash_leaves_of_it,
           a_later_format_version_is_unsupported_and_not_damage)
