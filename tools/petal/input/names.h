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

/* Equal but for the case of letters. */
bool text_same_name(petal_slice a, petal_slice b);

#endif
