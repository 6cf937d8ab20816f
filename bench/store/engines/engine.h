/* What the workloads ask of an engine. Each worker program links one file of this folder, which defines
 * `engine` and the two handle types. A call that fails ends the program. */
#ifndef BENCH_STORE_ENGINE_H
#define BENCH_STORE_ENGINE_H

#include "plan.h"

#include <petal/petal.h>

#define BITS_PER_KEY 10
#define KEYS_PER_CALL 64
#define PUTS_PER_CALL 1000

typedef struct store store;
typedef struct session session; /* One thread's buffers, cursor and read transaction. */

#define LARGE_VALUE_SIZE 65536
#define ZSTD_LEVEL 3 /* Petal's, which has no setting. */

typedef enum compression_id { COMPRESS_FAST, COMPRESS_NONE, COMPRESS_ZSTD } compression_id;

typedef struct settings {
    size_t memtable_size, cache_size;
    uint64_t most_bytes; /* Of keys and values, for an engine that must reserve its room. */
    compression_id compression;
    unsigned bits_per_key;
    uint32_t prefix_length; /* For prefix filters, or 0. */
    bool ribbon;            /* In place of Bloom filters, at the same memory. */
    bool sync;              /* Every write reaches the device before it returns. */
    bool mapped;            /* Use mappings, in an engine where that is a choice. */
    bool frozen;            /* The store will only be read, and the engine must not compact it. */
    bool preloaded;         /* Filters and indexes are read at the open, and nothing else is read ahead. */
    bool uncached;          /* No data block enters the engine's cache. */
    bool ignore_filters;
    bool large_values; /* Values have LARGE_VALUE_SIZE bytes. */
    bool transactions; /* `transact` will be called. */
} settings;

/* Good until the session's next call. */
typedef struct entry {
    petal_slice key, value;
} entry;

/* Gives a key's new value from its old one. The result is good until the next call. */
typedef petal_slice value_update(void *context, petal_slice key, petal_slice old);

/* Gives the next entry in key order, or false after the last. */
typedef bool entry_source(void *context, entry *out);

/* A call that an engine lacks is NULL, and its rows stay empty. */
typedef struct engine_calls {
    const char *(*version)(void);
    bool reads_through_map, writes_through_map; /* So that the kernel counts no calls for them. */
    bool has_filters, has_zstd, has_mapped_mode;

    store *(*open)(const char *path, const settings *wanted);
    void (*flush)(store *db);
    void (*wait_idle)(store *db);
    void (*compact)(store *db); /* By hand, into the best shape for reads. */
    /* Brings a store that was just opened to where it would be had it been written to all along. */
    void (*warm_for_writes)(store *db);
    uint64_t (*sorted_runs)(store *db);
    double (*bits_per_key)(store *db); /* The memory of its filters, as it is now. */
    uint64_t (*log_syncs)(store *db);
    uint64_t (*promised_memory)(store *db);                       /* In bytes, where a bound is documented. */
    void (*ingest)(store *db, entry_source *next, void *context); /* Durable when it returns. */
    void (*close)(store *db);

    session *(*begin)(store *db);
    void (*end)(session *self);

    void (*put)(session *self, petal_slice key, petal_slice value);
    /* True if it wrote. NULL where a get and then a put is the way. */
    bool (*put_if_absent)(session *self, petal_slice key, petal_slice value);
    /* The same for PUTS_PER_CALL different keys, in one commit. It sets `wrote` for each. */
    void (*put_many_if_absent)(session *self, const petal_slice *keys, const petal_slice *values,
                               bool *wrote);
    int64_t (*add)(session *self, petal_slice key, int64_t delta); /* Gives the sum. */
    /* Gets and puts each of two present keys in one transaction, and tries again until that commits. */
    void (*transact)(session *self, const petal_slice keys[2], value_update *update, void *context);

    bool (*get)(session *self, petal_slice key, petal_slice *value);
    /* Gets KEYS_PER_CALL keys, and counts those that are present. It sets only their values. */
    size_t (*get_many)(session *self, const petal_slice *keys, petal_slice *values);

    /* Both give false past the end. A session keeps one cursor for all its seeks, until it drops it, which
     * it must do before it writes. */
    bool (*seek)(session *self, petal_slice key, entry *out);
    bool (*next)(session *self, entry *out);
    void (*drop_cursor)(session *self);
    /* Shows every key in order, and reads as little of the values as the engine can. */
    void (*list_keys)(session *self, void (*visit)(void *context, petal_slice key), void *context);
    bool (*range_is_empty)(session *self, petal_slice lower, petal_slice upper);
} engine_calls;

extern const engine_calls engine;

#endif
