/* Reading, changing and writing back: transactions, and adds to counters. Afterwards the store must hold the
 * sum of all that the threads did, so a lost update ends the worker. */
#include "worker/data.h"
#include "worker/workloads.h"

#define KEYS_PER_ACCOUNT 50 /* Transactions choose among one key for so many of the main store. */
#define COUNTERS 1000

static uint32_t version_of(petal_slice value, uint64_t id)
{
    expect(value.size == VALUE_SIZE, "a key has the wrong value");
    const uint32_t version = pt_load_u32((const uint8_t *)value.data + 2 * VALUE_HALF);
    expect(is_value(value, id, version), "a key has the wrong value");
    return version;
}

static petal_slice next_version(void *room, petal_slice key, petal_slice old)
{
    uint64_t id = 0;
    expect(parse_key(key, &id), "a key is malformed");
    return make_value(room, id, version_of(old, id) + 1);
}

static void update_two_keys(client *self)
{
    const uint64_t count = self->trial->loaded, first = pt_random(&self->random) % count;
    const uint64_t second = (first + 1 + pt_random(&self->random) % (count - 1)) % count;
    key_bytes bytes[2];
    value_bytes room;
    const petal_slice keys[2] = {make_key(&bytes[0], id_of(first)), make_key(&bytes[1], id_of(second))};
    engine.transact(self->session, keys, next_version, &room);
    self->fresh++;
}

/* Reports the time of a race, and gives its number of operations, which each count themselves in `fresh`. */
static uint64_t race_and_count(trial *self, const char *row, operation *work, size_t threads)
{
    client clients[MAX_THREADS];
    for (size_t i = 0; i < threads; i++)
        clients[i] = client_begin(self);
    report(self, row, race(row, clients, threads, work, NULL));
    uint64_t count = 0;
    for (size_t i = 0; i < threads; i++) {
        count += clients[i].fresh - clients[i].first_fresh;
        client_end(&clients[i]);
    }
    return count;
}

static uint64_t sum_of_versions(trial *self)
{
    client one = client_begin(self);
    uint64_t sum = 0;
    for (uint64_t index = 0; index < self->loaded; index++) {
        key_bytes key;
        petal_slice value;
        expect(engine.get(one.session, make_key(&key, id_of(index)), &value), "a stored key is absent");
        sum += version_of(value, id_of(index));
    }
    client_end(&one);
    return sum;
}

/* Each row has a new store, so that a faster engine does not start the second with more history. */
static void time_transactions(trial *self, const char *row, size_t threads)
{
    self->loaded = 0;
    trial_open(self);
    repeat(self, put_next, self->plan.keys / KEYS_PER_ACCOUNT, NULL);
    const uint64_t commits = race_and_count(self, row, update_two_keys, threads);
    expect(sum_of_versions(self) == 2 * commits, "a transaction's write was lost");
    engine.close(self->db);
    remove_folder(self->path);
}

void run_transactions(trial *self)
{
    if (!engine.transact)
        return;
    self->settings.transactions = true;
    time_transactions(self, "txn", 1);
    time_transactions(self, "txn_threads", MAX_THREADS);
}

static void add_to_counter(client *self)
{
    int64_t *sums = self->trial->data;
    key_bytes key;
    const uint64_t index = pt_random(&self->random) % COUNTERS;
    expect(engine.add(self->session, make_key(&key, id_of(index)), 1) == ++sums[index],
           "an add gave the wrong sum");
}

/* The same keys, and a value as long as a counter's. */
static void put_to_counter(client *self)
{
    key_bytes key;
    engine.put(self->session, make_key(&key, id_of(pt_random(&self->random) % COUNTERS)), pt_slice("100", 3));
}

static void add_to_one_key(client *self)
{
    engine.add(self->session, pt_slice("hits", 4), 1);
    self->fresh++;
}

static double time_on_new_store(trial *self, operation *work)
{
    trial_open(self);
    repeat(self, work, 10 * COUNTERS, NULL);
    const double mean = repeat(self, work, self->plan.keys / 25, NULL);
    engine.close(self->db);
    remove_folder(self->path);
    return mean;
}

static void time_synced_adds(trial *self)
{
    self->settings.sync = true;
    trial_open(self);
    sync_file_system(self->path);
    const uint64_t adds = race_and_count(self, "add_sync", add_to_one_key, MAX_THREADS);
    report(self, "add_syncs", (double)engine.log_syncs(self->db) / (double)adds);
    client one = client_begin(self);
    expect(engine.add(one.session, pt_slice("hits", 4), 0) == (int64_t)adds, "an add was lost");
    client_end(&one);
    engine.close(self->db);
}

void run_adds(trial *self)
{
    if (!engine.add)
        return;
    int64_t sums[COUNTERS] = {0};
    self->data = sums;
    const double put = time_on_new_store(self, put_to_counter), add = time_on_new_store(self, add_to_counter);
    self->data = NULL;
    report(self, "add", add);
    report(self, "add_in_puts", add / put);
    time_synced_adds(self);
}
