/* shard: which of several logs a key belongs to. It needs no server. */
#include "cli/output.h"
#include "store/keys.h"
#include "verbs.h"

#include <inttypes.h>
#include <petal/replica.h>

static const flag logs_flag = {"logs", FLAG_COUNT, "N", .help = "How many logs the keys are spread over"};
static const flag with_keys_flag = {"with-keys", .help = "Print each key and a tab before its number"};

typedef struct sharding {
    uint32_t logs;
    bool with_keys;
} sharding;

static petal_status print_shard(void *context, petal_slice key, petal_error *error)
{
    const sharding *how = context;
    if (how->with_keys) {
        print_data(key);
        print("\t");
    }
    print("%" PRIu32 "\n", petal_replica_shard(key, how->logs));
    return output_check(error);
}

static petal_status shard(const arguments *args, petal_error *error)
{
    const uint64_t logs = flag_count(args, &logs_flag, 0);
    if (logs == 0 || logs > UINT32_MAX)
        return fail_usage(error, "give --logs N, the number of logs, from 1 to 4,294,967,295");
    return for_each_key(args, 0, print_shard, &(sharding){(uint32_t)logs, flag_given(args, &with_keys_flag)},
                        error);
}

const verb shard_verb = {
    .name = "shard",
    .operands = "KEY...",
    .summary = "Print which of several logs each key belongs to",
    .details = "It prints one number a line, from 0 to N - 1: the key's XXH64 with seed 0, modulo N. No "
               "release will change that. A KEY of - stands for the lines of standard input.",
    .example = "petal-replica shard apple plum --logs 4\n"
               "petal-replica shard - --logs 4 --with-keys < keys.txt",
    .flags = FLAGS(&logs_flag, &with_keys_flag, &hex_flag),
    .run = shard,
};
