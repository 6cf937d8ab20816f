/* The core workloads of the Yahoo! Cloud Serving Benchmark, from one thread. A record is ten fields of 100
 * bytes under a hashed key. A read fetches all of them, and an update writes all of them.
 *
 * Every engine makes the same operations in the same order, with compaction on. Unlike with YCSB's defaults,
 * `writeallfields` is true, keys have 16 bytes, and the store is not loaded anew before workload E. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <math.h>
#include <stdlib.h>

#define FIELDS 10
#define RECORD_SIZE ((size_t)FIELDS * VALUE_SIZE)
#define LONGEST_SCAN 100
#define KEYS_PER_RECORD 20 /* There is one record for so many keys of the main store. */
#define THETA 0.99

/* YCSB draws a rank from ten billion, whatever the number of records, and hashes it to choose one. */
#define SCRAMBLED_ITEMS 10000000000
#define SCRAMBLED_ZETA 26.46902820178302

/* Zipf's distribution, by the method of Gray and others that YCSB uses. */
typedef struct zipfian {
    uint64_t items;
    double zeta; /* The sum of 1 / n^THETA over the items. */
    double eta;
} zipfian;

typedef struct core_workload {
    const char *row;
    unsigned percent; /* Of operations that are `usual`; the rest are `other`. */
    operation *usual, *other;
    unsigned divisor; /* There are this many times fewer operations than records. */
} core_workload;

typedef struct ycsb {
    const core_workload *workload;
    zipfian scrambled, latest;
    uint32_t *versions; /* Of each record. */
} ycsb;

static zipfian zipfian_of(uint64_t items, double zeta)
{
    const double eta = (1 - pow(2 / (double)items, 1 - THETA)) / (1 - (1 + pow(0.5, THETA)) / zeta);
    return (zipfian){items, zeta, eta};
}

static void zipfian_grow(zipfian *self, uint64_t items)
{
    double zeta = self->zeta;
    for (uint64_t n = self->items + 1; n <= items; n++)
        zeta += pow((double)n, -THETA);
    if (items > self->items)
        *self = zipfian_of(items, zeta);
}

/* 0 is the most popular. */
static uint64_t zipfian_rank(const zipfian *self, uint64_t *random)
{
    const double uniform = random_fraction(random);
    if (uniform * self->zeta < 1 + pow(0.5, THETA))
        return uniform * self->zeta >= 1;
    const double rank = (double)self->items * pow(self->eta * uniform - self->eta + 1, 1 / (1 - THETA));
    return PT_MIN((uint64_t)rank, self->items - 1);
}

/* From the records of the load, so that an insert does not change which are popular. */
static uint64_t choose_popular(client *self)
{
    const ycsb *state = self->trial->data;
    return pt_mix(zipfian_rank(&state->scrambled, &self->random) + 1) %
           (self->trial->plan.keys / KEYS_PER_RECORD);
}

static void write_record(client *self, uint64_t index)
{
    const ycsb *state = self->trial->data;
    key_bytes key;
    value_bytes fields[FIELDS];
    engine.put(self->session, make_key(&key, id_of(index)),
               make_record(fields, RECORD_SIZE, id_of(index), ++state->versions[index]));
}

static void check_record(const trial *self, uint64_t id, petal_slice record)
{
    const ycsb *state = self->data;
    expect(index_of(id) < self->loaded && is_record(record, RECORD_SIZE, id, state->versions[index_of(id)]),
           "a key has the wrong record");
}

static void read_record(client *self, uint64_t index)
{
    key_bytes key;
    petal_slice record;
    expect(engine.get(self->session, make_key(&key, id_of(index)), &record), "a stored key is absent");
    check_record(self->trial, id_of(index), record);
}

static void insert(client *self)
{
    write_record(self, self->trial->loaded++);
}

static void update(client *self)
{
    write_record(self, choose_popular(self));
}

static void read_popular(client *self)
{
    read_record(self, choose_popular(self));
}

static void read_latest(client *self)
{
    ycsb *state = self->trial->data;
    zipfian_grow(&state->latest, self->trial->loaded);
    read_record(self, self->trial->loaded - 1 - zipfian_rank(&state->latest, &self->random));
}

static void read_modify_write(client *self)
{
    const uint64_t index = choose_popular(self);
    read_record(self, index);
    write_record(self, index);
}

/* Each scan has a new cursor, since it must see the inserts before it. */
static void scan(client *self)
{
    const uint64_t first = id_of(choose_popular(self)), length = 1 + pt_random(&self->random) % LONGEST_SCAN;
    key_bytes key;
    entry found;
    expect(engine.seek(self->session, make_key(&key, first), &found), "a stored key is absent");
    uint64_t count = 0, previous = 0;
    do {
        uint64_t id = 0;
        expect(parse_key(found.key, &id) && (count == 0 ? id == first : id > previous),
               "a key is malformed or out of order");
        check_record(self->trial, id, found.value);
        previous = id;
    } while (++count < length && engine.next(self->session, &found));
    engine.drop_cursor(self->session);
}

/* In the order that YCSB advises, with the two that insert last. */
static const core_workload core_workloads[] = {
    {"ycsb_a", 50, read_popular, update, 2},        {"ycsb_b", 95, read_popular, update, 3},
    {"ycsb_c", 100, read_popular, read_popular, 3}, {"ycsb_f", 50, read_popular, read_modify_write, 3},
    {"ycsb_d", 95, read_latest, insert, 3},         {"ycsb_e", 95, scan, insert, 30},
};

static void do_operation(client *self)
{
    const core_workload *workload = ((const ycsb *)self->trial->data)->workload;
    (pt_random(&self->random) % 100 < workload->percent ? workload->usual : workload->other)(self);
}

void run_ycsb(trial *self)
{
    const uint64_t records = self->plan.keys / KEYS_PER_RECORD;
    ycsb state = {.scrambled = zipfian_of(SCRAMBLED_ITEMS, SCRAMBLED_ZETA),
                  .versions = allocate_or_stop(2 * records, sizeof(uint32_t))};
    zipfian_grow(&state.latest, records);
    self->data = &state;
    memory_watch_start();
    trial_open(self);
    report(self, "ycsb_load", repeat(self, insert, records, NULL));
    engine.wait_idle(self->db);
    repeat(self, read_popular, records / 10, NULL);
    for (size_t i = 0; i < COUNT_OF(core_workloads); i++) {
        state.workload = &core_workloads[i];
        report_repeats(self, state.workload->row, do_operation, records / state.workload->divisor, 1);
    }
    report(self, "ycsb_memory", (double)memory_watch_stop() / (double)MIB);
    engine.close(self->db);
    self->data = NULL;
    free(state.versions);
}
