#include "support/store.h"

#include "db/open.h"
#include "format/filename.h"

#include <stdio.h>

store store_new(const petal_options *options)
{
    store s = {disk_new(1), NULL};
    store_open(&s, options);
    return s;
}

void store_free(store *s)
{
    store_close(s);
    disk_free(s->disk);
    s->disk = NULL;
}

petal_status store_try_open(store *s, const petal_options *options, petal_error *error)
{
    EXPECT(!s->db);
    return pt_db_open(disk_vfs(s->disk), STORE_PATH, options, &s->db, error);
}

void store_open(store *s, const petal_options *options)
{
    EXPECT_OK(store_try_open(s, options, &error));
}

petal_db *store_open_at(const store *s, const char *path, const petal_options *options)
{
    petal_db *db = NULL;
    EXPECT_OK(pt_db_open(disk_vfs(s->disk), path, options, &db, &error));
    return db;
}

void store_close(store *s)
{
    EXPECT_OK(petal_close(s->db, &error));
    s->db = NULL;
}

/* The handle is closed only to free it: what that does to the old disk no longer matters. */
static void move_to(store *s, disk *crashed)
{
    EXPECT(petal_close(s->db, NULL) != PETAL_BUSY);
    disk_free(s->disk);
    *s = (store){crashed, NULL};
}

void store_kill(store *s)
{
    move_to(s, disk_after_kill(s->disk));
}

void store_cut_power(store *s, uint64_t seed)
{
    move_to(s, disk_after_power_cut(s->disk, seed));
}

petal_store_stats store_stats(petal_db *db)
{
    petal_stats *stats = NULL;
    EXPECT_OK(petal_stats_new(db, &stats, &error));
    const petal_store_stats copy = *petal_stats_store(stats);
    petal_stats_free(stats);
    return copy;
}

size_t store_count_files(const store *s, const char *suffix)
{
    return disk_list(s->disk, STORE_PATH, suffix, NULL, 0);
}

static const char *const bookkeeping[] = {STORE_PATH "/" PT_RESERVE_NAME,
                                          STORE_PATH "/" PT_SPARE_MANIFEST_NAME,
                                          STORE_PATH "/" PT_LINEAGE_NAME, STORE_PATH "/" PT_SYNCED_NAME};

bool store_is_bookkeeping(const char *path)
{
    for (size_t i = 0; i < sizeof bookkeeping / sizeof *bookkeeping; i++)
        if (strcmp(path, bookkeeping[i]) == 0)
            return true;
    return false;
}

uint64_t store_data_bytes(const store *s)
{
    uint64_t bytes = disk_count(s->disk).used_bytes;
    for (size_t i = 0; i < sizeof bookkeeping / sizeof *bookkeeping; i++)
        bytes -= disk_exists(s->disk, bookkeeping[i]) ? disk_get(s->disk, bookkeeping[i]).size : 0;
    return bytes;
}

disk_path store_file(const store *s, const char *suffix, size_t index)
{
    disk_path *paths = calloc(index + 1, sizeof *paths);
    EXPECT(paths && disk_list(s->disk, STORE_PATH, suffix, paths, index + 1) > index);
    const disk_path path = paths[index];
    free(paths);
    return path;
}

void store_put(petal_db *db, const char *key, const char *value)
{
    if (value)
        EXPECT_OK(petal_put(db, NULL, petal_str(key), petal_str(value), &error));
    else
        EXPECT_OK(petal_delete(db, NULL, petal_str(key), &error));
}

void store_expect(petal_db *db, const char *key, const char *value)
{
    petal_buffer found = {0};
    petal_error error;
    const petal_status status = petal_get(db, NULL, petal_str(key), &found, &error);
    if (status != PETAL_OK && status != PETAL_NOT_FOUND)
        FAIL("getting %s: %s", key, error.message);
    const char *actual = status == PETAL_OK ? found.data : NULL;
    if (actual && value ? found.size != strlen(value) || strcmp(actual, value) != 0 : actual != value)
        FAIL("%s is %s, not %s", key, actual ? actual : "absent", value ? value : "absent");
    petal_buffer_free(&found);
}

store_text store_key(size_t number)
{
    store_text key;
    (void)snprintf(key.text, sizeof key.text, "key%08zu", number);
    return key;
}

store_text store_value(size_t number, unsigned version)
{
    store_text value;
    (void)snprintf(value.text, sizeof value.text, "version %u of %zu", version, number);
    return value;
}

void store_put_keys(petal_db *db, size_t first, size_t end, size_t step, unsigned version)
{
    for (size_t i = first; i < end; i += step) {
        const store_text value = store_value(i, version);
        store_put(db, store_key(i).text, version ? value.text : NULL);
    }
}

void store_expect_keys(petal_db *db, size_t first, size_t end, size_t step, unsigned version)
{
    for (size_t i = first; i < end; i += step) {
        const store_text value = store_value(i, version);
        store_expect(db, store_key(i).text, version ? value.text : NULL);
    }
}

size_t store_count_keys(petal_db *db)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, NULL, &iter, &error));
    petal_error error;
    size_t count = 0;
    petal_status status = petal_iter_first(iter, &error);
    for (; status == PETAL_OK; status = petal_iter_next(iter, &error))
        count++;
    if (status != PETAL_NOT_FOUND)
        FAIL("scanning: %s", error.message);
    petal_iter_free(iter);
    return count;
}
