/* Runs the real command. Each test starts in an empty folder of its own, so plain names will do for files:
 *
 *     EXPECT_OUTPUT(PETAL("put", "db", "apple", "red"), "");
 *     EXPECT_OUTPUT(PETAL("get", "db", "apple"), "red\n");
 *     EXPECT_FAILURE(PETAL("get", "nowhere", "apple"), 2, "no store");
 *
 * A file ends with CLI_SUITE(its tests). What these functions return is freed when the test ends. */
#ifndef TESTS_CLI_HARNESS_H
#define TESTS_CLI_HARNESS_H

#include "support/test.h"

#include <sys/types.h>

typedef struct run_options {
    petal_slice input;       /* Arrives through a pipe. */
    const char *output_path; /* Where stdout goes, such as /dev/full. */
    const char *environment; /* One NAME=VALUE to add. */
    const char *program;     /* Another program to run, found by PATH. If there is none, the status is 127. */
    uint64_t file_size_limit;
    bool terminal;    /* stdout and stderr are a terminal, and both end up in `out`. */
    bool closed_pipe; /* stdout is a pipe that nobody reads. */
} run_options;

typedef struct outcome {
    int status;            /* The exit status, or 128 plus the signal. */
    const char *out, *err; /* Each has a zero after it. */
    size_t out_size;
    uint64_t peak_memory; /* Bytes. */
    const char *command_line;
} outcome;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PETAL(...) run_command(&(run_options){0}, WORDS(__VA_ARGS__))
#define PETAL_FED(text, ...) run_command(&(run_options){.input = petal_str(text)}, WORDS(__VA_ARGS__))
/* As in PETAL_WITH((.terminal = true), "scan", "db"). */
#define PETAL_WITH(options, ...) run_command(&(run_options){UNWRAP options}, WORDS(__VA_ARGS__))
#define UNWRAP(...) __VA_ARGS__

const outcome *run_command(const run_options *options, const char *const *words);

/* The same in two steps, for a command that runs beside the test. Its stdin stays open in between. */
typedef struct process {
    pid_t id;
    int input, terminal;
    const char *out_path, *err_path, *command_line;
} process;

process process_start(const run_options *options, const char *const *words);
void process_feed(const process *child, petal_slice input);
const outcome *process_finish(const process *child);

/* Each returns the outcome. A failure shows the command line and all that it printed. */
#define EXPECT_EXIT(run, status) expect_outcome(__FILE__, __LINE__, run, status, NULL, NULL, NULL)
/* Success, with exactly this on stdout; or with this somewhere in it. */
#define EXPECT_OUTPUT(run, text) expect_outcome(__FILE__, __LINE__, run, 0, text, NULL, NULL)
#define EXPECT_PRINTS(run, part) expect_outcome(__FILE__, __LINE__, run, 0, NULL, part, NULL)
/* Success, with this somewhere on stderr. */
#define EXPECT_NOTE(run, part) expect_outcome(__FILE__, __LINE__, run, 0, NULL, NULL, part)
/* This status, and a last line on stderr that starts as "petal: " does, and holds `part`. */
#define EXPECT_FAILURE(run, status, part) expect_outcome(__FILE__, __LINE__, run, status, NULL, NULL, part)

const outcome *expect_outcome(const char *file, int line, const outcome *run, int status,
                              const char *whole_out, const char *out_part, const char *err_part);

/* The number after the first "name": in JSON. "filters_on.block_reads" finds one name after the other. */
double json_number_at(const char *text, const char *path);

void write_file(const char *path, petal_slice contents);
void write_text(const char *path, const char *text);
petal_slice read_file(const char *path); /* A zero follows the data. */
bool file_exists(const char *path);
size_t count_files(const char *pattern);                  /* A shell's pattern. */
const char *file_like(const char *pattern, size_t index); /* The matches are in order of name. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

void harness_enter(void);
void harness_leave(void);

#define CLI_SUITE(...)                                                                                       \
    void test_register(TCase *tests)                                                                         \
    {                                                                                                        \
        const TTest *const all[] = {__VA_ARGS__, NULL};                                                      \
        tcase_add_checked_fixture(tests, harness_enter, harness_leave);                                      \
        for (size_t i = 0; all[i]; i++)                                                                      \
            tcase_add_test(tests, all[i]);                                                                   \
    }

bool can_strace(void);

#endif
