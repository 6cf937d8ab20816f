/* The lines of a file or pipe, in UTF-8 whatever it was saved in or compressed with. A line ends at LF, CRLF
 * or CR.
 *
 * Invariant: memory holds the current line and one read's worth, unless the source is told to hold more. */
#ifndef COMMAND_INPUT_TEXT_SOURCE_H
#define COMMAND_INPUT_TEXT_SOURCE_H

#include "input/decompressor.h"

#include <iconv.h>

#define ENCODING_ADVICE "name its encoding, as in --encoding windows-1252, or give --encoding bytes"

typedef petal_status idle_handler(void *context, petal_error *error);

typedef struct text_source {
    const char *name;        /* For messages. */
    const char *encoding;    /* What is being converted to UTF-8, or NULL. */
    bool any_bytes;          /* The user has said that it need not be text. */
    const char *binary;      /* If it is of a known binary format: what to do with it. */
    const char *compression; /* Such as "gzip", or NULL. */
    size_t max_line;         /* The reader sets it. */
    const char *comment;     /* The reader may set it: lines that start with this are skipped, */
    uint64_t header_lines;   /* unless they are among so many at the top. */
    uint64_t comment_lines;  /* How many have been skipped. */
    uint64_t position;       /* Bytes read, as they are in the file. */
    uint64_t size;           /* Of a regular file, else 0. */
    bool seekable;
    bool holding; /* All that it reads, as a new source does until the reader clears this. */
    size_t next;  /* In `text`, what follows the current line: while holding, the bytes that lie behind. */
    idle_handler *on_idle; /* Called when a pipe has gone quiet. Stdout is flushed then anyway. */
    void *idle_context;

    petal_slice line;         /* The current one, without its end. Good until the next call. */
    uint64_t line_number;     /* Of its start, from 1. */
    uint64_t lines_read;      /* More than line_number, if the line was extended. */
    const char *first_ending; /* How the first line ended. */

    /* Private. */
    int descriptor;
    int64_t origin; /* Where in the file the text starts. */
    decompressor *decompressor;
    buffer compressed;
    petal_slice compressed_left;
    iconv_t converter;
    buffer raw, text;        /* Before and after conversion. */
    size_t start;            /* Of the current line, in `text`. */
    size_t second_line;      /* From `start`, in an extended line. */
    size_t lf_scan, cr_scan; /* There is no LF, or no CR, between `next` and these. */
    bool at_end, converting, in_long_line;
} text_source;

/* `path` may be "-". `encoding` is a name that iconv knows, "bytes", or NULL to go by a byte-order mark.
 * Close the source also after a failure. Closing it again does nothing, and its description stays readable.
 */
petal_status text_source_open(text_source *source, const char *path, const char *encoding,
                              petal_error *error);
void text_source_close(text_source *source);

/* Call it before reading lines. A table's cells may hold any byte, so it is judged by its first line. */
petal_status text_source_check_is_text(const text_source *source, bool is_table, petal_error *error);

/* In place of lines: the next `size` bytes, or all that are left. They are good until the next call. */
petal_status text_source_take(text_source *source, size_t size, petal_slice *bytes, petal_error *error);

/* Moves to the next line. PETAL_NOT_FOUND past the last. A line longer than max_line gives PETAL_INVALID as
 * soon as that is known, and the next call goes on after it. No other failure can be passed. */
petal_status text_source_next(text_source *source, petal_error *error);

/* Makes the current line also take in its own end and the line after it; and takes all of that back. */
petal_status text_source_extend(text_source *source, petal_error *error);
void text_source_retract(text_source *source);

/* To look ahead, even in a pipe: goes back to the first line of a source that is still holding. */
void text_source_restart(text_source *source);

/* Goes back to the first line of a seekable source, by reading it again. */
petal_status text_source_rewind(text_source *source, petal_error *error);

#endif
