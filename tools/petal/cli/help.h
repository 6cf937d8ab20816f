/* The text of --help. */
#ifndef COMMAND_CLI_HELP_H
#define COMMAND_CLI_HELP_H

#include "cli/verb.h"

/* `path` is the words that lead to the verb, as in "petal bloom add". */
void help_print(const verb *subject, const char *path);

#endif
