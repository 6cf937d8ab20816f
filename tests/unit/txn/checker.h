/* A serializability checker. It is given transactions as they ran, with the answer to every read, and replays
 * them one at a time against an array: those that committed writes in the order of their commits, and all of
 * them at their snapshots. Every read must get the answer that it got the first time.
 *
 * It knows nothing of the store. Keys are numbers, and a set of keys is a mask with a bit for each gap too:
 *
 *   bit:  0    1      2    3      ...  2 * KEYS
 *         gap  key 0  gap  key 1  ...  gap */
#ifndef TESTS_TXN_CHECKER_H
#define TESTS_TXN_CHECKER_H

#include "support/test.h"

#define KEYS 24
#define MOST_STEPS 14
#define NO_BOUND (-1)

typedef enum step_kind {
    STEP_GET,
    STEP_PUT,
    STEP_PUT_IF_ABSENT,
    STEP_ADD,
    STEP_DELETE,
    STEP_DELETE_RANGE,
    STEP_NEW_ITERATOR, /* Or new bounds for the one before. */
    STEP_FIRST,
    STEP_LAST,
    STEP_SEEK,
    STEP_SEEK_BEFORE,
    STEP_NEXT,
    STEP_PREV
} step_kind;

typedef struct answer {
    petal_status status;
    int key; /* For moves. */
    int64_t value;
    uint64_t expires_at;
} answer;

typedef struct step {
    step_kind kind;
    int key, upper; /* A range's lower bound is `key`. */
    int64_t value;
    uint64_t expires_at;
    answer answer;
} step;

typedef struct record {
    step steps[MOST_STEPS];
    size_t step_count;
    uint64_t snapshot, snapshot_time;
    uint64_t commit;      /* A sequence among its writes, or 0 if it committed none. */
    uint64_t commit_time; /* Just before it asked to commit. */
} record;

typedef struct cell {
    bool is_set, is_own;
    int64_t value;
    uint64_t expires_at;
} cell;

typedef struct world {
    cell cells[KEYS];
} world;

/* What a replay found. */
typedef struct footprint {
    bool agrees;
    uint64_t read, written; /* Masks. */
    uint64_t first_expiry;  /* Of the stored values that it read, or UINT64_MAX. */
} footprint;

/* Runs one transaction's steps at this time, and leaves its writes in the world. */
footprint checker_replay(world *state, const record *txn, uint64_t now);

/* Sorts the records, and says whether they are serializable. `state` is the empty world, and becomes the
 * last. */
bool checker_accepts(record *records, size_t count, world *state);

#endif
