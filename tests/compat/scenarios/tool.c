/* The program that ../check-release runs. It is built against today's library, and against each release with
 * RELEASE defined as 100 times its major version plus its minor. It exits with 0 if all went well, 3 if the
 * library answered "unsupported", 4 for "busy", and 1 for anything else, such as "damaged" or a wrong value.
 */
#include "scenario.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef RELEASE
#define RELEASE INT_MAX
#endif

#define EXIT_UNSUPPORTED 3
#define EXIT_BUSY 4

static const char usage[] =
    "usage: compat_tool list                                   name each scenario\n"
    "       compat_tool closed|killed STORE EXPECTED SCENARIO  write a store and its expected contents\n"
    "       compat_tool read|update|compact STORE EXPECTED     open it, and check its contents\n"
    "       compat_tool verify|repair STORE\n"
    "       compat_tool hold STORE COMMAND...                  run that while it is open for writing\n";

static const scenario *const tables[] = {
    scenarios_of_1_0,
#if RELEASE >= 101
    scenarios_of_1_1,
#endif
#if RELEASE >= 102
    scenarios_of_1_2,
#endif
    NULL,
};

static int list_scenarios(void)
{
    for (size_t i = 0; tables[i]; i++)
        for (const scenario *row = tables[i]; row->name; row++)
            puts(row->name);
    return EXIT_SUCCESS;
}

static const scenario *find_scenario(const char *name)
{
    for (size_t i = 0; tables[i]; i++)
        for (const scenario *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return row;
    fprintf(stderr, "there is no scenario \"%s\"\n", name);
    exit(EXIT_FAILURE);
}

/* In a child, so that this process can tell the planned kill from a crash. */
static int write_store(const scenario *chosen, bool killed, const char *path, const char *expected_path)
{
    const pid_t child = fork();
    if (child == 0) {
        stage s = {.path = path};
        chosen->write(&s);
        contents_save(&s.expected, expected_path);
        contents_deinit(&s.expected);
        if (killed)
            raise(SIGKILL);
        stage_require(&s, petal_close(s.db, &s.error));
        exit(EXIT_SUCCESS);
    }
    int end = 0;
    if (child < 0 || waitpid(child, &end, 0) != child)
        return EXIT_FAILURE;
    const bool as_planned = killed ? WIFSIGNALED(end) && WTERMSIG(end) == SIGKILL : end == 0;
    return as_planned ? EXIT_SUCCESS : EXIT_FAILURE;
}

#if RELEASE >= 101
/* False too if the store does not open, which the caller's own open will then find. */
static bool is_replica(const char *path)
{
    petal_db *db = NULL;
    petal_log_position position;
    const bool found = petal_open(path, PETAL_OPTIONS(.read_only = true), &db, NULL) == PETAL_OK &&
                       petal_get_log_position(db, &position, NULL) == PETAL_OK;
    return petal_close(db, NULL) == PETAL_OK && found;
}
#endif

static petal_status open_for_writing(const char *path, petal_db **db, petal_error *error)
{
    petal_options options = *PETAL_OPTIONS(.no_threads = true);
#if RELEASE >= 101
    options.replica = is_replica(path);
#endif
    return petal_open(path, &options, db, error);
}

static petal_status write_batch(petal_db *db, const petal_batch *batch, petal_error *error)
{
#if RELEASE >= 101
    petal_log_position last;
    if (petal_get_log_position(db, &last, NULL) == PETAL_OK) {
        const petal_log_position next = {REPLICA_LOG_ID, last.index + 1, REPLICA_TIME, REPLICA_CHECK};
        return petal_apply(db, NULL, &next, batch, NULL, error);
    }
#endif
    return petal_write(db, NULL, batch, error);
}

/* Adds a key, and flushes it into a table. */
static petal_status update(petal_db *db, contents *expected, petal_error *error)
{
    const petal_slice key = petal_str("a key that no scenario uses");
    contents_put(expected, key, key, 0);
    petal_batch *batch = NULL;
    petal_status status = petal_batch_new(&batch, error);
    if (status == PETAL_OK)
        status = petal_batch_put(batch, NULL, key, key, error);
    if (status == PETAL_OK)
        status = write_batch(db, batch, error);
    petal_batch_free(batch);
    return status == PETAL_OK ? petal_flush(db, error) : status;
}

static petal_status compact(petal_db *db, contents *expected, petal_error *error)
{
    (void)expected;
    return petal_compact(db, error);
}

typedef petal_status store_change(petal_db *db, contents *expected, petal_error *error);

/* With no `change`, it opens the store read-only. A change that succeeds is saved in the expected file. */
static petal_status open_and_check(const char *path, store_change *change, const char *expected_path,
                                   petal_error *error)
{
    contents expected = {0};
    contents_load(&expected, expected_path);
    petal_db *db = NULL;
    petal_status status =
        change ? open_for_writing(path, &db, error)
               : petal_open(path, PETAL_OPTIONS(.read_only = true, .no_threads = true), &db, error);
    if (status == PETAL_OK && change)
        status = change(db, &expected, error);
    if (status == PETAL_OK && change)
        contents_save(&expected, expected_path);
    if (status == PETAL_OK)
        status = contents_check(&expected, db, error);
    contents_deinit(&expected);
    const petal_status closed = petal_close(db, status == PETAL_OK ? error : NULL);
    return status == PETAL_OK ? closed : status;
}

/* Gives the command's exit status. A failure of its own is always 1, so that it cannot pass for that. */
static int hold(const char *path, char **command)
{
    stage s = {.path = path};
    stage_require(&s, open_for_writing(path, &s.db, &s.error));
    const pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        _exit(EXIT_FAILURE);
    }
    int end = 0;
    const bool exited = child > 0 && waitpid(child, &end, 0) == child && WIFEXITED(end);
    stage_require(&s, petal_close(s.db, &s.error));
    return exited ? WEXITSTATUS(end) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    if (argc == 2 && strcmp(verb, "list") == 0)
        return list_scenarios();
    if (argc == 5 && (strcmp(verb, "closed") == 0 || strcmp(verb, "killed") == 0))
        return write_store(find_scenario(argv[4]), strcmp(verb, "killed") == 0, argv[2], argv[3]);
    if (argc >= 4 && strcmp(verb, "hold") == 0)
        return hold(argv[2], argv + 3);

    petal_error error = {0};
    petal_status status = PETAL_OK;
    if (argc == 4 && strcmp(verb, "read") == 0) {
        status = open_and_check(argv[2], NULL, argv[3], &error);
    } else if (argc == 4 && strcmp(verb, "update") == 0) {
        status = open_and_check(argv[2], update, argv[3], &error);
    } else if (argc == 4 && strcmp(verb, "compact") == 0) {
        status = open_and_check(argv[2], compact, argv[3], &error);
    } else if (argc == 3 && strcmp(verb, "verify") == 0) {
        status = petal_verify(argv[2], NULL, NULL, &error);
    } else if (argc == 3 && strcmp(verb, "repair") == 0) {
        status = petal_repair(argv[2], NULL, NULL, &error);
    } else {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    if (status == PETAL_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s: %s\n", petal_status_name(status), error.message);
    return status == PETAL_UNSUPPORTED ? EXIT_UNSUPPORTED : status == PETAL_BUSY ? EXIT_BUSY : EXIT_FAILURE;
}
