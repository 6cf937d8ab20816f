/* A filter's file is replaced whole, or not at all. */
#include "cli/buffer.h"
#include "cli/harness.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

static void expect_no_temporary_file(void)
{
    EXPECT(count_files(".petal-bloom-*") == 0);
}

static bool is_waiting(const process *writer)
{
    return file_exists(writer->err_path) &&
           strstr(read_file(writer->err_path).data, "Waiting for another writer");
}

START_TEST(writers_at_once_take_turns_and_lose_nothing)
{
    enum { WRITERS = 4 };
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--items", "100", "--rate", "1e-6"), 0);
    process writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = process_start(&(run_options){0}, WORDS("bloom", "add", "f"));
        process_feed(&writers[i], petal_str(text_of("item-%d\n", i)));
    }
    /* All but one now wait for the lock on a file that is about to be replaced. */
    for (int waiting = 0; waiting < WRITERS - 1; sched_yield()) {
        waiting = 0;
        for (int i = 0; i < WRITERS; i++)
            waiting += is_waiting(&writers[i]);
    }
    EXPECT_EXIT(PETAL("bloom", "check", "f", "item-0"), 1); /* A reader does not wait. */
    for (int i = 0; i < WRITERS; i++) {
        close(writers[i].input);
        writers[i].input = -1;
    }
    for (int i = 0; i < WRITERS; i++)
        EXPECT_EXIT(process_finish(&writers[i]), 0);
    EXPECT_EXIT(PETAL("bloom", "check", "f", "item-0", "item-1", "item-2", "item-3"), 0);
    expect_no_temporary_file();
}
END_TEST

START_TEST(a_failure_leaves_the_file_as_it_was)
{
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--items", "100k"), 0);
    const petal_slice before = read_file("f");
    EXPECT_FAILURE(PETAL_WITH((.file_size_limit = 5000), "bloom", "add", "f", "x"), 3, "cannot write f");
    EXPECT_FAILURE(PETAL_FED("00\nnot hex\n", "bloom", "add", "f", "--hex"), 2, "line 2");
    EXPECT_FAILURE(PETAL("bloom", "new", "f", "--items", "5"), 2, "--force");
    EXPECT_FAILURE(PETAL("bloom", "merge", "f", "f", "missing"), 2, "missing");
    EXPECT(slice_equal(before, read_file("f")));
    EXPECT_EXIT(PETAL_WITH((.file_size_limit = 5000), "bloom", "new", "g", "--items", "100k"), 3);
    EXPECT(!file_exists("g"));
    expect_no_temporary_file();
}
END_TEST

START_TEST(links_and_permissions_survive)
{
    EXPECT(mkdir("folder", 0700) == 0);
    EXPECT_EXIT(PETAL("bloom", "new", "folder/f", "--items", "100"), 0);
    EXPECT(chmod("folder/f", 0640) == 0 && symlink("folder/f", "link") == 0);
    EXPECT_EXIT(PETAL("bloom", "add", "link", "x"), 0);
    EXPECT_EXIT(PETAL("bloom", "check", "folder/f", "x"), 0);
    struct stat file_stat;
    EXPECT(stat("folder/f", &file_stat) == 0 && (file_stat.st_mode & 0777) == 0640);
    EXPECT_FAILURE(PETAL("bloom", "new", "folder", "--items", "5", "--force"), 2, "not a plain file");
}
END_TEST

START_TEST(damage_is_reported_and_never_answered_from)
{
    EXPECT_EXIT(PETAL("bloom", "new", "f", "--items", "100"), 0);
    const petal_slice bytes = read_file("f");
    write_file("short", slice_of(bytes.data, bytes.size - 1));
    EXPECT(!*EXPECT_FAILURE(PETAL("bloom", "check", "short", "x"), 4, "short: the filter is damaged")->out);
    write_text("notes.txt", "someone's notes\n");
    EXPECT_FAILURE(PETAL("bloom", "add", "notes.txt", "x"), 4, "not a Petal filter");
    EXPECT(slice_equal(read_file("notes.txt"), petal_str("someone's notes\n")));
}
END_TEST

START_TEST(a_filter_goes_through_a_pipe_but_not_to_a_terminal)
{
    const outcome *made = EXPECT_EXIT(PETAL("bloom", "new", "-", "--items", "123"), 0);
    EXPECT_PRINTS(PETAL_WITH((.input = slice_of(made->out, made->out_size)), "bloom", "info", "-"),
                  "123 items");
    EXPECT_EXIT(PETAL_WITH((.terminal = true), "bloom", "new", "-", "--items", "123"), 2);
}
END_TEST

CLI_SUITE(writers_at_once_take_turns_and_lose_nothing, a_failure_leaves_the_file_as_it_was,
          links_and_permissions_survive, damage_is_reported_and_never_answered_from,
          a_filter_goes_through_a_pipe_but_not_to_a_terminal)
