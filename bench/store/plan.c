#include "plan.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const choice workloads[WORK_COUNT] = {
    [WORK_PUT] = {"put", "the load: random puts, and the bytes that they cause to be written"},
    [WORK_MERGES] = {"merges", "the load, then lookups: the compactions that they cause, and peak memory"},
    [WORK_ABSENT] = {"absent", "gets of absent keys"},
    [WORK_THREADS] = {"threads", "the same from two threads"},
    [WORK_MANY] = {"many", "the same, 64 to a call"},
    [WORK_PRESENT] = {"present", "gets of stored keys, with a 64 MiB cache"},
    [WORK_SEEK] = {"seek", "a seek and 10 entries"},
    [WORK_SCAN] = {"scan", "a scan of the whole store"},
    [WORK_WARM] = {"warm", "gets of stored keys, with a cache that holds them all"},
    [WORK_OPEN] = {"open", "opening the closed store"},
    [WORK_DEDUPE] = {"dedupe", "insert-if-absent on a stream of events, 10% of them repeats"},
    [WORK_BULK] = {"bulk", "the same, 1,000 to a call"},
    [WORK_COLD] = {"cold", "gets from the device, with the page cache dropped; filters on and off"},
    [WORK_STEADY] = {"steady", "a new iterator, a seek and 10 entries, beside a steady writer"},
    [WORK_YCSB] = {"ycsb", "YCSB's core workloads A to F"},
    [WORK_WORDS] = {"words", "puts and gets with real words as keys"},
    [WORK_LARGE] = {"large", "values of 64 KiB: puts, gets, and listing their keys"},
    [WORK_SYNC] = {"sync", "synced puts from 8 threads"},
    [WORK_TXN] = {"txn", "transactions of 2 gets and 2 puts, from 1 and 8 threads"},
    [WORK_ADD] = {"add", "adds to counters beside puts, and synced adds to one key from 8 threads"},
    [WORK_INGEST] = {"ingest", "a bulk load of sorted keys"},
    [WORK_TEXT] = {"text", "bytes on disk for real text, with LZ4 and with zstd; runs once"},
    [WORK_WINDOWS] = {"windows", "read calls for empty ranges that span 16 prefixes; runs once"},
    [WORK_BLOOM] = {"bloom", "read calls per absent key with Bloom filters; runs once"},
    [WORK_RIBBON] = {"ribbon", "the same with ribbon filters; runs once"},
    [WORK_CACHED] = {"cached", "the same at full size, with Bloom filters and the 64 MiB cache; runs once"},
    [WORK_TRACE] = {"trace", "the gets and puts of --trace, with small memtables and caches"},
    [WORK_SCALE] = {"scale", "Petal alone at 10 times the keys; runs once, and only if named"},
};

const choice states[STATE_COUNT] = {{"loaded", "as loaded"}, {"compacted", "compacted"}};

const choice modes[MODE_COUNT] = {
    {"default", "as the manual's settings have it"},
    {"mapped", "with its files mapped"},
    {"uncompressed", "mapped, and without compression"},
    {"double-bits", "with twice the filter bits, and a cache smaller by as much"}};

unsigned parse_choices(const char *what, const char *list, const choice *choices, size_t count)
{
    unsigned chosen = 0;
    for (const char *name = list;; name++) {
        const size_t size = strcspn(name, ",");
        size_t i = 0;
        while (i < count && (strlen(choices[i].name) != size || strncmp(choices[i].name, name, size) != 0))
            i++;
        if (i == count)
            die("there is no %s \"%.*s\"; --help lists them", what, (int)size, name);
        chosen |= BIT(i);
        name += size;
        if (!*name)
            return chosen;
    }
}

double parse_number(const char *what, const char *text, double least, double most)
{
    char *end = NULL;
    double value = strtod(text, &end);
    const bool has_digits = end != text;
    if (*end == 'k' || *end == 'K' || *end == 'M')
        value *= *end++ == 'M' ? 1e6 : 1e3;
    if (!has_digits || *end || !(value >= least && value <= most))
        die("%s takes a number from %.10g to %.10g, not \"%s\"", what, least, most, text);
    return value;
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("store-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE); /* Not exit: an engine's threads may be using what its handlers would destroy. */
}

void *allocate_or_stop(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        die("out of memory");
    return memory;
}
