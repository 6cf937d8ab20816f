/* The history of the golden store: golden_make.c plays it into a store, and golden_test.c works out from it
 * what every key must hold. It is as frozen as the store. */
#ifndef TESTS_COMPAT_HISTORY_H
#define TESTS_COMPAT_HISTORY_H

#include <petal/petal.h>

/* Keys are numbered in their order. The first is empty, and the last is long and has bytes above 127. The
 * others are "GG/NNNN", in groups that share a prefix. */
#define KEY_COUNT 2000
#define GROUP_SIZE 50
#define PREFIX_SIZE 3

#define FAR_FUTURE UINT64_C(32503680000) /* The year 3000. */
/* The year 2001. The golden stores of 1.0 and 1.1 have 1000 instead, which a put no longer takes. */
#define LONG_AGO UINT64_C(1000000000)

typedef enum action {
    END = 0,
    PUT,
    PUT_BATCH, /* All in one batch. */
    PUT_UNTIL_FAR_FUTURE,
    PUT_UNTIL_SOON, /* Alive when its table is written, and expired by the time that the generator ends. */
    PUT_UNTIL_LONG_AGO,
    DELETE,
    DELETE_RANGE,
    DELETE_PREFIX, /* Of the group that starts at `first`. */
    DELETE_FROM,
    COMPACT
} action;

/* On the keys from `first` to before `end`, `stride` apart. */
typedef struct step {
    action action;
    unsigned first, end, stride;
} step;

/* One opening of the store. The last is never closed, so its writes are in a log. */
typedef struct era {
    petal_options settings;
    step steps[8];
} era;

extern const era history[];
extern const size_t era_count;

typedef struct text {
    char bytes[6000];
} text;

petal_slice history_key(text *out, unsigned number);
/* What the era writes there. */
petal_slice history_value(text *out, unsigned number, size_t era_index);

#endif
