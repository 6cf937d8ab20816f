/* Long keys, in each shape that strains the index: what they cost in memory and on disk, and that they can
 * all be found again. */
#include "support/store.h"
#include "verify/verify.h"

#include <stdio.h>

#define MEGABYTE ((size_t)1 << 20)
#define DATA_SIZE (6 * MEGABYTE)
#define NUMBER_SIZE 8

/* A key is `common` bytes that all keys share, its group's number, random bytes that the group shares, and
 * its own number. */
typedef struct shape {
    size_t key_size, common, group_size, value_size;
    uint32_t block_size;
    size_t most_disk_percent; /* Of the keys and values, with compression off. */
} shape;

static const shape shapes[] = {
    {4096, 0, SIZE_MAX, 8, 4096, 3},     {PETAL_MAX_KEY_SIZE, 0, SIZE_MAX, 8, 4096, 10},
    {4096, 0, SIZE_MAX, 4096, 4096, 70}, {4096, 0, SIZE_MAX, 8, 64, 3},
    {300, 0, SIZE_MAX, 8, 64, 20},       {4096, 0, 2, 8, 4096, 55},
    {4096, 0, 20, 1000, 4096, 35},       {4096, 2048, 20, 1000, 64, 35},
    {4096, 0, 1, 8, 4096, 103},          {4096, 2048, 1, 8, 4096, 70},
};

static uint8_t key_bytes[PETAL_MAX_KEY_SIZE], value_bytes[4096];

static void fill_randomly(uint8_t *bytes, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((seed = seed * UINT64_C(6364136223846793005) + 1) >> 56);
}

static void store_number(uint8_t *bytes, size_t number)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%08zu", number);
    memcpy(bytes, text, NUMBER_SIZE);
}

static petal_slice key_of(const shape *form, size_t number)
{
    const size_t group = number / form->group_size;
    fill_randomly(key_bytes, form->common, 1);
    fill_randomly(key_bytes + form->common, form->key_size - form->common, 2 + group);
    store_number(key_bytes + form->common, group);
    store_number(key_bytes + form->key_size - NUMBER_SIZE, number);
    return (petal_slice){key_bytes, form->key_size};
}

static void expect_every_key(petal_db *db, const shape *form, size_t count)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    EXPECT_OK(petal_iter_last(iter, &error));
    for (size_t i = count; i-- > 0;) {
        const petal_slice key = key_of(form, i);
        EXPECT_OK(petal_get(db, NULL, key, NULL, &error));
        EXPECT(petal_iter_key(iter).size == key.size &&
               !memcmp(petal_iter_key(iter).data, key.data, key.size));
        EXPECT_STATUS(i > 0 ? PETAL_OK : PETAL_NOT_FOUND, petal_iter_prev(iter, &error));
    }
    petal_iter_free(iter);
}

START_TEST(long_keys_cost_one_key_of_index_a_megabyte_and_share_their_prefixes_on_disk)
{
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const shape *form = &shapes[i];
        test_context("shape %zu", i);
        store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .block_size = form->block_size,
                                          .compression = PETAL_COMPRESSION_NONE));
        const size_t count = DATA_SIZE / (form->key_size + form->value_size);
        for (size_t k = 0; k < count; k++)
            EXPECT_OK(
                petal_put(s.db, NULL, key_of(form, k), (petal_slice){value_bytes, form->value_size}, &error));
        EXPECT_OK(petal_flush(s.db, &error));
        expect_every_key(s.db, form, count);

        const uint64_t index_memory = store_stats(s.db).index_memory;
        const uint64_t disk_percent = 100 * store_data_bytes(&s) / DATA_SIZE;
        if (index_memory > (DATA_SIZE / MEGABYTE + 1) * form->key_size ||
            disk_percent > form->most_disk_percent)
            FAIL("%zu bytes of top index, and %zu%% on disk", (size_t)index_memory, (size_t)disk_percent);
        EXPECT_OK(pt_verify(disk_vfs(s.disk), STORE_PATH, NULL, NULL, &error));
        store_free(&s);
    }
}
END_TEST

TEST_SUITE(long_keys_cost_one_key_of_index_a_megabyte_and_share_their_prefixes_on_disk)
