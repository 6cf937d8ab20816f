/* Names of columns and fields, matched as people expect. */
#ifndef COMMAND_INPUT_NAMES_H
#define COMMAND_INPUT_NAMES_H

#include <petal/petal.h>

/* Without the spaces and tabs at its ends. */
petal_slice text_trim(petal_slice text);

/* Equal but for the case of letters. */
bool text_same_name(petal_slice a, petal_slice b);

#endif
