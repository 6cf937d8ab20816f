/* The man page and the shells' completion, written from the verbs' descriptions so that they cannot differ.
 * Each program defines its two verbs with these macros, since their examples name it. */
#ifndef COMMAND_MANUAL_MANUAL_H
#define COMMAND_MANUAL_MANUAL_H

#include "cli/verb.h"

typedef struct manual_variable {
    const char *name, *meaning;
} manual_variable;

/* What a man page says besides the verbs. */
struct manual_text {
    const char *description; /* Paragraphs, with one newline between them. */
    const char *exit_meanings[EXIT_LOCKED + 1];
    const manual_variable *environment; /* It ends with a NULL name, or is NULL. */
    const char *see_also;
};

petal_status manual_print(const arguments *args, petal_error *error);
petal_status completion_print(const arguments *args, petal_error *error);

#define MANUAL_VERB(program)                                                                                 \
    {                                                                                                        \
        .name = "manual", .summary = "Print the man page, in roff", .example = program " manual | man -l -", \
        .run = manual_print                                                                                  \
    }

#define COMPLETION_VERB(program)                                                                             \
    {                                                                                                        \
        .name = "completion", .operands = "bash|zsh", .summary = "Print a shell's completion script",        \
        .details =                                                                                           \
            "Installing Petal puts both scripts where the shells look for them. This is for a copy that "    \
            "was not installed.",                                                                            \
        .example = "source <(" program " completion bash)", .run = completion_print                          \
    }

#endif
