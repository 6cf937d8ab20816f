/* Option structs begin with their own size, as a uint64_t, so that they can grow: a caller built against an
 * older header passes fewer fields, and one built against a later header passes more. */
#ifndef PT_BASE_OPTIONS_ABI_H
#define PT_BASE_OPTIONS_ABI_H

#include "base/error.h"

/* Zeroes a caller's struct and sets its size. */
void pt_options_abi_init(void *options, size_t size);

/* Copies a caller's struct, which may be NULL, into ours, leaving the fields that it lacks zero. This release
 * knows the first `known` bytes; a nonzero byte after those gives PETAL_UNSUPPORTED. */
PT_MUST_USE petal_status pt_options_abi_import(const void *options, void *out, size_t size, size_t known,
                                               petal_error *error);

/* The same check, for reserved bytes in the middle of a struct. */
PT_MUST_USE petal_status pt_options_abi_check_unknown(const void *options, size_t begin, size_t end,
                                                      petal_error *error);

/* Copies ours into a caller's struct, as far as both reach. */
PT_MUST_USE petal_status pt_options_abi_export(const void *ours, size_t size, void *options,
                                               petal_error *error);

#endif
