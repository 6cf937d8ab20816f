/* What a command's main does: it finds the verb, parses its arguments, runs it, and turns its status into the
 * exit status. */
#ifndef COMMAND_CLI_PROGRAM_H
#define COMMAND_CLI_PROGRAM_H

#include "cli/verb.h"

/* `root` has the program's name, and its verbs. */
int program_run(const verb *root, int argc, char **argv);

/* Prints the text of --help. `path` is the words that lead to the verb, as in "petal bloom add". */
void help_print(const verb *subject, const char *path);

#endif
