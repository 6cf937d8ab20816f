#include "support/model.h"

#include "base/hash.h"
#include "base/slice.h"
#include "support/test.h"

#define HUGE_SEED (UINT64_MAX << 32)
#define BULKY_SEED (UINT64_C(1) << 63)

static model_key make_key(size_t stem_size, uint64_t *random)
{
    static const uint8_t letters[] = {0, MODEL_DELIMITER, 'a', 0x80, 0xff};
    model_key key = {.size = test_below(random, 16) ? stem_size : 0};
    memset(key.bytes, 'k', key.size);
    const size_t one = test_below(random, 6);
    const size_t other = test_below(random, 6);
    for (size_t letter_count = PT_MAX(one, other); letter_count; letter_count--)
        key.bytes[key.size++] = letters[test_below(random, sizeof letters)];
    if (test_below(random, 24) == 0) {
        const size_t tail = test_below(random, MODEL_MAX_KEY_SIZE - key.size);
        memset(key.bytes + key.size, 'z', tail);
        key.size += tail;
    }
    return key;
}

void model_keys_init(model_keys *keys, size_t count, uint64_t *random)
{
    static const size_t stem_sizes[] = {0, 0, 5, 8, 19};
    keys->stem_size = stem_sizes[test_below(random, 5)];
    keys->count = 0;
    for (size_t i = 0; i < count; i++) {
        const model_key key = make_key(keys->stem_size, random);
        if (model_find(keys, model_slice(&key)) < keys->count)
            continue;
        const size_t at = model_seek(keys, model_slice(&key));
        memmove(keys->sorted + at + 1, keys->sorted + at, (keys->count++ - at) * sizeof key);
        keys->sorted[at] = key;
    }
}

model_key model_any_key(const model_keys *keys, uint64_t *random)
{
    return test_below(random, 3) ? keys->sorted[test_below(random, keys->count)]
                                 : make_key(keys->stem_size, random);
}

model_key model_any_prefix(const model_keys *keys, uint64_t *random)
{
    model_key key = model_any_key(keys, random);
    const size_t wanted = test_below(random, 16) ? keys->stem_size + 1 + test_below(random, 4) : 1;
    key.size = key.size ? PT_MIN(key.size, wanted) : 1;
    return key;
}

/* Not the library's comparison, which is under test. */
static int compare(petal_slice a, petal_slice b)
{
    const int order = a.size && b.size ? memcmp(a.data, b.data, PT_MIN(a.size, b.size)) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

size_t model_seek(const model_keys *keys, petal_slice key)
{
    size_t low = 0;
    for (size_t high = keys->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare(model_slice(&keys->sorted[middle]), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t model_find(const model_keys *keys, petal_slice key)
{
    const size_t index = model_seek(keys, key);
    return index < keys->count && compare(model_slice(&keys->sorted[index]), key) == 0 ? index : keys->count;
}

uint64_t model_digest(petal_slice value)
{
    return pt_hash(value) | 1;
}

model_cell model_visible(const model_keys *keys, const model_state *state, size_t index)
{
    const model_cell none = {0};
    const model_cell cell = index < keys->count ? state->cells[index] : none;
    return cell.expired || (cell.expires_at && cell.expires_at <= state->now) ? none : cell;
}

void model_read_clock(model_state *state)
{
    for (model_cell *cell = state->cells; cell < state->cells + MODEL_MAX_KEYS; cell++)
        cell->expired = cell->expired || (cell->expires_at && cell->expires_at <= state->now);
}

static size_t value_size(uint64_t *seed)
{
    if ((*seed & HUGE_SEED) == HUGE_SEED)
        return MODEL_MAX_VALUE_SIZE - test_below(seed, 10);
    const size_t kind = *seed & BULKY_SEED ? 199 : test_below(seed, 200);
    return kind < 8 ? 0 : test_below(seed, kind < 190 ? 48 : kind < 199 ? 300 : MODEL_BULKY_SIZE);
}

petal_slice model_value(uint64_t seed, uint8_t *room)
{
    const size_t size = value_size(&seed);
    const size_t noisy = test_below(&seed, 2) ? MODEL_BULKY_SIZE : 6; /* The rest compresses. */
    memset(room, 'v', size);
    for (size_t i = 0; i < size && i < noisy; i++)
        room[i] = (uint8_t)pt_random(&seed);
    return pt_slice(room, size);
}

static void any_edit(const model_keys *keys, uint64_t now, uint64_t *random, model_edit *edit)
{
    const size_t index = test_below(random, keys->count);
    const size_t kind = test_below(random, keys->plain ? 190 : 200);
    *edit = (model_edit){.key = keys->sorted[index],
                         .value_seed = pt_random(random) >> 1 | (keys->bulky ? BULKY_SEED : 0)};
    if (keys->formats && test_below(random, 24) == 0)
        edit->value_seed |= HUGE_SEED;
    if (kind < 150) {
        edit->if_absent = test_below(random, 10) == 0;
        if (!keys->plain && test_below(random, 5) == 0)
            edit->expires_at = now - 2 + test_below(random, 30);
    } else if (kind < 190) {
        edit->verb = MODEL_DELETE;
        edit->key = model_any_key(keys, random);
    } else if (kind < 197) {
        const size_t end = index + test_below(random, 2 + keys->count / 8);
        edit->verb = MODEL_DELETE_RANGE;
        edit->upper = kind < 195 && end < keys->count ? keys->sorted[end] : model_any_key(keys, random);
        if (compare(model_slice(&edit->key), model_slice(&edit->upper)) > 0) {
            edit->key = edit->upper;
            edit->upper = keys->sorted[index];
        }
    } else if (kind < 199) {
        edit->verb = MODEL_DELETE_PREFIX;
        edit->key = model_any_prefix(keys, random);
    } else {
        edit->verb = MODEL_DELETE_FROM;
        edit->key = model_any_key(keys, random);
    }
}

static void any_ingest(const model_keys *keys, uint64_t now, uint64_t *random, model_write *out)
{
    const size_t most = test_below(random, MODEL_MAX_EDITS + 1);
    const size_t spread = 1 + test_below(random, 1 + keys->count / 3);
    *out = (model_write){.ingest = true, .sync = true};
    for (size_t i = test_below(random, keys->count); i < keys->count && out->count < most;
         i += 1 + test_below(random, spread)) {
        model_edit *edit = &out->edits[out->count++];
        any_edit(keys, now, random, edit);
        *edit = (model_edit){.key = keys->sorted[i],
                             .expires_at = edit->expires_at,
                             .value_seed = edit->value_seed | (test_below(random, 3) ? 0 : BULKY_SEED)};
    }
}

void model_any_write(const model_keys *keys, uint64_t now, uint64_t *random, model_write *out)
{
    if (keys->formats && test_below(random, 10) == 0) {
        any_ingest(keys, now, random, out);
        return;
    }
    out->ingest = false;
    out->offered = 0;
    out->batch = test_below(random, 4) == 0;
    out->sync = test_below(random, 8) == 0;
    out->count = out->batch ? test_below(random, MODEL_MAX_EDITS + 1) : 1;
    for (size_t i = 0; i < out->count; i++)
        any_edit(keys, now, random, &out->edits[i]);
}

void model_any_commit(const model_keys *keys, uint64_t now, uint64_t *random, model_write *out)
{
    *out = (model_write){.batch = true, .sync = test_below(random, 3) == 0};
    out->count = 1 + test_below(random, MODEL_MAX_EDITS);
    for (size_t i = 0; i < out->count; i++) {
        do
            any_edit(keys, now, random, &out->edits[i]);
        while (out->edits[i].if_absent || out->edits[0].verb != MODEL_PUT);
    }
}

static bool edit_touches(const model_edit *edit, petal_slice key)
{
    const petal_slice own = model_slice(&edit->key);
    switch (edit->verb) {
    case MODEL_DELETE_RANGE:
        return compare(key, own) >= 0 && compare(key, model_slice(&edit->upper)) < 0;
    case MODEL_DELETE_FROM:
        return compare(key, own) >= 0;
    case MODEL_DELETE_PREFIX:
        return pt_slice_starts_with(key, own);
    default:
        return compare(key, own) == 0;
    }
}

bool model_touches(const model_write *write, petal_slice key)
{
    for (size_t i = 0; i < write->count; i++)
        if (edit_touches(&write->edits[i], key))
            return true;
    return false;
}

bool model_has_large_value(const model_write *write)
{
    for (size_t i = 0; i < write->count; i++) {
        uint64_t seed = write->edits[i].value_seed;
        if (write->edits[i].verb == MODEL_PUT && value_size(&seed) >= PETAL_LARGE_VALUE_SIZE)
            return true;
    }
    return false;
}

static void apply_edit(const model_keys *keys, model_state *state, const model_edit *edit)
{
    const petal_slice key = model_slice(&edit->key);
    size_t i = model_seek(keys, key);
    if (edit->verb == MODEL_PUT) {
        uint8_t room[MODEL_MAX_VALUE_SIZE];
        state->cells[i] = (model_cell){.digest = model_digest(model_value(edit->value_seed, room)),
                                       .expires_at = edit->expires_at};
        return;
    }
    for (; i < keys->count && edit_touches(edit, model_slice(&keys->sorted[i])); i++)
        state->cells[i] = (model_cell){0};
}

petal_status model_apply(const model_keys *keys, model_state *state, const model_write *write)
{
    for (const model_edit *edit = write->edits; edit < write->edits + write->count; edit++)
        if (edit->if_absent && model_visible(keys, state, model_find(keys, model_slice(&edit->key))).digest)
            return PETAL_EXISTS;
    for (const model_edit *edit = write->edits; edit < write->edits + write->count; edit++)
        apply_edit(keys, state, edit);
    return PETAL_OK;
}

void model_any_put_many(const model_keys *keys, const model_state *state, uint64_t *random, model_write *out)
{
    *out = (model_write){.sync = test_below(random, 8) == 0};
    const size_t first = test_below(random, keys->count);
    const bool if_absent = test_below(random, 4) != 0;
    model_state after = *state;
    for (size_t count = 1 + test_below(random, MODEL_MAX_EDITS); out->offered < count; out->offered++) {
        model_edit *put = &out->offers[out->offered];
        any_edit(keys, state->now, random, put);
        const size_t index = (first + test_below(random, MODEL_MAX_EDITS)) % keys->count;
        *put = (model_edit){.key = keys->sorted[index],
                            .value_seed = put->value_seed,
                            .expires_at = out->offers[0].expires_at,
                            .if_absent = if_absent};
        if (if_absent && model_visible(keys, &after, index).digest) {
            out->results[out->offered] = PETAL_EXISTS;
        } else {
            out->edits[out->count] = *put;
            out->edits[out->count++].if_absent = false;
            apply_edit(keys, &after, put);
        }
    }
}
