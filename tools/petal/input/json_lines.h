/* Keys and values out of JSON Lines. A field NAME may also be NAME_base64 or NAME_hex, as `dump` writes bytes
 * that are not text. A string gives its characters, and any other value its JSON text.
 *
 * A name with dots, such as user.id, reaches into nested objects, and a key may list several fields, as in
 * user.id,day. A member whose own name has the dot or the comma wins over either reading. */
#ifndef COMMAND_INPUT_JSON_LINES_H
#define COMMAND_INPUT_JSON_LINES_H

#include "input/key_row.h"
#include "input/names.h"

typedef enum json_form { FORM_PLAIN, FORM_BASE64, FORM_HEX } json_form;

typedef struct json_field {
    petal_slice name; /* Its data is NULL for a field that is not looked for. */

    /* Private: what the current line has under that name. */
    petal_slice text;
    json_form form;
    unsigned distance; /* How loosely it matched: by the depth of nesting, and by a change of case. */
    buffer unquoted, decoded;
} json_field;

#define MAX_OTHER_FIELDS 16

typedef struct json_lines {
    json_field key, value, expiry;
    json_field key_parts[MAX_KEY_PARTS];
    size_t key_part_count;     /* 0 unless the key's name is a list. */
    petal_slice key_separator; /* May be set after json_lines_init; by default a colon. */
    joined_key joined;         /* The last key of several fields. */
    bool whole_line;           /* It is the value. */
    bool hex;
    json_field others[MAX_OTHER_FIELDS]; /* Further fields to look for. Name them after json_lines_init. */
    size_t other_count;

    /* Private. */
    size_t unknown_fields;
} json_lines;

/* `key` and `value` are the fields that the user named, or NULL. */
void json_lines_init(json_lines *reader, const char *key, const char *value, bool wants_values, bool hex);
void json_lines_deinit(json_lines *reader);

/* Fills the row's key, value and expiry from its text. PETAL_INVALID gives only the cause. */
petal_status json_lines_read(json_lines *reader, key_row *row, petal_error *error);

/* One of `others`, in the line that was read last. Its data is NULL if the line lacks it, or it is null. */
petal_status json_lines_other(json_lines *reader, size_t index, petal_slice *bytes, petal_error *error);

#endif
