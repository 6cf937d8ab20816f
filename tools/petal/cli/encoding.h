/* Bytes as text: UTF-8, hex, base64, and escapes that are safe on a terminal. Each writer appends. */
#ifndef COMMAND_CLI_ENCODING_H
#define COMMAND_CLI_ENCODING_H

#include "cli/buffer.h"

/* The length of the character at `offset`, or 0 if the bytes there are not UTF-8. */
size_t utf8_decode(petal_slice text, size_t offset, uint32_t *character);
bool utf8_is_valid(petal_slice text);
bool text_is_ascii(petal_slice text);
void utf8_append(buffer *out, uint32_t character);

/* Whether a terminal might act on the character instead of showing it: C0 and C1 controls, DEL, and the marks
 * that break lines or reorder text. */
bool character_is_control(uint32_t character);

/* Writes \t, \n, \r and \\, and \xNN for each byte of any other control or of what is not UTF-8. */
void escape_append(buffer *out, petal_slice bytes);

/* The decoders give false for text that is not in their form. Hex may start with 0x, and be
 * in either case. */
int hex_digit_value(char digit); /* -1 if it is none. */
void hex_append(buffer *out, petal_slice bytes);
bool hex_decode(buffer *out, petal_slice text);
void base64_append(buffer *out, petal_slice bytes);
bool base64_decode(buffer *out, petal_slice text);

#endif
