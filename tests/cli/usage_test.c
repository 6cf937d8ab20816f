/* What holds for every verb: help, mistakes, exit statuses and output. */
#include "cli/buffer.h"
#include "cli/harness.h"

#include <stdio.h>
#include <sys/stat.h>

/* Calls `visit` with the words that lead to each verb that --help lists, and that verb's help. */
static void for_each_verb(const char *parent, void (*visit)(const char *path, const char *help))
{
    const char *list = EXPECT_EXIT(parent ? PETAL(parent, "--help") : PETAL("--help"), 0)->out;
    size_t count = 0;
    for (const char *line = list; (line = strstr(line, "\n  ")) && line < strstr(list, "\nExample"); line++) {
        if (line[3] == ' ')
            continue;
        const char *name = text_of("%.*s", (int)strcspn(line + 3, " "), line + 3);
        const char *help = EXPECT_EXIT(parent ? PETAL(parent, name, "-h") : PETAL("help", name), 0)->out;
        visit(parent ? text_of("petal %s %s", parent, name) : text_of("petal %s", name), help);
        if (strstr(help, " VERB ...\n"))
            for_each_verb(name, visit);
        count++;
    }
    EXPECT(count >= 2);
}

static void expect_usage_and_example(const char *path, const char *help)
{
    test_context("%s", path);
    EXPECT(strstr(help, text_of("Usage: %s", path)) == help);
    EXPECT(strstr(help, "\nExample") && strstr(strstr(help, "\nExample"), path));
}

START_TEST(every_verb_has_help_with_an_example)
{
    for_each_verb(NULL, expect_usage_and_example);
    EXPECT_OUTPUT(PETAL("--version"), "petal " PETAL_VERSION "\n");
}
END_TEST

static void expect_in_reference(const char *path, const char *help)
{
    const char *reference = read_file(PETAL_SOURCE_DIR "/docs/command.md").data;
    if (!strstr(help, " VERB ...\n") && !strstr(reference, text_of("`%s", path + strlen("petal "))))
        FAIL("docs/command.md does not list %s", path);
}

START_TEST(the_reference_lists_every_verb)
{
    for_each_verb(NULL, expect_in_reference);
}
END_TEST

START_TEST(a_mistake_gets_one_line_with_the_way_out)
{
    EXPECT_FAILURE(PETAL("sacn", "db"), 2, "did you mean \"petal scan\"?");
    EXPECT_FAILURE(PETAL("frobnicate"), 2, "petal --help");
    EXPECT_FAILURE(PETAL("rm"), 2, "did you mean \"petal delete\"?");
    EXPECT_FAILURE(PETAL("put", "no/db", "k", "v"), 2, "a folder that exists");
    EXPECT_FAILURE(PETAL("scan", "db", "--revrese"), 2, "did you mean --reverse?");
    EXPECT_FAILURE(PETAL("scan", "db", "--limit"), 2, "--limit needs a value");
    EXPECT_FAILURE(PETAL("scan", "db", "--limit=many"), 2, "--limit: \"many\" is not a whole number");
    EXPECT_FAILURE(PETAL("scan", "db", "--limit=1", "--limit=2"), 2, "twice");
    EXPECT_FAILURE(PETAL("scan", "db", "--count=3"), 2, "takes no value");
    EXPECT_FAILURE(PETAL("scan", "db", "--from", "z", "--to", "a"), 2, "sorts after");
    EXPECT_FAILURE(PETAL("put", "db", "apple"), 2, "VALUE is missing; usage: petal put DB KEY VALUE");
    EXPECT_FAILURE(PETAL("put", "db", "apple", "dark", "red"), 2, "\"red\" is one operand too many");
    EXPECT_FAILURE(PETAL("put", "db", "-x", "v"), 2, "put -- before");
    EXPECT_FAILURE(PETAL("put", "db", "abc", "00", "--hex"), 2, "not hexadecimal");
    EXPECT_FAILURE(PETAL("put", "db", "k", "v", "--bits", "0"), 2, "--bits: 0 is out of range");
    EXPECT_FAILURE(PETAL("put", "db", "k", "v", "--filter", "cuckoo"), 2, "bloom|ribbon|none");
    EXPECT_FAILURE(PETAL("put", "db", text_of("%065536d", 0), "v"), 2, "65,535");
    EXPECT_FAILURE(PETAL("load", "db", "nothing.csv"), 2, "cannot open nothing.csv");
    EXPECT_FAILURE(PETAL("load", "db", "."), 2, "directory");
    EXPECT(!file_exists("db"));

    const outcome *run =
        EXPECT_FAILURE(PETAL("get", "a\nb\033[2J\xc2\x9b", "k"), 2, "a\\nb\\x1b[2J\\xc2\\x9b");
    EXPECT(strchr(run->err, '\n')[1] == '\0' && run->out_size == 0);
}
END_TEST

START_TEST(a_missing_store_is_bad_input_and_is_not_made)
{
    EXPECT(mkdir("empty", 0700) == 0);
    for (const char *const *path = WORDS("db", "empty"); *path; path++) {
        for (const char *const *name = WORDS("scan", "size", "dump", "flush", "compact", "config", "verify",
                                             "repair", "detach", "destroy");
             *name; name++)
            EXPECT(EXPECT_FAILURE(PETAL(*name, *path), 2, text_of("no store at %s", *path))->out_size == 0);
        for (const char *const *name = WORDS("get", "delete", "backup"); *name; name++)
            EXPECT_FAILURE(PETAL(*name, *path, "x"), 2, "no store");
        EXPECT_FAILURE(PETAL("config", *path, "bits=8"), 2, "no store");
    }
    EXPECT(!file_exists("db") && !file_exists("x") && remove("empty") == 0);
}
END_TEST

START_TEST(a_terminal_gets_escapes_and_a_pipe_gets_bytes)
{
    static const char key[] = "\033]0;x\a\xc2\x9b\xff\xc3\xa9";
    EXPECT_EXIT(PETAL("put", "db", key, "a\tb\\"), 0);
    EXPECT_OUTPUT(PETAL("scan", "db"), text_of("%s\ta\tb\\\n", key));
    EXPECT_OUTPUT(PETAL_WITH((.terminal = true), "scan", "db"),
                  "\\x1b]0;x\\x07\\xc2\\x9b\\xff\xc3\xa9\ta\\tb\\\\\n");
    for (const char *const *format = WORDS("jsonl", "csv", "lines"); *format; format++)
        EXPECT(!strpbrk(PETAL_WITH((.terminal = true), "dump", "db", "--format", *format)->out,
                        "\033\a\x9b\xff"));

    EXPECT_PRINTS(PETAL_WITH((.terminal = true), "--help"), "\033[1m");
    EXPECT(!strchr(PETAL_WITH((.terminal = true, .environment = "NO_COLOR=1"), "--help")->out, '\033'));
    EXPECT(!strchr(PETAL("--help")->out, '\033'));
}
END_TEST

START_TEST(a_full_disk_is_an_error_and_a_closed_pipe_is_not)
{
    EXPECT_EXIT(PETAL("put", "db", "small", "v"), 0);
    EXPECT_EXIT(PETAL_FED(text_of("%0200000d", 0), "put", "db", "large", "-"), 0);
    for (const char *const *key = WORDS("small", "large"); *key; key++) {
        EXPECT(!*EXPECT_EXIT(PETAL_WITH((.closed_pipe = true), "get", "db", *key), 0)->err);
        SKIP_UNLESS(file_exists("/dev/full"), "there is no /dev/full");
        EXPECT_FAILURE(PETAL_WITH((.output_path = "/dev/full"), "dump", "db", "--prefix", *key), 3,
                       "cannot write to standard output: No space");
    }
    const outcome *run = PETAL_WITH((.input = petal_str(text_of("%0200000d", 0)), .file_size_limit = 50000),
                                    "put", "db", "more", "-");
    EXPECT_FAILURE(run, 3, "make room");
    EXPECT_OUTPUT(PETAL("get", "db", "small"), "v\n");
}
END_TEST

static const char *bash_completes(const char *line)
{
    const char *script =
        text_of(". ./petal.bash; COMP_WORDS=(%s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _petal; "
                "echo \"${COMPREPLY[*]}\"",
                line);
    return EXPECT_EXIT(PETAL_WITH((.program = "bash"), "-c", script), 0)->out;
}

static bool is_installed(const char *program)
{
    return PETAL_WITH((.program = program), "--version")->status != 127;
}

START_TEST(the_shells_and_man_accept_what_is_written_for_them)
{
    EXPECT_EXIT(PETAL_WITH((.output_path = "petal.bash"), "completion", "bash"), 0);
    EXPECT(mkdir("words.db", 0700) == 0);
    write_text("words.txt", "");
    const char *const cases[][2] = {{"petal sc", "scan\n"},
                                    {"petal scan --rev", "--reverse\n"},
                                    {"petal load --skip-bad w", "words.db\n"},
                                    {"petal load --key id words.db words.t", "words.txt\n"},
                                    {"petal get words.db w", "\n"},
                                    {"petal put --filter r", "ribbon\n"},
                                    {"petal dump --format = j", "jsonl\n"}};
    for (size_t i = 0; i < COUNT_OF(cases) && is_installed("bash"); i++)
        ck_assert_str_eq(bash_completes(cases[i][0]), cases[i][1]);

    EXPECT_EXIT(PETAL_WITH((.output_path = "_petal"), "completion", "zsh"), 0);
    if (is_installed("zsh"))
        EXPECT_PRINTS(PETAL_WITH((.program = "zsh"), "-fc",
                                 "compdef() { }; _arguments() { print -rl -- $@ }; . ./_petal; "
                                 "words=(petal put ''); CURRENT=3; _petal"),
                      "]:bloom|ribbon|none:(bloom ribbon none)\n");

    EXPECT_EXIT(PETAL_WITH((.output_path = "petal.1"), "manual"), 0);
    EXPECT(strstr(read_file("petal.1").data, "\\-\\-if\\-absent"));
    if (is_installed("groff"))
        ck_assert_str_eq(PETAL_WITH((.program = "groff"), "-man", "-ww", "-z", "petal.1")->err, "");
}
END_TEST

CLI_SUITE(every_verb_has_help_with_an_example, the_reference_lists_every_verb,
          a_mistake_gets_one_line_with_the_way_out, a_missing_store_is_bad_input_and_is_not_made,
          a_terminal_gets_escapes_and_a_pipe_gets_bytes, a_full_disk_is_an_error_and_a_closed_pipe_is_not,
          the_shells_and_man_accept_what_is_written_for_them)
