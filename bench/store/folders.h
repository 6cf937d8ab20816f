/* What store-bench and its workers do with the folders of stores. A call that fails ends the program. */
#ifndef BENCH_STORE_FOLDERS_H
#define BENCH_STORE_FOLDERS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Gives `out`. */
char *join_path(char out[PATH_MAX], const char *folder, const char *name);

void for_each_file(const char *folder, void (*visit)(const char *path, void *context), void *context);

/* The size of the files that hold keys and values: tables, blob files and LMDB's tree, but no logs. */
uint64_t data_file_bytes(const char *folder);

/* Copies a closed store to a new folder. Tables never change, so they are hard links. So is LMDB's tree,
 * unless the copy is `for_writing`. */
void copy_store(const char *from, const char *to, bool for_writing);

/* With all that it holds. It need not exist. */
void remove_folder(const char *folder);

/* Waits until the kernel has written the dirty pages of the file system that holds `folder`. */
void sync_file_system(const char *folder);

#endif
