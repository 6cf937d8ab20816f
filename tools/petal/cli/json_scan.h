/* Checks one JSON object strictly (RFC 8259), and hands out its members as the text that they were written
 * in. Nothing is parsed into numbers or trees, so 1.50 and a 30-digit id keep their spelling. */
#ifndef COMMAND_CLI_JSON_SCAN_H
#define COMMAND_CLI_JSON_SCAN_H

#include "cli/buffer.h"

#define JSON_MAX_DEPTH 64

/* Both are JSON text: a string still has its quotes and escapes. */
typedef struct json_member {
    petal_slice name, value;
} json_member;

typedef petal_status json_visitor(void *context, json_member member, petal_error *error);

/* Visits the members of the object that is all of `text`. A failure gives the cause and the column. */
petal_status json_scan_object(petal_slice text, json_visitor *visit, void *context, petal_error *error);
/* The same for the elements of an array, which have no names. */
petal_status json_scan_array(petal_slice text, json_visitor *visit, void *context, petal_error *error);
bool json_is_number(petal_slice text);

/* The bytes of a string that was scanned: a slice of it, or of `scratch` if it has escapes. False for half of
 * a surrogate pair, which stands for no character. */
bool json_unquote(petal_slice string, buffer *scratch, petal_slice *bytes);

#endif
