/* A bulk load of sorted keys into an empty store, until they are durable and can be read. */
#include "worker/data.h"
#include "worker/workloads.h"

typedef struct sorted_source {
    uint64_t next, count;
    uint64_t step; /* The nth id lies at random within the nth step, so the keys are as random as a load's. */
    uint64_t id_sum;
    key_bytes key;
    value_bytes value;
} sorted_source;

static bool next_sorted(void *context, entry *out)
{
    sorted_source *self = context;
    if (self->next == self->count)
        return false;
    const uint64_t id = self->next * self->step + id_of(self->next) % self->step;
    self->next++;
    self->id_sum += id;
    *out = (entry){make_key(&self->key, id), make_value(&self->value, id, 0)};
    return true;
}

void run_ingest(trial *self)
{
    if (!engine.ingest)
        return;
    sorted_source source = {.count = self->plan.keys, .step = UINT64_MAX / self->plan.keys};
    trial_open(self);
    const uint64_t before = kernel_bytes_written(), start = now_ns();
    engine.ingest(self->db, next_sorted, &source);
    report(self, "ingest", (double)(now_ns() - start) / (double)source.count);
    engine.wait_idle(self->db);
    if (!engine.writes_through_map)
        report(self, "ingest_written",
               (double)(kernel_bytes_written() - before) / (double)data_file_bytes(self->path));
    self->loaded = source.count;
    scan_store(self, source.id_sum, NULL);
    engine.close(self->db);
}
