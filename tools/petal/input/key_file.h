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

/* For rows that hold more than a key and a value: a source and a table's options, as those flags say. */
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

/* Gives PETAL_NOT_FOUND, with no message, after the last row. A bad row gives PETAL_INVALID with file, line
 * and cause, or with --skip-bad is counted and skipped. Empty rows are skipped. */
petal_status key_file_next(key_file *file, key_row *row, petal_error *error);

/* The header row's text. Its data is NULL if there is none. */
petal_slice key_file_header(const key_file *file);

/* For its position and size, and to set on_idle. Closing it gives up the descriptor and the buffers of a file
 * that has been read, whose summary can still be printed. */
text_source *key_file_source(key_file *file);

/* Starts again from the first row, if the source is seekable. */
petal_status key_file_rewind(key_file *file, petal_error *error);

/* Visits the rows that are left, with a progress bar unless `label` is NULL. */
typedef petal_status row_visitor(void *context, const key_row *row, petal_error *error);
petal_status key_file_visit(key_file *file, const char *label, row_visitor *visit, void *context,
                            petal_error *error);

/* Says what was taken as header, key and value, and what was skipped: as lines on stdout, or as members
 * of an open object. The JSON adds up the counts of several files, and describes the first. */
void key_file_print_summary(const key_file *file);
void key_file_json_summary(key_file *const *files, size_t count, json *out);

/* Says on stderr what a user would not expect, if anything: bad rows skipped, and keys that may not be what
 * they seem. key_file_note also names the header, which a verb that prints the summary has done already. */
void key_file_note(const key_file *file);
void key_file_note_warnings(const key_file *file);

#endif
