/* The rows of the table, the targets that Petal sets itself, and the arithmetic on both. */
#include "results.h"

#include <math.h>

#define ALL_PEERS (BIT(ROCKSDB) | BIT(LEVELDB) | BIT(LMDB))

const choice engines[ENGINE_COUNT] = {
    {"petal", "Petal"}, {"rocksdb", "RocksDB"}, {"leveldb", "LevelDB"}, {"lmdb", "LMDB"}};

const row rows[] = {
    {"absent", "absent key", "ns", WORK_ABSENT, true, {{ALL_PEERS, 5}}},
    {"threads", "absent key, two threads", "ns", WORK_THREADS, true, {{ALL_PEERS, 5}}},
    {"many", "absent keys, 64 to a call", "ns", WORK_MANY, true, {{BIT(ROCKSDB), 5}}},
    {"present", "present key, 64 MiB cache", "ns", WORK_PRESENT, true, {{BIT(ROCKSDB) | BIT(LEVELDB), 2.5}}},
    {"warm", "present key, all in cache", "ns", WORK_WARM, true, {{BIT(LMDB), 1}}},
    {"put", "random put", "ns", WORK_PUT, true, {{ALL_PEERS, 1}, {BIT(ROCKSDB), 2}}},
    {"seek", "seek and 10 entries", "ns", WORK_SEEK, true, {{BIT(LEVELDB), 1.5}}},
    {"scan", "full scan, per entry", "ns", WORK_SCAN, true, {{BIT(LEVELDB), 2.5}}},
    {"mix", "skewed mix, 80% gets", "ns", WORK_MIX, true, {{0}}},
    {"dedupe", "insert if absent", "ns", WORK_DEDUPE, true, {{0}}},
    {"sync", "synced put, 8 threads", "ns", WORK_SYNC, true, {{0}}},
    {"words_absent", "words: absent key", "ns", WORK_WORDS, false, {{0}}},
    {"words_present", "words: present key", "ns", WORK_WORDS, false, {{0}}},
    {"words_put", "words: put", "ns", WORK_WORDS, false, {{0}}},
    {"absent_p99", "absent key, 99th percentile", "ns", WORK_ABSENT, false, {{0}}},
    {"absent_p999", "absent key, 99.9th percentile", "ns", WORK_ABSENT, false, {{0}}},
    {"present_p99", "present key, 99th percentile", "ns", WORK_PRESENT, false, {{0}}},
    {"present_p999", "present key, 99.9th percentile", "ns", WORK_PRESENT, false, {{0}}},
    {"put_p99", "put, 99th percentile", "ns", WORK_PUT, false, {{0}}},
    {"put_p999", "put, 99.9th percentile", "ns", WORK_PUT, false, {{0}}},
    {"put_worst", "worst put", "ms", WORK_PUT, false, {{0}}},
    {"open", "opening the closed store", "ms", WORK_PUT, false, {{0}}},
    {"written", "written per byte stored, until idle", "bytes", WORK_PUT, false, {{BIT(ROCKSDB), 1}}},
    {"written_settled", "the same, with merges that lookups cause", "bytes", WORK_PUT, false, {{0}}},
    {"memory", "peak memory", "MiB", WORK_PUT, false, {{BIT(ROCKSDB), 1 / 1.15}}},
    {"bloom", "reads per absent key, Bloom", "calls", WORK_BLOOM, true, {{BIT(ROCKSDB), 1.3}}},
    {"ribbon", "reads per absent key, ribbon", "calls", WORK_RIBBON, false, {{BIT(ROCKSDB), 1.3}}},
    {"scale_absent", "10 times the keys: absent key", "ns", WORK_SCALE, false, {{0}}},
    {"scale_slowdown", "10 times the keys: absent key, against 1", "times", WORK_SCALE, false, {{0, 2}}},
    {"scale_present", "10 times the keys: present key", "ns", WORK_SCALE, false, {{0}}},
    {"scale_put", "10 times the keys: random put", "ns", WORK_SCALE, false, {{0}}},
    {"scale_put_worst", "10 times the keys: worst put", "ms", WORK_SCALE, false, {{0, 100}}},
    {"scale_open", "10 times the keys: opening", "ms", WORK_SCALE, false, {{0, 50}}},
    {"scale_memory", "10 times the keys: peak memory", "MiB", WORK_SCALE, false, {{0}}},
    {"scale_memory_share", "the same, against the documented sum", "times", WORK_SCALE, false, {{0, 1}}},
};

const size_t row_count = COUNT_OF(rows);
_Static_assert(COUNT_OF(rows) <= MAX_ROWS, "results has no room for another row");

void samples_add(samples *self, double value)
{
    size_t i = self->count++;
    for (; i > 0 && self->values[i - 1] > value; i--)
        self->values[i] = self->values[i - 1];
    self->values[i] = value;
}

double samples_median(const samples *self)
{
    return (self->values[(self->count - 1) / 2] + self->values[self->count / 2]) / 2;
}

bool row_has_figures(const results *self, size_t index)
{
    size_t count = 0;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        count += self->figures[index][engine].count;
    return count > 0 && (self->plan.workloads & BIT(rows[index].workload));
}

verdict row_verdict(const results *self, size_t index, target goal)
{
    const samples *figures = self->figures[index];
    verdict found = {.peer = PETAL};
    if (figures[PETAL].count == 0)
        return found;

    double best = INFINITY;
    unsigned missing = goal.peers;
    for (engine_id peer = ROCKSDB; peer < ENGINE_COUNT; peer++) {
        if (figures[peer].count == 0 || (goal.peers && !(goal.peers & BIT(peer))))
            continue;
        missing &= ~BIT(peer);
        if (samples_median(&figures[peer]) < best) {
            best = samples_median(&figures[peer]);
            found.peer = peer;
        }
    }
    const double ours = samples_median(&figures[PETAL]);
    found.ratio = best / ours;
    found.judged = goal.bound > 0 && !missing;
    found.met = goal.peers ? best >= ours * goal.bound : ours <= goal.bound;
    return found;
}
