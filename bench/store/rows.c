/* The columns and rows of the tables, and the arithmetic on their figures. */
#include "results.h"

#include <stdlib.h>

#define EVERY_WORKLOAD (BIT(WORK_COUNT) - 1)
#define PETAL_ONLY (BIT(WORK_ADD) | BIT(WORK_WINDOWS) | BIT(WORK_SCALE))
/* LevelDB and LMDB read through maps, so the kernel counts no read calls for them. */
#define COUNTED_READS (BIT(WORK_BLOOM) | BIT(WORK_RIBBON) | BIT(WORK_CACHED))
#define MAPPED_READS (BIT(WORK_ABSENT) | BIT(WORK_PRESENT) | BIT(WORK_SEEK) | BIT(WORK_SCAN))

const choice engines[ENGINE_COUNT] = {
    [PETAL] = {"petal", "Petal"},
    [PETAL_MAPPED] = {"petal-mapped", "Petal mapped"},
    [PETAL_UNCOMPRESSED] = {"petal-uncompressed", "Petal mapped, uncompressed"},
    [ROCKSDB] = {"rocksdb", "RocksDB"},
    [ROCKSDB_MAPPED] = {"rocksdb-mapped", "RocksDB mapped"},
    [ROCKSDB_20_BITS] = {"rocksdb-20-bits", "RocksDB at 20 bits"},
    [LEVELDB] = {"leveldb", "LevelDB"},
    [LMDB] = {"lmdb", "LMDB"},
};

const engine_setup setups[ENGINE_COUNT] = {
    [PETAL] = {"petal", MODE_DEFAULT, EVERY_WORKLOAD},
    [PETAL_MAPPED] = {"petal", MODE_MAPPED, MAPPED_READS | BIT(WORK_PUT)},
    [PETAL_UNCOMPRESSED] = {"petal", MODE_UNCOMPRESSED, MAPPED_READS},
    [ROCKSDB] = {"rocksdb", MODE_DEFAULT, EVERY_WORKLOAD & ~PETAL_ONLY},
    [ROCKSDB_MAPPED] = {"rocksdb", MODE_MAPPED, BIT(WORK_PRESENT) | BIT(WORK_SEEK)},
    [ROCKSDB_20_BITS] = {"rocksdb", MODE_DOUBLE_BITS, BIT(WORK_ABSENT) | BIT(WORK_MANY) | BIT(WORK_CACHED)},
    [LEVELDB] = {"leveldb", MODE_DEFAULT,
                 EVERY_WORKLOAD & ~(PETAL_ONLY | COUNTED_READS | BIT(WORK_TXN) | BIT(WORK_INGEST))},
    [LMDB] = {"lmdb", MODE_DEFAULT,
              EVERY_WORKLOAD & ~(PETAL_ONLY | COUNTED_READS | BIT(WORK_TEXT) | BIT(WORK_STEADY))},
};

const row rows[] = {
    {"cached", "reads per absent key, through a load", "calls", WORK_CACHED, FILTERS, LEADING},
    {"runs", "sorted runs", "count", WORK_COUNT, READS, IN_EACH_STATE | NO_CONTEST | WHOLE},
    {"size", "size on disk", "MiB", WORK_COUNT, READS, IN_EACH_STATE},
    {"absent", "absent key", "ns", WORK_ABSENT, READS, IN_EACH_STATE | LEADING},
    {"threads", "absent key, two threads", "ns", WORK_THREADS, READS, IN_EACH_STATE},
    {"many", "absent keys, 64 to a call", "ns", WORK_MANY, READS, IN_EACH_STATE},
    {"present", "present key", "ns", WORK_PRESENT, READS, IN_EACH_STATE | LEADING},
    {"warm", "present key, all in cache", "ns", WORK_WARM, READS, IN_EACH_STATE},
    {"seek", "seek and 10 entries", "ns", WORK_SEEK, READS, IN_EACH_STATE | LEADING},
    {"steady", "seek and 10 entries, beside a writer", "ns", WORK_STEADY, READS, LEADING},
    {"scan", "full scan, per entry", "ns", WORK_SCAN, READS, IN_EACH_STATE},
    {"open", "opening the closed store", "ms", WORK_OPEN, READS, 0},

    {"cold_absent", "cold: absent key", "ns", WORK_COLD, DEVICE, LEADING},
    {"cold_unfiltered", "cold: absent key, filters off", "ns", WORK_COLD, DEVICE, 0},
    {"cold_absent_many", "cold: absent keys, 64 to a call", "ns", WORK_COLD, DEVICE, 0},
    {"cold_present", "cold: present key", "ns", WORK_COLD, DEVICE, 0},
    {"cold_many", "cold: present keys, 64 to a call", "ns", WORK_COLD, DEVICE, LEADING},
    {"cold_absent_bytes", "fetched per absent key", "bytes", WORK_COLD, DEVICE, 0},
    {"cold_unfiltered_bytes", "fetched per absent key, filters off", "bytes", WORK_COLD, DEVICE, 0},
    {"cold_present_bytes", "fetched per present key", "bytes", WORK_COLD, DEVICE, 0},

    {"put", "random put", "ns", WORK_PUT, WRITES, LEADING},
    {"written", "write amplification of the load", "times", WORK_PUT, WRITES, 0},
    {"written_settled", "write amplification with the compactions that lookups cause", "times", WORK_MERGES,
     WRITES, 0},
    {"runs_settled", "sorted runs after those lookups", "count", WORK_MERGES, WRITES, NO_CONTEST | WHOLE},
    {"memory", "peak memory in the load and those lookups", "MiB", WORK_MERGES, WRITES, 0},
    {"dedupe", "insert if absent", "ns", WORK_DEDUPE, WRITES, 0},
    {"bulk", "insert if absent, 1,000 to a call", "ns", WORK_BULK, WRITES, 0},
    {"sync", "synced put, 8 threads", "ns", WORK_SYNC, WRITES, 0},
    {"txn", "transaction of 2 gets and 2 puts", "ns", WORK_TXN, WRITES, 0},
    {"txn_threads", "transaction of 2 gets and 2 puts, 8 threads", "ns", WORK_TXN, WRITES, 0},
    {"add", "add to a recent key", "ns", WORK_ADD, WRITES, 0},
    {"add_in_puts", "add to a recent key, against a put", "times", WORK_ADD, WRITES, 0},
    {"add_sync", "synced add to one key, 8 threads", "ns", WORK_ADD, WRITES, 0},
    {"add_syncs", "syncs per synced add, 8 threads", "calls", WORK_ADD, WRITES, 0},
    {"ingest", "ingest of sorted keys, per key", "ns", WORK_INGEST, WRITES, 0},
    {"ingest_written", "bytes that an ingest writes, against the store's size", "times", WORK_INGEST, WRITES,
     NO_CONTEST},

    {"ycsb_a", "YCSB A: 50% reads, 50% updates", "ns", WORK_YCSB, YCSB, LEADING},
    {"ycsb_b", "YCSB B: 95% reads, 5% updates", "ns", WORK_YCSB, YCSB, 0},
    {"ycsb_c", "YCSB C: reads only", "ns", WORK_YCSB, YCSB, 0},
    {"ycsb_d", "YCSB D: 95% reads of the latest, 5% inserts", "ns", WORK_YCSB, YCSB, 0},
    {"ycsb_e", "YCSB E: 95% short scans, 5% inserts", "ns", WORK_YCSB, YCSB, 0},
    {"ycsb_f", "YCSB F: 50% reads, 50% read-modify-writes", "ns", WORK_YCSB, YCSB, 0},
    {"ycsb_load", "YCSB's load", "ns", WORK_YCSB, YCSB, 0},
    {"ycsb_memory", "peak memory in YCSB", "MiB", WORK_YCSB, YCSB, 0},

    {"words_put", "words: put", "ns", WORK_WORDS, OTHER_DATA, 0},
    {"words_absent", "words: absent key", "ns", WORK_WORDS, OTHER_DATA, 0},
    {"words_present", "words: present key", "ns", WORK_WORDS, OTHER_DATA, 0},
    {"large_put", "64 KiB values: put", "ns", WORK_LARGE, OTHER_DATA, 0},
    {"large_present", "64 KiB values: get", "ns", WORK_LARGE, OTHER_DATA, 0},
    {"large_keys", "64 KiB values: listing, per key", "ns", WORK_LARGE, OTHER_DATA, 0},
    {"large_keys_read", "64 KiB values: share of the store that listing reads", "%", WORK_LARGE, OTHER_DATA,
     0},
    {"text_fast", "text: size on disk with LZ4 or Snappy", "% of the text", WORK_TEXT, OTHER_DATA, 0},
    {"text_zstd", "text: size on disk with zstd", "% of the text", WORK_TEXT, OTHER_DATA, 0},

    {"absent_p99", "absent key, 99th percentile", "ns", WORK_ABSENT, LATENCY, IN_EACH_STATE},
    {"present_p99", "present key, 99th percentile", "ns", WORK_PRESENT, LATENCY, IN_EACH_STATE},
    {"put_p99", "put, 99th percentile", "ns", WORK_PUT, LATENCY, 0},
    {"put_worst", "worst put", "ms", WORK_PUT, LATENCY, 0},

    {"bloom", "reads per absent key, no data cached, Bloom", "calls", WORK_BLOOM, FILTERS, 0},
    {"ribbon", "reads per absent key, no data cached, ribbon", "calls", WORK_RIBBON, FILTERS, 0},
    {"bloom_bits", "filter memory per key at those times, Bloom", "bits", WORK_BLOOM, FILTERS, NO_CONTEST},
    {"ribbon_bits", "filter memory per key at those times, ribbon", "bits", WORK_RIBBON, FILTERS, NO_CONTEST},
    {"trace", "trace, 256 KiB memtable, 512 KiB cache: an operation", "ns", WORK_TRACE, FILTERS, 0},
    {"trace_reads", "trace, 256 KiB memtable, 512 KiB cache: reads", "calls", WORK_TRACE, FILTERS, 0},
    {"trace_large", "trace, 1 MiB memtable, 1 MiB cache: reads", "calls", WORK_TRACE, FILTERS, 0},
    {"trace_small_cache", "trace, 1 MiB memtable, 256 KiB cache: reads", "calls", WORK_TRACE, FILTERS, 0},
    {"windows", "reads per empty window of 16 prefixes", "calls", WORK_WINDOWS, FILTERS, 0},
    {"windows_unfiltered", "reads per empty window of 16 prefixes, filters off", "calls", WORK_WINDOWS,
     FILTERS, 0},

    {"scale_absent", "absent key", "ns", WORK_SCALE, SCALE, 0},
    {"scale_slowdown", "absent key, against a tenth of the keys", "times", WORK_SCALE, SCALE, 0},
    {"scale_reads", "reads per absent key", "calls", WORK_SCALE, SCALE, 0},
    {"scale_skewed", "absent key, skewed", "ns", WORK_SCALE, SCALE, 0},
    {"scale_skewed_reads", "reads per absent key, skewed", "calls", WORK_SCALE, SCALE, 0},
    {"scale_present", "present key", "ns", WORK_SCALE, SCALE, 0},
    {"scale_put", "random put", "ns", WORK_SCALE, SCALE, 0},
    {"scale_put_worst", "worst put", "ms", WORK_SCALE, SCALE, 0},
    {"scale_open", "opening the closed store", "ms", WORK_SCALE, SCALE, 0},
    {"scale_memory", "peak memory", "MiB", WORK_SCALE, SCALE, 0},
    {"scale_memory_share", "peak memory, against the documented sum", "times", WORK_SCALE, SCALE, 0},
};

const size_t row_count = COUNT_OF(rows);
_Static_assert(COUNT_OF(rows) <= MAX_ROWS, "results has no room for another row");

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

spread samples_spread(const samples *self)
{
    samples sorted = *self;
    const double *values = sorted.values;
    const size_t last = self->count - 1;
    qsort(sorted.values, self->count, sizeof *values, by_value);
    return (spread){(values[last / 2] + values[self->count / 2]) / 2, values[0], values[last]};
}

unsigned engines_with_figures(line shown)
{
    unsigned found = 0;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        found |= shown.figures[engine].count > 0 ? BIT(engine) : 0;
    return found;
}

bool next_line(const results *self, line *current)
{
    size_t next = current->row ? (size_t)(current->row - rows) * STATE_COUNT + current->state + 1 : 0;
    for (; next < row_count * STATE_COUNT; next++) {
        const size_t index = next / STATE_COUNT;
        const state_id state = (state_id)(next % STATE_COUNT);
        *current = (line){&rows[index], state, self->figures[index][state]};
        if (engines_with_figures(*current))
            return true;
    }
    return false;
}

const char *line_name(char out[TEXT_SIZE], line shown)
{
    snprintf(out, TEXT_SIZE, "%s%s", shown.row->name, shown.state == COMPACTED ? "_compacted" : "");
    return out;
}

const char *line_title(char out[TEXT_SIZE], line shown)
{
    const bool has_state = shown.row->flags & IN_EACH_STATE;
    snprintf(out, TEXT_SIZE, "%s%s%s", shown.row->title, has_state ? ", " : "",
             has_state ? states[shown.state].about : "");
    return out;
}

spread compare(line shown, engine_id ours, unsigned peers, engine_id *best)
{
    const unsigned present = engines_with_figures(shown);
    if ((shown.row->flags & NO_CONTEST) || !(present & BIT(ours)) || !(present & peers))
        return (spread){0};
    *best = (engine_id)__builtin_ctz(present & peers);
    for (engine_id peer = *best; peer < ENGINE_COUNT; peer++)
        if ((present & peers & BIT(peer)) &&
            samples_spread(&shown.figures[peer]).median < samples_spread(&shown.figures[*best]).median)
            *best = peer;
    samples ratios = {0};
    const samples *own = &shown.figures[ours], *theirs = &shown.figures[*best];
    for (size_t i = 0; i < own->count && i < theirs->count; i++)
        if (own->values[i] > 0)
            ratios.values[ratios.count++] = theirs->values[i] / own->values[i];
    return ratios.count ? samples_spread(&ratios) : (spread){0};
}
