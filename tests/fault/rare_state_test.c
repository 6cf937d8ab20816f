/* Faults in states that the random workload of sweep_test.c seldom reaches. Each scene sets one up, and then
 * has every file operation, and every allocation, of a single call fail in turn. The call must give only the
 * fault's own status, and work once the fault is gone. */
#include "support/allocator.h"
#include "support/store.h"

#include "wal/wal.h"

#include <errno.h>

#define KEYS 40

typedef struct scene {
    store s;
    petal_db *reader; /* NULL in most scenes. */
} scene;

typedef struct script {
    void (*set_up)(scene *self);
    petal_status (*call)(scene *self, petal_error *error);
    void (*check)(scene *self);
} script;

/* Returns whether the call got as far as the fault. */
static bool run_once(const script *steps, bool memory, uint64_t skip, uint64_t *failed_calls)
{
    test_context("%s %u fails", memory ? "allocation" : "file operation", (unsigned)skip + 1);
    scene self = {0};
    steps->set_up(&self);
    disk_fail(self.s.disk, (disk_fault){.error = memory ? 0 : EIO, .skip = skip});
    allocator_fail_at(memory ? skip + 1 : 0, false);
    petal_error failure;
    const petal_status status = steps->call(&self, &failure);
    const bool reached = allocator_failures() + disk_failures(self.s.disk) > 0;
    disk_fail(self.s.disk, (disk_fault){0});
    allocator_fail_at(0, false);

    if (status != PETAL_OK) {
        if (!reached || status != (memory ? PETAL_NO_MEMORY : PETAL_IO))
            FAIL("%s: %s", petal_status_name(status), failure.message);
        ++*failed_calls;
        EXPECT_OK(steps->call(&self, &error));
    }
    steps->check(&self);
    EXPECT_OK(petal_close(self.reader, &error));
    store_free(&self.s);
    EXPECT(allocator_live_bytes() == 0);
    return reached;
}

static void fail_each_step(script steps, size_t stride)
{
    for (int memory = 0; memory < 2; memory++) {
        uint64_t failed_calls = 0;
        for (uint64_t skip = 0; run_once(&steps, memory, skip, &failed_calls);)
            skip += stride;
        EXPECT(failed_calls > 0);
    }
}

#define ROOMY_OPTIONS(...) PETAL_OPTIONS(.create = true, .no_threads = true, __VA_ARGS__)

static petal_status reopen(scene *self, petal_error *error)
{
    return store_try_open(&self->s, ROOMY_OPTIONS(), error);
}

static void check_keys(scene *self)
{
    store_expect_keys(self->reader ? self->reader : self->s.db, 0, KEYS, 1, 1);
}

/* ---- Recovery ---- */

static void kill_after_puts(scene *self, bool mapped)
{
    self->s = store_new(ROOMY_OPTIONS(.mapped = mapped));
    store_put_keys(self->s.db, 0, KEYS, 1, 1);
    store_kill(&self->s);
}

static void tear_file_header(scene *self)
{
    kill_after_puts(self, false);
    disk_flip(self->s.disk, store_file(&self->s, ".wal", 0).text, PT_FILE_HEADER_SIZE - 1, 1);
}

START_TEST(recovery_of_a_log_with_a_torn_file_header)
{
    fail_each_step((script){tear_file_header, reopen, check_keys}, 1);
}
END_TEST

static void leave_mapped_log(scene *self)
{
    kill_after_puts(self, true);
}

START_TEST(recovery_of_a_mapped_log)
{
    fail_each_step((script){leave_mapped_log, reopen, check_keys}, 1);
}
END_TEST

/* Spoils the first record's batch from byte `from` on, and makes the checksums agree with it. */
static void expect_forged_record(size_t from, petal_status expected)
{
    scene self = {0};
    kill_after_puts(&self, false);
    const disk_path path = store_file(&self.s, ".wal", 0);
    pt_buffer log = {0};
    pt_buffer_append(&log, disk_get(self.s.disk, path.text));
    pt_file_id id;
    EXPECT_OK(pt_file_header_decode(pt_buffer_slice(&log), &id, &error));

    uint8_t *header = log.data + PT_FILE_HEADER_SIZE;
    uint8_t *batch = header + PT_WAL_HEADER_SIZE;
    const size_t size = pt_load_u32(header + 8);
    memset(batch + from, 0xff, size - from);
    pt_store_u32(header + 4, (uint32_t)pt_hash(pt_slice(batch, size)));
    pt_store_u32(header, (uint32_t)pt_hash_seeded(pt_slice(header + 4, PT_WAL_HEADER_SIZE - 4),
                                                  pt_checksum_seed(id, PT_FILE_HEADER_SIZE)));
    disk_put(self.s.disk, path.text, pt_buffer_slice(&log));
    pt_buffer_deinit(&log);

    petal_error error;
    EXPECT(reopen(&self, &error) == expected);
    EXPECT(strstr(error.message, path.text) && strstr(error.message, "record at offset 32"));
    store_free(&self.s);
}

/* It is no torn write, so dropping it in silence could lose data. */
START_TEST(a_whole_record_that_cannot_be_understood_stops_recovery)
{
    expect_forged_record(0, PETAL_UNSUPPORTED); /* A kind of write that a later release may know. */
    expect_forged_record(1, PETAL_CORRUPT);     /* A key longer than the record. */
}
END_TEST

/* ---- Following a mapped log, whose size does not show its growth ---- */

static void write_past_a_reader(scene *self)
{
    self->s = store_new(ROOMY_OPTIONS(.mapped = true));
    store_put_keys(self->s.db, 0, KEYS / 2, 1, 1);
    self->reader = store_open_at(&self->s, STORE_PATH, PETAL_OPTIONS(.read_only = true));
    store_put_keys(self->s.db, KEYS / 2, KEYS, 1, 1);
    static const char long_value[8000] = {0}; /* The reader's memtable must grow. */
    for (size_t i = 0; i < 40; i++)
        EXPECT_OK(
            petal_put(self->s.db, NULL, petal_str("long"), pt_slice(long_value, sizeof long_value), &error));
}

static petal_status refresh(scene *self, petal_error *error)
{
    return petal_refresh(self->reader, error);
}

START_TEST(a_refresh_from_a_mapped_log)
{
    fail_each_step((script){write_past_a_reader, refresh, check_keys}, 1);
}
END_TEST

/* ---- Range tables ---- */

/* Deletes key `number`, with a range whose long upper bound makes it weigh about 4 KiB. */
static void delete_heavily(petal_db *db, size_t number)
{
    const store_text key = store_key(number);
    char upper[4096] = {0};
    memcpy(upper, key.text, strlen(key.text) + 1);
    EXPECT_OK(petal_delete_range(db, NULL, petal_str(key.text), pt_slice(upper, sizeof upper), &error));
}

/* Two range tables, and enough in the memtable that its flush takes in the smaller. */
static void pile_up_range_tables(scene *self)
{
    self->s = store_new(ROOMY_OPTIONS(.manual_compaction = true));
    store_put_keys(self->s.db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_flush(self->s.db, &error));
    for (size_t i = 0; i < KEYS - 10; i++) {
        delete_heavily(self->s.db, i);
        if (i == KEYS - 15 || i == KEYS - 13)
            EXPECT_OK(petal_flush(self->s.db, &error));
    }
    EXPECT(store_count_files(&self->s, ".sst") == 3);
}

static petal_status flush(scene *self, petal_error *error)
{
    return petal_flush(self->s.db, error);
}

static petal_status compact(scene *self, petal_error *error)
{
    return petal_compact(self->s.db, error);
}

static void check_deletes_after_a_power_cut(scene *self)
{
    store_cut_power(&self->s, DISK_LOSE_ALL);
    store_open(&self->s, ROOMY_OPTIONS());
    store_expect_keys(self->s.db, 0, KEYS - 10, 1, 0);
    store_expect_keys(self->s.db, KEYS - 10, KEYS, 1, 1);
}

START_TEST(a_flush_that_merges_range_tables)
{
    fail_each_step((script){pile_up_range_tables, flush, check_deletes_after_a_power_cut}, 1);
}
END_TEST

START_TEST(a_compaction_that_drops_range_tables)
{
    fail_each_step((script){pile_up_range_tables, compact, check_deletes_after_a_power_cut}, test_stride());
}
END_TEST

TEST_SUITE(recovery_of_a_log_with_a_torn_file_header, recovery_of_a_mapped_log,
           a_whole_record_that_cannot_be_understood_stops_recovery, a_refresh_from_a_mapped_log,
           a_flush_that_merges_range_tables, a_compaction_that_drops_range_tables)
