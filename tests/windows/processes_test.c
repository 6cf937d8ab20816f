/* Real processes on one store, killed at any moment. Each is this program again, with its job in the
 * environment.
 *
 * Worker w writes batches that add 1 to "total" and to its own counter, and put a key for that count. After
 * each, it notes the count in memory that it shares with the test. */
#include "support/store.h"

#include <stdatomic.h>
#include <stdio.h>
#include <windows.h>

#define WORKERS 4
#define KEYS_APART 1000000

static _Atomic int64_t *acknowledged(uint64_t test_process)
{
    char name[64];
    (void)snprintf(name, sizeof name, "petal-test-%llu", (unsigned long long)test_process);
    HANDLE memory = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, 4096, name);
    _Atomic int64_t *counts = memory ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    EXPECT(counts);
    return counts;
}

static int64_t counter(petal_db *db, const petal_snapshot *snapshot, const char *name)
{
    petal_buffer value = {0};
    const petal_status status =
        petal_get(db, PETAL_READ(.snapshot = snapshot), petal_str(name), &value, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
    const int64_t count = status == PETAL_OK ? strtoll(value.data, NULL, 10) : 0;
    petal_buffer_free(&value);
    return count;
}

static const char *const names[WORKERS] = {"0", "1", "2", "3"};

static _Noreturn void work(const char *path, size_t worker)
{
    _Atomic int64_t *counts = acknowledged(test_setting("PETAL_TEST_PROCESS", 0));
    petal_db *db = NULL;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_open(path,
                         PETAL_OPTIONS(.create = true, .memtable_size = 4096, .lock_timeout_ms = 60000,
                                       .shared = test_setting("PETAL_SHARED", 0), .mapped = worker % 2),
                         &db, &error));
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (const ULONGLONG start = GetTickCount64(); GetTickCount64() - start < 120000;
         petal_batch_clear(batch)) {
        const int64_t count = counter(db, NULL, names[worker]);
        const size_t key = worker * KEYS_APART + (size_t)count;
        EXPECT_OK(petal_batch_add(batch, NULL, petal_str("total"), 1, &error));
        EXPECT_OK(petal_batch_add(batch, NULL, petal_str(names[worker]), 1, &error));
        EXPECT_OK(petal_batch_put(batch, NULL, petal_str(store_key(key).text),
                                  petal_str(store_value(key, 1).text), &error));
        EXPECT_OK(petal_write(db, PETAL_WRITE(.sync = count % 50 == 0), batch, &error));
        counts[worker] = count + 1;
    }
    FAIL("nobody killed this worker");
}

static void set_number(const char *name, uint64_t number)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%llu", (unsigned long long)number);
    EXPECT(SetEnvironmentVariableA(name, text));
}

static HANDLE start_worker(const char *path, size_t worker, bool shared)
{
    wchar_t program[MAX_PATH];
    PROCESS_INFORMATION process;
    set_number("PETAL_TEST_PROCESS", GetCurrentProcessId());
    set_number("PETAL_WORKER", worker);
    set_number("PETAL_SHARED", shared);
    EXPECT(SetEnvironmentVariableA("PETAL_STORE", path) && GetModuleFileNameW(NULL, program, MAX_PATH));
    EXPECT(CreateProcessW(program, NULL, NULL, NULL, TRUE, 0, NULL, NULL,
                          &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)}, &process));
    CloseHandle(process.hThread);
    return process.hProcess;
}

static void await_count(HANDLE worker, const _Atomic int64_t *count, int64_t wanted)
{
    while (*count < wanted)
        EXPECT(WaitForSingleObject(worker, 1) == WAIT_TIMEOUT);
}

static void kill_worker(HANDLE worker)
{
    DWORD outcome = 0;
    EXPECT(TerminateProcess(worker, 9) && WaitForSingleObject(worker, INFINITE) == WAIT_OBJECT_0);
    EXPECT(GetExitCodeProcess(worker, &outcome) && outcome == 9);
    CloseHandle(worker);
}

/* Every acknowledged batch is there, and no batch in part. */
static void expect_whole(petal_db *db, const _Atomic int64_t *counts)
{
    int64_t least[WORKERS], total = 0;
    for (size_t worker = 0; worker < WORKERS; worker++)
        least[worker] = counts[worker];
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_refresh(db, &error));
    EXPECT_OK(petal_snapshot_new(db, &snapshot, &error));
    for (size_t worker = 0; worker < WORKERS; worker++) {
        const int64_t count = counter(db, snapshot, names[worker]);
        EXPECT(count >= least[worker]);
        store_expect_keys(db, worker * KEYS_APART, worker * KEYS_APART + (size_t)count, 1, 1);
        total += count;
    }
    EXPECT(counter(db, snapshot, "total") == total);
    petal_snapshot_free(snapshot);
}

static void kill_again_and_again(size_t worker_count, bool shared)
{
    const char *path = test_path("db");
    _Atomic int64_t *counts = acknowledged(GetCurrentProcessId());
    HANDLE workers[WORKERS];
    uint64_t random = 1;
    for (size_t i = 0; i < WORKERS; i++)
        counts[i] = 0;
    for (size_t i = 0; i < worker_count; i++)
        workers[i] = start_worker(path, i, shared);
    await_count(workers[0], &counts[0], 1);
    petal_db *db = NULL;
    EXPECT_STATUS(PETAL_BUSY, petal_open(path, NULL, &db, &error));
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.read_only = true), &db, &error));
    for (size_t kills = 0; kills < 4 + test_rounds(20); kills++) {
        const size_t i = kills % worker_count;
        await_count(workers[i], &counts[i], counts[i] + 1 + (int64_t)test_below(&random, 100));
        kill_worker(workers[i]);
        expect_whole(db, counts);
        workers[i] = start_worker(path, i, shared);
    }
    for (size_t i = 0; i < worker_count; i++)
        kill_worker(workers[i]);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.lock_timeout_ms = 60000), &db, &error));
    expect_whole(db, counts);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
}

START_TEST(a_killed_writer_loses_nothing_beside_a_reader)
{
    kill_again_and_again(1, false);
}
END_TEST

START_TEST(shared_writers_go_on_when_one_is_killed)
{
    kill_again_and_again(WORKERS, true);
}
END_TEST

void test_register(TCase *tests)
{
    const char *path = getenv("PETAL_STORE");
    if (path)
        work(path, test_setting("PETAL_WORKER", 0));
    tcase_add_test(tests, a_killed_writer_loses_nothing_beside_a_reader);
    tcase_add_test(tests, shared_writers_go_on_when_one_is_killed);
}
