/* A commit that also writes a key of its own can be placed among the others by that key's sequence. */
#ifndef TESTS_TXN_MARKER_H
#define TESTS_TXN_MARKER_H

#include "db/db.h"
#include "db/state/lookups.h"
#include "support/test.h"

/* 0 if the key is absent. */
static inline uint64_t marker_sequence(petal_db *db, petal_slice key)
{
    pt_lookup lookup;
    pt_lookup_begin(&db->state, &(petal_read_options){0}, &lookup);
    pt_query query = {.key = key, .hash = pt_hash(key)};
    const petal_status status = pt_lookup_key(&lookup, &query, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
    pt_lookup_end(&db->state, &lookup, 1, status == PETAL_OK);
    return status == PETAL_OK ? query.sequence : 0;
}

#endif
