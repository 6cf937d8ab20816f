/* For load --sorted: checks that the rows of all the files come in order of key. */
#ifndef COMMAND_STORE_SORTED_INPUT_H
#define COMMAND_STORE_SORTED_INPUT_H

#include "input/key_row.h"

/* Zero it, and set the first two fields. */
typedef struct sorted_input {
    bool required; /* If not, every row is in order. */
    bool skips;    /* A row that is out of order is counted, and is no error. */
    uint64_t skipped;

    /* Private. */
    buffer last_key;
    petal_error first_skip;
} sorted_input;

void sorted_input_deinit(sorted_input *input);

/* `*accepted` says whether to store the row. A row with the same key as the last is in order. */
petal_status sorted_input_check(sorted_input *input, const char *path, const key_row *row, bool *accepted,
                                petal_error *error);

/* Notes on stderr what was skipped, if anything was. */
void sorted_input_note(const sorted_input *input);

#endif
