/* replica-bench: its flags, and the rows that every part uses. */
#include "bench.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/program.h"

#include <stdlib.h>

#define MAX_ROWS 100000000

static const flag rows_flag = {"rows", FLAG_COUNT, "N", .help = "Rows to load; by default 1M"};
static const flag repeats_flag = {"repeats", FLAG_COUNT, "N",
                                  .help = "Loads to take the median of; by default 3"};
static const flag seconds_flag = {"seconds", FLAG_NUMBER, "S",
                                  .help = "How long writes and remote gets are timed; by default 3"};

_Noreturn void stop(const char *problem)
{
    note("replica-bench: %s", problem);
    _Exit(2); /* Other threads may still be at work. */
}

/* It maps numbers one to one, so keys are distinct. */
static void write_scrambled(uint64_t number, char *digits, size_t count)
{
    number = (number + 1) * 0x9E3779B97F4A7C15U;
    number = (number ^ number >> 32) * 0xD6E8FEB86659FD93U;
    number ^= number >> 32;
    for (size_t i = 0; i < count; i++, number >>= 4)
        digits[i] = "0123456789abcdef"[number & 15];
}

void make_key(uint64_t number, char key[KEY_SIZE])
{
    write_scrambled(number, key, KEY_SIZE);
}

/* Its second half repeats the first, so LZ4 about halves it. */
void make_value(uint64_t number, char value[VALUE_SIZE])
{
    enum { HALF = VALUE_SIZE / 2, PIECE = 10 };
    for (size_t i = 0; i < HALF; i += PIECE)
        write_scrambled(~(number * HALF + i), value + i, PIECE);
    memcpy(value + HALF, value, HALF);
}

static int compare_figures(const void *one, const void *other)
{
    const double a = *(const double *)one;
    const double b = *(const double *)other;
    return (a > b) - (a < b);
}

double quantile(double *figures, size_t count, double share)
{
    qsort(figures, count, sizeof *figures, compare_figures);
    return figures[(size_t)(share * (double)count)];
}

const char *make_log(const plan *asked, const char *name)
{
    static buffer url;
    url.size = 0;
    buffer_printf(&url, "%s/%s", asked->servers, name);
    MUST(petal_log_create(buffer_text(&url), PETAL_REPLICA(.copies = 3), &error));
    return buffer_text(&url);
}

static petal_status run(const arguments *args, petal_error *error)
{
    const uint64_t rows = flag_count(args, &rows_flag, 1000000);
    const uint64_t repeats = flag_count(args, &repeats_flag, 3);
    if (rows == 0 || rows > MAX_ROWS || repeats == 0 || repeats > MAX_REPEATS)
        return fail_usage(error, "--rows is from 1 to 100M, and --repeats from 1 to %d", MAX_REPEATS);
    const plan asked = {args->operands[0], (size_t)rows, (size_t)repeats,
                        flag_number(args, &seconds_flag, 3)};
    print("Petal %s; %s of %d-byte keys and %d-byte values, in no order; three copies of each log\n",
          petal_version(), format_counted(rows, "row").text, KEY_SIZE, VALUE_SIZE);
    TRY(output_flush(error));
    const char *url = measure_bulk(&asked);
    TRY(output_flush(error));
    measure_lookups(&asked, url);
    TRY(output_flush(error));
    measure_writes(&asked);
    return PETAL_OK;
}

static const verb benchmark = {
    .name = "replica-bench",
    .operands = "SERVERS",
    .summary = "Time replicas beside a plain store, and beside NATS alone",
    .details = "tools/dev starts three servers on loopback and gives SERVERS itself. Their files and the "
               "stores go into TMPDIR.",
    .example = "tools/dev bench replica --rows 100k",
    .flags = FLAGS(&rows_flag, &repeats_flag, &seconds_flag),
    .run = run,
};

int main(int argc, char **argv)
{
    return program_run(&benchmark, argc, argv);
}
