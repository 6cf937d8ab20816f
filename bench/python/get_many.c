/* What petal_get_many costs in C, for compare.py to set beside Store.get_many.
 *
 *   get-many STORE KEYS_FILE KEY_SIZE CACHE_BYTES
 *
 * The file holds keys of one size, end to end. It looks them all up twice, as many at a time as the Python
 * package does, and prints the second pass's nanoseconds per key and the number that it found. */
#include <petal/petal.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHUNK_KEYS 256
#define MAX_KEYS 1000000
#define MAX_KEY_SIZE 32

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static petal_status get_all(petal_db *db, const char *keys, size_t key_size, size_t count, size_t *found,
                            petal_error *error)
{
    petal_slice slices[CHUNK_KEYS];
    petal_buffer values[CHUNK_KEYS] = {0};
    petal_status results[CHUNK_KEYS], status = PETAL_OK;
    *found = 0;
    for (size_t first = 0; status == PETAL_OK && first < count; first += CHUNK_KEYS) {
        const size_t chunk = count - first < CHUNK_KEYS ? count - first : CHUNK_KEYS;
        for (size_t i = 0; i < chunk; i++)
            slices[i] = (petal_slice){keys + (first + i) * key_size, key_size};
        status = petal_get_many(db, NULL, chunk, slices, values, results, error);
        for (size_t i = 0; status == PETAL_OK && i < chunk; i++)
            *found += results[i] == PETAL_OK;
    }
    for (size_t i = 0; i < CHUNK_KEYS; i++)
        petal_buffer_free(&values[i]);
    return status;
}

int main(int argc, char **argv)
{
    static char keys[MAX_KEYS * MAX_KEY_SIZE];
    const size_t key_size = argc == 5 ? strtoul(argv[3], NULL, 10) : 0;
    FILE *file = key_size > 0 && key_size <= MAX_KEY_SIZE ? fopen(argv[2], "rb") : NULL;
    if (!file) {
        (void)fputs("usage: get-many STORE KEYS_FILE KEY_SIZE CACHE_BYTES\n", stderr);
        return 2;
    }
    const size_t count = fread(keys, key_size, MAX_KEYS, file);
    (void)fclose(file);

    petal_db *db;
    petal_error error;
    petal_status status =
        petal_open(argv[1], PETAL_OPTIONS(.cache_size = strtoull(argv[4], NULL, 10)), &db, &error);
    size_t found = 0;
    double elapsed = 0;
    for (int pass = 0; status == PETAL_OK && pass < 2; pass++) {
        const double start = now();
        status = get_all(db, keys, key_size, count, &found, &error);
        elapsed = now() - start;
    }
    (void)petal_close(db, NULL);
    if (status != PETAL_OK) {
        (void)fprintf(stderr, "get-many: %s\n", error.message);
        return 1;
    }
    printf("%.1f %zu\n", count ? elapsed / (double)count : 0, found);
    return 0;
}
