/* The reader of RocksDB's binary trace. */
#include "fuzz/trace_readers.h"

#define BYTES(text)                                                                                          \
    {                                                                                                        \
        text, sizeof(text) - 1                                                                               \
    }
#define BATCH_HEADER "\1\0\0\0\0\0\0\0\3\0\0\0"

bool fuzz_one(petal_slice input)
{
    return fuzz_trace(input);
}

static void append_record(pt_buffer *out, uint8_t type, petal_slice start, petal_slice rest)
{
    pt_buffer_append_u64(out, UINT64_C(1700000000000000));
    pt_buffer_append_u8(out, type);
    pt_buffer_append_u32(out, (uint32_t)(start.size + rest.size));
    pt_buffer_append(out, start);
    pt_buffer_append(out, rest);
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    static const struct {
        uint8_t type;
        petal_slice payload;
    } records[] = {{4, BYTES("\0\0\0\0\3key")},
                   {5, BYTES("\7\0\0\0\1k\1a\1z")},
                   {6, BYTES("\0\0\0\0\0")},
                   {3, BYTES(BATCH_HEADER "\1\1k\2vv\0\1k\17\1a\1z")},
                   {3, BYTES(BATCH_HEADER "\11\5\7\1k\1v\16\7\1a\1z\3\1x\26\1k\1e\12\1t")},
                   {13, BYTES("\2\0\0\0\10\0\0\0\0\7\0\0\0\4\1a\1b")}};
    const bool has_maps = test_below(random, 4) > 0;
    pt_buffer_append_u8(out, 0);
    pt_buffer_append_u8(out, TRACE_ROCKSDB_BINARY | NAMES_FORMAT);
    append_record(out, 1, petal_str("feedcafedeadbeef\tTrace Version: "),
                  petal_str(has_maps ? "0.2\tRocksDB" : "0.1\tRocksDB"));
    for (size_t count = 1 + test_below(random, 6); count > 0; count--) {
        const size_t pick = test_below(random, COUNT_OF(records));
        const uint8_t map_and_size[9] = {2, [8] = (uint8_t)records[pick].payload.size};
        append_record(out, records[pick].type,
                      slice_of(map_and_size, !has_maps                 ? 0
                                             : records[pick].type == 3 ? 9
                                                                       : 8),
                      records[pick].payload);
    }
    append_record(out, 2, petal_str(""), petal_str(""));
}
