/* Checking the options of an open, and of a read. */
#ifndef PT_DB_OPTIONS_H
#define PT_DB_OPTIONS_H

#include "db/batch/arguments.h"

/* Each copies a caller's options, which may be NULL or of another release's size, and checks them. */
PT_MUST_USE petal_status pt_options_read(const petal_options *given, petal_options *out, petal_error *error);
PT_MUST_USE petal_status pt_read_options_copy(const petal_db *db, const petal_read_options *given,
                                              petal_read_options *out, petal_error *error);

/* The same, with no call for NULL, which is what most callers pass. */
PT_MUST_USE static inline petal_status pt_read_options_read(const petal_db *db,
                                                            const petal_read_options *given,
                                                            petal_read_options *out, petal_error *error)
{
    *out = (petal_read_options){0};
    return given ? pt_read_options_copy(db, given, out, error) : PETAL_OK;
}

/* Whether a lookup with these options, which may be NULL, is like one with none. */
static inline bool pt_read_options_are_default(const petal_read_options *options)
{
    _Static_assert(offsetof(petal_read_options, ignore_filters) + sizeof(uint64_t) == sizeof *options,
                   "the switches and the reserved bytes are one word");
    return !options ||
           (options->struct_size == sizeof *options && !options->snapshot && !options->reserved_pointer &&
            pt_load_u64((const uint8_t *)options + offsetof(petal_read_options, ignore_filters)) == 0);
}

/* The keys that the options' lower, upper and prefix allow. The result borrows from them and
 * from `storage`. */
PT_MUST_USE petal_status pt_read_options_bounds(const petal_read_options *options, pt_buffer *storage,
                                                pt_bounds *bounds, petal_error *error);

#endif
