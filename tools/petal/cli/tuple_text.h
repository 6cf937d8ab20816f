/* The keys of petal/tuple.h as text, for --tuple. A tuple is written as a JSON array:
 *
 *     ["user",42,1.5]     a string, a signed integer and a double
 *     [{"hex":"00ff"}]    a string that is not UTF-8
 *     [{"uint":7}]        an unsigned integer, which from 2^63 on is also a plain number
 *     {"raw":"plain"}     a key that is no tuple, or that holds a NaN
 *
 * Plain words and numbers may also be read without the brackets and quotes, as in user,42.
 *
 * Invariant: what is printed for a key reads back as that key. */
#ifndef COMMAND_CLI_TUPLE_TEXT_H
#define COMMAND_CLI_TUPLE_TEXT_H

#include "cli/json.h"

/* Turns `*text` into its key, which lies in `out`. */
petal_status parse_tuple(petal_slice *text, buffer *out, petal_error *error);

void tuple_or_raw_append(buffer *out, petal_slice key);

/* As print_data and json_data. With --tuple they give that form, in JSON as the member "key_tuple". */
void print_key(petal_slice key);
void json_key(json *out, petal_slice key);

#endif
