/* The load of the main store, and the workloads that watch a load.
 *
 * The store is kept twice: as the load leaves it, and compacted by hand. Other workers only ever open copies,
 * so every repeat and every mode of an engine reads the same tree.
 *
 * Invariant: the store that is kept "as loaded" has served no lookup, so no engine has tuned it for reads. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define LOAD_PAUSES 8
#define WASTED_READS_DIVISOR 8 /* Of the keys and the memtable alike, which keeps the tree's shape. */
#define SCALE_FACTOR 10

static const char *kept_path(char out[PATH_MAX], const trial *self, state_id state)
{
    char name[128];
    const bool uncompressed = state == COMPACTED && self->mode == MODE_UNCOMPRESSED;
    snprintf(name, sizeof name, "%.40s-%" PRIu64 "-%s%s", self->program, self->plan.keys, states[state].name,
             uncompressed                     ? "-uncompressed"
             : self->mode == MODE_DOUBLE_BITS ? "-double-bits"
                                              : "");
    return join_path(out, self->folder, name);
}

/* Moves the trial's closed store, so that an interrupted worker never leaves half of one to be reused. */
static void keep_store(const trial *self, state_id state)
{
    char kept[PATH_MAX];
    remove_folder(kept_path(kept, self, state));
    if (rename(self->path, kept) != 0)
        die("%s: %s", kept, strerror(errno));
    sync_file_system(kept);
}

void take_kept_store(trial *self, state_id state, bool for_writing)
{
    char kept[PATH_MAX];
    if (access(kept_path(kept, self, state), F_OK) != 0) {
        const settings wanted = self->settings;
        self->settings.mapped = false;
        if (state == AS_LOADED) {
            self->settings.compression = COMPRESS_FAST;
            trial_open(self);
            repeat(self, put_next, self->plan.keys, NULL);
        } else {
            take_kept_store(self, AS_LOADED, false); /* Compaction writes new files, and changes none. */
            trial_open(self);
            engine.compact(self->db);
        }
        trial_close(self);
        keep_store(self, state);
        self->settings = wanted;
    }
    copy_store(kept, self->path, for_writing);
    self->loaded = self->plan.keys;
}

double time_open(trial *self)
{
    const uint64_t start = now_ns();
    trial_open(self);
    return (double)(now_ns() - start) / 1e6;
}

static void report_bytes_written(const trial *self, const char *row, uint64_t bytes)
{
    if (!engine.writes_through_map && !self->settings.mapped)
        report(self, row, (double)bytes / (double)(self->loaded * (KEY_SIZE + VALUE_SIZE)));
}

/* Petal and LevelDB compact what lookups keep probing. Each engine gets the same lookups, with compaction
 * on, and the bytes that they cause are added to those of the load. */
static void run_merges(trial *self, uint64_t load_bytes)
{
    take_kept_store(self, AS_LOADED, false);
    const uint64_t before = kernel_bytes_written();
    trial_open(self);
    repeat(self, get_absent, self->plan.keys / 5, NULL);
    repeat(self, get_present, self->plan.keys / 50, NULL);
    seek_everywhere(self, self->plan.keys / 250);
    sleep_seconds(self->plan.pause);
    engine.wait_idle(self->db);
    report_bytes_written(self, "written_settled", load_bytes + kernel_bytes_written() - before);
    if (engine.sorted_runs)
        report(self, "runs_settled", (double)engine.sorted_runs(self->db));
    trial_close(self);
}

void run_load(trial *self)
{
    memory_watch_start();
    trial_open(self);
    histogram latencies = {0};
    report(self, "put", repeat(self, put_next, self->plan.keys, &latencies));
    report(self, "put_p99", histogram_percentile(&latencies, 99));
    report(self, "put_worst", (double)latencies.worst_ns / 1e6);
    trial_close(self);
    const uint64_t load_bytes = kernel_bytes_written();
    report_bytes_written(self, "written", load_bytes);

    if (self->mode == MODE_DEFAULT)
        keep_store(self, AS_LOADED);
    if (trial_wants(self, WORK_MERGES))
        run_merges(self, load_bytes);
    report(self, "memory", (double)memory_watch_stop() / (double)MIB);
}

/* Means over the pauses of a load. */
typedef struct waste {
    double reads, bits_per_key;
} waste;

static void count_wasted_reads(trial *self)
{
    waste *mean = self->data;
    const uint64_t lookups = self->plan.keys / 25;
    repeat(self, get_absent, lookups / 10, NULL); /* Opens every table. */
    mean->reads += reads_per_call(self, get_absent, lookups) / LOAD_PAUSES;
    if (engine.bits_per_key)
        mean->bits_per_key += engine.bits_per_key(self->db) / LOAD_PAUSES;
}

/* The number of runs rises and falls as a store grows, so one moment would be luck. */
void run_wasted_reads(trial *self)
{
    const bool cached = trial_wants(self, WORK_CACHED);
    const uint64_t divisor = cached ? 1 : WASTED_READS_DIVISOR, keys = self->plan.keys / divisor;
    self->settings.memtable_size /= divisor;
    self->settings.ribbon = trial_wants(self, WORK_RIBBON);
    self->settings.uncached = self->settings.preloaded = !cached;
    waste mean = {0};
    self->data = &mean;
    for (uint64_t pause = 1; pause <= LOAD_PAUSES; pause++) {
        trial_open(self);
        repeat(self, put_next, keys * pause / LOAD_PAUSES - self->loaded, NULL);
        trial_close(self);
        trial_read_frozen(self, count_wasted_reads);
    }
    self->data = NULL;
    report(self, cached ? "cached" : self->settings.ribbon ? "ribbon" : "bloom", mean.reads);
    if (engine.bits_per_key && !cached)
        report(self, self->settings.ribbon ? "ribbon_bits" : "bloom_bits", mean.bits_per_key);
}

/* Nine in ten fall in one sixteenth of the key range. */
static void get_absent_skewed(client *self)
{
    uint64_t id = id_of(self->fresh++);
    if (pt_random(&self->random) % 10)
        id >>= 4;
    key_bytes key;
    petal_slice value;
    expect(engine.get(self->session, make_key(&key, id), &value) == (index_of(id) < self->trial->loaded),
           "a key is not where the load put it");
}

/* The store stays open with compaction on, as an application would have it. */
static double grow_and_time_absent(trial *self, uint64_t keys, histogram *puts)
{
    repeat(self, put_next, keys - self->loaded, puts);
    repeat(self, get_absent, self->plan.keys / 25, NULL);
    sleep_seconds(self->plan.pause);
    engine.wait_idle(self->db);
    sync_file_system(self->path);
    return time_pass(self, "scale_absent", get_absent, keys / 100, 1, NULL);
}

void run_scale(trial *self)
{
    self->settings.most_bytes *= SCALE_FACTOR;
    memory_watch_start();
    trial_open(self);
    histogram puts = {0};
    const double small = grow_and_time_absent(self, self->plan.keys, &puts);
    const double large = grow_and_time_absent(self, self->plan.keys * SCALE_FACTOR, &puts);
    report(self, "scale_absent", large);
    report(self, "scale_slowdown", large / small);
    report(self, "scale_reads", reads_per_call(self, get_absent, self->plan.keys));
    report_pass(self, "scale_skewed", get_absent_skewed, self->plan.keys);
    report(self, "scale_skewed_reads", reads_per_call(self, get_absent_skewed, self->plan.keys));
    report(self, "scale_put", (double)puts.total_ns / (double)puts.count);
    report(self, "scale_put_worst", (double)puts.worst_ns / 1e6);
    report_pass(self, "scale_present", get_present, self->plan.keys / 25); /* Fills the cache. */

    const double peak = (double)memory_watch_stop();
    report(self, "scale_memory", peak / (double)MIB);
    if (engine.promised_memory)
        report(self, "scale_memory_share", peak / (double)engine.promised_memory(self->db));
    trial_close(self);
    report(self, "scale_open", time_open(self));
    repeat(self, get_present, self->plan.keys / 250, NULL);
    trial_close(self);
}
