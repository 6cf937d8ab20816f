/* Finds the name that a mistyped word most likely meant. Set `typed`, offer each name, and read `best`. */
#ifndef COMMAND_CLI_SUGGEST_H
#define COMMAND_CLI_SUGGEST_H

#include <stddef.h>

typedef struct suggestion {
    const char *typed;
    const char *best; /* NULL while no name is near enough. */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *guess, const char *name);

/* For a verb: also if the word is what other tools call it, as "rm" is for "delete". */
void suggestion_offer_by_meaning(suggestion *guess, const char *name);

#endif
