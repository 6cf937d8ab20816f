/* Reads keys, and their values, from a file as people save it: a list of keys, CSV, TSV or JSON Lines,
 * compressed or not. Every verb that takes such a file reads it through here. Memory does not grow with the
 * file.
 *
 *     while ((status = key_file_next(file, &row, error)) == PETAL_OK)
 *         use(row.key);
 *     if (status == PETAL_NOT_FOUND)
 *         key_file_note(file); */
#ifndef COMMAND_INPUT_KEY_FILE_H
#define COMMAND_INPUT_KEY_FILE_H

#include "cli/arguments.h"
#include "cli/json.h"
#include "input/csv_table.h"
#include "input/file_format.h"
#include "input/key_row.h"

/* A verb lists KEY_FILE_FLAGS among its own. If it also lists value_flag, it gets values; if not, they are
 * empty. With hex_flag, keys and values in the file are hex. */
extern const flag format_flag, key_flag, value_flag, header_flag, no_header_flag, header_line_flag,
    delimiter_flag, no_quotes_flag, encoding_flag, max_line_flag, skip_bad_flag, comment_flag,
    key_separator_flag;
#define KEY_FILE_FLAGS                                                                                       \
    &format_flag, &key_flag, &key_separator_flag, &comment_flag, &header_flag, &no_header_flag,              \
        &header_line_flag, &delimiter_flag, &no_quotes_flag, &encoding_flag, &max_line_flag, &skip_bad_flag

/* For a verb whose rows hold more than a key and a value: a source and a table's options, as those flags say.
 */
petal_status key_file_open_source(const arguments *args, const char *path, text_source *source,
                                  petal_error *error);
petal_status key_file_table_options(const arguments *args, file_format format, csv_table_options *options,
                                    petal_error *error);

typedef struct key_file key_file;

/* `path` may be "-", for stdin. It and `args` must outlive the file. */
petal_status key_file_open(const arguments *args, const char *path, key_file **out, petal_error *error);
void key_file_close(key_file *file);

/* Makes any row bad whose key and value together are longer than this. 0 means no such limit. */
void key_file_limit_rows(key_file *file, size_t max_bytes);

/* Gives up the descriptor and the buffers of a file that has been read. Its summary can still be printed. */
void key_file_finish(key_file *file);

/* Gives PETAL_NOT_FOUND, with no message, after the last row. A bad row gives PETAL_INVALID with file, line
 * and cause, or with --skip-bad is counted and skipped. Empty rows are skipped. */
petal_status key_file_next(key_file *file, key_row *row, petal_error *error);

/* The header row's text. Its data is NULL if there is none. */
petal_slice key_file_header(const key_file *file);

/* For a progress bar: the bytes read so far, and all of them. The size of a pipe is 0. */
uint64_t key_file_position(const key_file *file);
uint64_t key_file_size(const key_file *file);

/* Whether the file may turn out to be cut off or damaged only when its end is read. */
bool key_file_is_compressed(const key_file *file);

/* Starts again from the first row. A pipe cannot. */
bool key_file_can_rewind(const key_file *file);
petal_status key_file_rewind(key_file *file, petal_error *error);

/* Has `handler` called, from within key_file_next, whenever a pipe goes quiet. Stdout is
 * flushed then anyway. */
void key_file_on_idle(key_file *file, petal_status (*handler)(void *context, petal_error *error),
                      void *context);

/* Says what was taken as header, key and value, and what was skipped: as lines on stdout, or as members
 * of an open object. The JSON adds up the counts of several files, and describes the first. */
void key_file_print_summary(const key_file *file);
void key_file_json_summary(key_file *const *files, size_t count, json *out);

/* Says on stderr what a user would not expect, if anything: bad rows skipped, and keys that may not be what
 * they seem. key_file_note also names the header, which a verb that prints the summary has done already. */
void key_file_note(const key_file *file);
void key_file_note_warnings(const key_file *file);

#endif
