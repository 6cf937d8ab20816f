/* The formats in which keys are read and dumped, and what a file's name and first bytes say about it. */
#ifndef COMMAND_INPUT_FILE_FORMAT_H
#define COMMAND_INPUT_FILE_FORMAT_H

#include "cli/buffer.h"

#define FORMAT_NAMES "lines|csv|tsv|jsonl"
typedef enum file_format { FORMAT_LINES, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL } file_format;

/* The format that the extension stands for, under any suffix of a compressor or of log rotation:
 * events.csv.gz and events.csv.2.gz are CSV. */
file_format format_of_path(const char *path);

#define SIGNATURE_SIZE 10 /* Enough bytes for compression_of. */

/* The name of the program that made a file which starts like this, or NULL if it is not compressed. */
const char *compression_of(petal_slice start);

/* For a file that is known not to be text, what it is and what to do with it. Otherwise NULL. */
const char *binary_format_advice(petal_slice start);

#endif
