/* The model of a store: an array with one cell for each of a fixed, sorted set of keys. This file has no
 * store in it; model_io.h holds the two side by side.
 *
 * The keys are short strings over a few awkward bytes, mostly after a common stem, so that many are prefixes
 * of others and random bounds fall on, between and beyond them. */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include <petal/petal.h>

#define MODEL_MAX_KEYS 256
#define MODEL_MAX_KEY_SIZE 192
#define MODEL_BULKY_SIZE 3000
#define MODEL_MAX_VALUE_SIZE (PETAL_LARGE_VALUE_SIZE + 8)
#define MODEL_MAX_EDITS 6
#define MODEL_DELIMITER ':'

typedef struct model_key {
    size_t size;
    uint8_t bytes[MODEL_MAX_KEY_SIZE];
} model_key;

typedef struct model_keys {
    size_t count, stem_size;
    bool plain;   /* No range deletes and no expiry, which would keep the store small. */
    bool bulky;   /* All values are large, so that these few keys fill several levels. */
    bool formats; /* With ingests, zstd, values around PETAL_LARGE_VALUE_SIZE, .keys_only and new bounds. */
    bool warm;    /* Tables large enough for second filters, and readers that load those and the summary. */
    model_key sorted[MODEL_MAX_KEYS];
} model_keys;

/* Makes at most `count` keys. */
void model_keys_init(model_keys *keys, size_t count, uint64_t *random);
/* A key like them, which may or may not be one of them. */
model_key model_any_key(const model_keys *keys, uint64_t *random);
/* The first bytes, at least one, of such a key. */
model_key model_any_prefix(const model_keys *keys, uint64_t *random);
/* The index of the first key >= `key`. */
size_t model_seek(const model_keys *keys, petal_slice key);
/* The index of `key`, or keys->count. */
size_t model_find(const model_keys *keys, petal_slice key);

static inline petal_slice model_slice(const model_key *key)
{
    return (petal_slice){key->bytes, key->size};
}

typedef struct model_cell {
    uint64_t digest; /* Of the value; 0 if there is none. */
    uint64_t expires_at;
    bool expired; /* The handle has read a time past expires_at, whatever the clock says now. */
} model_cell;

typedef struct model_state {
    uint64_t now;
    model_cell cells[MODEL_MAX_KEYS];
} model_state;

uint64_t model_digest(petal_slice value);

/* The handle reads the clock: what has expired by state->now stays so if the clock steps back. */
void model_read_clock(model_state *state);

/* What a reader must see: a zeroed cell for a key that is absent, expired, or not among the keys. */
model_cell model_visible(const model_keys *keys, const model_state *state, size_t index);

typedef enum model_verb {
    MODEL_PUT,
    MODEL_DELETE,
    MODEL_DELETE_RANGE,
    MODEL_DELETE_FROM,
    MODEL_DELETE_PREFIX
} model_verb;

typedef struct model_edit {
    model_verb verb;
    model_key key, upper;
    uint64_t value_seed, expires_at;
    bool if_absent;
} model_edit;

/* One call of the store: a single edit, or a batch of any number. */
typedef struct model_write {
    size_t count;
    model_edit edits[MODEL_MAX_EDITS];
    bool batch, sync;
    bool ingest; /* Its edits are puts, in order of key. */
    /* For a petal_put_many: the puts that it is given, and what each must give. The edits are those stored.
     */
    size_t offered;
    model_edit offers[MODEL_MAX_EDITS];
    petal_status results[MODEL_MAX_EDITS];
} model_write;

void model_any_write(const model_keys *keys, uint64_t now, uint64_t *random, model_write *out);
/* Its keys lie close together, so that some repeat. */
void model_any_put_many(const model_keys *keys, const model_state *state, uint64_t *random, model_write *out);
/* The edits of a transaction: the first is a put, and none has a condition. */
void model_any_commit(const model_keys *keys, uint64_t now, uint64_t *random, model_write *out);

bool model_touches(const model_write *write, petal_slice key);
/* Whether it puts a value of PETAL_LARGE_VALUE_SIZE bytes or more. */
bool model_has_large_value(const model_write *write);

/* The value that a seed stands for. `room` has MODEL_MAX_VALUE_SIZE bytes. */
petal_slice model_value(uint64_t seed, uint8_t *room);

/* Gives PETAL_OK, or PETAL_EXISTS and changes nothing. */
petal_status model_apply(const model_keys *keys, model_state *state, const model_write *write);

#endif
