/* Compressed files, and several files at once, through each verb that reads them. */
#include "cli/buffer.h"
#include "cli/harness.h"
#include "input/decompressor.h"

#include <stdio.h>

#define ROWS 40000 /* Enough for several reads. */

static const struct {
    const char *program, *suffix;
} compressors[] = {{"gzip", "gz"}, {"zstd", "zst"}, {"xz", "xz"}, {"bzip2", "bz2"}, {"lz4", "lz4"}};

static void write_table(const char *path)
{
    buffer text = {0};
    buffer_printf(&text, "id;n\n");
    uint64_t random = 1;
    for (int i = 0; i < ROWS; i++)
        buffer_printf(&text, "k%05d;%llu\n", i, (unsigned long long)test_below(&random, 1000000000));
    write_file(path, buffer_slice(&text));
    buffer_deinit(&text);
}

/* Returns the archive's name, or NULL if the program or its library is not installed. */
static const char *compress(size_t which, const char *path)
{
    const char *program = compressors[which].program;
    const outcome *run = PETAL_WITH((.program = program, .input = read_file(path)), "-c", "-1");
    if (run->status == 127 || !strstr(PETAL_UNPACKS, program)) {
        test_skip(text_of("%s or its library is not installed", program));
        return NULL;
    }
    const char *archive = text_of("%s.%s", path, compressors[which].suffix);
    write_file(archive, slice_of(EXPECT_EXIT(run, 0)->out, run->out_size));
    return archive;
}

START_TEST(every_common_compression_is_read_whole)
{
    write_table("t.csv");
    EXPECT_EXIT(PETAL("load", "plain", "t.csv"), 0);
    const char *expected = PETAL("scan", "plain")->out;
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        const char *archive = compress(i, "t.csv");
        if (!archive)
            continue;
        const char *db = compressors[i].program;
        EXPECT_PRINTS(PETAL("load", db, archive), text_of("CSV, split at \";\", compressed with %s\n", db));
        EXPECT_OUTPUT(PETAL("scan", db), expected);
        /* A pipe has no name, so only the first bytes can tell. */
        EXPECT_PRINTS(
            PETAL_WITH((.input = read_file(archive)), "load", "none", "-", "--format=csv", "--check"),
            "checked  40,000 rows");
    }
}
END_TEST

START_TEST(an_archive_that_is_cut_off_stores_nothing)
{
    write_table("t.csv");
    write_text("good.csv", "id,n\na,1\n");
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        const char *archive = compress(i, "t.csv");
        if (!archive)
            continue;
        const petal_slice whole = read_file(archive);
        const size_t sizes[] = {12, whole.size * 2 / 3, whole.size - 1};
        for (size_t cut = 0; cut < COUNT_OF(sizes); cut++) {
            write_file(archive, slice_of(whole.data, sizes[cut]));
            EXPECT_FAILURE(PETAL("load", "db", "good.csv", archive, cut == 1 ? "--skip-bad" : "--"), 2,
                           text_of("%s is cut off or damaged: its %s data", archive, compressors[i].program));
            EXPECT(!file_exists("db"));
        }
        EXPECT_EXIT(PETAL("bloom", "new", "f", "--items", "1000", "--force"), 0);
        const petal_slice empty = read_file("f");
        EXPECT_FAILURE(PETAL("bloom", "add", "f", "--file", archive, "--skip-bad"), 2, "cut off");
        EXPECT(slice_equal(read_file("f"), empty));
    }
}
END_TEST

START_TEST(every_stream_of_an_archive_is_read_and_checked)
{
    write_table("t.csv");
    write_text("more", "later;1\n");
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        const char *archive = compress(i, "t.csv");
        if (!archive)
            continue;
        buffer both = {0};
        buffer_append(&both, read_file(archive));
        const size_t second = both.size;
        buffer_append(&both, read_file(compress(i, "more")));
        write_file(archive, buffer_slice(&both));
        /* No program is started. */
        EXPECT_PRINTS(PETAL_WITH((.environment = "PATH=none"), "load", "db", archive, "--check"),
                      "40,001 rows");

        both.data[second + 1] ^= 0x40;
        write_file(archive, buffer_slice(&both));
        EXPECT_FAILURE(PETAL("load", "db", archive, "--skip-bad"), 2, "cut off or damaged");
        memset(both.data + second, 0, both.size - second);
        write_file(archive, slice_of(both.data, second + 12));
        EXPECT_FAILURE(PETAL("load", "db", archive), 2, "cut off or damaged");
        write_file(archive, slice_of(both.data, second + 1));
        EXPECT_FAILURE(PETAL("load", "db", archive), 2, "cut off or damaged");
        EXPECT(!file_exists("db"));
        buffer_deinit(&both);
    }
}
END_TEST

START_TEST(zstd_with_its_longest_window_is_read)
{
    SKIP_UNLESS(strstr(PETAL_UNPACKS, "zstd"), "this build has no zstd");
    const outcome *run = PETAL_WITH((.program = "zstd", .input = petal_str("a\nb\n")), "-c", "--long=31");
    SKIP_UNLESS(run->status == 0 && sizeof(void *) == 8, "zstd is not installed, or memory is 32-bit");
    write_file("keys.zst", slice_of(run->out, run->out_size));
    EXPECT_PRINTS(PETAL("load", "db", "keys.zst"), "stored   2 rows");
}
END_TEST

START_TEST(a_compression_whose_library_is_not_in_the_build_is_named)
{
    decompressor *none = NULL;
    petal_error error;
    EXPECT(decompressor_new("brotli", "t.br", &none, &error) == PETAL_UNSUPPORTED && !none);
    EXPECT(strstr(error.message, "t.br is compressed with brotli, and Petal was built without that library"));
}
END_TEST

START_TEST(the_first_bytes_decide_and_the_name_reaches_no_shell)
{
    write_text("plain.gz", "BZh9 is a key\n");
    EXPECT_PRINTS(PETAL("load", "db", "plain.gz"), "format   one key a line\n");
    write_file("list", slice_of("\xff\xfeo\0n\0e\0\n\0", 10));
    const char *archive = compress(0, "list");
    SKIP_UNLESS(archive, "gzip or zlib is not installed");
    write_file("-$(touch x); 'a b'.txt", read_file(archive));
    EXPECT_PRINTS(PETAL("load", "db", "--", "-$(touch x); 'a b'.txt"), "in UTF-16LE, compressed with gzip");
    EXPECT_OUTPUT(PETAL("scan", "db", "--keys-only"), "BZh9 is a key\none\n");
    EXPECT(!file_exists("x"));
    EXPECT_FAILURE(PETAL("load", "db", compress(0, archive)), 2, "compressed twice");
}
END_TEST

START_TEST(several_files_are_read_in_turn_each_with_its_own_header)
{
    write_text("a.csv", "id,n\nx,1\ny,2\n");
    write_text("b.csv.1", "n;id\n3;y\n\n4;z\n");
    const outcome *run = PETAL("load", "db", "a.csv", "b.csv.1", "--key", "id", "--json");
    const char *json = EXPECT_EXIT(run, 0)->out;
    EXPECT(json_number_at(json, "rows") == 4 && json_number_at(json, "new_keys") == 3);
    EXPECT(json_number_at(json, "empty_rows") == 1 && json_number_at(json, "files.rows") == 2);
    EXPECT_OUTPUT(PETAL("scan", "db"), "x\t1\ny\t3\nz\t4\n");
    EXPECT_PRINTS(PETAL_FED("id,n\nw,5\n", "load", "db", "a.csv", "-", "--format=csv"), "file     -\n");
    EXPECT_OUTPUT(PETAL("get", "db", "w"), "5\n");

    write_text("bad.csv", "id,n\nx,1\nx,1,1\n");
    EXPECT_FAILURE(PETAL("load", "new", "a.csv", "bad.csv"), 2, "bad.csv, line 3");
    EXPECT_FAILURE(PETAL("load", "new", "a.csv", "missing.csv"), 2, "cannot open missing.csv");
    EXPECT_FAILURE(PETAL("load", "new", "-", "-"), 2, "only once");
    EXPECT(!file_exists("new"));

    EXPECT_EXIT(PETAL("bloom", "new", "f", "--items", "1000"), 0);
    EXPECT_PRINTS(PETAL("bloom", "add", "f", "-f", "a.csv", "-f", "b.csv.1", "--key", "id"),
                  "4 items, 3 new");
    write_text("c.csv", "id,n\ny,7\nv,8\n");
    EXPECT_OUTPUT(PETAL("bloom", "dedupe", "a.csv", "c.csv", "--items", "1000"), "id,n\nx,1\ny,2\nv,8\n");
    EXPECT_FAILURE(PETAL("bloom", "dedupe", "a.csv", "b.csv.1", "--items", "1000"), 2, "another header");
}
END_TEST

CLI_SUITE(every_common_compression_is_read_whole, an_archive_that_is_cut_off_stores_nothing,
          every_stream_of_an_archive_is_read_and_checked, zstd_with_its_longest_window_is_read,
          a_compression_whose_library_is_not_in_the_build_is_named,
          the_first_bytes_decide_and_the_name_reaches_no_shell,
          several_files_are_read_in_turn_each_with_its_own_header)
