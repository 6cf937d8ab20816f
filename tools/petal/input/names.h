/* Names of columns and fields, matched as people expect. */
#ifndef COMMAND_INPUT_NAMES_H
#define COMMAND_INPUT_NAMES_H

#include "cli/buffer.h"

#define MAX_KEY_PARTS 16 /* The columns or fields that one key may be made of. */

/* Splits a list such as "user, day" at its commas, and trims each name. It returns how many names there are,
 * and keeps no more than MAX_KEY_PARTS. */
size_t split_names(const char *list, petal_slice names[MAX_KEY_PARTS]);

/* Equal but for the case of letters. */
bool text_same_name(petal_slice a, petal_slice b);

#endif
