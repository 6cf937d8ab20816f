/* config, flush, compact, verify, repair, backup and destroy, and the flags for lessons. */
#include "cli/buffer.h"
#include "cli/harness.h"

#include <stdio.h>
#include <sys/stat.h>

static void load_numbers(void)
{
    buffer keys = {0};
    for (int i = 0; i < 5000; i++)
        buffer_printf(&keys, "key%04d\n", i);
    EXPECT_EXIT(PETAL_FED(buffer_text(&keys), "load", "db", "-"), 0);
    buffer_deinit(&keys);
}

START_TEST(settings_come_from_flags_at_creation_and_then_only_from_config)
{
    static const char made[] = "filter=ribbon\nbits=7.5\nfilter-budget=uniform\nprefix-length=none\n"
                               "prefix-delimiter=:\nmemtable-size=1MiB\nblock-size=1000\ncompression=none\n";
    EXPECT_EXIT(PETAL("put", "db", "k", "v", "--filter=Ribbon", "--bits=7.5", "--filter-budget=uniform",
                      "--prefix-delimiter=:", "--memtable-size=1m", "--block-size=1kB", "--compression=none"),
                0);
    EXPECT_EXIT(PETAL("put", "db", "k", "v"), 0);
    EXPECT_EXIT(PETAL("put", "db", "k", "v", "--memtable-size", "1024k"), 0);
    EXPECT_FAILURE(PETAL("put", "db", "k", "other", "--bits", "4"), 2, "petal config db bits=4");
    EXPECT_FAILURE(PETAL("config", "db", "bits=4", "memtable=1m"), 2, "did you mean memtable-size?");
    EXPECT_FAILURE(PETAL("config", "db", "bits"), 2, "bits=N");
    EXPECT_FAILURE(PETAL("config", "db", "block-size=4GiB"), 2, "out of range");
    EXPECT_FAILURE(PETAL("config", "db", "prefix-length=2", "prefix-delimiter=/"), 2, "not both");
    EXPECT_OUTPUT(PETAL("config", "db"), made);
    EXPECT_OUTPUT(PETAL("get", "db", "k"), "v\n");

    EXPECT_PRINTS(PETAL("config", "db", "prefix_length=4", "--bits=16"),
                  "prefix-length=4\nprefix-delimiter=none\n");
    EXPECT_PRINTS(PETAL("config", "db", "prefix-length=none", "prefix-delimiter=0x00"),
                  "=none\nprefix-delimiter=0x00");
    EXPECT_EXIT(PETAL("config", "db", "prefix-delimiter=none"), 0);
    EXPECT_OUTPUT(PETAL("config", "db", "--json"),
                  "{\"filter\":\"ribbon\",\"bits\":16,\"filter_budget\":\"uniform\",\"prefix_length\":null,"
                  "\"prefix_delimiter\":null,\"memtable_size\":1048576,\"block_size\":1000,\"compression\":"
                  "\"none\"}\n");
}
END_TEST

START_TEST(no_close_leaves_the_writes_in_the_log)
{
    EXPECT_EXIT(PETAL_FED("a\nb\n", "load", "db", "-", "--no-close"), 0);
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "2\n");
    EXPECT(count_files("db/*.wal") == 1 && count_files("db/*.sst") == 0);
    EXPECT_OUTPUT(PETAL("flush", "db"), "Flushed 2 writes from the WAL.\n");
    EXPECT(count_files("db/*.wal") == 0 && count_files("db/*.sst") == 1);
    EXPECT_PRINTS(PETAL("flush", "db"), "Nothing to flush");
}
END_TEST

START_TEST(a_range_is_compacted_alone_and_verbose_says_what_was_done)
{
    EXPECT_EXIT(PETAL_FED("a1\na2\n", "load", "db", "-", "--no-compaction"), 0);
    EXPECT_EXIT(PETAL("compact", "db"), 0);
    EXPECT_EXIT(PETAL("put", "db", "z", "v", "--no-compaction"), 0);
    EXPECT_PRINTS(PETAL("compact", "db", "--prefix", "m", "--json"), "{\"tables\":2,");
    EXPECT_NOTE(PETAL("compact", "db", "--to", "b", "--verbose"), "compaction (requested): 1 table of ");
    EXPECT_NOTE(PETAL("put", "db", "y", "v", "-v"), "flush (requested): ");
    EXPECT_FAILURE(PETAL("compact", "db", "--from", "b", "--to", "a"), 2, "--from is always the smaller key");
    EXPECT_OUTPUT(PETAL("scan", "db", "--count"), "4\n");
}
END_TEST

START_TEST(tables_pile_up_only_when_compaction_is_held_back)
{
    enum { PUTS = 15 };
    for (int i = 0; i < PUTS; i++) {
        EXPECT_EXIT(PETAL("put", "held", "k", text_of("%d", i), "--no-compaction"), 0);
        EXPECT_EXIT(PETAL("put", "free", "k", text_of("%d", i)), 0);
    }
    EXPECT(count_files("held/*.sst") == PUTS && count_files("free/*.sst") < PUTS / 2);
    const char *totals = EXPECT_EXIT(PETAL("compact", "held", "--json"), 0)->out;
    EXPECT(json_number_at(totals, "entries") == 1 && json_number_at(totals, "before.tables") == PUTS);
    EXPECT_OUTPUT(PETAL("get", "held", "k"), "14\n");
}
END_TEST

START_TEST(readers_and_backup_work_beside_a_writer)
{
    load_numbers();
    petal_db *db = NULL;
    EXPECT_OK(petal_open("db", PETAL_OPTIONS(.no_threads = true), &db, &error));
    EXPECT_OK(petal_put(db, NULL, petal_str("live"), petal_str("yes"), &error));
    for (const char *const *name = WORDS("scan", "size", "dump", "config", "verify"); *name; name++)
        EXPECT_EXIT(PETAL(*name, "db"), 0);
    for (const char *const *name = WORDS("flush", "compact", "repair", "destroy"); *name; name++)
        EXPECT_EXIT(PETAL(*name, "db", "--wait", "60ms"), 5);
    EXPECT_PRINTS(PETAL("backup", "db", "copy"), "5,000 entries");
    EXPECT_OK(petal_put(db, NULL, petal_str("live"), petal_str("later"), &error));
    EXPECT_EXIT(PETAL("backup", "db", "copy"), 2);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OUTPUT(PETAL("get", "copy", "live", "key4999"), "yes\n\n");
}
END_TEST

START_TEST(damage_is_named_and_then_repaired)
{
    load_numbers();
    EXPECT_PRINTS(PETAL("verify", "db"), "No damage");
    EXPECT_OUTPUT(PETAL("repair", "db"), "No damage: nothing was changed.\n");

    EXPECT(count_files("db/*.sst") == 1);
    const char *table = file_like("db/*.sst", 0);
    FILE *file = fopen(table, "r+b");
    EXPECT(file && fseek(file, 200, SEEK_SET) == 0 && fputs("damage", file) >= 0 && fclose(file) == 0);
    EXPECT_FAILURE(PETAL("get", "db", "key0000"), 4, "petal repair");
    EXPECT_FAILURE(PETAL("dump", "db"), 4, "offset");
    EXPECT(strstr(EXPECT_FAILURE(PETAL("verify", "db"), 4, "petal repair")->out,
                  text_of("%s, offset ", table + strlen("db/"))));
    EXPECT(strstr(EXPECT_EXIT(PETAL("verify", "db", "--json"), 4)->out,
                  "\"healthy\":false,\"findings\":[{\"kind\":\"damage\""));

    EXPECT_PRINTS(PETAL("repair", "db"), "from \"key0000\" to \"key");
    EXPECT_EXIT(PETAL("verify", "db"), 0);
    EXPECT_EXIT(PETAL("get", "db", "key4999"), 0);
    EXPECT(count_files("db/damaged/*") > 0);
}
END_TEST

START_TEST(other_peoples_files_are_left_alone)
{
    EXPECT(mkdir("home", 0700) == 0);
    write_text("home/notes.txt", "mine");
    EXPECT_EXIT(PETAL("put", "home", "k", "v"), 2);
    EXPECT_EXIT(PETAL("put", "home/notes.txt", "k", "v"), 2);
    EXPECT_EXIT(PETAL("get", "home/notes.txt", "k"), 2);
    EXPECT_EXIT(PETAL("destroy", "home"), 2);
    EXPECT(count_files("home/*") == 1);

    EXPECT_EXIT(PETAL("put", "db", "k", "v"), 0);
    EXPECT_EXIT(PETAL("backup", "db", "copy"), 0);
    write_text("db/notes.txt", "mine");
    EXPECT_OUTPUT(PETAL("destroy", "db"), "");
    EXPECT_OUTPUT(PETAL("destroy", "copy"), "");
    EXPECT(count_files("db/*") == 1 && file_exists("db/notes.txt") && !file_exists("copy"));
}
END_TEST

CLI_SUITE(a_range_is_compacted_alone_and_verbose_says_what_was_done,
          settings_come_from_flags_at_creation_and_then_only_from_config,
          no_close_leaves_the_writes_in_the_log, tables_pile_up_only_when_compaction_is_held_back,
          readers_and_backup_work_beside_a_writer, damage_is_named_and_then_repaired,
          other_peoples_files_are_left_alone)
