#include "measure/absent_keys.h"

#include "cli/store.h"
#include "measure/hash.h"

#include <stdlib.h>

#define MAX_GAPS ((size_t)1 << 20)
#define TRIES_PER_LENGTH 4 /* After so many failures in a row, a key gets one more character. */
#define PATIENT_TRIES 64   /* After so many, any gap and any byte will do. */
#define MAX_TRIES 4096

/* A stored key and the next one. Whatever lies between them is absent. */
typedef struct gap {
    buffer low, high;
} gap;

typedef struct key_generator {
    uint64_t random, seen;
    gap *gaps; /* An even sample of the store's. */
    size_t gap_count, gap_capacity;
    buffer last;    /* The store's last key. */
    uint64_t *made; /* A hash set of the keys so far, at most half full. */
    size_t made_capacity;
    buffer key;
} key_generator;

/* Reservoir sampling: the nth gap replaces a kept one with a chance of capacity / n. */
static petal_status offer_gap(void *context, const petal_iter *iter, petal_error *error)
{
    (void)error;
    key_generator *work = context;
    const uint64_t nth = work->seen++;
    const uint64_t place = nth == 0                    ? UINT64_MAX
                           : nth <= work->gap_capacity ? work->gap_count++
                                                       : random_below(&work->random, nth);
    if (place < work->gap_capacity) {
        buffer_set(&work->gaps[place].low, buffer_slice(&work->last));
        buffer_set(&work->gaps[place].high, petal_iter_key(iter));
    }
    buffer_set(&work->last, petal_iter_key(iter));
    return PETAL_OK;
}

/* A character of the same sort as the key's last: a digit, a capital, a small letter, or any byte. */
static char character_like(key_generator *work, petal_slice key, bool any)
{
    const unsigned char last = key.size ? ((const unsigned char *)key.data)[key.size - 1] : 'a';
    if (any || last < ' ')
        return (char)random_below(&work->random, 256);
    if (last >= '0' && last <= '9')
        return (char)('0' + random_below(&work->random, 10));
    return (char)((last >= 'A' && last <= 'Z' ? 'A' : 'a') + random_below(&work->random, 26));
}

/* Leaves in `key` a variation on `low`, which is the longer the more tries have failed. */
static void vary(key_generator *work, petal_slice low, unsigned tries)
{
    buffer_set(&work->key, low);
    if (tries == 0 && low.size && ((const unsigned char *)low.data)[low.size - 1] < 0x80)
        work->key.size--;
    for (unsigned added = 0; added <= (tries % PATIENT_TRIES) / TRIES_PER_LENGTH; added++)
        buffer_append_byte(&work->key, character_like(work, low, tries >= PATIENT_TRIES));
}

static bool remember(key_generator *work, petal_slice key)
{
    const uint64_t hash = key_hash(key) | 1;
    size_t slot = (size_t)(hash % work->made_capacity);
    while (work->made[slot] && work->made[slot] != hash)
        slot = (slot + 1) % work->made_capacity;
    const bool is_new = work->made[slot] == 0;
    work->made[slot] = hash;
    return is_new;
}

/* Only a store with no room between its keys gets keys beyond its last. */
static bool make_key(key_generator *work)
{
    const gap *place = NULL;
    for (unsigned tries = 0; tries < MAX_TRIES; tries++) {
        if (work->gap_count == 0 || tries >= MAX_TRIES / 2)
            place = NULL;
        else if (tries % TRIES_PER_LENGTH == 0)
            place = &work->gaps[random_below(&work->random, work->gap_count)];
        const petal_slice low = buffer_slice(place ? &place->low : &work->last);
        vary(work, low, tries);
        const petal_slice key = buffer_slice(&work->key);
        if (key.size <= PETAL_MAX_KEY_SIZE && slice_compare(key, low) > 0 &&
            (!place || slice_compare(key, buffer_slice(&place->high)) < 0) && remember(work, key))
            return true;
    }
    return false;
}

petal_status absent_keys_make(petal_db *db, const petal_snapshot *snapshot, size_t count, key_list *keys,
                              petal_error *error)
{
    key_generator work = {.gap_capacity = count < MAX_GAPS ? count : MAX_GAPS,
                          .made_capacity = (2 * count) + 1};
    work.gaps = allocate(work.gap_capacity, sizeof *work.gaps);
    work.made = allocate(work.made_capacity, sizeof *work.made);
    petal_status status =
        store_scan(db, PETAL_READ(.snapshot = snapshot, .skip_cache = true, .keys_only = true),
                   "Sampling the stored keys", 0, offer_gap, &work, error);
    while (status == PETAL_OK && keys->count < count) {
        if (make_key(&work))
            key_list_add(keys, buffer_slice(&work.key));
        else
            status = fail_usage(
                error, "the stored keys are too long to make absent ones from; give some with --keys");
    }
    for (size_t i = 0; i < work.gap_count; i++) {
        buffer_deinit(&work.gaps[i].low);
        buffer_deinit(&work.gaps[i].high);
    }
    free(work.gaps);
    free(work.made);
    buffer_deinit(&work.last);
    buffer_deinit(&work.key);
    return status;
}
