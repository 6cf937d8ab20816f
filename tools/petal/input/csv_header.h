/* Finds the header of a CSV or TSV file among its first rows. Taking data for the header would lose a row,
 * and taking a title for it would store the header as data, so a row is a header only on evidence. */
#ifndef COMMAND_INPUT_CSV_HEADER_H
#define COMMAND_INPUT_CSV_HEADER_H

#include "input/csv_sample.h"

/* Sets `index` to the header's place in a sample that is not empty. If that is ambiguous, it gives
 * PETAL_INVALID, with the reason and the flags that settle it. `known_name`, which may be NULL, is the name
 * of a column: a row that has it is the header. `has_header` is the user's word that there is one. */
petal_status csv_header_find(const csv_sample *rows, const char *known_name, bool has_header, size_t *index,
                             petal_error *error);

#endif
