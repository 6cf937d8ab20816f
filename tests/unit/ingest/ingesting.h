/* Short ways to ingest the numbered keys of support/store.h. */
#ifndef TESTS_INGEST_INGESTING_H
#define TESTS_INGEST_INGESTING_H

#include "compaction/plan.h"
#include "unit/repair/sample.h"

#define KEY(number) petal_str(store_key(number).text)

static inline petal_status ingest_keys(petal_ingest *ingest, size_t first, size_t end, size_t step,
                                       unsigned version, petal_error *error)
{
    for (size_t i = first; i < end; i += step)
        TRY(petal_ingest_put(ingest, NULL, KEY(i), petal_str(store_value(i, version).text), error));
    return PETAL_OK;
}

static inline petal_ingest *start_ingest(petal_db *db, size_t first, size_t end, size_t step,
                                         unsigned version)
{
    petal_ingest *ingest = NULL;
    EXPECT_OK(petal_ingest_new(db, NULL, &ingest, &error));
    EXPECT_OK(ingest_keys(ingest, first, end, step, version, &error));
    return ingest;
}

static inline void ingest_and_commit(petal_db *db, size_t first, size_t end, size_t step, unsigned version)
{
    petal_ingest *ingest = start_ingest(db, first, end, step, version);
    EXPECT_OK(petal_ingest_commit(ingest, &error));
    petal_ingest_free(ingest);
}

static inline size_t count_from_first(petal_iter *iter)
{
    size_t count = 0;
    for (petal_status at = petal_iter_first(iter, NULL); at == PETAL_OK; at = petal_iter_next(iter, NULL))
        count++;
    return count;
}

#endif
