/* The command says so when an open drops whole writes from a WAL. */
#include "cli/harness.h"

#include <stdio.h>

/* Leaves "db" as a power cut might: of three writes that were not synced, the second is torn. */
static void tear_a_record(void)
{
    EXPECT_EXIT(PETAL_WITH((.program = "rm"), "-rf", "db", "live"), 0);
    petal_db *db = NULL;
    EXPECT_OK(petal_open("live", PETAL_OPTIONS(.create = true, .no_threads = true), &db, &error));
    for (const char *const *key = WORDS("kept", "torn", "whole"); *key; key++)
        EXPECT_OK(petal_put(db, NULL, petal_str(*key), petal_str("v"), &error));
    EXPECT_EXIT(PETAL_WITH((.program = "cp"), "-R", "live", "db"), 0);
    EXPECT_OK(petal_close(db, &error));

    const char *path = file_like("db/*.wal", 0);
    const petal_slice wal = read_file(path);
    char *torn = memmem(wal.data, wal.size, "torn", 4);
    EXPECT(torn);
    *torn = 0;
    write_file(path, wal);
}

static void keep_message(void *message, const petal_event *event)
{
    if (event->kind == PETAL_EVENT_DROPPED_WRITES)
        *(const char **)message = text_of("%s\n", event->message);
}

START_TEST(dropped_writes_are_reported_once_with_or_without_verbose)
{
    const char *message = NULL;
    petal_db *db = NULL;
    tear_a_record();
    EXPECT_OK(petal_open(
        "db", PETAL_OPTIONS(.no_threads = true, .on_event = keep_message, .event_context = (void *)&message),
        &db, &error));
    EXPECT_OK(petal_close(db, &error));
    EXPECT(message);

    const char *const *commands[] = {WORDS("flush", "db"), WORDS("flush", "db", "--verbose"),
                                     WORDS("put", "db", "k", "v"), WORDS("config", "db", "bits=12")};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        tear_a_record();
        const outcome *run = EXPECT_NOTE(run_command(&(run_options){0}, commands[i]), message);
        EXPECT(!strstr(strstr(run->err, message) + 1, message));
        EXPECT(EXPECT_EXIT(PETAL("flush", "db"), 0)->err[0] == '\0');
    }
}
END_TEST

CLI_SUITE(dropped_writes_are_reported_once_with_or_without_verbose)
