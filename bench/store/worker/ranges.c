/* Workloads that read keys in order. Each entry is checked as it comes: its form, its order and its value.
 * That none was skipped shows in the sum of their ids. */
#include "worker/data.h"
#include "worker/workloads.h"

#define ENTRIES_PER_SEEK 10

/* Reads up to `most` entries from `start`, whose id is `*next_id`, and moves that past them. Returns the sum
 * of their ids. Unless `ids` is NULL, it also gets each of them. */
static inline uint64_t read_range(client *self, petal_slice start, uint64_t *next_id, uint64_t most,
                                  uint64_t *ids)
{
    uint64_t sum = 0, least_id = *next_id;
    entry found;
    for (bool valid = engine.seek(self->session, start, &found); valid;
         valid = --most > 0 && engine.next(self->session, &found)) {
        uint64_t id = 0;
        expect(parse_key(found.key, &id) && id >= least_id, "a key is malformed or out of order");
        expect(is_value(found.value, id, 0), "a key has the wrong value");
        least_id = id + 1;
        sum += id;
        if (ids)
            *ids++ = id;
    }
    *next_id = least_id;
    return sum;
}

uint64_t sum_of_loaded_ids(const trial *self)
{
    uint64_t sum = 0;
    for (uint64_t index = 0; index < self->loaded; index++)
        sum += id_of(index);
    return sum;
}

double scan_store(trial *self, uint64_t id_sum, uint64_t *ids)
{
    client one = client_begin(self);
    uint64_t sum = 0, ns = 0, next_id = 0;
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        /* In all, one more than there should be, so that a key too many spoils the sum. */
        const uint64_t first = (self->loaded + 1) * turn / TURNS,
                       end = (self->loaded + 1) * (turn + 1) / TURNS;
        key_bytes key;
        await_turn("scan");
        const uint64_t start = now_ns();
        sum += read_range(&one, turn ? make_key(&key, next_id) : pt_slice("", 0), &next_id, end - first,
                          ids ? ids + first : NULL);
        ns += now_ns() - start;
    }
    expect(sum == id_sum, "a scan missed or made up a key");
    client_end(&one);
    return (double)ns / (double)self->loaded;
}

void seek_everywhere(trial *self, uint64_t count)
{
    client one = client_begin(self);
    for (uint64_t i = 0; i < count; i++) {
        key_bytes key;
        uint64_t id = UINT64_MAX / count * i;
        read_range(&one, make_key(&key, id), &id, 1, NULL);
    }
    client_end(&one);
}

typedef struct seek_record {
    uint64_t first_index, last_index; /* The absent keys that were sought. */
    uint64_t id_sum;                  /* Of every entry that they gave. */
    bool renews;
} seek_record;

static void seek_and_read(client *self)
{
    seek_record *seeks = self->trial->data;
    if (self->fresh == self->first_fresh) /* A new pass; the warm-up is forgotten. */
        *seeks = (seek_record){.first_index = self->fresh, .renews = seeks->renews};
    seeks->last_index = self->fresh++;
    key_bytes key;
    uint64_t id = id_of(seeks->last_index);
    seeks->id_sum += read_range(self, make_key(&key, id), &id, ENTRIES_PER_SEEK, NULL);
    if (seeks->renews)
        engine.drop_cursor(self->session);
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

double time_seeks(trial *self, const char *row, const uint64_t *ids, bool renews)
{
    seek_record seeks = {.renews = renews};
    self->data = &seeks;
    const double mean = time_pass(self, row, seek_and_read, self->plan.keys / 500, 1, NULL);
    self->data = NULL;

    uint64_t sum = 0;
    for (uint64_t index = seeks.first_index; index <= seeks.last_index; index++) {
        const uint64_t first = first_at_least(ids, self->loaded, id_of(index));
        for (uint64_t i = first; i < PT_MIN(first + ENTRIES_PER_SEEK, self->loaded); i++)
            sum += ids[i];
    }
    expect(sum == seeks.id_sum, "a seek missed or made up a key");
    return mean;
}
