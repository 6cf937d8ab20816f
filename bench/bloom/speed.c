/* Times every kind of filter, and libbloom, on the same 16-byte keys at a rate of 1%. The contenders take
 * turns for several rounds, and each figure is the median. */
#include "bench.h"

#include <bloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define RATE 0.01
#define ROUNDS 3
#define BATCH 256

typedef struct key {
    uint64_t words[2];
} key;

typedef enum calls { LIBBLOOM, ONE_BY_ONE, MANY_AT_ONCE } calls;
typedef enum phase { ADD, PRESENT, ABSENT, PHASES } phase;

typedef struct contender {
    const char *name;
    calls style;
    petal_bloom_kind kind;
    struct bloom peer;
    petal_bloom *filter;
    double nanoseconds[PHASES][ROUNDS];
    double bits_per_item, rate;
} contender;

/* Each of these three adds the keys or asks for them, and then returns how many tested "maybe". */

static size_t run_libbloom(struct bloom *peer, bool adds, const key *keys, size_t count)
{
    size_t maybes = 0;
    for (size_t i = 0; i < count; i++)
        maybes +=
            (adds ? bloom_add(peer, &keys[i], sizeof(key)) : bloom_check(peer, &keys[i], sizeof(key))) == 1;
    return maybes;
}

static size_t run_one_by_one(petal_bloom *filter, bool adds, const key *keys, size_t count)
{
    size_t maybes = 0;
    for (size_t i = 0; i < count; i++) {
        const petal_slice item = {&keys[i], sizeof(key)};
        bool was_new = false;
        if (adds)
            require(petal_bloom_add(filter, item, &was_new, NULL) == PETAL_OK, "an add failed");
        maybes += adds ? !was_new : petal_bloom_may_contain(filter, item);
    }
    return maybes;
}

static size_t run_many_at_once(petal_bloom *filter, bool adds, const key *keys, size_t count)
{
    size_t maybes = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t size = count - first < BATCH ? count - first : BATCH;
        petal_slice items[BATCH];
        bool answers[BATCH];
        for (size_t i = 0; i < size; i++)
            items[i] = (petal_slice){&keys[first + i], sizeof(key)};
        const petal_status status = adds ? petal_bloom_add_many(filter, size, items, answers, NULL)
                                         : petal_bloom_may_contain_many(filter, size, items, answers, NULL);
        require(status == PETAL_OK, "a batch failed");
        for (size_t i = 0; i < size; i++)
            maybes += answers[i] != adds;
    }
    return maybes;
}

static double nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec * 1e9) + (double)now.tv_nsec;
}

static void start(contender *entry, size_t count)
{
    if (entry->style == LIBBLOOM) {
        require(bloom_init(&entry->peer, (int)count, RATE) == 0, "libbloom made no filter");
        bloom_reset(&entry->peer); /* Touches its memory before the clock starts, as petal_bloom_new does. */
        return;
    }
    const size_t capacity =
        entry->kind == PETAL_BLOOM_SCALABLE ? (count / 15) + 1 : count; /* Four full stages. */
    const petal_bloom_options *options =
        PETAL_BLOOM(.kind = entry->kind, .capacity = capacity, .error_rate = RATE);
    require(petal_bloom_new(options, &entry->filter, NULL) == PETAL_OK, "Petal made no filter");
}

/* Frees the filter, and returns the bytes that it took. */
static double finish(contender *entry)
{
    petal_bloom_info info;
    petal_bloom_info_init(&info, sizeof info);
    if (entry->style == LIBBLOOM) {
        info.bytes = (uint64_t)entry->peer.bytes;
        bloom_free(&entry->peer);
    } else {
        petal_bloom_get_info(entry->filter, &info, NULL);
        petal_bloom_free(entry->filter);
    }
    return (double)info.bytes;
}

/* `keys` has `count` to add, and then as many that are absent. */
static void run_round(contender *entry, size_t round, const key *keys, size_t count)
{
    start(entry, count);
    for (phase step = ADD; step < PHASES; step++) {
        const key *first = step == ABSENT ? keys + count : keys;
        const double began = nanoseconds_now();
        const size_t maybes = entry->style == LIBBLOOM ? run_libbloom(&entry->peer, step == ADD, first, count)
                              : entry->style == ONE_BY_ONE
                                  ? run_one_by_one(entry->filter, step == ADD, first, count)
                                  : run_many_at_once(entry->filter, step == ADD, first, count);
        entry->nanoseconds[step][round] = (nanoseconds_now() - began) / (double)count;
        require(step != PRESENT || maybes == count, "a filter hid a key");
        entry->rate = (double)maybes / (double)count;
    }
    entry->bits_per_item = finish(entry) * 8 / (double)count;
}

static double median(const double times[ROUNDS])
{
    _Static_assert(ROUNDS == 3, "the median of three");
    const double low = times[0] < times[1] ? times[0] : times[1];
    const double high = times[0] < times[1] ? times[1] : times[0];
    return times[2] < low ? low : times[2] > high ? high : times[2];
}

void compare_speeds(size_t items)
{
    contender entries[] = {
        {.name = "libbloom", .style = LIBBLOOM},
        {.name = "classic", .style = ONE_BY_ONE, .kind = PETAL_BLOOM_CLASSIC},
        {.name = "classic, many at once", .style = MANY_AT_ONCE, .kind = PETAL_BLOOM_CLASSIC},
        {.name = "blocked", .style = ONE_BY_ONE, .kind = PETAL_BLOOM_BLOCKED},
        {.name = "blocked, many at once", .style = MANY_AT_ONCE, .kind = PETAL_BLOOM_BLOCKED},
        {.name = "counting", .style = ONE_BY_ONE, .kind = PETAL_BLOOM_COUNTING},
        {.name = "deletable", .style = ONE_BY_ONE, .kind = PETAL_BLOOM_DELETABLE},
        {.name = "scalable, four stages", .style = ONE_BY_ONE, .kind = PETAL_BLOOM_SCALABLE},
    };
    const size_t count = sizeof entries / sizeof entries[0];
    key *keys = calloc(2 * items, sizeof *keys);
    require(keys, "out of memory");
    for (size_t i = 0; i < 2 * items; i++)
        keys[i] = (key){{scramble(i), i}};
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < count; i++)
            run_round(&entries[i], round, keys, items);
    free(keys);

    printf("%zu items at 1%%. Nanoseconds per item, and times as fast as libbloom %s.\n\n", items,
           bloom_version());
    printf("| filter                | bits per item | false positives |          add | ask, present |  ask, "
           "absent |\n");
    printf("|---|---:|---:|---:|---:|---:|\n");
    for (size_t i = 0; i < count; i++) {
        printf("| %-21s | %13.2f | %14.3f%% |", entries[i].name, entries[i].bits_per_item,
               100 * entries[i].rate);
        for (phase step = ADD; step < PHASES; step++) {
            const double time = median(entries[i].nanoseconds[step]);
            printf(" %5.1f (%.1fx) |", time, median(entries[0].nanoseconds[step]) / time);
        }
        printf("\n");
    }
    printf("\n");
}
