/* The store is a guest: of its folder, which may hold other files, and of a process that may fork. */
#include "db/directory/destroy.h"
#include "support/store.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static bool holds_in_child(bool (*check)(const void *), const void *argument)
{
    const pid_t child = fork();
    EXPECT(child >= 0);
    if (!child)
        _exit(check(argument) ? EXIT_SUCCESS : EXIT_FAILURE);
    int outcome = 0;
    EXPECT(waitpid(child, &outcome, 0) == child);
    return WIFEXITED(outcome) && WEXITSTATUS(outcome) == EXIT_SUCCESS;
}

static bool is_busy(const void *path)
{
    petal_db *db = NULL;
    return petal_open(path, PETAL_OPTIONS(.no_threads = true), &db, NULL) == PETAL_BUSY && !db &&
           petal_destroy(path, NULL) == PETAL_BUSY;
}

START_TEST(a_second_open_is_busy_by_any_path_and_the_first_lock_still_holds)
{
    const char *paths[] = {test_path("db"), test_path("link"), test_path("db/../db/")};
    petal_db *db = NULL;
    EXPECT_OK(petal_open(paths[0], TINY_OPTIONS(), &db, &error));
    EXPECT(symlink(paths[0], paths[1]) == 0);
    /* With POSIX's record locks, the first refused open would drop the lock as it closed its descriptor. */
    for (size_t i = 0; i < 6; i++)
        EXPECT(is_busy(paths[i % 3]) && holds_in_child(is_busy, paths[i % 3]));
    store_put(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_open(paths[1], NULL, &db, &error));
    store_expect(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

static bool refuses_everything(const void *argument)
{
    petal_db *db = *(petal_db *const *)argument;
    const petal_slice key = petal_str("key");
    petal_iter *iter = NULL;
    petal_snapshot *snapshot = NULL;
    return petal_put(db, NULL, key, key, NULL) == PETAL_INVALID &&
           petal_get(db, NULL, key, NULL, NULL) == PETAL_INVALID &&
           petal_iter_new(db, NULL, &iter, NULL) == PETAL_INVALID &&
           petal_snapshot_new(db, &snapshot, NULL) == PETAL_INVALID &&
           petal_flush(db, NULL) == PETAL_INVALID && petal_compact(db, NULL) == PETAL_INVALID &&
           petal_wait_idle(db, NULL) == PETAL_INVALID && petal_close(db, NULL) == PETAL_OK &&
           petal_put(db, NULL, key, key, NULL) == PETAL_INVALID;
}

START_TEST(a_forked_child_can_neither_use_the_store_nor_free_its_lock)
{
    const char *path = test_path("db");
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.create = true), &db, &error));
    store_put(db, "key", "value");
    EXPECT(holds_in_child(refuses_everything, &db) && is_busy(path));
    store_expect(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

START_TEST(a_forked_child_that_lives_on_holds_no_lock_once_the_parent_has_closed)
{
    const char *path = test_path("db");
    petal_db *db = NULL;
    petal_db *view = NULL;
    EXPECT_OK(petal_open(path, TINY_OPTIONS(), &db, &error));
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.read_only = true), &view, &error));
    int leash[2];
    EXPECT(pipe(leash) == 0);
    const pid_t child = fork();
    EXPECT(child >= 0);
    char byte = 0;
    if (!child)
        _exit(close(leash[1]) || read(leash[0], &byte, 1));
    EXPECT_OK(petal_close(view, &error));
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_destroy(path, &error));
    EXPECT(close(leash[1]) == 0 && waitpid(child, NULL, 0) == child);
}
END_TEST

/* The worker says its id, closes the store when it is told to, and ends when its pipe is closed. */
static _Noreturn void fork_worker_and_die(const char *path, int orders, int answers)
{
    petal_db *db = NULL;
    if (petal_open(path, TINY_OPTIONS(), &db, NULL) != PETAL_OK ||
        petal_put(db, NULL, petal_str("key"), petal_str("value"), NULL) != PETAL_OK || fork() != 0)
        (void)raise(SIGKILL);
    pid_t id = getpid();
    const bool good = write(answers, &id, sizeof id) == sizeof id && read(orders, &id, 1) == 1 &&
                      petal_close(db, NULL) == PETAL_OK && write(answers, &id, 1) == 1;
    _exit(!good || read(orders, &id, 1) != 0);
}

static void expect_holder_named(const petal_error *busy, const char *words)
{
    SKIP_UNLESS(TEST_ON_LINUX, "only Linux says who holds a lock");
    EXPECT(strstr(busy->message, words));
}

START_TEST(a_worker_that_outlives_its_parent_is_named_as_the_holder_until_it_closes)
{
    const char *path = test_path("db");
    int orders[2];
    int answers[2];
    EXPECT(pipe(orders) == 0 && pipe(answers) == 0);
    const pid_t parent = fork();
    EXPECT(parent >= 0);
    if (!parent) {
        close(orders[1]);
        fork_worker_and_die(path, orders[0], answers[1]);
    }
    pid_t worker = 0;
    EXPECT(close(answers[1]) == 0 && read(answers[0], &worker, sizeof worker) == sizeof worker);
    EXPECT(waitpid(parent, NULL, 0) == parent);

    petal_db *db = NULL;
    petal_error busy;
    char words[32];
    (void)snprintf(words, sizeof words, "process %d", (int)worker);
    EXPECT(petal_open(path, NULL, &db, &busy) == PETAL_BUSY);
    expect_holder_named(&busy, words);
    EXPECT(write(orders[1], "", 1) == 1 && read(answers[0], words, 1) == 1);
    EXPECT_OK(petal_open(path, NULL, &db, &error));
    store_expect(db, "key", "value");
    EXPECT_OK(petal_close(db, &error));
    EXPECT(close(orders[1]) == 0);
}
END_TEST

/* How many descriptors and mappings of this process keep a file of the store alive. */
static size_t count_holds(const char *path)
{
    size_t holds = 0;
    char text[512];
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        char name[32];
        (void)snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
        holds +=
            readlink(name, text, sizeof text) >= (ssize_t)strlen(path) && !strncmp(text, path, strlen(path));
    }
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(text, sizeof text, maps))
        holds += strstr(text, path) != NULL;
    return maps && fclose(maps) == 0 ? holds : SIZE_MAX;
}

typedef struct inherited {
    petal_db *db;
    const char *path;
} inherited;

static bool lets_go_of_every_file(const void *argument)
{
    const inherited *own = argument;
    return count_holds(own->path) > 5 && petal_close(own->db, NULL) == PETAL_OK &&
           count_holds(own->path) == 0;
}

START_TEST(a_child_that_closes_the_store_keeps_no_table_s_space)
{
    SKIP_UNLESS(TEST_ON_LINUX, "only Linux lists what a process holds");
    for (int mapped = 0; mapped < 2; mapped++) {
        inherited own = {.path = test_path(mapped ? "mapped" : "plain")};
        EXPECT_OK(petal_open(own.path, TINY_OPTIONS(.mapped = mapped), &own.db, &error));
        store_put_keys(own.db, 0, 300, 1, 1);
        store_expect_keys(own.db, 0, 300, 1, 1);
        EXPECT(holds_in_child(lets_go_of_every_file, &own) && is_busy(own.path));
        store_put_keys(own.db, 300, 400, 1, 1);
        store_expect_keys(own.db, 0, 400, 1, 1);
        EXPECT_OK(petal_close(own.db, &error));
    }
}
END_TEST

/* Some look like the store's own. One has a number that the store would soon have used, and some the largest
 * that a name can have. */
static const char *const foreign_files[] = {"db/notes.txt",
                                            "db/20240101.log",
                                            "db/20240101.wal",
                                            "db/000001.sst.bak",
                                            "db/000040.sst",
                                            "db/7.sst",
                                            "db/MANIFEST.old",
                                            "db/999999999999999990.sst",
                                            "db/999999999999999999.wal"};
#define FOREIGN_FILES (sizeof foreign_files / sizeof *foreign_files)
#define FOREIGN_TEXT "Someone else's words, longer than any file header of the store's.\n"

static void expect_untouched(disk *d, const char *path)
{
    const petal_slice bytes = disk_get(d, path);
    EXPECT(bytes.size == strlen(FOREIGN_TEXT) && memcmp(bytes.data, FOREIGN_TEXT, bytes.size) == 0);
}

static bool takes_no_standard_stream(const void *path)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        close(stream);
    petal_db *db = NULL;
    bool good = petal_open(path, TINY_OPTIONS(), &db, NULL) == PETAL_OK &&
                petal_put(db, NULL, petal_str("key"), petal_str("value"), NULL) == PETAL_OK;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        good = good && fcntl(stream, F_GETFD) < 0;
    return petal_close(db, NULL) == PETAL_OK && good;
}

START_TEST(a_host_that_closed_its_standard_streams_cannot_print_into_the_store)
{
    EXPECT(holds_in_child(takes_no_standard_stream, test_path("db")));
}
END_TEST

START_TEST(create_and_destroy_refuse_a_folder_of_other_files)
{
    for (size_t i = 0; i <= FOREIGN_FILES; i++) {
        const char *path = i < FOREIGN_FILES ? foreign_files[i] : "db/MANIFEST";
        test_context("%s", path);
        store s = {disk_new(1), NULL};
        disk_make_folder(s.disk, STORE_PATH);
        disk_put(s.disk, path, petal_str(FOREIGN_TEXT));
        const uint64_t fingerprint = disk_fingerprint(s.disk);
        EXPECT(store_try_open(&s, TINY_OPTIONS(), NULL) != PETAL_OK &&
               store_try_open(&s, NULL, NULL) != PETAL_OK);
        EXPECT(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, NULL) != PETAL_OK);
        EXPECT(disk_fingerprint(s.disk) == fingerprint);
        store_free(&s);
    }
}
END_TEST

START_TEST(open_compaction_and_destroy_leave_other_files_alone)
{
    for (int while_open = 0; while_open < 2; while_open++) {
        store s = store_new(TINY_OPTIONS());
        store_put_keys(s.db, 0, 50, 1, 1);
        if (!while_open)
            store_kill(&s);
        for (size_t i = 0; i < FOREIGN_FILES; i++)
            disk_put(s.disk, foreign_files[i], petal_str(FOREIGN_TEXT));
        if (!while_open)
            store_open(&s, TINY_OPTIONS());
        /* A write may find its file's name taken. The store must then move on to the next. */
        size_t refusals = 0;
        for (size_t key = 50; key < 1000; key++)
            while (petal_put(s.db, NULL, petal_str(store_key(key).text), petal_str(store_value(key, 1).text),
                             NULL) != PETAL_OK)
                EXPECT(while_open && ++refusals < 2);
        EXPECT_OK(petal_compact(s.db, &error));
        store_close(&s);
        store_open(&s, NULL);
        store_expect_keys(s.db, 0, 1000, 1, 1);
        EXPECT(store_stats(s.db).dropped_log_bytes == 0);
        store_close(&s);

        EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
        EXPECT(store_count_files(&s, "") == FOREIGN_FILES);
        for (size_t i = 0; i < FOREIGN_FILES; i++)
            expect_untouched(s.disk, foreign_files[i]);
        store_free(&s);
    }
}
END_TEST

/* Whatever is left must be the whole store, or be refused; and destroying it again must finish the job. */
static int crash_destroy(void *context, disk_call call, const char *name)
{
    for (uint64_t seed = 0; seed < 32 && (call & DISK_CHANGES); seed++) {
        test_context("seed %d, before the %s of %s", (int)seed, disk_call_name(call), name);
        store s = {seed ? disk_after_power_cut(context, seed) : disk_after_kill(context), NULL};
        if (store_try_open(&s, PETAL_OPTIONS(.read_only = true), NULL) == PETAL_OK)
            store_expect_keys(s.db, 0, 100, 1, 1);
        store_close(&s);
        const petal_status status = pt_store_destroy(disk_vfs(s.disk), STORE_PATH, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
        store_open(&s, TINY_OPTIONS());
        EXPECT(store_count_keys(s.db) == 0);
        store_free(&s);
    }
    return 0;
}

START_TEST(a_crash_during_destroy_never_leaves_part_of_the_data_looking_whole)
{
    store s = store_new(TINY_OPTIONS());
    store_put_keys(s.db, 0, 100, 1, 1);
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
    store_kill(&s);
    disk_watch(s.disk, crash_destroy, s.disk);
    EXPECT_OK(pt_store_destroy(disk_vfs(s.disk), STORE_PATH, &error));
    EXPECT(!disk_exists(s.disk, STORE_PATH));
    store_free(&s);
}
END_TEST

TEST_SUITE(a_worker_that_outlives_its_parent_is_named_as_the_holder_until_it_closes,
           a_child_that_closes_the_store_keeps_no_table_s_space,
           a_second_open_is_busy_by_any_path_and_the_first_lock_still_holds,
           a_forked_child_can_neither_use_the_store_nor_free_its_lock,
           a_forked_child_that_lives_on_holds_no_lock_once_the_parent_has_closed,
           a_host_that_closed_its_standard_streams_cannot_print_into_the_store,
           create_and_destroy_refuse_a_folder_of_other_files,
           open_compaction_and_destroy_leave_other_files_alone,
           a_crash_during_destroy_never_leaves_part_of_the_data_looking_whole)
