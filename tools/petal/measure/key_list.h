/* Keys to look up, held in memory so that reading them is no part of what is measured. */
#ifndef COMMAND_MEASURE_KEY_LIST_H
#define COMMAND_MEASURE_KEY_LIST_H

#include "cli/arguments.h"

extern const flag key_sample_flag;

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

typedef struct counted_key {
    petal_slice key;
    uint64_t count;
} counted_key;

/* How a list's keys repeat. It borrows them from the list. */
typedef struct key_tally {
    size_t distinct;
    counted_key *repeated; /* Those that occur more than once. */
    size_t repeated_count;
} key_tally;

key_tally key_list_tally(const key_list *list);
void key_tally_deinit(key_tally *tally);

/* About the most memory that a measurement takes for so many keys, of so many bytes in all. */
double key_list_memory(double count, double bytes);

/* Refuses a measurement that needs too much of it before it starts, not after minutes. `what` names the
 * request, as in "5,000 keys", and `way_out` says how to ask for less. */
petal_status check_memory_fits(double bytes, const char *what, const char *way_out, petal_error *error);

/* The files of keys in turn, and then NULL: those that `file_flag` names, and then the operands after the
 * store, where a shell leaves the rest of --keys *.txt. */
const char *key_list_path_at(const arguments *args, const flag *file_flag, size_t index);

/* Adds the keys of those files, read as KEY_FILE_FLAGS and --sample say, and counts them in `offered` whether
 * sampled or not. It is bad input if there are none, or if they will not fit in memory beside
 * `memory_in_use`. */
petal_status key_list_read(key_list *list, const arguments *args, const flag *file_flag, double memory_in_use,
                           uint64_t *offered, petal_error *error);

/* Fails if one of KEY_FILE_FLAGS is given without `file_flag`, as when --key was typed for --keys. */
petal_status key_list_check_flags(const arguments *args, const flag *file_flag, petal_error *error);

#endif
