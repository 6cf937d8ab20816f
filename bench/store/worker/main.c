/* A worker: one engine and one scenario. plan.h has its arguments. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <stdio.h>

static const struct {
    unsigned workloads;
    void (*run)(trial *self);
} scenarios[] = {
    {LOAD_WORKLOADS, run_load},
    {READ_WORKLOADS, run_reads},
    {UPDATE_WORKLOADS, run_updates},
    {BIT(WORK_COLD), run_cold},
    {BIT(WORK_STEADY), run_steady},
    {BIT(WORK_YCSB), run_ycsb},
    {BIT(WORK_WORDS), run_words},
    {BIT(WORK_LARGE), run_large_values},
    {BIT(WORK_SYNC), run_sync},
    {BIT(WORK_TXN), run_transactions},
    {BIT(WORK_ADD), run_adds},
    {BIT(WORK_INGEST), run_ingest},
    {BIT(WORK_TEXT), run_text},
    {BIT(WORK_WINDOWS), run_windows},
    {BIT(WORK_BLOOM) | BIT(WORK_RIBBON) | BIT(WORK_CACHED), run_wasted_reads},
    {BIT(WORK_TRACE), run_trace},
    {BIT(WORK_SCALE), run_scale},
};

int main(int argc, char **argv)
{
    if (argc != 11)
        die("a worker is for store-bench to start");
    static trial self;
    self.plan = (plan){
        .workloads = parse_choices("workload", argv[3], workloads, WORK_COUNT),
        .states = parse_choices("state", argv[4], states, STATE_COUNT),
        .keys = (uint64_t)parse_number("KEYS", argv[5], MIN_KEYS, MAX_KEYS),
        .seconds = parse_number("SECONDS", argv[6], 0, MAX_SECONDS),
        .pause = parse_number("PAUSE", argv[7], 0, MAX_SECONDS),
        .word_list = argv[8],
        .text = argv[9],
        .trace = argv[10],
    };
    self.program = argv[0];
    self.folder = argv[1];
    self.mode = (mode_id)__builtin_ctz(parse_choices("mode", argv[2], modes, MODE_COUNT));
    char name[128];
    snprintf(name, sizeof name, SCRATCH_NAME "/store", self.program, modes[self.mode].name);
    join_path(self.path, self.folder, name);
    self.settings = (settings){.memtable_size = MEMTABLE_SIZE,
                               .cache_size = CACHE_SIZE,
                               .most_bytes = self.plan.keys * (KEY_SIZE + VALUE_SIZE),
                               .compression = self.mode == MODE_UNCOMPRESSED ? COMPRESS_NONE : COMPRESS_FAST,
                               .bits_per_key = BITS_PER_KEY,
                               .mapped = self.mode == MODE_MAPPED || self.mode == MODE_UNCOMPRESSED};
    if (self.mode == MODE_DOUBLE_BITS) {
        self.settings.bits_per_key *= 2;
        self.settings.cache_size -= PT_MIN(self.plan.keys * BITS_PER_KEY / 8, CACHE_SIZE - MIB);
    }
    if (self.settings.mapped && !engine.has_mapped_mode)
        return 0;

    printf("version %s\n", engine.version());
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (scenarios[i].workloads & self.plan.workloads) {
            scenarios[i].run(&self);
            break;
        }
    }
    return 0;
}
