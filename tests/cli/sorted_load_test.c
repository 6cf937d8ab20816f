/* load --sorted gives what a plain load gives, through one ingest. */
#include "cli/buffer.h"
#include "cli/harness.h"

START_TEST(it_stores_what_a_plain_load_does_and_writes_each_byte_once)
{
    buffer text = {0};
    buffer_printf(&text, "key,value\n");
    for (unsigned i = 0; i < 6000; i++) /* Repeats, and one series of them that is longer than a batch. */
        buffer_printf(&text, "k%05u,row %u\n", i < 4000 ? i * 2 / 3 : i < 5000 ? 4000 : i, i);
    write_file("rows.csv", buffer_slice(&text));
    buffer_deinit(&text);

    for (int keep_first = 0; keep_first < 2; keep_first++) {
        const char *dumps[2];
        double repeats[2];
        for (int sorted = 0; sorted < 2; sorted++) {
            const char *db = text_of("db%d%d", keep_first, sorted);
            EXPECT_EXIT(PETAL("put", db, "k00100", "was there", "--memtable-size=8KiB"), 0);
            const char *summary =
                EXPECT_EXIT(PETAL("load", db, "rows.csv", "--json", sorted ? "--sorted" : "--sync",
                                  keep_first ? "--if-absent" : "--no-threads"),
                            0)
                    ->out;
            EXPECT(json_number_at(summary, "rows") == 6000);
            repeats[sorted] = json_number_at(summary, "repeated_keys");
            dumps[sorted] = EXPECT_EXIT(PETAL("dump", db), 0)->out;
        }
        EXPECT(strcmp(dumps[0], dumps[1]) == 0 && repeats[0] == repeats[1] && repeats[0] > 2000);
    }
    EXPECT_EXIT(PETAL("put", "new", "k00100", "was there"), 0);
    EXPECT_EXIT(PETAL("load", "new", "rows.csv", "--sorted"), 0);
    EXPECT_PRINTS(PETAL("inspect", file_like("new/*.sst", 1)), "#2 for every entry, from an ingest");
}
END_TEST

START_TEST(a_key_out_of_order_stores_nothing_or_is_skipped)
{
    write_text("one.txt", "ant\nbee\n");
    write_text("two.txt", "cat\nCow\ndog\n");
    EXPECT_FAILURE(PETAL("load", "db", "one.txt", "two.txt", "--sorted", "--check"), 2, "two.txt: line 2");
    EXPECT_FAILURE(PETAL("load", "db", "one.txt", "two.txt", "--sorted"), 2,
                   "the key \"Cow\" sorts before \"cat\", which came earlier; sort by bytes");
    EXPECT_FAILURE(PETAL_FED("b\na\n", "load", "db", "-", "--sorted"), 2, "0 rows were stored");
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "0\n");
    EXPECT(count_files("db/*.sst") == 0);

    EXPECT_NOTE(PETAL("load", "db", "one.txt", "two.txt", "--sorted", "--skip-bad"),
                "skipped 1 row out of order");
    EXPECT_OUTPUT(PETAL("scan", "db", "--keys-only"), "ant\nbee\ncat\ndog\n");
}
END_TEST

CLI_SUITE(it_stores_what_a_plain_load_does_and_writes_each_byte_once,
          a_key_out_of_order_stores_nothing_or_is_skipped)
