/* Keys to look up, held in memory so that reading them is no part of what is measured. */
#ifndef COMMAND_MEASURE_KEY_LIST_H
#define COMMAND_MEASURE_KEY_LIST_H

#include "cli/arguments.h"

/* A zeroed list is empty. */
typedef struct key_list {
    size_t count;
    buffer bytes;
    buffer ends; /* For each key, where it ends among the bytes (size_t). */
} key_list;

void key_list_deinit(key_list *list);
void key_list_add(key_list *list, petal_slice key);

/* Good until the next key is added. */
petal_slice key_list_get(const key_list *list, size_t index);

/* All of them, in an array for the caller to free. */
petal_slice *key_list_slices(const key_list *list);
/* The same, but sorted and with each key once. */
petal_slice *key_list_distinct(const key_list *list, size_t *count);

/* Adds the keys of a file, read as KEY_FILE_FLAGS say. A file with none is bad input. */
petal_status key_list_read(key_list *list, const arguments *args, const char *path, petal_error *error);

/* Fails if one of KEY_FILE_FLAGS is given without `file_flag`, as when --key was typed for --keys. */
petal_status key_list_check_flags(const arguments *args, const flag *file_flag, petal_error *error);

#endif
