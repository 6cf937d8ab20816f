/* Prints one entry of a store, as get, scan and dump do. */
#ifndef COMMAND_STORE_ENTRY_H
#define COMMAND_STORE_ENTRY_H

#include "cli/json.h"
#include "cli/verb.h"

extern const flag expiry_flag;

typedef struct entry {
    petal_slice key, value;
    uint64_t expires_at;
} entry;

typedef struct entry_parts {
    bool key, value, expiry;
} entry_parts;

entry entry_at(const petal_iter *iter);

/* A line, with tabs between the parts. */
void entry_print(const entry *item, entry_parts parts);

/* Members of an open object: "key", "value", and "expires_at" if there is one. */
void entry_json(json *out, const entry *item, bool with_value);

#endif
