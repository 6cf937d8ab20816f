/* What the examples share: stopping at a failure, and repeatable random numbers. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <petal/petal.h>

#include <stdio.h>
#include <stdlib.h>

/* Runs a call that is given `&error`, and exits with its message unless it succeeds. */
#define MUST(call)                                                                                           \
    do {                                                                                                     \
        petal_error error;                                                                                   \
        if ((call) != PETAL_OK) {                                                                            \
            fprintf(stderr, "%s\n", error.message);                                                          \
            exit(EXIT_FAILURE);                                                                              \
        }                                                                                                    \
    } while (0)

/* Whether a key is in the store. `value` may be NULL. */
static inline bool is_stored(petal_db *db, petal_slice key, petal_buffer *value)
{
    petal_status status = PETAL_OK;
    MUST((status = petal_get(db, NULL, key, value, &error)) == PETAL_NOT_FOUND ? PETAL_OK : status);
    return status == PETAL_OK;
}

/* Makes a store in the new folder that the command line names. */
static inline petal_db *open_new_store(int count, char **words)
{
    FILE *existing = count == 2 ? fopen(words[1], "r") : NULL;
    if (count != 2 || existing) {
        fprintf(stderr, "usage: %s NEW_FOLDER\n", words[0]);
        exit(EXIT_FAILURE);
    }
    petal_db *db = NULL;
    MUST(petal_open(words[1], PETAL_OPTIONS(.create = true), &db, &error));
    return db;
}

/* A number below `limit`, from a linear congruential generator. */
static inline unsigned random_below(uint64_t *state, unsigned limit)
{
    *state = (*state * UINT64_C(6364136223846793005)) + 1;
    return (unsigned)(((*state >> 32) * limit) >> 32);
}

#endif
