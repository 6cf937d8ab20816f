#include "measure/key_list.h"

#include "input/key_file.h"

#include <stdlib.h>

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

petal_slice *key_list_distinct(const key_list *list, size_t *count)
{
    petal_slice *sorted = key_list_slices(list);
    qsort(sorted, list->count, sizeof *sorted, slice_order);
    *count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (i == 0 || !slice_equal(sorted[*count - 1], sorted[i]))
            sorted[(*count)++] = sorted[i];
    return sorted;
}

petal_status key_list_read(key_list *list, const arguments *args, const char *path, petal_error *error)
{
    key_file *file = NULL;
    TRY(key_file_open(args, path, &file, error));
    key_row row;
    petal_status status;
    while ((status = key_file_next(file, &row, error)) == PETAL_OK)
        key_list_add(list, row.key);
    if (status == PETAL_NOT_FOUND) {
        key_file_note(file);
        status = list->count ? PETAL_OK
                             : fail_usage(error, "%s holds no keys; name a file that has some",
                                          strcmp(path, "-") == 0 ? "stdin" : path);
    }
    key_file_close(file);
    return status;
}

petal_status key_list_check_flags(const arguments *args, const flag *file_flag, petal_error *error)
{
    for (const flag *const *which = FLAGS(KEY_FILE_FLAGS); *which; which++)
        if (flag_given(args, *which) && !flag_given(args, file_flag))
            return fail_usage(error, "--%s says how to read a file of keys; name one with --%s FILE",
                              (*which)->name, file_flag->name);
    return PETAL_OK;
}
