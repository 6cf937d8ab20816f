/* What each process asks of a store. Each call is a transaction of its own, sees every earlier commit, and
 * syncs nothing. A process opens one store, so an engine keeps its handle in a static variable. A failure
 * ends it. */
#ifndef BENCH_SHARED_ENGINES_H
#define BENCH_SHARED_ENGINES_H

#include <petal/petal.h>

typedef struct shared_engine {
    const char *name;
    bool is_exclusive; /* It allows one process. */
    const char *(*version)(void);
    void (*open)(const char *folder);
    void (*put)(petal_slice key, petal_slice value);
    int64_t (*add)(petal_slice key, int64_t delta); /* Gives the sum. */
    bool (*has)(petal_slice key);
    void (*compact)(void); /* Into the best shape for reads. */
    void (*close)(void);
} shared_engine;

extern const shared_engine petal_shared_engine, petal_plain_engine, sqlite_engine, lmdb_engine;

#endif
