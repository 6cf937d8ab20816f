/* Reads of the main store from the page cache, in one state. Compaction is off, so the tree that is timed is
 * the tree whose runs are reported. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <stdlib.h>

#define WARM_CACHE_BYTES_PER_KEY 189 /* As large as LMDB's file: 900 MiB for 5 million keys. */
#define KEYS_PER_WARMING_SEEK 16     /* A block holds about 35. */

/* Percentiles have operations of their own, since reading the clock takes a good part of the fastest lookups.
 */
static void run_gets(trial *self, const char *row, const char *percentile_row, operation *get)
{
    histogram latencies = {0};
    report(self, row, time_pass(self, row, get, self->plan.keys / 200, 1, &latencies));
    report(self, percentile_row, histogram_percentile(&latencies, 99));
}

static void run_point_reads(trial *self)
{
    const uint64_t warm_up = self->plan.keys / 250;
    if (trial_wants(self, WORK_ABSENT))
        run_gets(self, "absent", "absent_p99", get_absent);
    if (trial_wants(self, WORK_THREADS))
        report(self, "threads", time_pass(self, "threads", get_absent, warm_up, 2, NULL));
    if (trial_wants(self, WORK_MANY) && engine.get_many)
        report(self, "many",
               time_pass(self, "many", get_absent_many, warm_up / KEYS_PER_CALL + 1, 1, NULL) /
                   KEYS_PER_CALL);
    if (trial_wants(self, WORK_PRESENT))
        run_gets(self, "present", "present_p99", get_present);
}

/* A first scan, which is not timed, brings every page into the page cache and into the engine's mappings. */
static void read_with_small_cache(trial *self)
{
    if (engine.sorted_runs)
        report(self, "runs", (double)engine.sorted_runs(self->db));
    report(self, "size", (double)data_file_bytes(self->path) / (double)MIB);
    const uint64_t id_sum = sum_of_loaded_ids(self);
    uint64_t *ids = trial_wants(self, WORK_SEEK) ? allocate_or_stop(self->loaded + 1, sizeof *ids) : NULL;
    scan_store(self, id_sum, ids);

    run_point_reads(self);
    if (ids)
        report(self, "seek", time_seeks(self, "seek", ids, false));
    if (trial_wants(self, WORK_SCAN))
        report(self, "scan", scan_store(self, id_sum, NULL));
    free(ids);
}

static void read_with_large_cache(trial *self)
{
    seek_everywhere(self, self->loaded / KEYS_PER_WARMING_SEEK);
    report_pass(self, "warm", get_present, self->plan.keys / 200);
}

void run_reads(trial *self)
{
    self->state = (state_id)__builtin_ctz(self->plan.states);
    take_kept_store(self, self->state, false);
    trial_read_frozen(self, read_with_small_cache);
    if (trial_wants(self, WORK_WARM)) {
        remove_folder(self->path); /* LevelDB may have begun to compact it while it closed. */
        take_kept_store(self, self->state, false);
        self->settings.cache_size = PT_MAX(self->plan.keys * WARM_CACHE_BYTES_PER_KEY, CACHE_SIZE);
        trial_read_frozen(self, read_with_large_cache);
    }
}
