/* Filters in files. The path "-" is stdin or stdout.
 *
 * Invariant: a filter's file is only ever replaced whole, so readers need no lock. A writer locks the file
 * from before it reads until after it has replaced it, so two writers take turns and neither loses the
 * other's items. */
#ifndef COMMAND_BLOOM_FILTER_FILE_H
#define COMMAND_BLOOM_FILTER_FILE_H

#include "cli/fail.h"

#include <petal/bloom.h>

petal_status filter_file_read(const char *path, petal_bloom **out, petal_error *error);

/* Fails with PETAL_EXISTS if the file is there, unless `replace` is set. Asking first can
 * save wasted work. */
petal_status filter_file_check_free(const char *path, bool replace, petal_error *error);
petal_status filter_file_create(const char *path, const petal_bloom *filter, bool replace,
                                petal_error *error);

/* Reads the filter, has `change` work on it, and saves it. If `change` fails, the file stays as it was. */
typedef petal_status filter_change(petal_bloom *filter, void *context, petal_error *error);
petal_status filter_file_update(const char *path, filter_change *change, void *context, petal_error *error);

#endif
