/* Stores on the real files of Windows: awkward paths, readers that keep old tables, and a virus scanner. */
#include "os/thread.h"
#include "support/store.h"

#include <stdatomic.h>
#include <stdio.h>
#include <windows.h>

#define KEYS 600
#define SMALL_OPTIONS(...) PETAL_OPTIONS(.create = true, .memtable_size = 8192, __VA_ARGS__)

static petal_db *open_at(const char *path, const petal_options *options)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, options, &db, &error));
    return db;
}

static void expect_store(const char *path, unsigned version)
{
    petal_db *db = open_at(path, PETAL_OPTIONS(.read_only = true));
    store_expect_keys(db, 0, KEYS, 1, version);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
}

/* Writes, backs up, clones, repairs and destroys. */
static void use_in_every_way(const char *path, const char *copy, bool shared)
{
    petal_db *db = open_at(path, SMALL_OPTIONS(.shared = shared));
    for (unsigned version = 1; version <= 3; version++) {
        store_put_keys(db, 0, KEYS, 1, version);
        EXPECT_OK(petal_backup_update(db, copy, NULL, &error));
        EXPECT_OK(petal_compact(db, &error));
        expect_store(copy, version);
    }
    EXPECT_OK(petal_destroy(copy, &error));
    EXPECT_OK(petal_clone(db, copy, &error));
    EXPECT_OK(petal_close(db, &error));
    const pt_vfs *vfs = pt_vfs_system();
    char manifest[1024];
    (void)snprintf(manifest, sizeof manifest, "%s/MANIFEST", path);
    EXPECT(vfs->remove(vfs, PT_CURRENT_FOLDER, manifest) == 0);
    EXPECT_OK(petal_repair(path, NULL, NULL, &error));
    expect_store(path, 3);
    expect_store(copy, 3);
    EXPECT_OK(petal_destroy(copy, &error));
}

START_TEST(a_path_may_be_long_and_need_not_be_ascii)
{
    char path[512], copy[600];
    const char *name = "blå 花 🌸 and a name that goes on, until the path is past the old limit of 260";
    int size = snprintf(path, sizeof path, "%s", test_path("."));
    for (int depth = 0; depth < 4; depth++) {
        size += snprintf(path + size, sizeof path - (size_t)size, depth % 2 ? "/%s" : "\\%s", name);
        EXPECT(pt_vfs_system()->make_folder(pt_vfs_system(), PT_CURRENT_FOLDER, path) == 0);
    }
    (void)snprintf(copy, sizeof copy, "%s\\..\\copy\\", path);
    use_in_every_way(path, copy, false);

    petal_db *db = NULL;
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_open(copy, NULL, &db, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_open(test_path("caf\xe9"), SMALL_OPTIONS(), &db, &error));
    EXPECT_STATUS(PETAL_INVALID, petal_open(test_path("what?"), SMALL_OPTIONS(), &db, &error));
    EXPECT_OK(petal_close(open_at(test_path("花"), SMALL_OPTIONS()), &error));
    wchar_t wide[128];
    EXPECT(swprintf(wide, 128, L"%s\\花\\MANIFEST", test_path(".")) > 0);
    EXPECT(GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES);
}
END_TEST

/* Calls `visit`, if there is one, with the path of each match. Returns how many there are. */
static size_t for_each_file(const char *folder, const char *pattern, void (*visit)(const char *path))
{
    char path[1024];
    size_t count = 0;
    WIN32_FIND_DATAA found;
    (void)snprintf(path, sizeof path, "%s/%s", folder, pattern);
    HANDLE search = FindFirstFileA(path, &found);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileA(search, &found), count++) {
        (void)snprintf(path, sizeof path, "%s/%s", folder, found.cFileName);
        if (visit)
            visit(path);
    }
    FindClose(search);
    return count;
}

START_TEST(readers_keep_their_tables_and_the_space_then_comes_back)
{
    const char *path = test_path("db");
    petal_db *db = open_at(path, SMALL_OPTIONS(.mapped = true));
    store_put_keys(db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_flush(db, &error));
    petal_db *readers[] = {open_at(path, PETAL_OPTIONS(.read_only = true, .mapped = true)),
                           open_at(path, PETAL_OPTIONS(.read_only = true, .direct_reads = true))};
    for (unsigned version = 2; version <= 4; version++) {
        store_expect_keys(readers[0], 0, KEYS, 1, version - 1);
        store_put_keys(db, 0, KEYS, 1, version);
        EXPECT_OK(petal_compact(db, &error));
        for (size_t i = 0; i < 2; i++) {
            store_expect_keys(readers[i], 0, KEYS, 1, version - 1);
            EXPECT_OK(petal_refresh(readers[i], &error));
        }
    }
    for (size_t i = 0; i < 2; i++)
        EXPECT_OK(petal_close(readers[i], &error));
    EXPECT_OK(petal_close(db, &error));
    db = open_at(path, NULL);
    ck_assert_uint_eq(for_each_file(path, "*.sst", NULL), store_stats(db).tables);
    ck_assert_uint_eq(for_each_file(path, ".petal*", NULL), 0);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

static void make_read_only(const char *path)
{
    EXPECT(SetFileAttributesA(path, FILE_ATTRIBUTE_READONLY));
}

/* Files that come out of an archive or a backup often have that mark. */
START_TEST(a_table_that_is_marked_read_only_is_deleted_like_any_other)
{
    const char *path = test_path("db");
    for (unsigned version = 1; version <= 2; version++) {
        petal_db *db = open_at(path, SMALL_OPTIONS());
        store_put_keys(db, 0, KEYS, 1, version);
        EXPECT_OK(petal_compact(db, &error));
        EXPECT_OK(petal_close(db, &error));
        EXPECT(for_each_file(path, "*.sst", make_read_only) > 0);
        ck_assert_uint_eq(for_each_file(path, ".petal*", NULL), 0);
    }
    expect_store(path, 2);
    EXPECT_OK(petal_destroy(path, &error));
    EXPECT(GetFileAttributesA(path) == INVALID_FILE_ATTRIBUTES);
}
END_TEST

static struct {
    const char *folders[2];
    atomic_bool stops;
    _Atomic size_t alone, beside;
} scanner;

/* It keeps everyone out of a file if it can, and otherwise at least keeps the file from being deleted. */
static void scan_file(const char *path)
{
    HANDLE file = CreateFileA(path, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    scanner.alone += file != INVALID_HANDLE_VALUE;
    if (file == INVALID_HANDLE_VALUE) {
        file =
            CreateFileA(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
        scanner.beside += file != INVALID_HANDLE_VALUE;
    }
    if (file != INVALID_HANDLE_VALUE) {
        Sleep(3);
        CloseHandle(file);
    }
}

static void *scan(void *unused)
{
    for (size_t round = 0; !scanner.stops; round++, Sleep(1))
        for_each_file(scanner.folders[round % 2], "*", scan_file);
    return unused;
}

START_TEST(a_virus_scanner_causes_no_failure)
{
    for (int shared = 0; shared < 2; shared++) {
        pt_thread threads[3];
        scanner.folders[0] = test_path(shared ? "shared" : "plain");
        scanner.folders[1] = test_path("copy");
        scanner.stops = false;
        for (size_t i = 0; i < 3; i++)
            EXPECT_OK(pt_thread_start(&threads[i], scan, NULL, &error));
        use_in_every_way(scanner.folders[0], scanner.folders[1], shared);
        scanner.stops = true;
        for (size_t i = 0; i < 3; i++)
            pt_thread_join(&threads[i]);
    }
    EXPECT(scanner.alone > 10 && scanner.beside > 10);
}
END_TEST

TEST_SUITE(a_path_may_be_long_and_need_not_be_ascii, readers_keep_their_tables_and_the_space_then_comes_back,
           a_table_that_is_marked_read_only_is_deleted_like_any_other, a_virus_scanner_causes_no_failure)
