/* The verbs of "petal bloom". bloom_file_test.c has what they promise about files. */
#include "cli/buffer.h"
#include "cli/harness.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>

static void write_numbers(const char *path, unsigned first, unsigned last)
{
    FILE *file = fopen(path, "w");
    EXPECT(file);
    for (unsigned number = first; number <= last; number++)
        fprintf(file, "%u\n", number);
    EXPECT(fclose(file) == 0);
}

static double figure(const char *path, const char *name)
{
    return json_number_at(EXPECT_EXIT(PETAL("bloom", "info", path, "--json"), 0)->out, name);
}

START_TEST(calc_gives_the_textbook_figures_and_each_kind)
{
    const outcome *run = PETAL("bloom", "calc", "--items", "1M", "--rate", "1%");
    const char *const parts[] = {"9.59 bits per item", "7 probes", "1,198,133 bytes",
                                 "1 in 100",           "blocked",  "38.41",
                                 "deletable",          "scalable"};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++)
        EXPECT_PRINTS(run, parts[i]);
    run = PETAL("bloom", "calc", "--size", "1KiB", "--items", "1000", "--json");
    EXPECT(json_number_at(run->out, "probes") == 6 &&
           fabs(json_number_at(run->out, "rate") - 0.01959) < 1e-4);
    EXPECT_PRINTS(PETAL("bloom", "calc", "--items", "10", "--bits", "1M"), "below 1e-300");
    EXPECT_FAILURE(PETAL("bloom", "calc", "--items", "10"), 2, "two or three");
    EXPECT_FAILURE(PETAL("bloom", "calc", "--items", "10", "--bits", "20", "--rate", "1%"), 2,
                   "the lowest is");
}
END_TEST

START_TEST(apple_and_banana_in_ten_bits)
{
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--bits", "10", "--probes", "3"), 0);
    EXPECT_PRINTS(PETAL("bloom", "add", "f", "apple", "banana", "apple"), "Added 3 items, 2 new");
    EXPECT_OUTPUT(PETAL("bloom", "check", "f", "apple", "grape"), "maybe\tapple\nmaybe\tgrape\n");
    const outcome *run = EXPECT_EXIT(PETAL("bloom", "check", "f", "cherry", "banana"), 1);
    EXPECT(strcmp(run->out, "no\tcherry\nmaybe\tbanana\n") == 0 && !*run->err);
    EXPECT_OUTPUT(PETAL("bloom", "show", "f", "cherry"), "classic, 10 bits, 3 probes, 50.0% set\n\n"
                                                         "cherry: no\n"
                                                         "   0:  0 1 1 1 0 0 0 1 0 1\n"
                                                         "       ^     ^           ^\n"
                                                         "  probes 0, 3, 9: 1 of 3 clear\n");
    EXPECT_PRINTS(PETAL("bloom", "show", "f", "cherry", "--json"), "\"cells\":[\"0111000101\"]");
    EXPECT_PRINTS(PETAL("bloom", "info", "f"), "12.5% (1 in 8)");
}
END_TEST

START_TEST(every_kind_holds_a_stream_at_its_rate_and_merges)
{
    write_numbers("low", 1, 2500);
    write_numbers("high", 2501, 5000);
    write_numbers("absent", 5001, 45000);
    for (const char *const *kind = WORDS("classic", "blocked", "counting", "deletable", "scalable"); *kind;
         kind++) {
        for (const char *const *half = WORDS("low", "high"); *half; half++) {
            const char *path = text_of("%s.bloom", *half);
            EXPECT_PRINTS(PETAL("bloom", "new", path, "--kind", *kind, "--items", "5k", "--force"), *kind);
            EXPECT_PRINTS(PETAL_WITH((.input = read_file(*half)), "bloom", "add", path), "Added 2,500 items");
        }
        EXPECT_EXIT(PETAL("bloom", "merge", "low.bloom", "high.bloom", "-o", *kind), 0);
        EXPECT_EXIT(PETAL("bloom", "check", "low.bloom", "--file", "high"), 1);
        EXPECT_EXIT(PETAL("bloom", "merge", "low.bloom", "high.bloom"), 0);
        EXPECT_OUTPUT(PETAL("bloom", "check", "low.bloom", "--file", "high", "--only", "no"), "");
        EXPECT_OUTPUT(PETAL("bloom", "check", *kind, "--file", "low", "--only", "no"), "");
        const outcome *run =
            EXPECT_EXIT(PETAL("bloom", "check", *kind, "-f", "absent", "--count", "--json"), 1);
        EXPECT(json_number_at(run->out, "maybe") < 460 && fabs(figure(*kind, "items") - 5000) < 100);
        EXPECT_PRINTS(PETAL("bloom", "show", *kind), "too many to draw");
        EXPECT_PRINTS(PETAL("bloom", "show", *kind, "42"), "all set");
        EXPECT_EXIT(PETAL("bloom", "new", "sized", "--kind", *kind, "--size", "1000", "--force"), 0);
        EXPECT(figure("sized", "bytes") <= 1000 && figure("sized", "bytes") >= 960);
    }
    EXPECT_FAILURE(PETAL("bloom", "merge", "classic", "blocked"), 2, "differ in kind");
}
END_TEST

START_TEST(remove_says_what_it_could_not_remove)
{
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--kind", "deletable", "--items", "1000"), 0);
    EXPECT_EXIT(PETAL("bloom", "add", "f", "once", "twice", "twice"), 0);
    EXPECT_OUTPUT(PETAL("bloom", "remove", "f", "once", "twice"),
                  "Removed 1 item. Stuck, and still \"maybe\": 1.\n");
    EXPECT(json_number_at(EXPECT_EXIT(PETAL("bloom", "remove", "f", "once", "--json"), 1)->out, "absent") ==
           1);
    EXPECT_EXIT(PETAL("bloom", "check", "f", "once"), 1);
    EXPECT_EXIT(PETAL("bloom", "new", "classic", "--items", "10"), 0);
    EXPECT_FAILURE(PETAL("bloom", "remove", "classic", "x"), 2, "counting or deletable");
}
END_TEST

START_TEST(a_filter_is_overfilled_only_by_force)
{
    write_numbers("numbers", 1, 300);
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--capacity", "100"), 0);
    const petal_slice empty = read_file("f");
    EXPECT_FAILURE(PETAL("bloom", "add", "f", "--file", "numbers"), 2, "f would be overfull");
    EXPECT_FAILURE(PETAL("bloom", "dedupe", "numbers", "--filter", "f"), 2, "give --force");
    EXPECT(slice_equal(read_file("f"), empty));
    EXPECT_NOTE(PETAL("bloom", "add", "f", "--file", "numbers", "--force"), "overfull");
    EXPECT_NOTE(PETAL("bloom", "check", "f", "1"), "overfull");
    EXPECT_NOTE(PETAL("bloom", "info", "f"), "overfull");

    EXPECT_EXIT(PETAL("load", "db", "numbers"), 0);
    EXPECT_FAILURE(PETAL("bloom", "export", "db", "-o", "keys", "--items", "100"), 2, "overfull");
    EXPECT(!file_exists("keys"));
}
END_TEST

START_TEST(a_merge_that_breaks_the_rate_needs_force)
{
    static const char *const kinds[] = {"classic", "blocked", "counting", "scalable"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const bool grows = i == 3; /* Each part then adds its own rate to the union's. */
        for (unsigned part = 0; part < 4; part++) {
            const char *name = text_of("%s%u", kinds[i], part);
            write_numbers("numbers", part * 10000, (part * 10000) + (grows ? 6999 : 999));
            EXPECT_EXIT(PETAL("bloom", "new", name, "--items", "1000", "--kind", kinds[i]), 0);
            EXPECT_EXIT(PETAL("bloom", "add", name, "--file", "numbers"), 0);
        }
        const char *first = text_of("%s0", kinds[i]);
#define MERGE_ALL                                                                                            \
    "bloom", "merge", first, text_of("%s1", kinds[i]), text_of("%s2", kinds[i]), text_of("%s3", kinds[i])
        const petal_slice before = read_file(first);
        EXPECT_FAILURE(PETAL(MERGE_ALL), 2, "the union would be overfull");
        EXPECT_FAILURE(PETAL(MERGE_ALL, "-o", "union"), 2, "the union would be overfull");
        EXPECT(slice_equal(read_file(first), before) && !file_exists("union"));
        EXPECT_NOTE(PETAL(MERGE_ALL, "--force"), "overfull");
    }
}
END_TEST

START_TEST(dedupe_keeps_its_rate_at_any_size_or_stops)
{
    write_numbers("numbers", 1, 30000);
    const outcome *run = PETAL("bloom", "dedupe", "numbers", "--items", "100");
    EXPECT(!strstr(EXPECT_OUTPUT(run, read_file("numbers").data)->err, "overfull"));
    run = EXPECT_FAILURE(PETAL("bloom", "dedupe", "numbers", "--items", "1000", "--kind", "classic"), 2,
                         "overfull");
    EXPECT(run->out_size < 6000 && memcmp(run->out, read_file("numbers").data, run->out_size) == 0);
    EXPECT_FAILURE(PETAL("bloom", "dedupe", "numbers", "--size", "1KiB"), 2, "overfull");
    EXPECT_NOTE(PETAL("bloom", "dedupe", "numbers", "--size", "1KiB", "--force"), "overfull");
}
END_TEST

START_TEST(calc_gives_the_rate_that_follows_from_the_rest)
{
    const outcome *run = PETAL("bloom", "calc", "--items", "1000", "--bits", "1M", "--rate", "1%", "--json");
    EXPECT(json_number_at(EXPECT_EXIT(run, 0)->out, "probes") == 1);
    EXPECT(fabs(json_number_at(run->out, "rate") - (1 - exp(-0.001))) < 1e-8);
    EXPECT_PRINTS(PETAL("bloom", "calc", "--items", "1000", "--size", "125000", "--rate", "1%"),
                  "(1 in 1,001)");
}
END_TEST

START_TEST(senseless_requests_are_refused)
{
    EXPECT_FAILURE(PETAL("bloom", "new", "f"), 2, "--items");
    EXPECT_FAILURE(PETAL("bloom", "new", "f", "--items", "0"), 2, "at least 1");
    for (const char *const *rate = WORDS("0", "1", "100%", "nan", "1e-20"); *rate; rate++)
        EXPECT_FAILURE(PETAL("bloom", "new", "f", "--items", "10", "--rate", *rate), 2, "rate");
    EXPECT_FAILURE(PETAL("bloom", "new", "f", "--bits", "10", "--probes", "4294967299"), 2, "limited");
    EXPECT_FAILURE(PETAL("bloom", "new", "f", "--items", "1e15"), 2, "2^48");
    EXPECT_FAILURE(PETAL("bloom", "add", "f", "x"), 2, "petal bloom new");
    EXPECT_FAILURE(PETAL("bloom", "add", "f", "x", "--file", "y"), 2, "not both");
    EXPECT_FAILURE(PETAL("bloom", "check", "-"), 2, "both come from");
    EXPECT_FAILURE(PETAL("bloom", "dedupe", "--filter", "f", "--items", "5"), 2, "--items");
    EXPECT(!file_exists("f"));
}
END_TEST

START_TEST(items_are_the_same_however_they_arrive)
{
    write_text("people.csv", "\xef\xbb\xbfName;Email\r\nAda;ada@example.com\r\n\r\nBo;\"bo@example.com\"");
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--items", "100", "--rate", "1e-6"), 0);
    EXPECT_PRINTS(PETAL("bloom", "add", "f", "--file", "people.csv", "--key", "email"), "Added 2 items");
    EXPECT_EXIT(PETAL_FED("ada@example.com\r\nbo@example.com", "bloom", "check", "f", "-"), 0);
    EXPECT_OUTPUT(
        PETAL_FED("email,n\nbo@example.com,1\n", "bloom", "check", "f", "--format", "csv", "--only", "maybe"),
        "email,n\nbo@example.com,1\n");
    EXPECT_EXIT(PETAL("bloom", "add", "f", "--hex", "1b5b41", "00ff"), 0);
    EXPECT_OUTPUT(PETAL("bloom", "check", "f", "\033[A", "--json"),
                  "{\"item\":\"\\u001b[A\",\"maybe\":true}\n");
    EXPECT_PRINTS(PETAL_WITH((.terminal = true), "bloom", "check", "f", "\033[A"), "\\x1b[A");
    EXPECT_OUTPUT(PETAL_FED("00FF\n", "bloom", "check", "f", "--hex"), "maybe\t00ff\n");
    EXPECT_NOTE(PETAL("bloom", "add", "f", "people.csv"), "use --file");
}
END_TEST

START_TEST(dedupe_passes_each_line_once_and_states_its_rate)
{
    EXPECT_NOTE(EXPECT_OUTPUT(PETAL_FED("b\na\nb\nc\na", "bloom", "dedupe"), "b\na\nc\n"),
                "3 passed, 2 dropped");
    write_text("rows.csv", "id,note\n1,first\n2,second\n1,again\n");
    EXPECT_OUTPUT(PETAL("bloom", "dedupe", "rows.csv", "--items", "100"), "id,note\n1,first\n2,second\n");

    write_numbers("numbers", 1, 20000);
    const outcome *run = EXPECT_EXIT(
        PETAL("bloom", "dedupe", "numbers", "--items", "20k", "--rate", "5%", "--kind", "classic", "--json"),
        0);
    const double dropped = json_number_at(run->err, "dropped");
    const double stated = json_number_at(run->err, "current_rate");
    EXPECT(dropped > 100 && dropped / 20000 < stated && stated <= 0.05);
}
END_TEST

START_TEST(dedupe_remembers_only_what_it_passed)
{
    EXPECT_EXIT(PETAL("bloom", "new", "seen", "--items", "100"), 0);
    EXPECT_OUTPUT(PETAL_FED("a\nb\n", "bloom", "dedupe", "--filter", "seen"), "a\nb\n");
    EXPECT_EXIT(PETAL_WITH((.input = petal_str("c\n"), .output_path = "/dev/full"), "bloom", "dedupe",
                           "--filter", "seen"),
                3);
    EXPECT_OUTPUT(PETAL_FED("b\nc\n", "bloom", "dedupe", "--filter", "seen"), "c\n");
}
END_TEST

START_TEST(no_line_is_held_back_by_a_quiet_stream_or_a_bad_row)
{
    const process stream =
        process_start(&(run_options){0}, WORDS("bloom", "dedupe", "--items", "100", "--kind", "counting"));
    process_feed(&stream, petal_str("first\nfirst\n"));
    while (!file_exists(stream.out_path) || read_file(stream.out_path).size == 0)
        sched_yield();
    process_feed(&stream, petal_str("first\nsecond\n"));
    EXPECT_OUTPUT(process_finish(&stream), "first\nsecond\n");
    const outcome *run = PETAL_FED("0a\n0A\nzz\n", "bloom", "dedupe", "--items", "100", "--hex");
    EXPECT(strcmp(EXPECT_FAILURE(run, 2, "line 3")->out, "0a\n") == 0);
}
END_TEST

START_TEST(export_holds_the_live_keys_only)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.create = true), &db, &error));
    EXPECT_PRINTS(PETAL("bloom", "export", "db", "-o", "empty"), "for 1 item");
    for (const char *const *key = WORDS("apple", "apricot", "banana", "cherry"); *key; key++)
        EXPECT_OK(petal_put(db, NULL, petal_str(*key), petal_str("fruit"), &error));
    EXPECT_OK(petal_flush(db, &error));
    EXPECT_OK(petal_delete(db, NULL, petal_str("banana"), &error));
    EXPECT_OK(
        petal_put(db, PETAL_WRITE(.expires_at = 1000000000), petal_str("cherry"), petal_str("old"), &error));
    EXPECT_OK(petal_put(db, NULL, petal_str("date"), petal_str("in the log"), &error));

    EXPECT_PRINTS(PETAL("bloom", "export", "db", "-o", "all", "--rate", "1e-6"), "for 3 items");
    EXPECT_EXIT(PETAL("bloom", "check", "all", "apple", "apricot", "date"), 0);
    EXPECT(!*EXPECT_EXIT(PETAL("bloom", "check", "all", "banana", "cherry", "--only", "maybe"), 1)->out);
    EXPECT_EXIT(PETAL_WITH((.output_path = "some"), "bloom", "export", "db", "--prefix", "ap"), 0);
    EXPECT(figure("some", "capacity") == 2);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_FAILURE(PETAL("bloom", "export", "nowhere", "-o", "none"), 2, "nowhere");
}
END_TEST

START_TEST(bits_for_each_key_have_a_flag_and_the_mistaken_one_points_to_it)
{
    const outcome *run =
        EXPECT_EXIT(PETAL("bloom", "calc", "--items", "500M", "--bits-per-key", "10", "--json"), 0);
    EXPECT(json_number_at(run->out, "bits") == 5e9 && !*run->err);
    EXPECT_NOTE(PETAL("bloom", "calc", "--items", "500M", "--bits", "10"), "give --bits-per-key 10");
    EXPECT_NOTE(PETAL("bloom", "new", "small", "--items", "1000", "--bits", "10"), "give --bits-per-key 10");
    EXPECT_FAILURE(PETAL("bloom", "calc", "--rate", "1%", "--bits-per-key", "10"), 2, "--items");
    EXPECT_FAILURE(PETAL("bloom", "calc", "--items", "9", "--bits-per-key", "0"), 2, "out of range");
    EXPECT(
        json_number_at(PETAL("bloom", "new", "f", "--items", "1000", "--bits-per-key", "9.6", "--json")->out,
                       "bits") == 9600);
    EXPECT_EXIT(PETAL_FED("a\nb\nc\nd\n", "load", "db", "-"), 0);
    EXPECT(json_number_at(PETAL("bloom", "export", "db", "-o", "g", "--bits-per-key", "16", "--json")->out,
                          "bits") == 64);
}
END_TEST

CLI_SUITE(bits_for_each_key_have_a_flag_and_the_mistaken_one_points_to_it,
          calc_gives_the_textbook_figures_and_each_kind, apple_and_banana_in_ten_bits,
          every_kind_holds_a_stream_at_its_rate_and_merges, remove_says_what_it_could_not_remove,
          a_filter_is_overfilled_only_by_force, a_merge_that_breaks_the_rate_needs_force,
          dedupe_keeps_its_rate_at_any_size_or_stops, calc_gives_the_rate_that_follows_from_the_rest,
          senseless_requests_are_refused, items_are_the_same_however_they_arrive,
          dedupe_passes_each_line_once_and_states_its_rate, dedupe_remembers_only_what_it_passed,
          no_line_is_held_back_by_a_quiet_stream_or_a_bad_row, export_holds_the_live_keys_only)
