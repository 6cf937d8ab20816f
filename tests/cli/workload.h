/* Stores and files of lookups for the tests of measure. Stored keys are multiples of 4; the rest are absent.
 */
#ifndef TESTS_CLI_WORKLOAD_H
#define TESTS_CLI_WORKLOAD_H

#include "cli/buffer.h"
#include "cli/valid_json.h"

#define STORED_KEYS 12000

static inline void add_key_line(buffer *text, uint64_t number)
{
    buffer_printf(text, "key%06llu\n", (unsigned long long)number);
}

static inline void save_lines(const char *path, buffer *text)
{
    write_file(path, buffer_slice(text));
    buffer_deinit(text);
}

/* The runs overlap, and each is a third of the size of the one below it. */
static inline void load_in_runs(const char *db, uint64_t runs, const char *setting)
{
    for (uint64_t run = 0; run < runs; run++) {
        buffer text = {0};
        for (uint64_t i = 0; i < STORED_KEYS; i++) {
            uint64_t depth = 0;
            for (uint64_t rest = i; rest % 3 == 1 && depth + 1 < runs; rest /= 3)
                depth++;
            if (depth == run)
                add_key_line(&text, 4 * i);
        }
        save_lines("rows", &text);
        EXPECT_EXIT(PETAL("load", db, "rows", "--no-compaction", "--block-size=512", setting), 0);
    }
}

/* The key of a rank: present, or absent and between two stored keys. Each seed has other keys. */
static inline uint64_t key_of_rank(uint64_t seed, uint64_t rank, bool present)
{
    const uint64_t place = ((seed * 1009) + (rank * 7919)) % (STORED_KEYS - 1);
    return (4 * place) + (present ? 0 : 1 + ((seed + (rank / STORED_KEYS)) % 3));
}

static inline uint64_t count_at(const char *json, const char *path)
{
    return (uint64_t)json_number_at(json, path);
}

#endif
