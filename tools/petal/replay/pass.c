#include "replay/pass.h"

#include "cli/progress.h"
#include "replay/key_hash.h"

#define VALUE_STARTS ((size_t)1 << 20) /* Far more than a compressor looks back. */
#define MEMTABLE_OVERHEAD 64           /* About what an entry takes there, beside its key and value. */

void value_source_init(value_source *values, size_t largest)
{
    *values = (value_source){0};
    uint8_t *bytes = (uint8_t *)buffer_reserve(&values->bytes, VALUE_STARTS + largest);
    uint64_t random = 0;
    for (size_t i = 0; i < VALUE_STARTS + largest; i++) {
        random = i % 8 ? random >> 8 : hash_mix(i);
        bytes[i] = (uint8_t)random;
    }
}

petal_slice value_source_take(value_source *values, size_t size)
{
    const petal_slice value = slice_of(values->bytes.data + values->next, size);
    values->next = (values->next + size) % VALUE_STARTS;
    return value;
}

typedef struct player {
    petal_db *db;
    const petal_read_options *read_options;
    value_source *values;
    petal_buffer value;
    buffer bound;
    replay_pass *counted;
    petal_store_stats start, now;

    uint64_t done, total; /* Operations. */
    size_t part;          /* Of the course. */
    uint64_t part_end;
    course_part before_part; /* The sums of the earlier parts. */

    /* The tree changes only when a memtable fills. To see every peak, look several times for each. */
    uint64_t unseen_bytes, look_every;
} player;

static petal_status look_at_store(player *self, petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(self->db, &stats, error));
    self->now = *petal_stats_store(stats);
    petal_stats_free(stats);
    replay_pass *counted = self->counted;
    if (self->now.filter_bytes > counted->filter_bytes && counted->options.filter != PETAL_FILTER_NONE)
        counted->filter_bytes = self->now.filter_bytes;
    if (self->now.second_filter_memory > counted->second_filter_memory)
        counted->second_filter_memory = self->now.second_filter_memory;
    if (self->now.summary_memory > counted->summary_memory)
        counted->summary_memory = self->now.summary_memory;
    if (self->now.entries > counted->most_entries)
        counted->most_entries = self->now.entries;
    self->unseen_bytes = 0;
    return PETAL_OK;
}

/* Rounded up, so that in a short trace the empty parts come after full ones. */
static uint64_t end_of_part(uint64_t total, size_t part)
{
    const uint64_t parts = part + 1;
    return (total / COURSE_PARTS * parts) +
           (((total % COURSE_PARTS * parts) + COURSE_PARTS - 1) / COURSE_PARTS);
}

static petal_status end_part(player *self, petal_error *error)
{
    TRY(look_at_store(self, error));
    replay_pass *counted = self->counted;
    const course_part before = self->before_part;
    const course_part sums = {self->done, counted->absent + counted->present, counted->absent,
                              self->now.reads.block_reads - self->start.reads.block_reads};
    counted->course[self->part] =
        (course_part){sums.operations - before.operations, sums.gets - before.gets,
                      sums.absent - before.absent, sums.block_reads - before.block_reads};
    self->before_part = sums;
    while (self->part < COURSE_PARTS && self->part_end == self->done)
        self->part_end = end_of_part(self->total, ++self->part);
    return PETAL_OK;
}

static petal_status play_get(player *self, const trace_op *op, petal_error *error)
{
    const petal_status status = petal_get(self->db, self->read_options, op->key, &self->value, error);
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        return status;
    replay_pass *counted = self->counted;
    const bool found = status == PETAL_OK;
    counted->present += found;
    counted->absent += !found;
    counted->lost_hits += !found && op->answer == ANSWER_HIT;
    counted->answered_misses += found && op->answer == ANSWER_MISS;
    counted->answers = hash_mix(counted->answers ^ (found ? self->value.size + 1 : 0));
    return PETAL_OK;
}

static petal_status play_seek(player *self, const trace_op *op, petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(self->db, self->read_options, &iter, error));
    petal_status status;
    if (op->kind == OP_SEEK) {
        status = petal_iter_seek(iter, op->key, error);
    } else { /* No key lies between a key and the same with a zero byte after it. */
        buffer_set(&self->bound, op->key);
        buffer_append_byte(&self->bound, '\0');
        self->bound.size -= self->bound.size > PETAL_MAX_KEY_SIZE;
        status = petal_iter_seek_before(iter, buffer_slice(&self->bound), error);
    }
    self->counted->answers = hash_mix(self->counted->answers ^ key_hash(petal_iter_key(iter)));
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status play_write(player *self, const trace_op *op, petal_error *error)
{
    if (op->kind == OP_PUT)
        TRY(petal_put(self->db, NULL, op->key, value_source_take(self->values, op->value_size), error));
    else
        TRY(petal_delete(self->db, NULL, op->key, error));
    self->unseen_bytes += op->key.size + op->value_size + MEMTABLE_OVERHEAD;
    return self->unseen_bytes >= self->look_every ? look_at_store(self, error) : PETAL_OK;
}

static petal_status play_op(player *self, const trace_op *op, progress *bar, petal_error *error)
{
    for (uint32_t i = 0; i < op->repeats; i++) {
        if (op->kind == OP_GET)
            TRY(play_get(self, op, error));
        else if (op->kind == OP_PUT || op->kind == OP_DELETE)
            TRY(play_write(self, op, error));
        else
            TRY(play_seek(self, op, error));
        if (++self->done == self->part_end)
            TRY(end_part(self, error));
        progress_update(bar, self->done);
    }
    return PETAL_OK;
}

static petal_status play_ops(player *self, spool *ops, progress *bar, petal_error *error)
{
    op_batch batch;
    petal_status status;
    while ((status = spool_read(ops, &batch, error)) == PETAL_OK)
        for (size_t i = 0; i < batch.count; i++)
            TRY(play_op(self, &batch.ops[i], bar, error));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* The open may have read something, such as the range tombstones, but it looked nothing up. */
static void take_totals(const player *self)
{
    const petal_store_stats *now = &self->now;
    replay_pass *counted = self->counted;
    counted->reads = now->reads;
    counted->reads.index_reads -= self->start.reads.index_reads;
    counted->reads.index_bytes -= self->start.reads.index_bytes;
    counted->memtable_hits = now->memtable_hits;
    counted->tables_at_start = self->start.tables;
    counted->user_bytes = now->user_bytes;
    counted->written_bytes = now->log_bytes + now->flush_bytes + now->compaction_bytes;
    counted->runs = now->runs;
    counted->table_bytes = now->table_bytes;
}

static petal_status play(player *self, spool *ops, progress *bar, petal_error *error)
{
    petal_options in_force = *PETAL_OPTIONS(.read_only = false);
    TRY(petal_get_options(self->db, &in_force, error));
    self->look_every = in_force.memtable_size / 4;
    TRY(spool_rewind(ops, error));
    TRY(look_at_store(self, error));
    self->start = self->now;

    TRY(play_ops(self, ops, bar, error));
    self->counted->flushes = self->now.flushes;
    /* What is still in the memtable has to be written too, and takes space. */
    TRY(petal_flush(self->db, error));
    TRY(look_at_store(self, error));
    take_totals(self);
    return PETAL_OK;
}

petal_status pass_run(petal_db *db, workload *work, value_source *values, const char *label,
                      replay_pass *counted, petal_error *error)
{
    *counted = (replay_pass){.options = counted->options};
    /* The copy of a store may have filters in the tables that it came with. */
    const petal_read_options no_filters = *PETAL_READ(.ignore_filters = true);
    player self = {.db = db,
                   .read_options = counted->options.filter == PETAL_FILTER_NONE ? &no_filters : NULL,
                   .values = values,
                   .counted = counted,
                   .total = op_counts_total(work->counts)};
    self.part_end = end_of_part(self.total, 0);
    progress bar = progress_start(label, self.total);
    const petal_status status = play(&self, &work->ops, &bar, error);
    progress_finish(&bar);
    petal_buffer_free(&self.value);
    buffer_deinit(&self.bound);
    return status;
}
