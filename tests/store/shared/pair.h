/* Two shared handles of one store on a simulated disk. They stand for two processes. */
#ifndef TESTS_STORE_SHARED_PAIR_H
#define TESTS_STORE_SHARED_PAIR_H

#include "support/store.h"

#define SHARED_OPTIONS(...) TINY_OPTIONS(.shared = true, __VA_ARGS__)

typedef struct pair {
    store store;
    petal_db *a, *b; /* The first is the store's. */
} pair;

static inline pair pair_new(const petal_options *options)
{
    const store s = store_new(options);
    return (pair){s, s.db, store_open_at(&s, STORE_PATH, options)};
}

static inline void pair_free(pair *p)
{
    EXPECT_OK(petal_close(p->b, &error));
    store_free(&p->store);
}

static inline void expect_message(const petal_error *error, petal_status status, const char *part)
{
    if (error->status != status || !strstr(error->message, part))
        FAIL("\"%s\" is not %s with \"%s\"", error->message, petal_status_name(status), part);
}

static inline void expect_no_open(disk *d, const petal_options *options, petal_status status,
                                  const char *part)
{
    petal_error error = {0};
    EXPECT(store_try_open(&(store){d, NULL}, options, &error) == status);
    expect_message(&error, status, part);
}

#endif
