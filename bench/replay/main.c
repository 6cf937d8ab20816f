/* Times `petal replay` beside the same calls made through the C API, on one generated workload.
 *
 * The command's time is that of the whole process: reading the trace, counting its keys, the passes, and the
 * scan for the space amplification. The API's side has its operations ready in memory. Both use the default
 * settings with .no_threads, start from an empty store, and end by flushing and removing it.
 *
 * Invariant: no time is printed unless both sides found the same keys absent, and read about as many blocks.
 */
#include "workload.h"

#include <math.h>
#include <petal/inspect.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define VALUE_STARTS (1 << 20)

static const char usage[] =
    "usage: replay-bench [--ops N] [--format csv|jsonl|twitter|meta|rocksdb] [--only "
    "one|both] [--write FILE]\n\n"
    "  --ops N       operations, such as 50k; by default 10M\n"
    "  --format F    the trace's format; by default csv\n"
    "  --only one    only one configuration: the default filters, with --no-baseline\n"
    "  --only both   only the usual replay, without filters and with them\n"
    "  --write FILE  write the trace to FILE, and time nothing\n\n"
    "The stores and the trace go into TMPDIR.\n";

typedef struct settings {
    size_t count;
    const char *format, *only, *write;
} settings;

typedef struct result {
    double seconds, absent, block_reads;
} result;

static char folder[4096];

/* The benchmark works inside its folder. */
static void clean_up(void)
{
    (void)petal_destroy("store", NULL);
    (void)remove("trace");
    (void)remove("output");
    (void)remove(folder);
}

static _Noreturn void stop(const char *problem)
{
    fprintf(stderr, "replay-bench: %s\n", problem);
    exit(2);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec / 1e9);
}

static petal_status make_calls(petal_db *db, const operation *operations, size_t count, petal_error *error)
{
    static uint8_t values[VALUE_STARTS + LARGEST_VALUE];
    uint64_t random = 2;
    for (size_t i = 0; i < sizeof values; i++)
        values[i] = (uint8_t)next_random(&random);
    petal_buffer found = {0};
    petal_status status = PETAL_OK;
    for (size_t i = 0, start = 0; i < count && (status == PETAL_OK || status == PETAL_NOT_FOUND); i++) {
        const operation *op = &operations[i];
        const petal_slice key = {op->key, KEY_SIZE};
        if (op->kind == GET) {
            status = petal_get(db, NULL, key, &found, error);
        } else if (op->kind == PUT) {
            status = petal_put(db, NULL, key, (petal_slice){values + start, op->size}, error);
            start = (start + op->size) % VALUE_STARTS;
        } else {
            status = petal_delete(db, NULL, key, error);
        }
    }
    petal_buffer_free(&found);
    return status == PETAL_OK || status == PETAL_NOT_FOUND ? petal_flush(db, error) : status;
}

/* Adds to `sum`. */
static void time_api(const operation *operations, size_t count, petal_filter_kind filter, result *sum)
{
    const double start = seconds_now();
    petal_db *db = NULL;
    petal_stats *stats = NULL;
    petal_error error;
    if (petal_open("store", PETAL_OPTIONS(.create = true, .no_threads = true, .filter = filter), &db,
                   &error) != PETAL_OK ||
        make_calls(db, operations, count, &error) != PETAL_OK ||
        petal_stats_new(db, &stats, &error) != PETAL_OK || petal_close(db, &error) != PETAL_OK ||
        petal_destroy("store", &error) != PETAL_OK)
        stop(error.message);
    const petal_store_stats *store = petal_stats_store(stats);
    sum->seconds += seconds_now() - start;
    sum->absent = (double)(store->lookups - store->found);
    sum->block_reads += (double)store->reads.block_reads;
    petal_stats_free(stats);
}

static double number_after(const char *json, const char *text)
{
    const char *place = strstr(json, text);
    if (!place)
        stop("the command's JSON lacks a figure");
    return strtod(place + strlen(text), NULL);
}

static result time_command(bool with_baseline)
{
    fflush(stdout);
    const double start = seconds_now();
    const pid_t child = fork();
    if (child == 0) {
        if (freopen("output", "w", stdout))
            execl(PETAL_COMMAND, "petal", "replay", "trace", "--json", "--scratch", ".",
                  with_baseline ? "--filter=bloom" : "--no-baseline", (char *)NULL);
        _exit(127);
    }
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        stop("petal replay failed");
    const double seconds = seconds_now() - start;

    static char json[1 << 16];
    FILE *output = fopen("output", "r");
    if (!output || !fgets(json, sizeof json, output) || fclose(output) != 0)
        stop("petal replay printed nothing");
    return (result){seconds, number_after(json, "\"absent\":"),
                    number_after(json, "\"filters_on\":{\"block_reads\":") +
                        (with_baseline ? number_after(json, "\"filters_off\":{\"block_reads\":") : 0)};
}

/* The two sides store different random values, which may compress to a few bytes more or less. */
static void print_row(const char *title, result api, result command)
{
    if (api.absent != command.absent || fabs(api.block_reads - command.block_reads) > 0.05 * api.block_reads)
        stop("the command and the API did not do the same work");
    printf("%-32s %8.2f %8.2f %7.2fx %12.0f\n", title, api.seconds, command.seconds,
           command.seconds / api.seconds, command.block_reads);
}

static size_t parse_count(const char *text)
{
    char *unit = NULL;
    const double number = strtod(text, &unit);
    const double scale = !*unit ? 1 : strcmp(unit, "k") == 0 ? 1e3 : strcmp(unit, "M") == 0 ? 1e6 : 0;
    if (!(number * scale >= 1 && number * scale <= 1e9))
        stop("--ops takes a number from 1 to 1000M, such as 50k or 10M");
    return (size_t)(number * scale);
}

static settings parse_flags(int count, char *const *words)
{
    settings chosen = {.count = 10000000, .format = "csv", .only = ""};
    for (int i = 1; i < count; i += 2) {
        const char *value = words[i + 1];
        if (value && strcmp(words[i], "--ops") == 0) {
            chosen.count = parse_count(value);
        } else if (value && strcmp(words[i], "--format") == 0) {
            chosen.format = value;
        } else if (value && strcmp(words[i], "--write") == 0) {
            chosen.write = value;
        } else if (value && strcmp(words[i], "--only") == 0 &&
                   (strcmp(value, "one") == 0 || strcmp(value, "both") == 0)) {
            chosen.only = value;
        } else {
            const bool asked = strcmp(words[i], "--help") == 0;
            fputs(usage, asked ? stdout : stderr);
            exit(asked ? 0 : 2);
        }
    }
    return chosen;
}

static void write_trace(const operation *operations, const settings *chosen, const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        stop("cannot create the trace");
    if (!workload_write(operations, chosen->count, chosen->format, file))
        stop("--format is csv, jsonl, twitter, meta or rocksdb");
    /* Synced, so that its writing does not slow the side that runs first. */
    if (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0 || fclose(file) != 0)
        stop("cannot write the trace");
}

static void compare(const operation *operations, const settings *chosen)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/petal-bench-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) != 0 || !getcwd(folder, sizeof folder))
        stop("cannot make a folder in TMPDIR");
    atexit(clean_up);
    write_trace(operations, chosen, "trace");

    printf("%zu operations as %s; Petal %s; seconds\n", chosen->count, chosen->format, petal_version());
    printf("%-32s %8s %8s %8s %12s\n", "", "C API", "replay", "ratio", "block reads");
    result api = {0};
    time_api(operations, chosen->count, PETAL_FILTER_BLOOM, &api);
    if (strcmp(chosen->only, "both") != 0)
        print_row("one configuration", api, time_command(false));
    if (strcmp(chosen->only, "one") == 0)
        return;
    time_api(operations, chosen->count, PETAL_FILTER_NONE, &api);
    print_row("with filters and without", api, time_command(true));
}

int main(int argc, char **argv)
{
    const settings chosen = parse_flags(argc, argv);
    operation *operations = workload_new(chosen.count);
    if (!operations)
        stop("out of memory");
    if (chosen.write)
        write_trace(operations, &chosen, chosen.write);
    else
        compare(operations, &chosen);
    free(operations);
    return 0;
}
