#include "replay/key_history.h"

#include "cli/progress.h"
#include "replay/key_hash.h"

#include <stdlib.h>

#define SLOTS ((size_t)1 << 19) /* 4 MiB. */
#define MOST_KEYS (SLOTS / 8 * 5)
#define PARTS 16

/* A slot is 0, or a key's hash with these in place of its two lowest bits. */
#define SEEN UINT64_C(1)    /* Only in gets whose answer is unknown. */
#define DECIDED UINT64_C(2) /* It has been deleted, or a get has missed it. */
#define STORED UINT64_C(3)  /* It has had a value. */
#define STATE_BITS UINT64_C(3)

typedef struct search {
    uint64_t *slots;
    size_t used;
    spool *existing;
    key_history *history;
    progress bar;
    uint64_t done;
} search;

static size_t home_of(uint64_t hash)
{
    return (size_t)(hash >> 2) % SLOTS;
}

/* The key's slot, or the empty one where it would go. */
static uint64_t *find_slot(const search *self, uint64_t hash)
{
    size_t i = home_of(hash);
    while (self->slots[i] && (self->slots[i] ^ hash) > STATE_BITS)
        i = (i + 1) % SLOTS;
    return &self->slots[i];
}

static petal_status take_op(search *self, uint64_t *slot, uint64_t hash, const trace_op *op,
                            petal_error *error)
{
    key_history *history = self->history;
    const uint64_t before = *slot & STATE_BITS;
    const bool existed = before == 0 && op->answer == ANSWER_HIT;
    const bool is_unknown = op->kind == OP_GET && op->answer == ANSWER_UNKNOWN;
    uint64_t after = op->kind == OP_PUT || existed ? STORED : is_unknown ? SEEN : DECIDED;
    after = after > before ? after : before;
    *slot = (hash & ~STATE_BITS) | after;

    self->used += before == 0;
    history->keys += before == 0;
    history->unknown_gets += after == SEEN ? op->repeats : 0;
    if (after == STORED && before != STORED) {
        history->stored_keys++;
        history->stored_bytes += (double)(op->key.size + op->value_size);
    }
    const trace_op put = {op->key, op->value_size, .repeats = 1, .kind = OP_PUT};
    return existed ? spool_append(self->existing, &put, error) : PETAL_OK;
}

/* The table is larger than the processor's nearest caches, so first ask for all of a batch's slots. */
static petal_status take_batch(search *self, const op_batch *batch, unsigned depth, spool *parts,
                               petal_error *error)
{
    uint64_t hashes[COUNT_OF(batch->ops)];
    for (size_t i = 0; i < batch->count; i++) {
        hashes[i] = key_hash(batch->ops[i].key);
        __builtin_prefetch(&self->slots[home_of(hashes[i])]);
    }
    for (size_t i = 0; i < batch->count; i++) {
        const trace_op *op = &batch->ops[i];
        const bool is_seek = op->kind == OP_SEEK || op->kind == OP_SEEK_BACK;
        uint64_t *slot = find_slot(self, hashes[i]);
        if (!is_seek && !*slot && self->used == MOST_KEYS) {
            TRY(spool_append(&parts[hash_mix(hashes[i] + depth) % PARTS], op, error));
            continue;
        }
        if (!is_seek)
            TRY(take_op(self, slot, hashes[i], op, error));
        self->done++;
    }
    progress_update(&self->bar, self->done);
    return PETAL_OK;
}

/* Takes the operations on as many keys as the table holds, and deals the rest among `parts`. */
static petal_status take_or_deal(search *self, spool *ops, unsigned depth, spool *parts, petal_error *error)
{
    if (self->used > 0)
        memset(self->slots, 0, SLOTS * sizeof *self->slots);
    self->used = 0;
    TRY(spool_rewind(ops, error));
    op_batch batch;
    petal_status status;
    while ((status = spool_read(ops, &batch, error)) == PETAL_OK)
        TRY(take_batch(self, &batch, depth, parts, error));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status search_spool(search *self, spool *ops, unsigned depth, petal_error *error)
{
    spool parts[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = (spool){.folder = ops->folder};
    petal_status status = take_or_deal(self, ops, depth, parts, error);
    for (size_t i = 0; i < PARTS; i++) {
        if (status == PETAL_OK && parts[i].records > 0)
            status = search_spool(self, &parts[i], depth + 1, error);
        spool_deinit(&parts[i]);
    }
    return status;
}

petal_status key_history_find(spool *ops, spool *existing, key_history *history, petal_error *error)
{
    *history = (key_history){0};
    search self = {.slots = allocate(SLOTS, sizeof(uint64_t)),
                   .existing = existing,
                   .history = history,
                   .bar = progress_start("Counting keys", ops->records)};
    const petal_status status = search_spool(&self, ops, 1, error);
    progress_finish(&self.bar);
    free(self.slots);
    return status;
}
