/* Values of 64 KiB: putting them, getting them, and listing their keys. */
#include "worker/data.h"
#include "worker/workloads.h"

#define KEYS_PER_LARGE_VALUE 2000 /* There is one large value for so many keys of the main store. */
#define LEAST_LARGE_VALUES 50

static void put_large(client *self)
{
    static value_bytes fields[LARGE_VALUE_SIZE / VALUE_SIZE + 1];
    key_bytes key;
    const uint64_t id = id_of(self->trial->loaded++);
    engine.put(self->session, make_key(&key, id), make_record(fields, LARGE_VALUE_SIZE, id, 0));
}

static void get_large(client *self)
{
    key_bytes key;
    petal_slice value;
    const uint64_t id = id_of(pt_random(&self->random) % self->trial->loaded);
    expect(engine.get(self->session, make_key(&key, id), &value), "a stored key is absent");
    expect(is_record(value, LARGE_VALUE_SIZE, id, 0), "a key has the wrong value");
}

static void add_id(void *context, petal_slice key)
{
    uint64_t id = 0;
    expect(parse_key(key, &id), "a key is malformed");
    *(uint64_t *)context += id;
}

static void list_keys(client *self)
{
    uint64_t sum = 0;
    entry found;
    if (engine.list_keys)
        engine.list_keys(self->session, add_id, &sum);
    else
        for (bool valid = engine.seek(self->session, pt_slice("", 0), &found); valid;
             valid = engine.next(self->session, &found))
            add_id(&sum, found.key);
    expect(sum == sum_of_loaded_ids(self->trial), "a listing missed or made up a key");
}

/* The listing comes first, while the engine's cache is empty. */
static void read_large_values(trial *self)
{
    const uint64_t before = kernel_bytes_read();
    report(self, "large_keys", repeat(self, list_keys, 1, NULL) / (double)self->loaded);
    if (!engine.reads_through_map && !self->settings.mapped)
        report(self, "large_keys_read",
               100 * (double)(kernel_bytes_read() - before) / (double)data_file_bytes(self->path));
    report_pass(self, "large_present", get_large, self->loaded);
}

void run_large_values(trial *self)
{
    self->settings.large_values = true;
    trial_open(self);
    const uint64_t count = PT_MAX(self->plan.keys / KEYS_PER_LARGE_VALUE, LEAST_LARGE_VALUES);
    report(self, "large_put", repeat(self, put_large, count, NULL));
    trial_close(self);
    sync_file_system(self->path);
    trial_read_frozen(self, read_large_values);
}
