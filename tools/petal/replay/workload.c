#include "replay/workload.h"

#include "measure/hash.h"

#include <math.h>
#include <stdlib.h>

#define ENTRY_OVERHEAD 16 /* Bytes on disk, beside an entry's key and value. */

void workload_deinit(workload *work)
{
    spool_deinit(&work->ops);
    spool_deinit(&work->existing);
}

void op_counts_add(op_counts *counts, const trace_op *op)
{
    *(op_is_get(op)        ? &counts->gets
      : op->kind == OP_PUT ? &counts->puts
      : op->kind < OP_SEEK ? &counts->deletes
                           : &counts->seeks) += op->repeats;
}

petal_status workload_add(workload *work, const trace_op *op, petal_error *error)
{
    if (op->kind != OP_DELETE_RANGE && !key_is_sampled(op->key, work->share))
        return PETAL_OK;
    op_counts_add(&work->counts, op);
    if (op->kind != OP_GET && op->kind < OP_SEEK) {
        work->writes += op->repeats;
        work->put_bytes += (double)(op->key.size + op->value_size) * op->repeats;
    }
    work->largest_value = op->value_size > work->largest_value ? op->value_size : work->largest_value;
    work->duration = op->time;
    return spool_append(&work->ops, op, error);
}

/* A store holds its live entries and some old versions of them, and a compaction may copy all of that. Level
 * 0 and the WAL add what was written lately. Neither part can be more than all that is ever written. */
double workload_disk_bytes(const workload *work, uint64_t memtable_size)
{
    const double keys = (double)work->stored_keys;
    const double live =
        fmax(work->stored_bytes, keys * work->put_bytes / fmax(work->writes, 1)) + (keys * ENTRY_OVERHEAD);
    const double written = work->put_bytes + (work->writes * ENTRY_OVERHEAD);
    return (2 * live) + fmin(2 * written, (live / 2) + (10 * (double)memtable_size));
}

/* ---- The time before the trace ----
 *
 * A get of a key that the trace has not yet written or deleted depends on that time: if the format shows a
 * hit, the key existed, and otherwise nobody knows. Finding such gets takes a set of the keys so far. It is a
 * table of fixed size, of 62-bit hashes. Once that is full, the operations on further keys are dealt by hash
 * among spools, and each of those is then treated in the same way, as in a hybrid hash join. */

#define SLOTS ((size_t)1 << 17) /* 1 MiB, which the processor's cache holds. */
#define MOST_KEYS (SLOTS / 8 * 5)
#define PARTS 32

/* A slot is 0, or a key's hash with these in place of its two lowest bits. */
#define SEEN UINT64_C(1)    /* Only in gets whose answer is unknown. */
#define DECIDED UINT64_C(2) /* It has been deleted, or a get has missed it. */
#define STORED UINT64_C(3)  /* It has had a value. */
#define STATE_BITS UINT64_C(3)

typedef struct search {
    workload *work;
    uint64_t *slots;
    size_t used;
    unsigned depth;
    spool parts[PARTS];
} search;

static petal_status take_op(void *context, const trace_op *op, petal_error *error)
{
    search *self = context;
    workload *work = self->work;
    if (op->kind >= OP_DELETE_RANGE)
        return PETAL_OK;
    const uint64_t hash = key_hash(op->key);
    size_t i = (size_t)(hash >> 2) % SLOTS;
    while (self->slots[i] && (self->slots[i] ^ hash) > STATE_BITS)
        i = (i + 1) % SLOTS;
    const uint64_t before = self->slots[i] & STATE_BITS;
    if (!before && self->used == MOST_KEYS)
        return spool_append(&self->parts[hash_mix(hash + self->depth) % PARTS], op, error);

    const bool is_unknown = op_is_get(op) && op->answer == ANSWER_UNKNOWN;
    const bool fills = op->kind == OP_FILL || op->kind == OP_UPSERT;
    const uint64_t after = op->kind == OP_PUT || fills || op->answer == ANSWER_HIT ? STORED
                           : is_unknown                                            ? SEEN
                                                                                   : DECIDED;
    self->slots[i] = (hash & ~STATE_BITS) | (after > before ? after : before);
    self->used += !before;
    work->keys += !before;
    work->unknown_gets += is_unknown && before <= SEEN ? op->repeats : 0;
    if (after == STORED && before != STORED) {
        work->stored_keys++;
        work->stored_bytes += (double)(op->key.size + op->value_size);
    }
    const trace_op put = {op->key, .value_size = op->value_size, .repeats = 1, .kind = OP_PUT};
    return !before && op->answer == ANSWER_HIT ? spool_append(&work->existing, &put, error) : PETAL_OK;
}

static petal_status search_spool(workload *work, spool *ops, unsigned depth, petal_error *error)
{
    search self = {.work = work, .slots = allocate(SLOTS, sizeof(uint64_t)), .depth = depth};
    petal_status status = spool_visit(ops, "Counting keys", take_op, &self, error);
    free(self.slots);
    for (size_t i = 0; i < PARTS; i++) {
        if (status == PETAL_OK && self.parts[i].records > 0)
            status = search_spool(work, &self.parts[i], depth + 1, error);
        spool_deinit(&self.parts[i]);
    }
    return status;
}

petal_status workload_find_history(workload *work, petal_error *error)
{
    return search_spool(work, &work->ops, 1, error);
}
