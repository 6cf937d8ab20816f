/* A scenario writes one small store, and notes what that store must hold. It leaves the store open: it is run
 * once to be closed afterwards, and once to be killed. ../check-release hands both stores to the other side.
 *
 * The stage_ calls change the store and the expected contents together. After any other call that writes,
 * tell `expected` yourself, with the calls of contents.h. A call that fails ends the program. */
#ifndef TESTS_COMPAT_SCENARIOS_SCENARIO_H
#define TESTS_COMPAT_SCENARIOS_SCENARIO_H

#include "contents.h"

typedef struct stage {
    const char *path;
    petal_db *db;
    contents expected;
    petal_error error;
    unsigned puts; /* So far. It goes into each value, so that an older version cannot pass for a newer. */
} stage;

typedef struct scenario {
    const char *name;
    void (*write)(stage *s);
} scenario;

/* Each ends with a row that has no name. */
extern const scenario scenarios_of_1_0[], scenarios_of_1_1[], scenarios_of_1_2[];

/* Where the scenario "replica" leaves its store. Its golden store has these for good. */
#define REPLICA_LOG_ID UINT64_C(0xfeedfacecafebeef)
#define REPLICA_INDEX 100
#define REPLICA_TIME UINT64_C(1700000000)
#define REPLICA_CHECK UINT64_C(0x0123456789abcdef)

/* For a call that was given &s->error. */
void stage_require(const stage *s, petal_status status);

/* Closes the store if it is open, and opens it, creating it if need be. It starts no threads, so that a
 * scenario always leaves the same files. */
void stage_open(stage *s, const petal_options *options);
void stage_flush(stage *s);

/* Keys are numbered in their order, and each hundred share a prefix: key 1234 is "012/01234". */
typedef struct key_text {
    char bytes[24];
} key_text;
petal_slice stage_key(key_text *out, unsigned number);

/* An expiry time must be long past or far off, so that every later check agrees with this one. */
void stage_put(stage *s, petal_slice key, size_t value_size, uint64_t expires_at);

/* Each works on the keys from `first` to before `end`; the first two take every `stride`th. */
void stage_put_keys(stage *s, unsigned first, unsigned end, unsigned stride, size_t value_size);
void stage_delete_keys(stage *s, unsigned first, unsigned end, unsigned stride);
void stage_delete_range(stage *s, unsigned first, unsigned end);

#endif
