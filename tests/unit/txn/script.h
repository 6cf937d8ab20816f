/* Running a random transaction against a real store, one step at a time, and recording it for the checker. */
#ifndef TESTS_TXN_SCRIPT_H
#define TESTS_TXN_SCRIPT_H

#include "unit/txn/checker.h"

typedef struct script {
    petal_txn *txn;
    petal_iter *iter;
    record *record;
    size_t length; /* The steps that it will take. */
    bool only_reads;
    bool stays_in_keys; /* Its iterators never see keys that are not the checker's. */
} script;

void script_begin(script *self, petal_db *db, record *into, bool stays_in_keys, uint64_t *random);

/* Takes one more step. False if it has taken them all. */
bool script_step(script *self, uint64_t *random);

/* Frees the transaction and its iterator, in either order. */
void script_end(script *self, uint64_t *random);

/* Fails the test unless the store holds what the world does, at this time. */
void script_expect_world(petal_db *db, const world *state, uint64_t now);

#endif
