/* Reading a caller's option structs, which begin with their own size so that they can grow. */
#ifndef PT_REPLICA_OPTIONS_H
#define PT_REPLICA_OPTIONS_H

#include "replica/fail.h"

/* Copies `given`, which may be NULL, and leaves the fields that it lacks zero. A nonzero byte past `size`
 * gives PETAL_UNSUPPORTED. */
PT_MUST_USE petal_status pt_copy_options(const void *given, void *ours, size_t size, petal_error *error);

/* The same for reserved bytes, which are inside the struct. */
PT_MUST_USE petal_status pt_check_reserved(const void *reserved, size_t size, petal_error *error);

/* For a call that takes a whole batch. It also clears the .result. */
PT_MUST_USE petal_status pt_copy_write_options(const petal_write_options *given, petal_write_options *ours,
                                               petal_error *error);

#endif
