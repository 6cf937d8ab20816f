/* The reader of Redis's MONITOR output. */
#include "fuzz/trace_readers.h"

#define FROM "1700000000.250000 [0 127.0.0.1:50000] "

bool fuzz_one(petal_slice input)
{
    return fuzz_trace(input);
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const char *const lines[] = {
        "OK",
        FROM "\"GET\" \"a \\\"b\\\" \\\\ \\xff\\n\"",
        FROM "\"set\" \"a\" \"value\" \"NX\" \"PX\" \"1500\"",
        FROM "\"MSET\" \"a\" \"1\" \"b\" \"\"",
        FROM "\"del\" \"a\" \"b\" \"c\"",
        FROM "\"GETEX\" \"a\" \"EXAT\" \"1700000009\"",
        FROM "\"setex\" \"a\" \"60\" \"v\"",
        FROM "\"FLUSHDB\"",
        "+1700000003.000001 [3 [::1]:6379] \"HSET\" \"h\" \"f\" \"v\"",
        "1700000004.5 [0 lua] \"pexpire\" \"a\" \"-1\"",
        "1700000005.5 [0 unix:/run/redis.sock] \"PING\"",
    };
    append_lines(random, out, 0, TRACE_REDIS, lines, COUNT_OF(lines));
}
