/* Short ways to put a store under a log. Each fails the test if its call fails. */
#ifndef TESTS_APPLY_APPLYING_H
#define TESTS_APPLY_APPLYING_H

#include "db/db.h"
#include "support/store.h"

#define LOG_ID UINT64_C(0xfeedfacecafebeef)
#define DAY UINT64_C(86400)
#define START DISK_FIRST_TIME

#define REPLICA_OPTIONS TINY_OPTIONS(.replica = true)
#define READER_OPTIONS PETAL_OPTIONS(.read_only = true)

static inline petal_log_position position_at(uint64_t index, uint64_t time)
{
    return (petal_log_position){LOG_ID, index, time, ~index};
}

static inline petal_log_position position_of(petal_db *db)
{
    petal_log_position position;
    EXPECT_OK(petal_get_log_position(db, &position, &error));
    return position;
}

static inline void expect_position(petal_db *db, uint64_t index, uint64_t time)
{
    const petal_log_position actual = position_of(db);
    const petal_log_position expected = position_at(index, time);
    if (memcmp(&actual, &expected, sizeof actual) != 0)
        FAIL("the store is at index %llu and time %llu, not at %llu and %llu",
             (unsigned long long)actual.index, (unsigned long long)actual.time, (unsigned long long)index,
             (unsigned long long)time);
}

static inline void expect_plain(petal_db *db)
{
    petal_log_position position = position_at(1, 1);
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_get_log_position(db, &position, &error));
    EXPECT(!position.log_id && !position.index && !position.time && !position.check);
}

static inline petal_batch *batch_of_put(const petal_write_options *options, const char *key,
                                        const char *value)
{
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(petal_batch_put(batch, options, petal_str(key), petal_str(value), &error));
    return batch;
}

/* Applies a batch, which may be NULL, as the next entry, and frees it. Returns the outcome. */
static inline petal_status apply_next(petal_db *db, uint64_t time, petal_batch *batch)
{
    const petal_log_position position = position_at(position_of(db).index + 1, time);
    petal_error outcome = {.status = PETAL_BUSY};
    EXPECT_OK(petal_apply(db, NULL, &position, batch, &outcome, &error));
    petal_batch_free(batch);
    return outcome.status;
}

/* One entry for each of the numbered keys of support/store.h. */
static inline void apply_keys(petal_db *db, uint64_t time, size_t first, size_t end, uint64_t expires_at)
{
    for (size_t i = first; i < end; i++)
        EXPECT(apply_next(db, time,
                          batch_of_put(PETAL_WRITE(.expires_at = expires_at), store_key(i).text,
                                       store_value(i, 1).text)) == PETAL_OK);
}

/* Tries to take a key that is absent, as the next entry. */
static inline petal_status take_lease(petal_db *db, uint64_t time, const char *holder, uint64_t until)
{
    return apply_next(db, time,
                      batch_of_put(PETAL_WRITE(.if_absent = true, .expires_at = until), "lease", holder));
}

#endif
