/* The program that ../check-1.0 runs. It is built twice: against today's library, and with -DRELEASE_1_0
 * against that release. It exits with 0 if all went well, 3 if the library answered "unsupported", and 1 for
 * anything else, such as "damaged" or a wrong value. */
#include "scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_UNSUPPORTED 3

static const char usage[] =
    "usage: compat_tool list                 each scenario, and what 1.0 does with it closed and killed\n"
    "       compat_tool closed|killed STORE EXPECTED SCENARIO      write a store and its expected contents\n"
    "       compat_tool read|update|compact STORE EXPECTED         open it, and check its contents\n"
    "       compat_tool verify|repair STORE\n";

static const scenario *const tables[] = {
    scenarios_of_1_0,
#ifndef RELEASE_1_0
    later_scenarios,
#endif
    NULL,
};

static int list_scenarios(void)
{
    const char *const words[] = {[READS] = "reads", [REFUSES] = "refuses"};
    for (size_t i = 0; tables[i]; i++)
        for (const scenario *row = tables[i]; row->name; row++)
            printf("%s %s %s\n", row->name, words[row->when_closed], words[row->when_killed]);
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

/* Adds a table and rewrites the manifest, but leaves the contents as they were. */
static petal_status update(petal_db *db, petal_error *error)
{
    const petal_slice key = petal_str("a key that no scenario uses");
    petal_status status = petal_put(db, NULL, key, key, error);
    if (status == PETAL_OK)
        status = petal_delete(db, NULL, key, error);
    return status == PETAL_OK ? petal_flush(db, error) : status;
}

/* With no `change`, it opens the store read-only. */
static petal_status open_and_check(const char *path, petal_status (*change)(petal_db *, petal_error *),
                                   const char *expected_path, petal_error *error)
{
    contents expected = {0};
    contents_load(&expected, expected_path);
    petal_db *db = NULL;
    petal_status status =
        petal_open(path, PETAL_OPTIONS(.read_only = !change, .no_threads = true), &db, error);
    if (status == PETAL_OK && change)
        status = change(db, error);
    if (status == PETAL_OK)
        status = contents_check(&expected, db, error);
    contents_deinit(&expected);
    const petal_status closed = petal_close(db, status == PETAL_OK ? error : NULL);
    return status == PETAL_OK ? closed : status;
}

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    if (argc == 2 && strcmp(verb, "list") == 0)
        return list_scenarios();
    if (argc == 5 && (strcmp(verb, "closed") == 0 || strcmp(verb, "killed") == 0))
        return write_store(find_scenario(argv[4]), strcmp(verb, "killed") == 0, argv[2], argv[3]);

    petal_error error = {0};
    petal_status status = PETAL_OK;
    if (argc == 4 && strcmp(verb, "read") == 0) {
        status = open_and_check(argv[2], NULL, argv[3], &error);
    } else if (argc == 4 && strcmp(verb, "update") == 0) {
        status = open_and_check(argv[2], update, argv[3], &error);
    } else if (argc == 4 && strcmp(verb, "compact") == 0) {
        status = open_and_check(argv[2], petal_compact, argv[3], &error);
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
    return status == PETAL_UNSUPPORTED ? EXIT_UNSUPPORTED : EXIT_FAILURE;
}
