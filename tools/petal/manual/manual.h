/* The man page and the shells' completion, written from the verbs' descriptions so that
 * they cannot differ. */
#ifndef COMMAND_MANUAL_MANUAL_H
#define COMMAND_MANUAL_MANUAL_H

#include "cli/verb.h"

extern const verb manual_verb, completion_verb;

#endif
