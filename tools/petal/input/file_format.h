/* The formats in which keys are read and dumped, and what a file's name and first bytes say about it. */
#ifndef COMMAND_INPUT_FILE_FORMAT_H
#define COMMAND_INPUT_FILE_FORMAT_H

#include "cli/buffer.h"

#define FORMAT_NAMES "lines|csv|tsv|jsonl"
typedef enum file_format { FORMAT_LINES, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL } file_format;

/* The format that the extension stands for, under any suffix of a compressor or of log rotation:
 * events.csv.gz and events.csv.2.gz are CSV. */
file_format format_of_path(const char *path);

#define SIGNATURE_SIZE 32 /* Enough bytes for the calls below, but to tell a tar archive. */
#define EXPORT_ADVICE "export its keys as \"Moving from another store\" in the manual shows"

/* Each gives NULL unless a file that starts like this is compressed; has a byte-order mark of UTF-16 or
 * UTF-32; or is known not to be text. The advice says what it is, and what to do with it. */
const char *compression_of(petal_slice start);
const char *encoding_of_mark(petal_slice start);
const char *binary_format_advice(petal_slice start);
extern const char rocksdb_trace_advice[];

#endif
