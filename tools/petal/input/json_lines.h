/* Keys and values out of JSON Lines. A field NAME may also be NAME_base64 or NAME_hex, as `dump` writes bytes
 * that are not text. A string gives its characters, and any other value its JSON text. */
#ifndef COMMAND_INPUT_JSON_LINES_H
#define COMMAND_INPUT_JSON_LINES_H

#include "input/key_row.h"

typedef enum json_form { FORM_PLAIN, FORM_BASE64, FORM_HEX } json_form;

typedef struct json_field {
    petal_slice name; /* Its data is NULL for a field that is not looked for. */

    /* Private: what the current line has under that name. */
    petal_slice text;
    json_form form;
    bool exact; /* The name's case is the same. */
    buffer unquoted, decoded;
} json_field;

typedef struct json_lines {
    json_field key, value, expiry;
    bool whole_line; /* It is the value. */
    bool hex;

    /* Private. */
    size_t other_fields;
    buffer name;
} json_lines;

/* `key` and `value` are the fields that the user named, or NULL. */
void json_lines_init(json_lines *reader, const char *key, const char *value, bool wants_values, bool hex);
void json_lines_deinit(json_lines *reader);

/* Fills the row's key, value and expiry from its text. PETAL_INVALID gives only the cause. */
petal_status json_lines_read(json_lines *reader, key_row *row, petal_error *error);

#endif
