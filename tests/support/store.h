/* A store on a simulated disk, and short ways to use it. Each fails the test if its call fails. */
#ifndef TESTS_SUPPORT_STORE_H
#define TESTS_SUPPORT_STORE_H

#include "support/disk.h"
#include "support/test.h"

#include <petal/inspect.h>

#define STORE_PATH "db"

/* Options under which a hundred keys make several tables, and every run is the same. */
#define TINY_OPTIONS(...)                                                                                    \
    PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 1024, .block_size = 64, __VA_ARGS__)

typedef struct store {
    disk *disk;
    petal_db *db; /* NULL while it is closed. */
} store;

/* A new disk with an open store on it. */
store store_new(const petal_options *options);
/* Closes the store if it is open, and frees its disk. */
void store_free(store *s);

petal_status store_try_open(store *s, const petal_options *options, petal_error *error);
void store_open(store *s, const petal_options *options);
void store_close(store *s);

/* Opens another store on the same disk, such as a backup. The caller closes it. */
petal_db *store_open_at(const store *s, const char *path, const petal_options *options);

/* Each leaves the store closed, on the disk that the crash left. */
void store_kill(store *s);
void store_cut_power(store *s, uint64_t seed);

petal_store_stats store_stats(petal_db *db);
size_t store_count_files(const store *s, const char *suffix);
/* The files that only hold space for a full disk, or say how far the store has come. Damage to them harms no
 * key. */
bool store_is_bookkeeping(const char *path);
uint64_t store_data_bytes(const store *s); /* What the disk holds beside those. */
disk_path store_file(const store *s, const char *suffix, size_t index); /* In the order of their names. */

/* These work on any handle. A NULL value means a delete, or that the key must be absent. */
void store_put(petal_db *db, const char *key, const char *value);
void store_expect(petal_db *db, const char *key, const char *value);

/* Numbered keys, such as "key00000042", from `first` to before `end`, `step` apart. Each value names its key
 * and its version. Version 0 means a delete, or that the keys must be absent. */
typedef struct store_text {
    char text[48];
} store_text;

store_text store_key(size_t number);
store_text store_value(size_t number, unsigned version);
void store_put_keys(petal_db *db, size_t first, size_t end, size_t step, unsigned version);
void store_expect_keys(petal_db *db, size_t first, size_t end, size_t step, unsigned version);

size_t store_count_keys(petal_db *db); /* By a scan. */

#endif
