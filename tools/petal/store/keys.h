/* How verbs are told which keys: one by one, or as a range. */
#ifndef COMMAND_STORE_KEYS_H
#define COMMAND_STORE_KEYS_H

#include "cli/arguments.h"

extern const flag from_flag, to_flag, prefix_flag;
#define RANGE_FLAGS &from_flag, &to_flag, &prefix_flag

/* The operand after DB, checked before any store is made for it. */
petal_status key_to_write(const arguments *args, petal_slice *key, petal_error *error);

/* Read options with the bounds that those flags give. */
petal_status range_from_flags(const arguments *args, petal_read_options *options, petal_error *error);

typedef petal_status key_visitor(void *context, petal_slice key, petal_error *error);

/* Visits the operands from `first` on. For a "-" it visits the lines of stdin. */
petal_status for_each_key(const arguments *args, size_t first, key_visitor *visit, void *context,
                          petal_error *error);

/* Visits the entries in the flags' range, forwards or backwards, up to `limit` of them,
 * until stdout fails. */
typedef struct range_scan {
    bool reverse, keys_only;
    uint64_t limit;
    void (*visit)(void *context, const petal_iter *entry); /* May be NULL. */
    void *context;
    uint64_t visited;
} range_scan;

petal_status range_scan_run(const arguments *args, range_scan *range, petal_error *error);

#endif
