/* Writes JSON to stdout, one line for each outermost value, which is printed when it closes:
 *
 *     json out = json_begin();
 *     json_count(&out, "tables", 4);
 *     json_end(&out);
 *
 * For many lines, a zeroed json opens and closes each itself. `name` is the member's name within an object,
 * and NULL elsewhere. */
#ifndef COMMAND_CLI_JSON_H
#define COMMAND_CLI_JSON_H

#include "cli/buffer.h"

#include <stdio.h>

typedef struct json {
    buffer text;
    buffer closers; /* The bracket that ends each open object or array. */
    bool needs_comma;
    FILE *stream; /* In place of stdout. */
} json;

json json_begin(void);    /* Opens an object. */
void json_end(json *out); /* Closes all that is open, and frees. */
void json_deinit(json *out);

void json_open_object(json *out, const char *name);
void json_open_array(json *out, const char *name);
void json_close(json *out);

void json_count(json *out, const char *name, uint64_t count);
void json_count_if(json *out, const char *name, bool known, uint64_t count); /* Else null. */
void json_number(json *out, const char *name, double number);                /* null if it is not finite. */
void json_bool(json *out, const char *name, bool truth);
void json_literal(json *out, const char *name, const char *word); /* It is JSON already. */
void json_null(json *out, const char *name);
void json_text(json *out, const char *name, const char *text); /* null for NULL. */
void json_string(json *out, const char *name, petal_slice text);

/* A key, value or item, without loss, as a member of an object: NAME if the bytes are UTF-8, else
 * NAME_base64; with --hex, NAME_hex. */
void json_data(json *out, const char *name, petal_slice bytes);

/* A string with its quotes. Controls are escaped, and a byte that is not UTF-8 becomes U+FFFD. */
void json_string_append(buffer *out, petal_slice text);

#endif
