/* Reads of the main store from the page cache, in one state. Compaction is off, so the tree that is timed is
 * the tree whose runs are reported. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <stdlib.h>

#define WARM_CACHE_BYTES_PER_KEY 189 /* As large as LMDB's file: 900 MiB for 5 million keys. */
#define KEYS_PER_WARMING_SEEK 16     /* A block holds about 35. */

/* The percentiles have their own pass, since reading the clock takes a good part of the fastest lookups. */
static double run_gets(trial *self, const char *row, operation *get)
{
    const double mean = time_pass(self, get, self->plan.keys / 200, 1);
    report(self, row, mean);
    histogram latencies = {0};
    repeat(self, get, self->plan.keys / 250, &latencies);
    report_percentiles(self, row, &latencies);
    return mean;
}

static void run_point_reads(trial *self)
{
    const uint64_t warm_up = self->plan.keys / 250;
    if (trial_wants(self, WORK_ABSENT))
        run_gets(self, "absent", get_absent);
    if (trial_wants(self, WORK_THREADS))
        report(self, "threads", time_pass(self, get_absent, warm_up, 2));
    if (trial_wants(self, WORK_MANY) && engine.get_many)
        report(self, "many",
               time_pass(self, get_absent_many, warm_up / KEYS_PER_CALL + 1, 1) / KEYS_PER_CALL);

    /* An engine with no cache to size has one figure for both rows, from one pass. */
    const bool serves_as_warm = trial_wants(self, WORK_WARM) && !engine.has_cache;
    if (trial_wants(self, WORK_PRESENT) || serves_as_warm) {
        const double mean = run_gets(self, "present", get_present);
        if (serves_as_warm)
            report(self, "warm", mean);
    }
}

/* A first scan, which is not timed, brings every page into the page cache and into the engine's mappings. */
static void read_with_small_cache(trial *self)
{
    if (engine.sorted_runs)
        report(self, "runs", (double)engine.sorted_runs(self->db));
    report(self, "size", (double)data_file_bytes(self->path) / (double)MIB);
    const uint64_t id_sum = sum_of_loaded_ids(self);
    uint64_t *ids = trial_wants(self, WORK_SEEK) ? allocate(self->loaded + 1, sizeof *ids) : NULL;
    scan_store(self, id_sum, ids);

    run_point_reads(self);
    if (ids)
        report(self, "seek", time_seeks(self, ids));
    if (trial_wants(self, WORK_SCAN))
        report(self, "scan", scan_store(self, id_sum, NULL));
    free(ids);
}

static void read_with_large_cache(trial *self)
{
    seek_everywhere(self, self->loaded / KEYS_PER_WARMING_SEEK);
    report_passes(self, "warm", get_present, self->plan.keys / 200);
}

void run_reads(trial *self)
{
    self->state = (state_id)__builtin_ctz(self->plan.states);
    take_kept_store(self, self->state, false);
    trial_read_frozen(self, read_with_small_cache);
    if (trial_wants(self, WORK_WARM) && engine.has_cache) {
        remove_folder(self->path); /* LevelDB may have begun to compact it while it closed. */
        take_kept_store(self, self->state, false);
        self->settings.cache_size = PT_MAX(self->plan.keys * WARM_CACHE_BYTES_PER_KEY, CACHE_SIZE);
        trial_read_frozen(self, read_with_large_cache);
    }
}
