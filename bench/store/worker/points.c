/* Workloads that put and get single keys. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <stdlib.h>

#define REPEATED_EVENT_PERCENT 10

static void put(client *self, uint64_t index, uint32_t version)
{
    key_bytes key;
    value_bytes value;
    engine.put(self->session, make_key(&key, id_of(index)), make_value(&value, id_of(index), version));
}

static void get(client *self, uint64_t index, uint32_t version)
{
    key_bytes key;
    petal_slice value;
    expect(engine.get(self->session, make_key(&key, id_of(index)), &value), "a stored key is absent");
    expect(is_value(value, id_of(index), version), "a key has the wrong value");
}

void put_next(client *self)
{
    put(self, self->trial->loaded++, 0);
}

void put_again(client *self)
{
    put(self, pt_random(&self->random) % self->trial->loaded, 0);
}

void get_present(client *self)
{
    get(self, pt_random(&self->random) % self->trial->loaded, 0);
}

void get_absent(client *self)
{
    key_bytes key;
    petal_slice value;
    expect(!engine.get(self->session, make_key(&key, id_of(self->fresh++)), &value),
           "an absent key is present");
}

void get_absent_many(client *self)
{
    key_bytes bytes[KEYS_PER_CALL];
    petal_slice keys[KEYS_PER_CALL], values[KEYS_PER_CALL];
    for (size_t i = 0; i < KEYS_PER_CALL; i++)
        keys[i] = make_key(&bytes[i], id_of(self->fresh++));
    expect(engine.get_many(self->session, keys, values) == 0, "an absent key is present");
}

void get_present_many(client *self)
{
    uint64_t ids[KEYS_PER_CALL];
    key_bytes bytes[KEYS_PER_CALL];
    petal_slice keys[KEYS_PER_CALL], values[KEYS_PER_CALL];
    for (size_t i = 0; i < KEYS_PER_CALL; i++) {
        ids[i] = id_of(pt_random(&self->random) % self->trial->loaded);
        keys[i] = make_key(&bytes[i], ids[i]);
    }
    expect(engine.get_many(self->session, keys, values) == KEYS_PER_CALL, "a stored key is absent");
    for (size_t i = 0; i < KEYS_PER_CALL; i++)
        expect(is_value(values[i], ids[i], 0), "a key has the wrong value");
}

/* The stored keys are the events seen so far. */
static void deduplicate_event(client *self)
{
    uint64_t *seen = &self->trial->loaded;
    const bool is_new = pt_random(&self->random) % 100 >= REPEATED_EVENT_PERCENT;
    const uint64_t id = id_of(is_new ? (*seen)++ : pt_random(&self->random) % *seen);
    key_bytes key_room;
    value_bytes value_room;
    const petal_slice key = make_key(&key_room, id), value = make_value(&value_room, id, 0);

    bool wrote = false;
    if (engine.put_if_absent) {
        wrote = engine.put_if_absent(self->session, key, value);
    } else {
        petal_slice old;
        wrote = !engine.get(self->session, key, &old);
        if (wrote)
            engine.put(self->session, key, value);
    }
    expect(wrote == is_new, is_new ? "a new event was dropped" : "a repeated event was stored");
}

static void run_dedupe(trial *self)
{
    repeat(self, deduplicate_event, self->plan.keys / 250, NULL);
    engine.wait_idle(self->db);
    report_repeats(self, "dedupe", deduplicate_event, self->plan.keys / 25, 1);
}

typedef struct events {
    key_bytes key_room[PUTS_PER_CALL];
    value_bytes value_room[PUTS_PER_CALL];
    petal_slice keys[PUTS_PER_CALL], values[PUTS_PER_CALL];
    bool is_new[PUTS_PER_CALL], wrote[PUTS_PER_CALL];
} events;

/* A repeat is of an event from an earlier call, so that a peer need not look for repeats within one. */
static void deduplicate_events(client *self)
{
    events *next = self->trial->data;
    const uint64_t seen = self->trial->loaded;
    for (size_t i = 0; i < PUTS_PER_CALL; i++) {
        next->is_new[i] = pt_random(&self->random) % 100 >= REPEATED_EVENT_PERCENT;
        const uint64_t id = id_of(next->is_new[i] ? self->trial->loaded++ : pt_random(&self->random) % seen);
        next->keys[i] = make_key(&next->key_room[i], id);
        next->values[i] = make_value(&next->value_room[i], id, 0);
    }
    engine.put_many_if_absent(self->session, next->keys, next->values, next->wrote);
    expect(memcmp(next->wrote, next->is_new, sizeof next->wrote) == 0, "an event was misjudged");
}

static void run_bulk(trial *self)
{
    self->data = allocate_or_stop(1, sizeof(events));
    repeat(self, deduplicate_events, self->plan.keys / 250 / PUTS_PER_CALL + 1, NULL);
    engine.wait_idle(self->db);
    report_repeats(self, "bulk", deduplicate_events, self->plan.keys / 5 / PUTS_PER_CALL, PUTS_PER_CALL);
    free(self->data);
}

/* Nothing is synced here: a sync makes every page of a writable map fault again at its next write. */
void run_updates(trial *self)
{
    take_kept_store(self, AS_LOADED, self->plan.workloads != BIT(WORK_OPEN));
    trial_open(self);
    if (trial_wants(self, WORK_OPEN)) {
        trial_close(self);
        report(self, "open", time_open(self));
    }
    if (self->plan.workloads != BIT(WORK_OPEN) && engine.warm_for_writes)
        engine.warm_for_writes(self->db);
    if (trial_wants(self, WORK_DEDUPE))
        run_dedupe(self);
    if (trial_wants(self, WORK_BULK))
        run_bulk(self);
    engine.close(self->db);
}

static void put_fresh(client *self)
{
    put(self, self->fresh++, 0);
}

void run_sync(trial *self)
{
    self->settings.sync = true;
    trial_open(self);
    repeat(self, put_fresh, 20, NULL);
    sync_file_system(self->path);

    client writers[MAX_THREADS];
    for (size_t i = 0; i < MAX_THREADS; i++)
        writers[i] = client_begin(self);
    report(self, "sync", race("sync", writers, MAX_THREADS, put_fresh, NULL));
    for (size_t i = 0; i < MAX_THREADS; i++) {
        for (uint64_t index = writers[i].first_fresh; index < writers[i].fresh; index++)
            get(&writers[i], index, 0);
        client_end(&writers[i]);
    }
    trial_close(self);
}
