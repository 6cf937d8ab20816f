/* load and dump. reader_test.c has the ways in which files are saved. */
#include "cli/buffer.h"
#include "cli/harness.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORD_LIST "/usr/share/dict/american-english-huge"

START_TEST(load_says_how_it_read_the_file)
{
    write_text("staff.csv", "Staff;;\n;;\nId;Name;Pay\n007;Ann;1,5\n\n008;Bob;2\n007;Cy;3\n");
    EXPECT_OUTPUT(
        PETAL("load", "db", "staff.csv"),
        "format   CSV, split at \";\"\n"
        "header   line 3 (Id, Name, Pay); skipped lines 1 to 2\n"
        "key      column 1, \"Id\"\n"
        "value    a JSON object of the other 2 columns\n"
        "skipped  0 bad rows and 1 empty row\n"
        "repeats  1 row had a key that was there already, such as \"007\"; the last value was kept\n"
        "stored   3 rows\n");
    EXPECT_OUTPUT(PETAL("get", "db", "007"), "{\"Name\":\"Cy\",\"Pay\":\"3\"}\n");

    const char *summary = EXPECT_EXIT(PETAL("load", "db", "staff.csv", "--if-absent", "--json"), 0)->out;
    EXPECT(json_number_at(summary, "rows") == 3 && json_number_at(summary, "stored") == 0);
    EXPECT(json_number_at(summary, "repeated_keys") == 3 && json_number_at(summary, "header_line") == 3);
    EXPECT_PRINTS(PETAL("load", "other", "staff.csv", "--check"), "checked  3 rows");
    EXPECT(!file_exists("other"));
}
END_TEST

START_TEST(keys_that_may_not_be_what_they_seem_are_noted)
{
    EXPECT_NOTE(PETAL_FED("a\nb \n", "load", "db", "-"),
                "1 row with a space at an end of the key, on line 2");
    EXPECT_NOTE(PETAL_FED("value,Key\na,b\n", "load", "db", "-", "--format=csv"), "--key key");
    EXPECT_NOTE(PETAL_FED("a\tb\n", "load", "db", "-"), "--format tsv");
    EXPECT_NOTE(PETAL_FED("caf\xe9\n", "load", "db", "-"), "--encoding windows-1252");
    EXPECT_NOTE(PETAL_FED("cafe\xcc\x81\n", "load", "db", "-"), "a separate accent");
    EXPECT_NOTE(PETAL_FED("# Fruit\napple\n", "load", "db", "-"),
                "on line 1: read as data; to skip comments, give --comment");
    EXPECT(!*EXPECT_EXIT(PETAL_FED("#ff0000\n#00ff00\n", "load", "db", "-"), 0)->err);
    EXPECT_NOTE(PETAL_FED("k,v\nx,1\ny\n", "load", "db", "-", "--format=csv"), "1 row with fewer cells");
    EXPECT_NOTE(PETAL_FED("a,b\nx:y,z\n", "load", "db", "-", "--format=csv", "--key=a,b"), "--key-separator");
    EXPECT(!*EXPECT_EXIT(PETAL_FED("caf\xc3\xa9 au lait\n", "load", "db", "-"), 0)->err);
}
END_TEST

START_TEST(a_file_is_checked_first_and_a_pipe_says_how_far_it_got)
{
    static const char rows[] = "k,v\na,x\nb,y\nc,c,c\nd,z\n";
    write_text("t.csv", rows);
    EXPECT_FAILURE(PETAL("load", "db", "t.csv"), 2, "t.csv, line 4: the row has 3 cells");
    EXPECT(!file_exists("db"));

    EXPECT_FAILURE(PETAL_FED(rows, "load", "db", "-", "--format", "csv"), 2, "; 2 rows were stored");
    EXPECT_OUTPUT(PETAL("scan", "db"), "a\tx\nb\ty\n");

    EXPECT_PRINTS(
        EXPECT_NOTE(PETAL("load", "all", "t.csv", "--skip-bad"), "skipped 1 bad row, first on line 4"),
        "stored   3 rows");
    EXPECT_OUTPUT(PETAL("scan", "all"), "a\tx\nb\ty\nd\tz\n");
}
END_TEST

START_TEST(an_endless_line_is_refused_at_once)
{
    EXPECT_FAILURE(PETAL("load", "db", "/dev/zero", "--encoding", "bytes"), 2,
                   "line 1: the line is longer than 128 KiB");
    EXPECT_FAILURE(PETAL("load", "db", "/dev/zero", "--encoding=bytes", "--format=csv", "--max-line=1m"), 2,
                   "longer than 1.0 MiB");
    EXPECT_OUTPUT(PETAL_FED(text_of("a\n%01000000d\nb\n", 0), "load", "db", "-", "--skip-bad"),
                  "format   one key a line\nkey      the whole line\nvalue    empty\n"
                  "skipped  1 bad row and 0 empty rows\nstored   2 rows\n");
}
END_TEST

/* The keys share prefixes of many lengths and repeat often, within batches and between them. */
START_TEST(sorting_a_batch_keeps_the_order_of_a_keys_values)
{
    enum { KEYS = 1500, ROWS = 6000 };
    uint64_t random = 1;
    int first[KEYS] = {0};
    int last[KEYS] = {0};
    buffer rows = {0};
    for (int row = 1; row <= ROWS; row++) {
        const size_t key = test_below(&random, KEYS);
        buffer_printf(&rows, "key%02zu%.*s%02zu\t%d\n", key / 100, (int)(key / 100), "..............",
                      key % 100, row);
        first[key] = first[key] ? first[key] : row;
        last[key] = row;
    }
    write_file("t.tsv", buffer_slice(&rows));
    for (int keep_first = 0; keep_first < 2; keep_first++) {
        rows.size = 0;
        double repeats = ROWS;
        for (size_t key = 0; key < KEYS; key++) {
            if (last[key])
                buffer_printf(&rows, "key%02zu%.*s%02zu\t%d\n", key / 100, (int)(key / 100), "..............",
                              key % 100, keep_first ? first[key] : last[key]);
            repeats -= last[key] != 0;
        }
        const char *db = keep_first ? "first" : "last";
        const outcome *run = PETAL("load", db, "t.tsv", "--no-header", "--json", "--memtable-size=128k",
                                   keep_first ? "--if-absent" : "--");
        EXPECT(json_number_at(EXPECT_EXIT(run, 0)->out, "repeated_keys") == repeats);
        EXPECT_OUTPUT(PETAL("scan", db), buffer_text(&rows));
    }
    buffer_deinit(&rows);
}
END_TEST

static void fill_with_awkward_entries(const char *path)
{
    enum { LARGE = 10000000 };
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.create = true, .no_threads = true), &db, &error));
    uint8_t *bytes = allocate(LARGE, 1);
    for (size_t i = 0; i < LARGE; i++)
        bytes[i] = (uint8_t)(i * 7 + i / 256);
    for (size_t i = 0; i < 256; i++)
        EXPECT_OK(petal_put(db, NULL, slice_of(bytes + i, 1), slice_of(bytes + i, i), &error));
    EXPECT_OK(petal_put(db, NULL, slice_of(bytes, PETAL_MAX_KEY_SIZE), slice_of(bytes, LARGE), &error));
    for (const char *const *text =
             WORDS("", "a\r\nb\n", "\"q\" \\u0041", "\xed\xa0\x80", "\xc0\x80", "\xef\xbb\xbfx",
                   "\xe2\x80\xa8\xc2\x85", "\xf0\x9f\x98\x80", "null", "007", "=1+1");
         *text; text++)
        EXPECT_OK(petal_put(db, PETAL_WRITE(.expires_at = UINT64_MAX - strlen(*text)), petal_str(*text),
                            petal_str(*text), &error));
    free(bytes);
    EXPECT_OK(petal_close(db, &error));
}

static void expect_same_stores(const char *one, const char *other)
{
    petal_db *dbs[2];
    petal_iter *iters[2];
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(petal_open(i ? other : one, PETAL_OPTIONS(.read_only = true), &dbs[i], &error));
        EXPECT_OK(petal_iter_new(dbs[i], NULL, &iters[i], &error));
        EXPECT_OK(petal_iter_first(iters[i], &error));
    }
    for (petal_status status = PETAL_OK; status != PETAL_NOT_FOUND;) {
        EXPECT(slice_equal(petal_iter_key(iters[0]), petal_iter_key(iters[1])));
        EXPECT(slice_equal(petal_iter_value(iters[0]), petal_iter_value(iters[1])));
        EXPECT(petal_iter_expiry(iters[0]) == petal_iter_expiry(iters[1]));
        status = petal_iter_next(iters[0], NULL);
        EXPECT(petal_iter_next(iters[1], NULL) == status &&
               (status == PETAL_OK || status == PETAL_NOT_FOUND));
    }
    for (int i = 0; i < 2; i++) {
        petal_iter_free(iters[i]);
        EXPECT_OK(petal_close(dbs[i], &error));
    }
}

START_TEST(dump_and_load_give_back_the_same_bytes)
{
    fill_with_awkward_entries("db");
    EXPECT_EXIT(PETAL_WITH((.output_path = "dump.jsonl"), "dump", "db"), 0);
    EXPECT_EXIT(PETAL("load", "from-file", "dump.jsonl"), 0);
    expect_same_stores("db", "from-file");

    EXPECT_EXIT(PETAL_FED(EXPECT_EXIT(PETAL("dump", "db", "--hex"), 0)->out, "load", "from-pipe", "-"), 0);
    expect_same_stores("db", "from-pipe");
}
END_TEST

START_TEST(dump_has_fixed_names)
{
    static const char lines[] = "{\"key\":\"a\",\"value\":\"\\u001b\\n\",\"expires_at\":32503680000}\n"
                                "{\"key_base64\":\"/w==\",\"value_base64\":\"gIE=\"}\n";
    EXPECT_PRINTS(
        PETAL_FED(text_of("%s{\"key\":\"old\",\"expires_at\":1000000000}", lines), "load", "db", "-"),
        "expired  1 row");
    EXPECT_OUTPUT(PETAL("dump", "db"), lines);
}
END_TEST

START_TEST(a_spreadsheet_finds_no_formula_in_a_dump)
{
    write_text("t.tsv", "k\tv\n=1+1\t@x\na\t-1.5\nb\t-1+2\nc\t +x\nd\tx;=2\ne\tsay \"hi\", twice\n");
    EXPECT_EXIT(PETAL("load", "db", "t.tsv"), 0);
    const outcome *run = EXPECT_NOTE(PETAL("dump", "db", "--format", "csv"), "5 cells got a '");
    EXPECT_OUTPUT(run, "key,value\n\"'=1+1\",\"'@x\"\na,-1.5\nb,\"'-1+2\"\nc,\"' +x\"\nd,\"x;'=2\"\n"
                       "e,\"say \"\"hi\"\", twice\"\n");
    EXPECT_EXIT(PETAL_FED(run->out, "load", "back", "-", "--format", "csv"), 0);
    EXPECT_OUTPUT(PETAL("get", "back", "e"), "say \"hi\", twice\n");
}
END_TEST

START_TEST(no_formula_appears_where_a_spreadsheet_splits_at_another_delimiter)
{
    write_text("t.jsonl",
               "{\"key\":\"a\",\"value\":\"x;=1+1;\"}\n{\"key\":\"b\",\"value\":\"\\u0000=1\"}\n"
               "{\"key\":\"c\",\"value\":\"x\\n@y;\\\"=1\\t+z\"}\n{\"key\":\"d\",\"value\":\"1;-2,=3\"}\n"
               "{\"key\":\"e\",\"value\":\"1;-2\"}\n");
    EXPECT_EXIT(PETAL("load", "db", "t.jsonl"), 0);
    static const char csv[] =
        "key,value\na,\"x;'=1+1;\"\nb,\"'\0=1\"\nc,\"x\n'@y;'\"\"=1\t'+z\"\nd,\"1;'-2,=3\"\ne,\"1;-2\"\n";
    const outcome *run = EXPECT_NOTE(PETAL("dump", "db", "--format", "csv"), "4 cells got a '");
    EXPECT(slice_equal(slice_of(run->out, run->out_size), slice_of(csv, sizeof csv - 1)));
    EXPECT_PRINTS(PETAL("dump", "db", "--format", "tsv", "--prefix", "d"), "\"1;-2,'=3\"");
    EXPECT_PRINTS(PETAL_WITH((.input = {run->out, run->out_size}), "load", "back", "-", "--format=csv"),
                  "stored   5 rows");

    EXPECT_EXIT(PETAL("put", "db", "", "v"), 0);
    EXPECT_NOTE(PETAL("dump", "db", "--format", "csv"),
                "1 row cannot be loaded back, since the key is empty");
}
END_TEST

START_TEST(rows_that_share_a_key_are_not_passed_off_as_keys)
{
    write_text("t.csv", "site,page,n\nx,a,1\nx,b,2\nx,c,3\nx,d,4\n");
    EXPECT_PRINTS(EXPECT_NOTE(PETAL("load", "db", "t.csv"), "--key"), "stored   4 rows, 1 new key\n");
    EXPECT(json_number_at(PETAL("load", "other", "t.csv", "--json")->out, "new_keys") == 1);
    /* Loading a good file again repeats every key too, but there is nothing wrong with its column. */
    EXPECT_PRINTS(PETAL("load", "good", "t.csv", "--key", "site,page"), "stored   4 rows\n");
    EXPECT(!*EXPECT_PRINTS(PETAL("load", "good", "t.csv", "--key", "site,page"), "4 rows, 0 new keys")->err);
}
END_TEST

static uint64_t memory_to_load(int rows)
{
    FILE *file = fopen("t.csv", "w");
    EXPECT(file && fputs("key,value\n", file) >= 0);
    for (int i = 0; i < rows; i++)
        fprintf(file, "%d,%0200d\n", i, i);
    EXPECT(fclose(file) == 0);
    const outcome *run =
        PETAL_WITH((.environment = "ASAN_OPTIONS=quarantine_size_mb=0"), "load", "db", "t.csv", "--check");
    return EXPECT_EXIT(run, 0)->peak_memory;
}

START_TEST(memory_does_not_grow_with_the_file)
{
    const uint64_t small = memory_to_load(5000);
    EXPECT(memory_to_load(150000) < small + (8 << 20)); /* The file has grown by 30 MB. */
}
END_TEST

static petal_slice word_list(void)
{
    if (file_exists(WORD_LIST))
        return read_file(WORD_LIST);
    fputs("The package wamerican-huge is not installed, so the words are made up.\n", stderr);
    FILE *file = fopen("words", "w");
    for (int i = 0; file && i < 300000; i++)
        fprintf(file, "word%d\n", i);
    EXPECT(file && fclose(file) == 0);
    return read_file("words");
}

START_TEST(every_word_outlives_a_kill)
{
    const petal_slice words = word_list();
    const process loader =
        process_start(&(run_options){0}, WORDS("load", "db", "-", "--memtable-size", "1MiB"));
    process_feed(&loader, words);
    process_feed(&loader, petal_str("the last line\n"));
    /* Its input stays open, so it has written the rows but not closed the store. */
    for (int tries = 0; PETAL("get", "db", "the last line")->status != 0; tries++) {
        EXPECT(tries < 2000);
        poll(NULL, 0, 50);
    }
    EXPECT_FAILURE(PETAL("destroy", "db", "--wait", "0"), 5, "try again");
    EXPECT(kill(loader.id, SIGKILL) == 0);
    EXPECT_EXIT(process_finish(&loader), 128 + SIGKILL);

    size_t count = 0;
    for (const char *end = words.data; (end = strchr(end, '\n')); end++)
        count++;
    EXPECT(json_number_at(EXPECT_EXIT(PETAL("flush", "db", "--json"), 0)->out, "flushed_writes") > 0);
    EXPECT(EXPECT_EXIT(PETAL_WITH((.input = words), "get", "db", "-"), 0)->out_size == count);
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), text_of("%zu\n", count + 1));
}
END_TEST

CLI_SUITE(no_formula_appears_where_a_spreadsheet_splits_at_another_delimiter,
          rows_that_share_a_key_are_not_passed_off_as_keys, load_says_how_it_read_the_file,
          keys_that_may_not_be_what_they_seem_are_noted,
          a_file_is_checked_first_and_a_pipe_says_how_far_it_got, an_endless_line_is_refused_at_once,
          sorting_a_batch_keeps_the_order_of_a_keys_values, dump_and_load_give_back_the_same_bytes,
          dump_has_fixed_names, a_spreadsheet_finds_no_formula_in_a_dump, memory_does_not_grow_with_the_file,
          every_word_outlives_a_kill)
