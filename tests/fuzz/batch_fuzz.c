/* A batch, and the memtable that takes whatever the check lets through. */
#include "fuzz/samples.h"

#include "base/hash.h"
#include "entry/batch.h"
#include "entry/log_position.h"
#include "memtable/memtable.h"

static void expect_round_trip(const pt_entry *entry)
{
    pt_buffer bytes = {0};
    EXPECT(pt_buffer_reserve(&bytes, PT_BATCH_OVERHEAD + entry->key.size + entry->value.size));
    bytes.size = (size_t)(pt_batch_encode(bytes.data, entry) - bytes.data);
    pt_reader reader = pt_reader_over(pt_buffer_slice(&bytes));
    pt_entry again = {0};
    EXPECT(pt_batch_next(&reader, &again) && reader.left == 0);
    EXPECT(again.kind == entry->kind && again.expires_at == entry->expires_at);
    EXPECT(pt_slice_equal(again.key, entry->key) && pt_slice_equal(again.value, entry->value));
    pt_buffer_deinit(&bytes);
}

bool fuzz_one(petal_slice input)
{
    uint64_t count = 0;
    if (!fuzz_accepted(pt_batch_check(input, &count, NULL)))
        return false;
    pt_memtable *memtable = pt_memtable_new(1024);
    EXPECT(memtable);
    EXPECT_OK(pt_memtable_reserve(memtable, input.size, count, &error));
    (void)pt_memtable_add(memtable, input, count, 1);

    pt_reader reader = pt_reader_over(input);
    pt_entry entry = {0};
    uint64_t sequence = 0;
    while (pt_batch_next(&reader, &entry)) {
        pt_entry found = {0};
        expect_round_trip(&entry);
        sequence++;
        if (entry.kind == PT_LOG_POSITION) {
            const petal_log_position position = pt_log_position_decode(&entry);
            EXPECT(sequence == count && !pt_memtable_position(memtable, sequence - 1));
            EXPECT(memcmp(pt_memtable_position(memtable, sequence), &position, sizeof position) == 0);
        }
        if (entry.kind >= PT_DELETE_RANGE)
            continue;
        EXPECT(pt_memtable_may_contain(memtable, pt_hash(entry.key)));
        EXPECT(pt_memtable_get(memtable, entry.key, sequence, &found) == PT_SEARCH_HIT);
        EXPECT(found.sequence == sequence && found.kind == entry.kind &&
               pt_slice_equal(found.value, entry.value));
    }
    EXPECT(sequence == count);
    pt_memtable_unref(memtable);
    return true;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    (void)fuzz_sample_batch(random, out);
}
