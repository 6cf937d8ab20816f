/* Reads the operations of a trace, in any of the four formats, which it tells apart by the first lines. */
#ifndef COMMAND_REPLAY_TRACE_FILE_H
#define COMMAND_REPLAY_TRACE_FILE_H

#include "input/key_file.h"
#include "replay/line_formats.h"
#include "replay/named_formats.h"
#include "replay/op_names.h"

extern const flag trace_format_flag, ops_flag;
#define TRACE_FILE_FLAGS                                                                                     \
    &trace_format_flag, &key_flag, &op_flag, &ops_flag, &size_flag, &key_separator_flag, &no_header_flag,    \
        &header_line_flag, &delimiter_flag, &no_quotes_flag, &comment_flag, &encoding_flag, &max_line_flag,  \
        &skip_bad_flag, &hex_flag

typedef struct trace_file {
    text_source source;
    trace_format format;

    /* Private. */
    trace_caveats *caveats;
    bool is_json, skip_bad, hex;
    op_names names;
    trace_table table;
    trace_objects objects;
    buffer key;
} trace_file;

/* `path` may be "-". Reading adds to `caveats`. Close the file also after a failure. */
petal_status trace_file_open(trace_file *file, const arguments *args, const char *path,
                             trace_caveats *caveats, petal_error *error);
void trace_file_close(trace_file *file);

/* Gives PETAL_NOT_FOUND after the last operation. A bad row gives PETAL_INVALID with file, line and cause, or
 * with --skip-bad is counted and skipped. */
petal_status trace_file_next(trace_file *file, trace_op *op, petal_error *error);

const char *trace_format_name(trace_format format); /* As --trace-format takes it. */

#endif
