/* What the workloads ask of an engine. Each worker program links one file of this folder, which defines
 * `engine` and the two handle types. A call that fails ends the program. */
#ifndef BENCH_STORE_ENGINE_H
#define BENCH_STORE_ENGINE_H

#include "plan.h"

#include <petal/petal.h>

#define BITS_PER_KEY 10
#define KEYS_PER_CALL 64

typedef struct store store;
typedef struct session session; /* One thread's buffers, cursor and read transaction. */

typedef struct settings {
    size_t memtable_size, cache_size;
    uint64_t most_keys; /* For an engine that must reserve its room. */
    bool ribbon;        /* In place of Bloom filters, at the same memory. */
    bool sync;          /* Every put reaches the device before it returns. */
} settings;

/* Good until the session's next call. */
typedef struct entry {
    petal_slice key, value;
} entry;

typedef struct engine_calls {
    const char *(*version)(void);
    bool writes_through_map; /* So that the kernel counts none of its writes. */

    store *(*open)(const char *path, const settings *wanted);
    void (*wait_idle)(store *db);
    uint64_t (*promised_memory)(store *db); /* In bytes. NULL where no bound is documented. */
    void (*close)(store *db);

    session *(*begin)(store *db);
    void (*end)(session *self);

    void (*put)(session *self, petal_slice key, petal_slice value);
    /* True if it wrote. NULL where a get and then a put is the way. */
    bool (*put_if_absent)(session *self, petal_slice key, petal_slice value);
    bool (*get)(session *self, petal_slice key, petal_slice *value);
    /* Gets KEYS_PER_CALL keys, and counts those that are present. NULL where there is no such call. */
    size_t (*get_many)(session *self, const petal_slice *keys);
    /* Both give false past the end. A session keeps one cursor for all its seeks. */
    bool (*seek)(session *self, petal_slice key, entry *out);
    bool (*next)(session *self, entry *out);
} engine_calls;

extern const engine_calls engine;

#endif
