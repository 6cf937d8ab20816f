#include "history.h"

#include <stdio.h>
#include <string.h>

/* After the first two eras nothing is compacted, so each later one leaves a table with its own settings. */
const era history[] = {
    {{.memtable_size = 4096, .block_size = 128}, {{PUT, 0, KEY_COUNT, 1}, {COMPACT, 0, 0, 1}}},
    {{.memtable_size = 1024}, {{PUT, 3, KEY_COUNT, 11}, {DELETE, 4, KEY_COUNT, 37}, {PUT, 5, KEY_COUNT, 23}}},
    {{.memtable_size = 1 << 20,
      .filter = PETAL_FILTER_RIBBON,
      .filter_bits_per_key = 7.5,
      .filter_budget = PETAL_BUDGET_UNIFORM,
      .compression = PETAL_COMPRESSION_NONE,
      .manual_compaction = true},
     {{PUT, 1, KEY_COUNT, 13}, {DELETE, 2, KEY_COUNT, 17}}},
    {{.filter = PETAL_FILTER_NONE,
      .compression = PETAL_COMPRESSION_LZ4,
      .block_size = 4096,
      .manual_compaction = true},
     {{PUT_UNTIL_FAR_FUTURE, 6, KEY_COUNT, 19}, {PUT_UNTIL_SOON, 7, KEY_COUNT, 29}}},
    {{.filter = PETAL_FILTER_RIBBON, .prefix_length = PREFIX_SIZE, .manual_compaction = true},
     {{DELETE_RANGE, 110, 190, 1}, {PUT, 100, 1000, 125}, {DELETE_FROM, 1960, KEY_COUNT, 1}}},
    {{.filter = PETAL_FILTER_BLOOM,
      .filter_bits_per_key = 16,
      .prefix_delimiter = '/',
      .manual_compaction = true},
     {{DELETE_PREFIX, 500, 500 + GROUP_SIZE, 1}, {PUT, 130, KEY_COUNT, 267}, {PUT, 1980, KEY_COUNT, 19}}},
    {{.filter_budget = PETAL_BUDGET_SHARED, .manual_compaction = true},
     {{PUT_BATCH, 8, KEY_COUNT, 101},
      {DELETE, 9, KEY_COUNT, 103},
      {DELETE_RANGE, 1200, 1230, 1},
      {PUT_UNTIL_FAR_FUTURE, 10, KEY_COUNT, 201},
      {PUT_UNTIL_LONG_AGO, 11, KEY_COUNT, 203},
      {PUT, 1210, 1220, 3}}},
};

const size_t era_count = sizeof history / sizeof history[0];

petal_slice history_key(text *out, unsigned number)
{
    size_t size = 0;
    if (number == KEY_COUNT - 1) {
        for (; size < 300; size++)
            out->bytes[size] = (char)(255 - size % 256);
    } else if (number > 0) {
        size = (size_t)snprintf(out->bytes, sizeof out->bytes, "%02u/%04u", number / GROUP_SIZE, number);
    }
    return (petal_slice){out->bytes, size};
}

/* Most are short and compress well. Some are empty, and a few are larger than a block. */
petal_slice history_value(text *out, unsigned number, size_t era_index)
{
    if (number % 50 == 49)
        return (petal_slice){out->bytes, 0};
    const size_t start = (size_t)snprintf(out->bytes, sizeof out->bytes, "%u in era %zu", number, era_index);
    const size_t size = number % 500 == 250 ? sizeof out->bytes : start + number % 40;
    memset(out->bytes + start, (int)(number % 256), size - start);
    return (petal_slice){out->bytes, size};
}
