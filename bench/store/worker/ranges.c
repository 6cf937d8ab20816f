/* Workloads that read keys in order. Each entry is checked as it comes: its form, its order and its value.
 * That none was skipped shows in the sum of their ids. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <stdlib.h>

#define ENTRIES_PER_SEEK 10

/* Reads up to `most` entries from `start`, whose id is `least_id`, and returns the sum of their ids. */
static uint64_t read_range(client *self, petal_slice start, uint64_t least_id, uint64_t most)
{
    uint64_t sum = 0;
    entry found;
    for (bool valid = engine.seek(self->session, start, &found); valid;
         valid = --most > 0 && engine.next(self->session, &found)) {
        uint64_t id = 0;
        expect(parse_key(found.key, &id) && id >= least_id, "a key is malformed or out of order");
        expect(is_value(found.value, id, 0), "a key has the wrong value");
        least_id = id + 1;
        sum += id;
    }
    return sum;
}

static void scan_all(client *self)
{
    const uint64_t *id_sum = self->trial->data;
    expect(read_range(self, pt_slice("", 0), 0, UINT64_MAX) == *id_sum, "a scan missed or made up a key");
}

void run_scan(trial *self)
{
    uint64_t id_sum = 0;
    for (uint64_t index = 0; index < self->loaded; index++)
        id_sum += id_of(index);
    self->data = &id_sum;
    engine.wait_idle(self->db);
    report("scan", repeat(self, scan_all, 1, NULL) / (double)self->loaded);
    self->data = NULL;
}

static void seek_and_read(client *self)
{
    seek_record *seeks = self->trial->data;
    if (self->fresh == self->first_fresh) /* A new pass; the warm-up is forgotten. */
        *seeks = (seek_record){.first_index = self->fresh};
    seeks->last_index = self->fresh++;
    key_bytes key;
    const uint64_t id = id_of(seeks->last_index);
    seeks->id_sum += read_range(self, make_key(&key, id), id, ENTRIES_PER_SEEK);
}

seek_record run_seeks(trial *self)
{
    seek_record seeks = {0};
    self->data = &seeks;
    report("seek", time_reads(self, seek_and_read, self->plan.keys / 250, 1));
    self->data = NULL;
    return seeks;
}

static int compare_ids(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static uint64_t first_at_least(const uint64_t *ids, uint64_t count, uint64_t id)
{
    uint64_t low = 0;
    while (low < count) {
        const uint64_t middle = low + (count - low) / 2;
        if (ids[middle] < id)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

void check_seeks(const trial *self, seek_record seeks)
{
    uint64_t *ids = allocate(self->loaded, sizeof *ids);
    for (uint64_t index = 0; index < self->loaded; index++)
        ids[index] = id_of(index);
    qsort(ids, self->loaded, sizeof *ids, compare_ids);

    uint64_t sum = 0;
    for (uint64_t index = seeks.first_index; index <= seeks.last_index; index++) {
        const uint64_t first = first_at_least(ids, self->loaded, id_of(index));
        for (uint64_t i = first; i < PT_MIN(first + ENTRIES_PER_SEEK, self->loaded); i++)
            sum += ids[i];
    }
    free(ids);
    expect(sum == seeks.id_sum, "a seek missed or made up a key");
}
