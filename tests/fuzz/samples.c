#include "fuzz/samples.h"

#include "base/hash.h"
#include "entry/batch.h"
#include "entry/log_position.h"

#define MAX_SCANNED 2000

bool fuzz_accepted(petal_status status)
{
    if (status != PETAL_OK && status != PETAL_NOT_FOUND && status != PETAL_CORRUPT &&
        status != PETAL_UNSUPPORTED)
        FAIL("a parser gave \"%s\"", petal_status_name(status));
    return status == PETAL_OK || status == PETAL_NOT_FOUND;
}

size_t fuzz_sample_batch(uint64_t *random, pt_buffer *out)
{
    const size_t count = 1 + test_below(random, 6);
    for (size_t i = 0; i < count; i++) {
        const size_t number = test_below(random, 40);
        const pt_kind kind = (pt_kind)test_below(random, PT_DELETE_RANGE + 1);
        const store_text key = store_key(number);
        const store_text value = kind == PT_DELETE_RANGE ? store_key(number + 3) : store_value(number, 1);
        const pt_entry entry = {.key = petal_str(key.text),
                                .value = petal_str(value.text),
                                .kind = kind,
                                .expires_at = DISK_FIRST_TIME - 1 + test_below(random, 4)};
        EXPECT(pt_buffer_reserve(out, PT_BATCH_OVERHEAD + 2 * sizeof key));
        out->size = (size_t)(pt_batch_encode(out->data + out->size, &entry) - out->data);
    }
    if (test_below(random, 3))
        return count;
    const petal_log_position position = {7, test_below(random, 100),
                                         DISK_FIRST_TIME - 1 + test_below(random, 4), 9};
    EXPECT(pt_buffer_reserve(out, PT_BATCH_OVERHEAD + PT_LOG_POSITION_SIZE));
    out->size = (size_t)(pt_log_position_encode(out->data + out->size, &position) - out->data);
    return count + 1;
}

/* Adds up a digest of the entries, which does not depend on the direction. */
static bool scan(petal_db *db, bool backwards, bool consistent, uint64_t *digest)
{
    petal_iter *iter = NULL;
    petal_buffer value = {0};
    bool accepted = true;
    petal_status status = petal_iter_new(db, NULL, &iter, NULL);
    if (status == PETAL_OK)
        status = (backwards ? petal_iter_last : petal_iter_first)(iter, NULL);
    for (size_t count = 0; status == PETAL_OK; count++) {
        EXPECT(count < 1000000);
        const petal_slice key = petal_iter_key(iter);
        *digest += pt_hash_seeded(petal_iter_value(iter), pt_hash(key));
        if (count < MAX_SCANNED) {
            const petal_status found = petal_get(db, NULL, key, &value, NULL);
            accepted &= fuzz_accepted(found);
            EXPECT(!consistent || (found == PETAL_OK &&
                                   pt_slice_equal(pt_slice(value.data, value.size), petal_iter_value(iter))));
        }
        status = (backwards ? petal_iter_prev : petal_iter_next)(iter, NULL);
    }
    petal_buffer_free(&value);
    petal_iter_free(iter);
    return fuzz_accepted(status) && accepted;
}

static bool read_store(petal_db *db, bool consistent, uint64_t *digest)
{
    uint64_t backwards = 0;
    uint64_t bytes = 0;
    bool accepted = scan(db, false, consistent, digest);
    accepted &= scan(db, true, consistent, &backwards);
    EXPECT(!consistent || backwards == *digest);
    for (size_t number = 0; number < 40; number += 7) {
        const store_text key = store_key(number);
        accepted &= fuzz_accepted(petal_get(db, NULL, petal_str(key.text), NULL, NULL));
        accepted &=
            fuzz_accepted(petal_estimate_size(db, PETAL_READ(.upper = petal_str(key.text)), &bytes, NULL));
    }
    (void)store_stats(db);
    return fuzz_accepted(petal_preload(db, PETAL_PRELOAD_FILTERS | PETAL_PRELOAD_INDEXES, NULL)) && accepted;
}

static petal_status write_once(petal_db *db)
{
    petal_log_position next;
    if (petal_get_log_position(db, &next, NULL) != PETAL_OK)
        return petal_put(db, NULL, petal_str("key"), petal_str("value"), NULL);
    next.log_id += next.log_id == 0;
    return ++next.index ? petal_apply(db, NULL, &next, NULL, NULL, NULL) : PETAL_OK;
}

bool fuzz_use_store(disk *d, bool consistent)
{
    store s = {d, NULL};
    petal_options *options = PETAL_OPTIONS(.no_threads = true, .memtable_size = 1024, .cache_size = 16384);
    petal_status opened = store_try_open(&s, options, NULL);
    if (opened == PETAL_READ_ONLY) {
        options->replica = true;
        opened = store_try_open(&s, options, NULL);
    }
    bool accepted = fuzz_accepted(opened);
    if (s.db) {
        uint64_t before = 0;
        uint64_t after = 0;
        accepted &= read_store(s.db, consistent, &before);
        accepted &= fuzz_accepted(petal_wait_idle(s.db, NULL));
        accepted &= fuzz_accepted(petal_compact(s.db, NULL));
        accepted &= scan(s.db, false, consistent, &after);
        EXPECT(!consistent || (accepted && after == before));
        accepted &= fuzz_accepted(write_once(s.db));
        accepted &= fuzz_accepted(petal_close(s.db, NULL));
    }
    disk_free(d);
    return accepted;
}

store fuzz_sample_store(uint64_t *random)
{
    petal_options options = *TINY_OPTIONS(.manual_compaction = true, .cache_size = PETAL_NO_CACHE);
    options.filter = (petal_filter_kind)(1 + test_below(random, 3));
    options.block_size <<= test_below(random, 4);
    options.prefix_length = test_below(random, 2) ? 10 : 0;
    store s = store_new(&options);
    store_put_keys(s.db, 0, 40, 1, 1);
    EXPECT_OK(petal_compact(s.db, &error));
    petal_snapshot *snapshot = NULL; /* It keeps old versions and range deletes alive. */
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    store_put_keys(s.db, 0, 40, 7, 0);
    for (size_t i = 0; i < 20; i++) {
        const store_text key = store_key(test_below(random, 40));
        EXPECT_OK(petal_put(s.db, PETAL_WRITE(.expires_at = i % 3 ? 0 : DISK_FIRST_TIME - 4 + i),
                            petal_str(key.text), petal_str("aaaaaaaaaaaaaaaaaaaaaaaa"), &error));
    }
    EXPECT_OK(petal_delete_prefix(s.db, NULL, petal_str("key0000002"), &error));
    EXPECT_OK(petal_flush(s.db, &error));
    petal_snapshot_free(snapshot);
    store_close(&s);
    return s;
}

disk *fuzz_fixed_store(void)
{
    static store fixed;
    uint64_t random = 1;
    if (!fixed.disk)
        fixed = fuzz_sample_store(&random);
    return disk_after_kill(fixed.disk);
}
