/* One block, as data blocks and both levels of the index have it. */
#include "fuzz/samples.h"

#include "base/hash.h"
#include "table/block.h"

/* Touches every byte of the entry, for ASan to judge. */
static bool on_entry(const pt_block_cursor *cursor, petal_status status, bool *accepted)
{
    *accepted &= fuzz_accepted(status);
    if (status == PETAL_OK) {
        EXPECT(cursor->entry.key.size <= PETAL_MAX_KEY_SIZE);
        (void)pt_hash_seeded(cursor->entry.key, cursor->entry.large ? 0 : pt_hash(cursor->entry.value));
    }
    return status == PETAL_OK;
}

/* Seeks to a key, to a part of it and to just past it, and steps away from each. */
static void seek_around(pt_block_cursor *cursor, petal_slice key, bool *accepted)
{
    pt_buffer longer = {0};
    pt_buffer_append(&longer, key);
    pt_buffer_append_u8(&longer, 0);
    const size_t sizes[] = {key.size / 2, key.size, PT_MIN(key.size + 1, PETAL_MAX_KEY_SIZE)};
    for (size_t i = 0; i < 3; i++)
        if (on_entry(cursor, pt_block_seek(cursor, pt_slice(longer.data, sizes[i]), NULL), accepted))
            (void)on_entry(cursor, (i % 2 ? pt_block_prev : pt_block_next)(cursor, NULL), accepted);
    pt_buffer_deinit(&longer);
}

bool fuzz_one(petal_slice input)
{
    pt_block_cursor cursors[2];
    bool accepted = true;
    for (size_t i = 0; i < 2; i++) {
        pt_block_cursor_init(&cursors[i]);
        accepted &= fuzz_accepted(pt_block_open_data(&cursors[i], input, NULL, 0, NULL));
    }
    pt_block_cursor *cursor = &cursors[0];
    if (accepted) {
        size_t count = 0;
        for (petal_status s = pt_block_first(cursor, NULL); on_entry(cursor, s, &accepted);
             s = pt_block_next(cursor, NULL)) {
            EXPECT(++count < input.size);
            if (count < 100)
                seek_around(&cursors[1], cursor->entry.key, &accepted);
        }
        count = 0;
        for (petal_status s = pt_block_last(cursor, NULL); on_entry(cursor, s, &accepted);
             s = pt_block_prev(cursor, NULL))
            EXPECT(++count < input.size);
    }
    pt_block_cursor_deinit(&cursors[0]);
    pt_block_cursor_deinit(&cursors[1]);
    return accepted;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    pt_block_builder builder = {.interval = 1 + (unsigned)test_below(random, 8)};
    uint8_t key[200] = {0};
    const size_t size = 2 + test_below(random, test_below(random, 4) ? 20 : sizeof key - 2);
    for (size_t count = 1 + test_below(random, 24); count; count--) {
        key[test_below(random, 2) ? size - 1 : size / 2] += (uint8_t)(1 + test_below(random, 8));
        const pt_entry entry = {
            pt_slice(key, size), pt_slice(key, count % 5), pt_random(random) >> (8 + 2 * count),
            DISK_FIRST_TIME,     (pt_kind)(count % 3),     NULL};
        EXPECT_OK(pt_block_builder_add(
            &builder, &entry, pt_slice_shared(entry.key, pt_buffer_slice(&builder.last_key)), &error));
    }
    EXPECT_OK(pt_block_builder_finish(&builder, out, &error));
    pt_block_builder_deinit(&builder);
}
