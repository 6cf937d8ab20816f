#include "replay/pass.h"

#include "cli/store.h"
#include "measure/hash.h"

#define VALUE_STARTS ((size_t)1 << 20) /* Far more than a compressor looks back. */
#define MEMTABLE_OVERHEAD 64           /* About what an entry takes there, beside its key and value. */

petal_slice player_take_value(player *self, size_t size)
{
    for (buffer *bytes = &self->random; bytes->size < VALUE_STARTS + size;)
        for (uint64_t random = hash_mix(bytes->size), i = 0; i < 8; i++, random >>= 8)
            buffer_append_byte(bytes, (char)random);
    const petal_slice value = slice_of(self->random.data + self->next_random, size);
    self->next_random = (self->next_random + size) % VALUE_STARTS;
    return value;
}

course_part course_stretch(const replay_pass *counted, size_t parts, size_t index)
{
    const course_part *start = &counted->sums[index * COURSE_PARTS / parts];
    const course_part *end = &counted->sums[(index + 1) * COURSE_PARTS / parts];
    return (course_part){end->operations - start->operations, end->gets - start->gets,
                         end->absent - start->absent, end->block_reads - start->block_reads};
}

typedef struct playing {
    player *player;
    petal_db *db;
    const petal_read_options *read_options;
    petal_buffer value;
    buffer bound;
    replay_pass *counted;
    uint64_t time, done, total;
    size_t parts_done;
    /* The tree changes only when a memtable fills. To see every peak, look several times for each. */
    uint64_t unseen_bytes, look_every;
} playing;

static void raise_to(uint64_t *peak, uint64_t now)
{
    *peak = now > *peak ? now : *peak;
}

static petal_status look_at_store(playing *self, petal_error *error)
{
    replay_pass *counted = self->counted;
    TRY(store_totals(self->db, &counted->end, error));
    raise_to(&counted->filter_bytes,
             counted->options.filter == PETAL_FILTER_NONE ? 0 : counted->end.filter_bytes);
    raise_to(&counted->second_filter_memory, counted->end.second_filter_memory);
    raise_to(&counted->summary_memory, counted->end.summary_memory);
    raise_to(&counted->most_entries, counted->end.entries);
    self->unseen_bytes = 0;
    return PETAL_OK;
}

static petal_status after_write(playing *self, size_t bytes, petal_error *error)
{
    self->unseen_bytes += bytes + MEMTABLE_OVERHEAD;
    return self->unseen_bytes >= self->look_every ? look_at_store(self, error) : PETAL_OK;
}

/* `expires_at` is 0 to go by the operation's time to live. */
static petal_status play_put(playing *self, const trace_op *op, size_t size, uint64_t expires_at,
                             petal_error *error)
{
    const petal_write_options *options =
        op->ttl || expires_at ? PETAL_WRITE(.expires_at = expires_at, .ttl_ms = expires_at ? 0 : op->ttl)
                              : NULL;
    TRY(petal_put(self->db, options, op->key, player_take_value(self->player, size), error));
    return after_write(self, op->key.size + size, error);
}

static petal_status play_delete(playing *self, const trace_op *op, petal_error *error)
{
    if (op->kind != OP_DELETE_RANGE)
        TRY(petal_delete(self->db, NULL, op->key, error));
    else if (slice_compare(op->key, op->end) < 0)
        TRY(petal_delete_range(self->db, NULL, op->key, op->end, error));
    return after_write(self, op->key.size + op->end.size, error);
}

static petal_status play_get(playing *self, const trace_op *op, petal_error *error)
{
    uint64_t expires_at = 0;
    const petal_status status =
        petal_get_with_expiry(self->db, self->read_options, op->key, &self->value, &expires_at, error);
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        return status;
    replay_pass *counted = self->counted;
    const bool found = status == PETAL_OK;
    const bool is_present = self->player->evicts && op->answer ? op->answer == ANSWER_HIT : found;
    counted->present += is_present;
    counted->absent += !is_present;
    counted->lost_hits += !found && op->answer == ANSWER_HIT;
    counted->answered_misses += found && op->answer == ANSWER_MISS;
    counted->answers = hash_mix(counted->answers ^ (found ? self->value.size + 1 : 0));
    if (is_present != found)
        return found ? play_delete(self, op, error) : play_put(self, op, op->value_size, 0, error);

    const bool writes = op->kind == OP_UPSERT || (op->kind != OP_GET && found != (op->kind == OP_FILL));
    const bool keeps_size = found && op->kind >= OP_EXPIRE && self->value.size > op->value_size;
    counted->further_puts += writes;
    return writes ? play_put(self, op, keeps_size ? self->value.size : op->value_size,
                             found && op->kind >= OP_CHANGE ? expires_at : 0, error)
                  : PETAL_OK;
}

static petal_status play_seek(playing *self, const trace_op *op, petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(self->db, self->read_options, &iter, error));
    /* No key lies between a key and the same with a zero byte after it. */
    buffer_set(&self->bound, op->key);
    buffer_append(&self->bound, slice_of("", op->key.size < PETAL_MAX_KEY_SIZE));
    const petal_status status = op->kind == OP_SEEK
                                    ? petal_iter_seek(iter, op->key, error)
                                    : petal_iter_seek_before(iter, buffer_slice(&self->bound), error);
    self->counted->answers = hash_mix(self->counted->answers ^ key_hash(petal_iter_key(iter)));
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status play_op(void *context, const trace_op *op, petal_error *error)
{
    playing *self = context;
    replay_pass *counted = self->counted;
    if (op->time != self->time)
        TRY(petal_set_time(self->db, self->player->start_time + (self->time = op->time), error));
    for (uint32_t i = 0; i < op->repeats; i++) {
        TRY(op_is_get(op)        ? play_get(self, op, error)
            : op->kind == OP_PUT ? play_put(self, op, op->value_size, 0, error)
            : op->kind < OP_SEEK ? play_delete(self, op, error)
                                 : play_seek(self, op, error));
        for (self->done++; self->done * COURSE_PARTS >= (self->parts_done + 1) * self->total;) {
            TRY(look_at_store(self, error));
            counted->sums[++self->parts_done] = (course_part){self->done, counted->absent + counted->present,
                                                              counted->absent, pass_block_reads(counted)};
        }
    }
    return PETAL_OK;
}

static petal_status play(playing *self, const char *label, petal_error *error)
{
    replay_pass *counted = self->counted;
    petal_options in_force = *PETAL_OPTIONS(.read_only = false);
    TRY(petal_get_options(self->db, &in_force, error));
    self->look_every = in_force.memtable_size / 4;
    TRY(look_at_store(self, error));
    const petal_read_counts opening = counted->end.reads; /* The open may have read the range tombstones. */
    counted->runs_at_start = counted->end.runs;

    TRY(spool_visit(&self->player->work->ops, label, play_op, self, error));
    counted->flushes = counted->end.flushes;
    /* What is still in the memtable has to be written too, and takes space. */
    TRY(petal_flush(self->db, error));
    TRY(look_at_store(self, error));
    counted->end.reads.index_reads -= opening.index_reads;
    return PETAL_OK;
}

petal_status pass_run(player *self, petal_db *db, const char *label, replay_pass *counted, petal_error *error)
{
    *counted = (replay_pass){.options = counted->options};
    /* The copy of a store may have filters in the tables that it came with. */
    const petal_read_options no_filters = *PETAL_READ(.ignore_filters = true);
    playing run = {.player = self,
                   .db = db,
                   .read_options = counted->options.filter == PETAL_FILTER_NONE ? &no_filters : NULL,
                   .counted = counted,
                   .total = op_counts_total(self->work->counts)};
    const petal_status status = play(&run, label, error);
    petal_buffer_free(&run.value);
    buffer_deinit(&run.bound);
    return status;
}
