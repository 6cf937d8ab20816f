/* The formats in which keys are read and dumped. */
#ifndef COMMAND_INPUT_FILE_FORMAT_H
#define COMMAND_INPUT_FILE_FORMAT_H

#define FORMAT_NAMES "lines|csv|tsv|jsonl"
typedef enum file_format { FORMAT_LINES, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL } file_format;

#endif
