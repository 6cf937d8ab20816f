/* stats, explain, inspect and report. The tour holds their usual screens; these are the other cases. */
#include "cli/valid_json.h"

#include <stdio.h>

#define HOSTILE "\033[2J\xff\"'><img src=x>&amp;\n"
#define HOSTILE_SHOWN "\\x1b[2J\\xff\"'><img src=x>&amp;\\n"

/* A table of 1,000 keys, one of a tombstone and one of a range delete; and a write in the log. */
static void make_store(const char *filter)
{
    buffer keys = {0};
    for (int i = 0; i < 1000; i++)
        buffer_printf(&keys, "key%03d\n", i);
    write_file("keys", buffer_slice(&keys));
    buffer_deinit(&keys);
    EXPECT_EXIT(PETAL("load", "db", "keys", "--filter", filter, "--block-size", "512"), 0);
    EXPECT_EXIT(PETAL("delete", "db", "key500", "--no-compaction"), 0);
    EXPECT_EXIT(PETAL("delete", "db", "--prefix", "key9", "--no-compaction"), 0);
    EXPECT_EXIT(
        PETAL("put", "db", "key001", "new", "--expires-at", "2999-01-01", "--no-close", "--no-compaction"),
        0);
}

static void flip_byte(const char *path, size_t offset)
{
    buffer bytes = {0};
    buffer_append(&bytes, read_file(path));
    bytes.data[offset] ^= 1;
    write_file(path, buffer_slice(&bytes));
    buffer_deinit(&bytes);
}

START_TEST(stats_adds_up_to_the_files)
{
    make_store("ribbon");
    const char *json = expect_json(PETAL("stats", "db", "--json"), 0);
    size_t bytes = 0;
    for (size_t i = 0; i < 3; i++)
        bytes += read_file(file_like("db/*.sst", i)).size;
    EXPECT(json_number_at(json, "tables") == 3 && json_number_at(json, "entries") == 1001);
    EXPECT(json_number_at(json, "table_bytes") == (double)bytes &&
           json_number_at(json, "filter_bytes") > 1250);
    EXPECT_PRINTS(PETAL("stats", "db"), "Memtable: 1 entry");
    EXPECT_PRINTS(PETAL("stats", "db"), "1 tombstone and 1 range delete");
    EXPECT_PRINTS(PETAL("stats", "db", "--tables"), "key000 .. key999");
    EXPECT_PRINTS(PETAL("stats", "db", "--tables", "--hex"), "6b6579303030 .. 6b6579393939");

    EXPECT_EXIT(PETAL("put", "new", "apple", "red", "--no-close"), 0);
    EXPECT_PRINTS(PETAL("stats", "new"), "No SSTables yet");
    EXPECT(strstr(expect_json(PETAL("stats", "new", "--json"), 0), "\"by_run\":[],\"by_table\":[]}"));
}
END_TEST

/* The ABI's record has a line for each field, as in "field petal_run_stats: uint32_t level at 16, size 4". */
static void expect_fields_of(const char *type, const char *json)
{
    const char *mark = text_of("field %s: ", type);
    const char *line = strstr(read_file(PETAL_SOURCE_DIR "/tests/compat/abi.txt").data, mark);
    EXPECT(line);
    for (; line; line = strstr(line + 1, mark)) {
        const char *end = strstr(line, " at ");
        const char *start = end;
        while (start[-1] != ' ')
            start--;
        const char *name = text_of("%.*s", (int)(end - start), start);
        if (!strstr(name, "reserved") && !strstr(json, text_of("\"%s\":", name)) &&
            !strstr(json, text_of("\"%s_hex\":", name)))
            FAIL("the JSON lacks %s of %s", name, type);
    }
}

START_TEST(the_json_of_stats_has_every_field)
{
    make_store("bloom");
    const char *json = expect_json(PETAL("stats", "db", "--json"), 0);
    const char *runs = strstr(json, "\"by_run\"");
    const char *tables = strstr(json, "\"by_table\"");
    expect_fields_of("petal_store_stats", text_of("%.*s", (int)(runs - json), json));
    expect_fields_of("petal_run_stats", text_of("%.*s", (int)(tables - runs), runs));
    expect_fields_of("petal_table_stats", tables);
    expect_fields_of("petal_read_counts", tables);
}
END_TEST

static void expect_explanation(const char *key, const char *words, const char *verdict)
{
    EXPECT_PRINTS(PETAL("explain", "db", key, "--draw"), words);
    const outcome *run = PETAL("explain", "db", key, "--json");
    expect_json(run, 0);
    EXPECT_PRINTS(run, text_of("\"verdict\":\"%s\"", verdict));
}

START_TEST(explain_names_each_fate_of_a_key)
{
    make_store("ribbon");
    expect_explanation("key002", "columns give 0", "found");
    expect_explanation("key002x", "absent: 0 block reads; 1 without filters", "filter_no");
    expect_explanation("key001", "until 2999-01-01", "not_reached");
    expect_explanation("key500", "a tombstone: sequence 1,001", "deleted");
    expect_explanation("key950", "sequence 951, hidden by a later range delete", "range_deleted");
    expect_explanation("", "outside its key range", "out_of_range");
    EXPECT_PRINTS(PETAL("explain", "db", "6b6579303031", "--hex"), "6e6577\npresent");

    petal_db *db = NULL; /* The command refuses a time that has passed. */
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.no_threads = true, .manual_compaction = true), &db, &error));
    EXPECT_OK(
        petal_put(db, PETAL_WRITE(.expires_at = 1000000000), petal_str("key003"), petal_str(""), &error));
    expect_explanation("key003", "expired at 2001-09-09", "expired");
    EXPECT_OK(petal_close(db, &error));

    EXPECT_EXIT(PETAL("config", "db", "filter=none"), 0);
    EXPECT_EXIT(PETAL("compact", "db"), 0);
    expect_explanation("key002x", "absent: 1 block read; 1 without filters", "miss");
    EXPECT(!strstr(PETAL("explain", "db", "key002x")->out, "false positive"));
}
END_TEST

START_TEST(inspect_shows_each_kind_of_file)
{
    make_store("ribbon");
    const char *table = file_like("db/*.sst", 0);
    const char *log = file_like("db/*.wal", 0);
    EXPECT_PRINTS(PETAL("inspect", table), "Ribbon filter");
    EXPECT_PRINTS(PETAL("inspect", table, "--entries"), "#1,000  put key999");
    EXPECT_PRINTS(PETAL("inspect", table, "--index"), "up to key999 -> offset");
    EXPECT_PRINTS(PETAL("inspect", table, "--blocks"), "entries: key000 .. ");
    EXPECT_PRINTS(PETAL("inspect", file_like("db/*.sst", 2), "--entries"), "delete from key9 to before key:");
    EXPECT_PRINTS(PETAL("inspect", log), "put key001 = new, until 2999-01-01");
    EXPECT_PRINTS(PETAL("inspect", "db/"), "db/MANIFEST: a manifest");
    for (const char *const *path = WORDS(table, file_like("db/*.sst", 2), log, "db/MANIFEST"); *path;
         path++) {
        const char *json =
            expect_json(PETAL("inspect", *path, "--json", "--entries", "--index", "--bits"), 0);
        EXPECT(json_number_at(json, "size") == (double)read_file(*path).size);
    }
    EXPECT_FAILURE(PETAL("inspect", "keys"), 2, "not a table, a log or a manifest");
    EXPECT_FAILURE(PETAL("inspect", "nothing"), 2, "cannot open nothing");
    EXPECT_FAILURE(PETAL("inspect", "."), 2, "has no MANIFEST");
}
END_TEST

START_TEST(inspect_shows_what_damage_has_left_and_the_other_verbs_stop)
{
    make_store("bloom");
    const char *table = file_like("db/*.sst", 0);
    flip_byte(table, 50);
    const outcome *run =
        EXPECT_FAILURE(PETAL("inspect", table, "db", "--entries"), 4, "damaged at offset 32");
    EXPECT(!strstr(run->out, "put key002") && strstr(run->out, "put key999") &&
           strstr(run->out, "a manifest of"));
    EXPECT(strstr(expect_json(PETAL("inspect", table, "--json"), 4), "\"damaged\":true"));
    EXPECT_FAILURE(PETAL("explain", "db", "key002"), 4, "offset 32");
    EXPECT_FAILURE(PETAL("measure", "db"), 4, "offset 32");
    EXPECT_FAILURE(PETAL("report", "db", "-o", "page.html"), 4, "offset 32");
    EXPECT(!file_exists("page.html"));

    write_text(table, "");
    EXPECT_FAILURE(PETAL("inspect", table), 4, "damaged at offset 0");
    flip_byte("db/MANIFEST", 50);
    EXPECT_FAILURE(PETAL("inspect", "db"), 4, "damaged at offset 32");
}
END_TEST

START_TEST(keys_and_names_stay_text)
{
    const char *store = "d\033[2J<i>b";
    EXPECT_EXIT(PETAL("put", store, HOSTILE, HOSTILE), 0);
    EXPECT_EXIT(PETAL("put", store, HOSTILE, HOSTILE, "--no-close", "--no-compaction"), 0);
    const char *table = file_like("d*b/*.sst", 0);
    const char *const *const commands[] = {
        WORDS("stats", store, "--tables"), WORDS("explain", store, HOSTILE), WORDS("inspect", store),
        WORDS("inspect", table, "--entries", "--index"), WORDS("inspect", file_like("d*b/*.wal", 0))};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const outcome *run = run_command(&(run_options){.terminal = true}, commands[i]);
        EXPECT(!strstr(EXPECT_PRINTS(run, HOSTILE_SHOWN)->out, "\033[2J"));
    }
    expect_json(PETAL("stats", store, "--json"), 0);
    EXPECT(strstr(expect_json(PETAL("explain", store, HOSTILE, "--json"), 0), "\"value_base64\""));
    EXPECT(strstr(expect_json(PETAL("inspect", table, "--entries", "--json"), 0), "\"key_base64\""));

    const outcome *page = PETAL("report", store, "-o", "-", "--absent", "10", "--explain", "</bdi><u>");
    EXPECT_PRINTS(page, "\\x1b[2J\\xff&#34;&#39;&#62;&#60;img src=x&#62;&#38;amp;\\n");
    EXPECT(!strstr(page->out, "<img") && !strstr(page->out, "<u>") && !strstr(page->out, "<i>b"));
    EXPECT(!strchr(page->out, '\033') && utf8_is_valid(slice_of(page->out, page->out_size)));
}
END_TEST

START_TEST(a_report_has_the_figures_of_measure_and_overwrites_no_input)
{
    make_store("bloom");
    const char *json = expect_json(PETAL("report", "db", "-o", "page.html", "--absent", "900", "--json"), 0);
    const char *page = read_file("page.html").data;
    EXPECT(strstr(page, text_of("<b>%.0f</b>", json_number_at(json, "filters_off.block_reads"))));
    EXPECT(!strstr(page, "<script") && !strstr(page, "//") && !strstr(page, "url("));
    EXPECT_PRINTS(PETAL_FED("key002\n", "report", "db", "-o", "-", "--keys", "-"), "present: 1 block read");

    EXPECT_FAILURE(PETAL("report", "db"), 2, "-o report.html");
    EXPECT_FAILURE(PETAL("report", "db", "-o", "db/MANIFEST"), 2, "a file of a store");
    EXPECT_FAILURE(PETAL("report", "db", "-o", "./keys", "--keys", "keys"), 2, "the file of keys");
    EXPECT_FAILURE(PETAL("report", "db", "-o", "no/page.html", "--absent", "10"), 2, "cannot create");
    SKIP_UNLESS(file_exists("/dev/full"), "there is no /dev/full");
    EXPECT_FAILURE(PETAL("report", "db", "-o", "/dev/full", "--absent", "10"), 3, "No space");
}
END_TEST

CLI_SUITE(stats_adds_up_to_the_files, the_json_of_stats_has_every_field, explain_names_each_fate_of_a_key,
          inspect_shows_each_kind_of_file, inspect_shows_what_damage_has_left_and_the_other_verbs_stop,
          keys_and_names_stay_text, a_report_has_the_figures_of_measure_and_overwrites_no_input)
