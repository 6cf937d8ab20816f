/* petal: finds the verb, parses its arguments, runs it, and turns its status into the exit status. */
#include "bloom/bloom_verbs.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/output.h"
#include "inspect/inspect_verbs.h"
#include "manual/manual.h"
#include "measure/measure_verbs.h"
#include "replay/replay_verbs.h"
#include "report/report_verbs.h"
#include "store/store_verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* The groups in which --help and the man page list the verbs. */
static const verb_group data_verbs = {
    "Keys and values",
    VERBS(&put_verb, &get_verb, &delete_verb, &add_verb, &scan_verb, &size_verb, &load_verb, &dump_verb)};
static const verb_group inspect_verbs = {
    "Looking inside",
    VERBS(&demo_verb, &stats_verb, &explain_verb, &measure_verb, &replay_verb, &inspect_verb, &report_verb)};
static const verb_group maintenance_verbs = {
    "Maintenance",
    VERBS(&config_verb, &flush_verb, &compact_verb, &verify_verb, &repair_verb, &backup_verb, &destroy_verb)};
static const verb_group bloom_verbs = {"Standalone filters", VERBS(&bloom_verb)};
static const verb_group manual_verbs = {"The command itself", VERBS(&completion_verb, &manual_verb)};

static const verb petal = {
    .name = "petal",
    .summary = "An embedded key-value store that answers \"not here\" without reading the disk",
    .example = "petal demo\n"
               "petal load words.db /usr/share/dict/words\n"
               "petal measure words.db --absent 100k",
    .groups = GROUPS(&data_verbs, &inspect_verbs, &maintenance_verbs, &bloom_verbs, &manual_verbs),
};

/* If stdout were closed, the next file opened would become it, and results would be printed into a store. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

static petal_status run(int count, char *const *words, petal_error *error)
{
    arguments args;
    petal_status status = arguments_parse(&args, &petal, count, words, error);
    if (status == PETAL_OK && args.wants_version) {
        print("petal %s\n", PETAL_VERSION);
    } else if (status == PETAL_OK && args.wants_help) {
        help_print(args.verb, args.path);
    } else if (status == PETAL_OK) {
        output_set_hex(flag_given(&args, &hex_flag));
        status = args.verb->run(&args, error);
    }
    arguments_deinit(&args);
    return status;
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    /* A closed pipe or a limit on file size then fails the write, and the store is closed in good order. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    output_init();

    petal_error error = {0};
    petal_status status = run(argc - 1, argv + 1, &error);
    petal_error output_error = {0};
    if (output_flush(&output_error) != PETAL_OK && output_error.os_error != EPIPE &&
        (status == PETAL_OK || status == PETAL_NOT_FOUND)) {
        error = output_error;
        status = error.status;
    }
    if (status == PETAL_IO && error.os_error == EPIPE)
        return EXIT_DONE; /* The reader has all that it wants, as in "petal scan DB | head". */
    if (status != PETAL_OK && error.message[0])
        note("petal: %s", error.message);
    return (int)exit_status_of(status);
}
