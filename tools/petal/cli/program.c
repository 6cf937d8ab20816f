#include "cli/program.h"

#include "cli/arguments.h"
#include "cli/output.h"
#include "system/system.h"

#include <errno.h>

static petal_status run(const verb *root, int count, char *const *words, petal_error *error)
{
    arguments args;
    petal_status status = arguments_parse(&args, root, count, words, error);
    if (status == PETAL_OK && args.wants_version) {
        print("%s %s\n", root->name, PETAL_VERSION);
    } else if (status == PETAL_OK && args.wants_help) {
        help_print(args.verb, args.path);
    } else if (status == PETAL_OK) {
        output_set_hex(flag_given(&args, &hex_flag));
        output_set_tuples(flag_given(&args, &tuple_flag));
        status = args.verb->run(&args, error);
    }
    arguments_deinit(&args);
    return status;
}

int program_run(const verb *root, int argc, char **argv)
{
    system_start(&argc, &argv);
    output_init();

    petal_error error = {0};
    petal_status status = run(root, argc - 1, argv + 1, &error);
    petal_error output_error = {0};
    if (output_flush(&output_error) != PETAL_OK && output_error.os_error != EPIPE &&
        (status == PETAL_OK || status == PETAL_NOT_FOUND)) {
        error = output_error;
        status = error.status;
    }
    if (status == PETAL_IO && error.os_error == EPIPE)
        return EXIT_DONE; /* The reader has all that it wants, as in "petal scan DB | head". */
    if (status != PETAL_OK && error.message[0])
        note("%s: %s", root->name, error.message);
    return (int)exit_status_of(status);
}
