/* Names of columns and fields, matched as people expect. */
#ifndef COMMAND_INPUT_NAMES_H
#define COMMAND_INPUT_NAMES_H

#include <petal/petal.h>

/* Without the spaces and tabs at its ends. */
static inline petal_slice text_trim(petal_slice text)
{
    const char *bytes = text.data;
    while (text.size > 0 && (bytes[text.size - 1] == ' ' || bytes[text.size - 1] == '\t'))
        text.size--;
    for (; text.size > 0 && (*bytes == ' ' || *bytes == '\t'); text.size--)
        bytes++;
    return (petal_slice){bytes, text.size};
}

#define MAX_KEY_PARTS 16 /* The columns or fields that one key may be made of. */

/* Splits a list such as "user, day" at its commas, and trims each name. It returns how many names there are,
 * and keeps no more than MAX_KEY_PARTS. */
size_t split_names(const char *list, petal_slice names[MAX_KEY_PARTS]);

/* Equal but for the case of letters. */
bool text_same_name(petal_slice a, petal_slice b);

#endif
