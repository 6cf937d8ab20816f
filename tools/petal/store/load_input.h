/* The reading half of a load: the files that follow the first operand, as one series of rows. Every file that
 * can be read twice is checked before any row is handed on. */
#ifndef COMMAND_STORE_LOAD_INPUT_H
#define COMMAND_STORE_LOAD_INPUT_H

#include "input/key_file.h"
#include "store/entry.h"

extern const flag sorted_flag, check_flag;

typedef struct load_input {
    size_t max_row_bytes; /* Unless it is 0, a row with more in its key and value is a bad row. */

    bool has_stream;            /* Some file is a pipe, of unknown size. */
    uint64_t bytes;             /* Of the files that have been opened, as text if they have been checked. */
    uint64_t checked;           /* Rows. */
    uint64_t expired;           /* Rows whose own time has passed. */
    petal_write_options expiry; /* For the put of each row that has no time of its own. */
    uint64_t out_of_order;      /* Rows that --sorted and --skip-bad left out. */
    key_file **files;           /* For each path. NULL until it is opened. */
    size_t file_count;

    /* Private. */
    const arguments *args;
    const char *const *paths;
    bool is_sorted;
    buffer last_key;
    petal_error first_out_of_order;
} load_input;

typedef struct row_sink {
    petal_status (*add)(void *context, const entry *row, petal_error *error);
    /* Stores the rows that are waiting: after each file, after a bad row, and whenever a pipe goes quiet. It
     * is not called with --sorted. */
    petal_status (*drain)(void *context, petal_error *error);
    void *context;
} row_sink;

/* Call load_input_deinit also after a failure. */
petal_status load_input_init(load_input *input, const arguments *args, petal_error *error);
void load_input_deinit(load_input *input);

/* Call these two in turn, or with --check only the first. */
petal_status load_input_check(load_input *input, petal_error *error);
petal_status load_input_feed(load_input *input, const row_sink *sink, petal_error *error);

/* Say how each file was read, and on stderr what a user would not expect. */
void load_input_print_files(const load_input *input);
void load_input_note_warnings(const load_input *input);

/* The summary's last lines, without the newline: what had expired, and the rows stored or checked. */
void load_input_print_total(const load_input *input, uint64_t stored);

#endif
