/* A worker: one engine, one store, and the order in which the workloads run on it. plan.h
 * has its arguments. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <stdio.h>

#define MEMTABLE_SIZE (32 * MIB)
#define CACHE_SIZE (64 * MIB)
#define WARM_CACHE_BYTES_PER_KEY 189 /* As large as LMDB's file: 900 MiB for 5 million keys. */
#define LOAD_PAUSES 8
#define SCALE_FACTOR 10

static void report_bytes_written(const trial *self, const char *row)
{
    if (!engine.writes_through_map)
        report(row, (double)kernel_bytes_written() / (double)(self->loaded * (KEY_SIZE + VALUE_SIZE)));
}

static void load(trial *self)
{
    histogram latencies = {0};
    report("put", repeat(self, put_next, self->plan.keys, &latencies));
    report_percentiles("put", &latencies);
    report("put_worst", (double)latencies.worst_ns / 1e6);
    engine.wait_idle(self->db);
    report_bytes_written(self, "written");
    trial_settle(self, get_absent);
}

/* The percentiles have their own pass, since reading the clock takes a good part of the fastest lookups. */
static void run_gets(trial *self, const char *row, operation *get)
{
    report(row, time_reads(self, get, self->plan.keys / 100, 1));
    histogram latencies = {0};
    repeat(self, get, self->plan.keys / 100, &latencies);
    report_percentiles(row, &latencies);
}

/* Returns the milliseconds that the open took. */
static double reopen(trial *self, size_t cache_size)
{
    trial_close(self);
    self->settings.cache_size = cache_size;
    const uint64_t start = now_ns();
    trial_open(self);
    return (double)(now_ns() - start) / 1e6;
}

static void run_reads(trial *self)
{
    const uint64_t warm_up = self->plan.keys / 250;
    if (trial_wants(self, WORK_ABSENT))
        run_gets(self, "absent", get_absent);
    if (trial_wants(self, WORK_THREADS))
        report("threads", time_reads(self, get_absent, warm_up, 2));
    if (trial_wants(self, WORK_MANY) && engine.get_many)
        report("many", time_reads(self, get_absent_many, warm_up / KEYS_PER_CALL + 1, 1) / KEYS_PER_CALL);
    if (trial_wants(self, WORK_PRESENT))
        run_gets(self, "present", get_present);
    if (trial_wants(self, WORK_SCAN))
        run_scan(self);
}

static void run_loaded_store(trial *self)
{
    memory_watch_start();
    trial_open(self);
    load(self);
    run_reads(self);
    const seek_record seeks = trial_wants(self, WORK_SEEK) ? run_seeks(self) : (seek_record){0};
    engine.wait_idle(self->db); /* The timed reads cause merges too. */
    report_bytes_written(self, "written_settled");
    report("memory", (double)memory_watch_stop() / (double)MIB);
    if (trial_wants(self, WORK_SEEK))
        check_seeks(self, seeks);

    report("open", reopen(self, CACHE_SIZE));
    if (trial_wants(self, WORK_WARM)) {
        /* A block holds about 35 keys, so this warm-up asks for each block about 9 times. */
        reopen(self, PT_MAX(self->plan.keys * WARM_CACHE_BYTES_PER_KEY, CACHE_SIZE));
        report("warm", time_reads(self, get_present, self->plan.keys / 4, 1));
        reopen(self, CACHE_SIZE);
    }
    if (trial_wants(self, WORK_MIX))
        run_mix(self);
    if (trial_wants(self, WORK_DEDUPE))
        run_dedupe(self);
    trial_close(self);
}

/* The number of runs rises and falls as a store grows, so one moment would be luck. */
static void run_wasted_reads(trial *self, workload_id kind)
{
    self->settings.ribbon = kind == WORK_RIBBON;
    trial_open(self);
    const uint64_t lookups = trial_settling_lookups(self);
    uint64_t reads = 0;
    for (uint64_t pause = 1; pause <= LOAD_PAUSES; pause++) {
        repeat(self, put_next, self->plan.keys * pause / LOAD_PAUSES - self->loaded, NULL);
        trial_settle(self, get_absent);
        const uint64_t before = kernel_read_calls() + 1; /* That was one too. */
        repeat(self, get_absent, lookups, NULL);
        reads += kernel_read_calls() - before;
    }
    report(workloads[kind].name, (double)reads / (double)(LOAD_PAUSES * lookups));
    trial_close(self);
}

static double grow_and_time_absent(trial *self, uint64_t keys, histogram *puts)
{
    repeat(self, put_next, keys - self->loaded, puts);
    trial_settle(self, get_absent);
    return time_reads(self, get_absent, keys / 100, 1);
}

static void run_scale(trial *self)
{
    self->settings.most_keys = self->plan.keys * SCALE_FACTOR;
    memory_watch_start();
    trial_open(self);
    histogram puts = {0};
    const double small = grow_and_time_absent(self, self->plan.keys, &puts);
    const double large = grow_and_time_absent(self, self->plan.keys * SCALE_FACTOR, &puts);
    report("scale_absent", large);
    report("scale_slowdown", large / small);
    report("scale_put", (double)puts.total_ns / (double)puts.count);
    report("scale_put_worst", (double)puts.worst_ns / 1e6);
    report("scale_present", time_reads(self, get_present, self->plan.keys / 25, 1)); /* Fills the cache. */

    const double peak = (double)memory_watch_stop();
    report("scale_memory", peak / (double)MIB);
    if (engine.promised_memory)
        report("scale_memory_share", peak / (double)engine.promised_memory(self->db));
    report("scale_open", reopen(self, CACHE_SIZE));
    repeat(self, get_present, self->plan.keys / 250, NULL);
    trial_close(self);
}

int main(int argc, char **argv)
{
    if (argc != 7)
        die("a worker takes FOLDER WORKLOADS KEYS SECONDS PAUSE WORD_LIST; store-bench starts it");
    const plan wanted = {
        .workloads = parse_choices("workload", argv[2], workloads, WORK_COUNT),
        .keys = (uint64_t)parse_number("KEYS", argv[3], MIN_KEYS, MAX_KEYS),
        .seconds = parse_number("SECONDS", argv[4], 0, MAX_SECONDS),
        .pause = parse_number("PAUSE", argv[5], 0, MAX_SECONDS),
        .word_list = argv[6],
    };
    trial self = {wanted, argv[1], .settings = {MEMTABLE_SIZE, CACHE_SIZE, .most_keys = wanted.keys}};
    printf("version %s\n", engine.version());

    if (wanted.workloads & LOADED_STORE_WORKLOADS)
        run_loaded_store(&self);
    else if (trial_wants(&self, WORK_WORDS))
        run_words(&self);
    else if (trial_wants(&self, WORK_SYNC))
        run_sync(&self);
    else if (trial_wants(&self, WORK_SCALE))
        run_scale(&self);
    else
        run_wasted_reads(&self, trial_wants(&self, WORK_RIBBON) ? WORK_RIBBON : WORK_BLOOM);
    return 0;
}
