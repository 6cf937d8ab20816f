#include "measure/key_list.h"

#include "cli/format.h"
#include "input/key_file.h"
#include "measure/hash.h"
#include "system/system.h"

#include <math.h>
#include <stdlib.h>

/* A key is in two lists, which grow by doubling, and has a place in several arrays while it is sorted. */
#define COPIES_OF_A_KEY 3
#define BYTES_BESIDE_A_KEY 112
#define PROGRAM_BYTES (16 << 20) /* Code, stacks and buffers. */
#define ROWS_BETWEEN_CHECKS 1024
#define BYTES_TO_JUDGE_BY ((uint64_t)2 << 20) /* Many times what is read ahead of the current row. */

const flag key_sample_flag = {
    "sample", FLAG_RATE, "SHARE",
    .help = "Look up only this share of the lines of --keys, such as 10%, drawn at random"};

void key_list_deinit(key_list *list)
{
    buffer_deinit(&list->bytes);
    buffer_deinit(&list->ends);
    list->count = 0;
}

void key_list_add(key_list *list, petal_slice key)
{
    buffer_append(&list->bytes, key);
    buffer_append(&list->ends, slice_of(&list->bytes.size, sizeof(size_t)));
    list->count++;
}

petal_slice key_list_get(const key_list *list, size_t index)
{
    const size_t *ends = (const size_t *)(const void *)list->ends.data;
    const size_t start = index ? ends[index - 1] : 0;
    return slice_of(list->bytes.data + start, ends[index] - start);
}

petal_slice *key_list_slices(const key_list *list)
{
    petal_slice *slices = allocate(list->count + 1, sizeof *slices);
    for (size_t i = 0; i < list->count; i++)
        slices[i] = key_list_get(list, i);
    return slices;
}

static int slice_order(const void *left, const void *right)
{
    return slice_compare(*(const petal_slice *)left, *(const petal_slice *)right);
}

static petal_slice *sorted_slices(const key_list *list)
{
    petal_slice *sorted = key_list_slices(list);
    qsort(sorted, list->count, sizeof *sorted, slice_order);
    return sorted;
}

petal_slice *key_list_distinct(const key_list *list, size_t *count)
{
    petal_slice *sorted = sorted_slices(list);
    *count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (i == 0 || !slice_equal(sorted[*count - 1], sorted[i]))
            sorted[(*count)++] = sorted[i];
    return sorted;
}

key_tally key_list_tally(const key_list *list)
{
    petal_slice *sorted = sorted_slices(list);
    key_tally tally = {.repeated = allocate((list->count / 2) + 1, sizeof(counted_key))};
    for (size_t start = 0, end = 0; start < list->count; start = end, tally.distinct++) {
        while (end < list->count && slice_equal(sorted[start], sorted[end]))
            end++;
        if (end - start > 1)
            tally.repeated[tally.repeated_count++] = (counted_key){sorted[start], end - start};
    }
    free(sorted);
    return tally;
}

void key_tally_deinit(key_tally *tally)
{
    free(tally->repeated);
    *tally = (key_tally){0};
}

double key_list_memory(double count, double bytes)
{
    return (COPIES_OF_A_KEY * bytes) + (BYTES_BESIDE_A_KEY * count);
}

petal_status check_memory_fits(double bytes, const char *what, const char *way_out, petal_error *error)
{
    const char *source = NULL;
    const double limit = fmin(system_memory_limit(&source), (double)(SIZE_MAX / 2));
    if (bytes + PROGRAM_BYTES <= limit)
        return PETAL_OK;
    return fail_usage(error, "%s would take about %s of memory, and the limit is %s (%s); %s", what,
                      format_size((uint64_t)fmin(bytes + PROGRAM_BYTES, 0x1p63)).text,
                      format_size((uint64_t)limit).text, source, way_out);
}

/* ---- Reading files ---- */

typedef struct key_reading {
    key_list *list;
    const text_source *source;
    double share;
    uint64_t random, offered;
    double memory_in_use;
    uint64_t bytes_done,
        total_bytes; /* Of the files that are finished, and of all. The total is 0 with a pipe. */
} key_reading;

const char *key_list_path_at(const arguments *args, const flag *file_flag, size_t index)
{
    size_t flags = 0;
    while (flag_text_at(args, file_flag, flags))
        flags++;
    if (index < flags)
        return flag_text_at(args, file_flag, index);
    return index - flags + 1 < args->operand_count ? args->operands[index - flags + 1] : NULL;
}

static uint64_t size_of_files(const arguments *args, const flag *file_flag)
{
    uint64_t total = 0;
    const char *path = NULL;
    for (size_t i = 0; (path = key_list_path_at(args, file_flag, i)); i++) {
        file_info info;
        if (strcmp(path, "-") == 0 || !system_stat(path, &info) || !info.is_plain)
            return 0;
        total += info.size;
    }
    return total;
}

/* The keys so far tell what the rest will take, so files that are too large are refused near their start. */
static petal_status check_memory(const key_reading *reading, uint64_t position, petal_error *error)
{
    const bool projects = reading->total_bytes > position && position >= BYTES_TO_JUDGE_BY;
    const double growth = projects ? (double)reading->total_bytes / (double)position : 1;
    const double keys = growth * (double)reading->list->count;
    const double bytes = key_list_memory(keys, growth * (double)reading->list->bytes.size);
    return check_memory_fits(
        reading->memory_in_use + bytes,
        phrase_of("%s %s", projects ? "about" : "the first", format_counted((uint64_t)keys, "key").text).text,
        "give fewer, or measure a share of them, as in --sample 1%", error);
}

static petal_status take_row(void *context, const key_row *row, petal_error *error)
{
    const uint64_t scale = UINT64_C(1) << 40;
    key_reading *reading = context;
    if ((double)random_below(&reading->random, scale) < reading->share * (double)scale)
        key_list_add(reading->list, row->key);
    return ++reading->offered % ROWS_BETWEEN_CHECKS
               ? PETAL_OK
               : check_memory(reading, reading->bytes_done + reading->source->position, error);
}

petal_status key_list_read(key_list *list, const arguments *args, const flag *file_flag, double memory_in_use,
                           uint64_t *offered, petal_error *error)
{
    key_reading reading = {.list = list,
                           .share = flag_number(args, &key_sample_flag, 1),
                           .memory_in_use = memory_in_use,
                           .total_bytes = size_of_files(args, file_flag)};
    const char *path = NULL;
    for (size_t i = 0; (path = key_list_path_at(args, file_flag, i)); i++) {
        key_file *file = NULL;
        TRY(key_file_open(args, path, &file, error));
        reading.source = key_file_source(file);
        const petal_status status = key_file_visit(file, "Reading keys", take_row, &reading, error);
        reading.bytes_done += reading.source->position;
        if (status == PETAL_OK)
            key_file_note(file);
        key_file_close(file);
        TRY(status);
    }
    *offered = reading.offered;
    if (list->count)
        return PETAL_OK;
    if (reading.offered)
        return fail_usage(error, "the sample has none of the %s; give a larger --sample",
                          format_counted(reading.offered, "key").text);
    path = key_list_path_at(args, file_flag, 0);
    return fail_usage(error, "%s holds no keys; name a file that has some",
                      strcmp(path, "-") == 0 ? "stdin" : path);
}

petal_status key_list_check_flags(const arguments *args, const flag *file_flag, petal_error *error)
{
    if (args->operand_count > 1 && !flag_given(args, file_flag))
        return fail_usage(error, "%s is one operand too many; if it is a file of keys, put --%s before it",
                          format_quoted(petal_str(args->operands[1])).text, file_flag->name);
    for (const flag *const *which = FLAGS(KEY_FILE_FLAGS, &key_sample_flag); *which; which++)
        if (flag_given(args, *which) && !flag_given(args, file_flag))
            return fail_usage(error, "--%s says how to read a file of keys; name one with --%s FILE",
                              (*which)->name, file_flag->name);
    return PETAL_OK;
}
