/* The readers of traces with columns or JSON members, of lists of keys, and of RocksDB's text. */
#include "fuzz/trace_readers.h"

bool fuzz_one(petal_slice input)
{
    return fuzz_trace(input);
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const struct {
        uint8_t flags;
        trace_format format;
        const char *lines[4];
    } samples[] = {
        {0,
         TRACE_GENERIC,
         {"op,key,value_size,ttl", "put,\"a,\"\"b\",1KiB,60", "get,apple,,", "delete,007,,0"}},
        {1, TRACE_GENERIC, {"Key\tOperation\tvalue", "00ff\tSET\tred", "0x61\tREAD\t", "62\tseek\t"}},
        {0,
         TRACE_GENERIC,
         {"{\"op\":\"get\",\"key\":\"a\\u00e9\"}", "{\"OP\":\"put\",\"key\":12,\"valueSize\":\"7\"}",
          "{\"op\":\"set\",\"key_base64\":\"/w==\",\"value\":{\"n\":[1,null]}}", " "}},
        {8 | 16 | 32,
         TRACE_GENERIC,
         {"{\"request\":{\"op\":\"put\"},\"key\":\"a\",\"size\":3}",
          "{\"request\":{\"op\":\"touch\"},\"key\":\"b\"}", "{\"request.op\":\"look\",\"key\":\"c\"}", ""}},
        {0,
         TRACE_TWITTER,
         {"0,a,1,5,1,get,0", "17,with,commas,40,200,4,set,3600", "18,b,9,0,4,gets,0", "19,b,9,3,4,append,0"}},
        {0,
         TRACE_META,
         {"op_time,key,key_size,op,op_count,size", "1665,a,9,GET,3,0", "1666,b,40,SET,1,100",
          "1667,a,9,DELETE,2,0"}},
        {0,
         TRACE_ROCKSDB,
         {"0x6162 0 0 0 1700000000000000", "0x00FF 1 7 100 1700000000000001", "0x61 4 0 0 2",
          "0x62 6 0 0 3"}},
        {0, TRACE_ROCKSDB, {"0x61 9 0 10 1", "0x61 0x63 4 2 0 2", "0x 7 0 0 3", "0x62 8 0 0 3"}},
        {0,
         TRACE_TWITTER,
         {"\"0\"\t\"a\"\t1\t5\t1\t\"get\"\t0", "9\tb\t1\t5\t1\tset\t60", "", "7\tb\tc\t1\t0\t1\tget\t0\t\t"}},
        {0,
         TRACE_META,
         {"key,op,size,cache_hits,op_time,ttl", "a,SET,9,0,5,60", "a,GET,9,0,5,0", "a,GET,0,1,6,0"}},
        {0, TRACE_KEYS, {"apple", "/index.html", "007", "plum"}},
    };
    const size_t pick = test_below(random, COUNT_OF(samples));
    append_lines(random, out, samples[pick].flags, samples[pick].format, samples[pick].lines, 4);
}
