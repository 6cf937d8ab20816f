/* Updating and restoring a backup, and what the command says about folders that it leaves or refuses. */
#include "cli/harness.h"

#include <stdio.h>
#include <sys/stat.h>

/* Runs the first block of shell commands under a heading of the manual, as it stands there. */
static void run_recipe(const char *page, const char *heading)
{
    const char *section = strstr(read_file(text_of("%s/docs/%s", PETAL_SOURCE_DIR, page)).data, heading);
    const char *start = section ? strstr(section, "```sh\n") : NULL;
    const char *end = start ? strstr(start, "\n```\n") : NULL;
    EXPECT(end);
    start += strlen("```sh\n");
    EXPECT_EXIT(PETAL_WITH((.program = "sh"), "-ec",
                           text_of("petal() { \"$0\" \"$@\"; }\n%.*s", (int)(end - start), start),
                           PETAL_COMMAND),
                0);
}

START_TEST(the_manuals_recipe_restores_a_backup_and_leaves_it_fit_for_updates)
{
    EXPECT(mkdir("backups", 0700) == 0);
    EXPECT_EXIT(PETAL("put", "app.db", "apple", "red"), 0);
    EXPECT_PRINTS(PETAL("backup", "app.db", "backups/app.db", "--update"), "Added 1 SSTable");
    EXPECT_EXIT(PETAL("put", "app.db", "pear", "green"), 0);
    const outcome *run = EXPECT_EXIT(PETAL("backup", "app.db", "backups/app.db", "--update", "--json"), 0);
    EXPECT(json_number_at(run->out, "added_tables") == 1 && json_number_at(run->out, "kept_tables") == 1);
    EXPECT_EXIT(PETAL("delete", "app.db", "apple", "pear"), 0);

    run_recipe("backups.md", "## Restoring a backup");
    EXPECT_OUTPUT(PETAL("scan", "app.db"), "apple\tred\npear\tgreen\n");
    EXPECT_EXIT(PETAL("put", "app.db", "plum", "blue"), 0);
    EXPECT_EXIT(PETAL("get", "backups/app.db", "plum"), 1);
    EXPECT_PRINTS(PETAL("backup", "app.db", "backups/app.db", "--update"), "kept 2");
    EXPECT_OUTPUT(PETAL("get", "backups/app.db", "plum"), "blue\n");
}
END_TEST

START_TEST(an_update_says_why_it_refuses_a_folder)
{
    EXPECT_EXIT(PETAL("put", "db", "k", "v"), 0);
    EXPECT_EXIT(PETAL("put", "other", "k", "v"), 0);
    EXPECT_EXIT(PETAL("backup", "db", "copy"), 0);
    EXPECT_FAILURE(PETAL("backup", "db", "copy"), 2, "--update");
    EXPECT_FAILURE(PETAL("backup", "db", "other", "--update"), 2, "another store");
    EXPECT_FAILURE(PETAL("backup", "db", "./db/", "--update"), 2, "the store itself");
    EXPECT_EXIT(PETAL("put", "copy", "k", "mine"), 0);
    EXPECT_FAILURE(PETAL("backup", "db", "copy", "--update"), 2, "has been written to");
    EXPECT_OUTPUT(PETAL("get", "copy", "k"), "mine\n");
}
END_TEST

static uint64_t links_of_table(const char *store)
{
    struct stat info;
    EXPECT(stat(file_like(text_of("%s/*.sst", store), 0), &info) == 0);
    return info.st_nlink;
}

START_TEST(a_clone_shares_tables_with_its_store_and_a_backup_does_not)
{
    EXPECT_EXIT(PETAL("put", "db", "k", "v"), 0);
    EXPECT_PRINTS(PETAL("backup", "db", "backup"), "Copied 1 SSTable");
    EXPECT(links_of_table("db") == 1);
    EXPECT_PRINTS(PETAL("clone", "db", "clone"), "Cloned 1 SSTable");
    EXPECT(links_of_table("db") == 2 && links_of_table("clone") == 2);

    EXPECT_EXIT(PETAL("put", "clone", "k", "mine"), 0);
    EXPECT_EXIT(PETAL("put", "db", "unflushed", "v", "--no-close"), 0);
    const outcome *run = EXPECT_EXIT(PETAL("clone", "db", "second", "--json"), 0);
    EXPECT(json_number_at(run->out, "tables") == 1 && json_number_at(run->out, "log_entries") == 1);
    EXPECT_OUTPUT(PETAL("scan", "second"), "k\tv\nunflushed\tv\n");

    EXPECT(!strstr(EXPECT_FAILURE(PETAL("clone", "db", "clone"), 2, "clone")->err, "--update"));
    EXPECT_FAILURE(PETAL("clone", "db", "clone", "--update"), 2, "--update");
    EXPECT_OUTPUT(PETAL("get", "clone", "k"), "mine\n");
}
END_TEST

START_TEST(destroy_names_what_it_leaves)
{
    EXPECT_EXIT(PETAL("put", "db", "k", "v"), 0);
    EXPECT_EXIT(PETAL("backup", "db", "copy"), 0);
    EXPECT(remove("db/MANIFEST") == 0);
    EXPECT_EXIT(PETAL("repair", "db"), 0);
    write_text("db/notes.txt", "mine");
    const outcome *run = EXPECT_NOTE(PETAL("destroy", "db"), "db/damaged: a repair set old data aside");
    EXPECT(strstr(run->err, "db/notes.txt") && count_files("db/*") == 2);
    EXPECT(EXPECT_EXIT(PETAL("destroy", "copy"), 0)->err[0] == '\0');
}
END_TEST

START_TEST(the_folder_of_another_engine_is_named)
{
    EXPECT(mkdir("lmdb", 0700) == 0);
    write_text("lmdb/data.mdb", "someone else's");
    for (const char *const *name = WORDS("scan", "verify", "repair", "destroy", "compact"); *name; name++)
        EXPECT_FAILURE(PETAL(*name, "lmdb"), 2, "an LMDB database");
    EXPECT_FAILURE(PETAL("put", "lmdb", "k", "v"), 2, "Moving from another store");
    EXPECT(count_files("lmdb/*") == 1);
}
END_TEST

CLI_SUITE(the_manuals_recipe_restores_a_backup_and_leaves_it_fit_for_updates,
          an_update_says_why_it_refuses_a_folder, a_clone_shares_tables_with_its_store_and_a_backup_does_not,
          destroy_names_what_it_leaves, the_folder_of_another_engine_is_named)
