/* Lookups that reach the device, as they do in a store much larger than memory: filters and indexes are in
 * memory, and data is not.
 *
 * A pass is made of rounds. Each drops the store from the page cache, and ends once the kernel has fetched a
 * twentieth of the store's bytes, so few lookups find their page already there. */
#include "worker/data.h"
#include "worker/page_cache.h"
#include "worker/workloads.h"

#include <stdio.h>

#define COLD_TURNS 2 /* Few, since each must bring back what an engine keeps in its files' pages. */
#define ROUND_SHARE 20
#define KEYS_PER_BURST 128 /* The kernel's counter is read between bursts, outside the timing. */
/* A lookup that goes to the device fetches a page of 4 KiB or more. A small store shares a few of them. */
#define LEAST_DEVICE_BYTES 1024

typedef struct cold_pass {
    const char *row;
    operation *work;
    unsigned keys_per_call;
    bool every_key_reads;
} cold_pass;

typedef struct cold_totals {
    uint64_t keys, ns, device_bytes;
} cold_totals;

static void run_round(trial *self, const cold_pass *pass, uint64_t most_ns, cold_totals *totals)
{
    drop_from_page_cache(self->path);
    /* These engines keep their filters or their branch pages in the files' own pages, which have just gone.
     */
    if (engine.reads_through_map)
        repeat(self, get_absent, self->plan.keys / (self->settings.ignore_filters ? 10000 : 500) + 1, NULL);

    client one = client_begin(self);
    const uint64_t most_bytes = data_file_bytes(self->path) / ROUND_SHARE, before = kernel_device_bytes();
    uint64_t fetched = 0;
    do {
        const uint64_t start = now_ns();
        for (unsigned keys = 0; keys < KEYS_PER_BURST; keys += pass->keys_per_call)
            pass->work(&one);
        totals->ns += now_ns() - start;
        totals->keys += KEYS_PER_BURST;
        fetched = kernel_device_bytes() - before;
    } while (fetched < most_bytes && totals->ns < most_ns);
    totals->device_bytes += fetched;
    client_end(&one);
}

/* False, with nothing reported, if the kernel's counter shows that the reads did not reach a device. */
static bool run_pass(trial *self, const cold_pass *pass)
{
    const uint64_t most_ns = (uint64_t)(self->plan.seconds * 1e9);
    cold_totals totals = {0};
    for (unsigned turn = 1; turn <= COLD_TURNS; turn++) {
        await_turn(pass->row);
        do
            run_round(self, pass, most_ns * turn / COLD_TURNS, &totals);
        while (totals.ns < most_ns * turn / COLD_TURNS);
    }

    const double bytes_per_key = (double)totals.device_bytes / (double)totals.keys;
    if (pass->every_key_reads && bytes_per_key < LEAST_DEVICE_BYTES) {
        fprintf(stderr, "(no %s: only %.0f bytes a key came from a device; is --folder on a disk?) ",
                pass->row, bytes_per_key);
        return false;
    }
    char row[64];
    snprintf(row, sizeof row, "%s_bytes", pass->row);
    report(self, pass->row, (double)totals.ns / (double)totals.keys);
    if (pass->keys_per_call == 1)
        report(self, row, bytes_per_key);
    return true;
}

static void read_present_cold(trial *self)
{
    bool *reaches_device = self->data;
    repeat(self, get_absent, self->plan.keys / 1000, NULL); /* Opens every table. */
    *reaches_device = run_pass(self, &(cold_pass){"cold_present", get_present, 1, true});
    if (*reaches_device && engine.get_many)
        run_pass(self, &(cold_pass){"cold_many", get_present_many, KEYS_PER_CALL, true});
}

static void read_absent_cold(trial *self)
{
    repeat(self, get_absent, self->plan.keys / 25,
           NULL); /* Loads whatever filters the engine comes to want. */
    run_pass(self, &(cold_pass){"cold_absent", get_absent, 1, false});
    if (engine.get_many)
        run_pass(self, &(cold_pass){"cold_absent_many", get_absent_many, KEYS_PER_CALL, false});
}

static void read_unfiltered_cold(trial *self)
{
    repeat(self, get_absent, self->plan.keys / 1000, NULL);
    run_pass(self, &(cold_pass){"cold_unfiltered", get_absent, 1, true});
}

/* Absent keys have the engine's cache, to use as it can. The other passes would fill it with the store. */
static void read_copy_cold(trial *self, void (*reads)(trial *self))
{
    const settings usual = self->settings;
    take_kept_store(self, AS_LOADED, false);
    self->settings.preloaded = true;
    self->settings.uncached = reads != read_absent_cold;
    self->settings.ignore_filters = reads == read_unfiltered_cold;
    trial_read_frozen(self, reads);
    remove_folder(self->path);
    self->settings = usual;
}

void run_cold(trial *self)
{
    bool reaches_device = false;
    self->data = &reaches_device;
    read_copy_cold(self, read_present_cold);
    self->data = NULL;
    if (reaches_device)
        read_copy_cold(self, read_absent_cold);
    if (reaches_device && engine.has_filters)
        read_copy_cold(self, read_unfiltered_cold);
}
