/* A store on a disk with no byte to spare opens, takes deletes, and gives their space back. */
#include "support/allocator.h"
#include "support/gate.h"
#include "support/ticks.h"
#include "support/workload.h"
#include "unit/repair/sample.h"

#include <errno.h>
#include <unistd.h>

#define OPTIONS(...) PETAL_OPTIONS(.create = true, .memtable_size = 8192, .block_size = 256, __VA_ARGS__)
#define EXPIRY (DISK_FIRST_TIME + 60)
#define KEPT 20 /* The first keys, which stay. */

static void fill_disk(disk *d)
{
    disk_set_capacity(d, disk_count(d).used_bytes);
}

/* Puts keys in a scattered order, until the disk is full or it has `most`. */
static void put_keys(const store *s, size_t most)
{
    store_put_keys(s->db, 0, KEPT, 1, 1);
    petal_status status = PETAL_OK;
    for (size_t i = 0; i < most && status == PETAL_OK; i++) {
        const size_t key = KEPT + i * 7919 % most;
        status = petal_put(s->db, PETAL_WRITE(.expires_at = EXPIRY), petal_str(store_key(key).text),
                           petal_str(store_value(key, 1).text), NULL);
    }
    EXPECT(status == PETAL_OK || status == PETAL_NO_SPACE);
}

static petal_status delete_all_but_kept(petal_db *db, petal_error *error)
{
    return petal_delete_from(db, PETAL_WRITE(.sync = true), petal_str(store_key(KEPT).text), error);
}

static void expect_only_kept(petal_db *db)
{
    store_expect_keys(db, 0, KEPT, 1, 1);
    EXPECT(store_count_keys(db) == KEPT);
}

typedef enum removal { BY_RANGE, BY_EXPIRY, BY_DELETES_THEN_RANGE, REMOVALS } removal;
typedef enum restart { STAYS_OPEN, CLOSED, KILLED, RESTARTS } restart;

static void remove_keys(const store *s, removal way)
{
    /* These free no table, and use up all the room that they are given. */
    for (size_t key = KEPT; way == BY_DELETES_THEN_RANGE && key < 8000; key += 13)
        if (petal_delete(s->db, NULL, petal_str(store_key(key).text), NULL) == PETAL_NO_SPACE)
            break;
    if (way == BY_EXPIRY)
        disk_set_time(s->disk, EXPIRY);
    else
        EXPECT_OK(delete_all_but_kept(s->db, &error));
}

static void restart_on_full_disk(store *s, restart way, const petal_options *options)
{
    if (way == STAYS_OPEN)
        return;
    if (way == CLOSED)
        store_close(s);
    else
        store_kill(s);
    fill_disk(s->disk);
    store_open(s, options);
}

START_TEST(a_store_that_filled_its_disk_makes_room_again)
{
    const size_t keys = 8000;
    for (unsigned way = 0; way < test_rounds(4 * REMOVALS * RESTARTS); way++) {
        test_context("way %u", way);
        const petal_options *options = OPTIONS(.no_threads = true, .mapped = way % 4 == 3);
        store s = store_new(options);
        disk_set_capacity(s.disk, 60000 + 997 * (way % 101));
        put_keys(&s, keys);
        EXPECT(store_count_keys(s.db) < keys);
        restart_on_full_disk(&s, way / REMOVALS % RESTARTS, options);
        const uint64_t full = store_data_bytes(&s);
        remove_keys(&s, way % REMOVALS);
        EXPECT_OK(petal_wait_idle(s.db, &error));
        expect_only_kept(s.db);
        EXPECT(store_data_bytes(&s) < full / 3);
        store_put_keys(s.db, 0, 300, 1, 2);
        store_close(&s);
        store_cut_power(&s, way);
        EXPECT_OK(verify(&s, NULL, &error));
        store_free(&s);
    }
}
END_TEST

START_TEST(wherever_the_disk_ends_the_store_is_whole_and_takes_a_delete)
{
    for (uint64_t room = 0; room < 16000; room += 23 * test_stride()) {
        test_context("%d bytes of room", (int)room);
        store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 4096));
        store_put_keys(s.db, 0, 100, 1, 1);
        EXPECT_OK(petal_flush(s.db, &error));
        disk_set_capacity(s.disk, disk_count(s.disk).used_bytes + room);
        for (size_t key = 100;
             petal_put(s.db, NULL, petal_str(store_key(key).text), petal_str(""), NULL) == PETAL_OK;)
            key++;
        fill_disk(s.disk);
        EXPECT_OK(delete_all_but_kept(s.db, &error));
        EXPECT_OK(verify(&s, NULL, &error));
        expect_only_kept(s.db);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_full_queue_is_emptied_by_deleting_its_keys_one_by_one)
{
    static const char value[2000];
    for (restart way = 0; way < RESTARTS; way++) {
        const petal_options *options =
            PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 64 << 10,
                          .compression = PETAL_COMPRESSION_NONE);
        store s = store_new(options);
        disk_set_capacity(s.disk, 2 << 20);
        size_t keys = 0;
        while (petal_put(s.db, NULL, petal_str(store_key(keys).text), pt_slice(value, sizeof value), NULL) ==
               PETAL_OK)
            keys++;
        restart_on_full_disk(&s, way, options);
        store_put_keys(s.db, 0, keys, 1, 0);
        EXPECT_OK(petal_flush(s.db, &error));
        EXPECT_OK(petal_wait_idle(s.db, &error));
        EXPECT(keys > 500 && store_count_keys(s.db) == 0 && disk_count(s.disk).used_bytes < 200000);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_neighbour_that_takes_every_free_byte_cannot_stop_deletes)
{
    for (unsigned way = 0; way < 2 * RESTARTS; way++) {
        test_context("way %u", way);
        store s = store_new(OPTIONS(.no_threads = true));
        put_keys(&s, 4000);
        EXPECT_OK(petal_compact(s.db, &error));
        store_put(s.db, "a", "only in the log");
        fill_disk(s.disk);
        const uint64_t full = store_data_bytes(&s);
        /* In steps, so that the reserve and the spare manifest are each used again. */
        for (size_t end = 3500; end > 0; end -= 500) {
            restart_on_full_disk(&s, way % RESTARTS,
                                 OPTIONS(.no_threads = true, .manual_compaction = way % 2));
            disk_watch(s.disk, disk_keep_full, s.disk);
            EXPECT_OK(petal_delete_from(s.db, NULL, petal_str(store_key(end).text), &error));
            EXPECT_STATUS(PETAL_NO_SPACE, petal_put(s.db, NULL, petal_str("b"), petal_str(""), &error));
            EXPECT(store_count_keys(s.db) == end + 1);
        }
        EXPECT(store_data_bytes(&s) < full / 3);
        store_cut_power(&s, way);
        store_open(&s, OPTIONS(.no_threads = true));
        store_expect(s.db, "a", "only in the log");
        EXPECT(store_count_keys(s.db) == 501);
        store_free(&s);
    }
}
END_TEST

START_TEST(expired_tables_go_though_they_lie_over_a_table_that_stays)
{
    store s = store_new(OPTIONS(.no_threads = true, .manual_compaction = true));
    store_put(s.db, "a", "stays");
    store_put(s.db, "z", "stays");
    put_keys(&s, 1000);
    EXPECT_OK(petal_flush(s.db, &error));
    fill_disk(s.disk);
    disk_set_time(s.disk, EXPIRY);
    store_put(s.db, "later", "v");
    EXPECT(store_count_keys(s.db) == KEPT + 3);
    store_free(&s);
}
END_TEST

START_TEST(with_threads_the_space_comes_back_without_another_call)
{
    store stores[2];
    for (removal way = BY_RANGE; way <= BY_EXPIRY; way++) {
        stores[way] = store_new(OPTIONS());
        disk_set_capacity(stores[way].disk, 60000);
        put_keys(&stores[way], 8000);
        remove_keys(&stores[way], way);
    }
    for (removal way = BY_RANGE; way <= BY_EXPIRY; way++) {
        EXPECT_WITHIN_TICKS(&stores[way], 10, disk_count(stores[way].disk).used_bytes <= 25000);
        expect_only_kept(stores[way].db);
        store_free(&stores[way]);
    }
}
END_TEST

START_TEST(a_snapshot_keeps_its_keys_on_a_full_disk_and_a_follower_sees_the_delete)
{
    store s = store_new(OPTIONS(.no_threads = true));
    put_keys(&s, 2000);
    fill_disk(s.disk);
    petal_snapshot *snapshot = NULL;
    EXPECT_OK(petal_snapshot_new(s.db, &snapshot, &error));
    petal_db *follower = open_at(&s, STORE_PATH);
    EXPECT_OK(delete_all_but_kept(s.db, &error));
    EXPECT_STATUS(PETAL_NO_SPACE, petal_flush(s.db, &error));
    for (size_t key = 0; key < KEPT + 2000; key++)
        EXPECT_OK(
            petal_get(s.db, PETAL_READ(.snapshot = snapshot), petal_str(store_key(key).text), NULL, &error));
    EXPECT_OK(petal_refresh(follower, &error));
    expect_only_kept(follower);
    EXPECT_OK(petal_close(follower, &error));
    petal_snapshot_free(snapshot);
    EXPECT_OK(petal_flush(s.db, &error));
    expect_only_kept(s.db);
    store_free(&s);
}
END_TEST

typedef struct caller {
    petal_db *db;
    size_t key;
    pthread_t thread;
    petal_status status;
} caller;

/* Deletes an odd key, and puts an even one. */
static void *write_key(void *argument)
{
    caller *self = argument;
    const store_text key = store_key(self->key);
    self->status = self->key % 2 ? petal_delete(self->db, NULL, petal_str(key.text), NULL)
                                 : petal_put(self->db, NULL, petal_str(key.text), petal_str("new"), NULL);
    return NULL;
}

START_TEST(a_delete_succeeds_though_it_shares_its_group_with_puts_that_fail)
{
    enum { CALLERS = 6 };
    store s = store_new(OPTIONS(.no_threads = true));
    store_put_keys(s.db, 0, KEPT, 1, 1);
    /* There is room for the first caller's record, and the others queue up behind it. */
    disk_set_capacity(s.disk, disk_count(s.disk).used_bytes + 50);
    gate appends;
    gate_shut(&appends, s.disk, DISK_APPEND, ".wal");
    caller callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = (caller){.db = s.db, .key = i};
        EXPECT(pthread_create(&callers[i].thread, NULL, write_key, &callers[i]) == 0);
        gate_await_writers(&appends, s.db, i + 1);
    }
    gate_open(&appends);
    for (size_t i = 0; i < CALLERS; i++)
        EXPECT(pthread_join(callers[i].thread, NULL) == 0 &&
               callers[i].status == (i % 2 || i == 0 ? PETAL_OK : PETAL_NO_SPACE));
    store_cut_power(&s, DISK_LOSE_ALL);
    store_open(&s, OPTIONS(.no_threads = true));
    store_expect_keys(s.db, 1, CALLERS, 2, 0);
    store_expect_keys(s.db, 2, CALLERS, 2, 1);
    store_free(&s);
}
END_TEST

static int reopen_and_delete(void *context, disk_call call, const char *name)
{
    store *s = context;
    if (call == DISK_READ && disk_name_ends_in(name, ".wal")) {
        disk_watch(s->disk, NULL, NULL);
        restart_on_full_disk(s, CLOSED, OPTIONS(.no_threads = true));
        store_put_keys(s->db, 1, 2, 1, 0);
    }
    return 0;
}

START_TEST(a_follower_s_backup_names_the_open_that_went_on_with_the_reserve)
{
    store s = store_new(OPTIONS(.no_threads = true));
    store_put_keys(s.db, 0, KEPT, 1, 1);
    EXPECT_OK(petal_flush(s.db, &error));
    fill_disk(s.disk);
    store_put_keys(s.db, 0, 1, 1, 0);
    petal_db *follower = open_at(&s, STORE_PATH);
    disk_watch(s.disk, reopen_and_delete, &s); /* Once the refresh has found the manifest unchanged. */
    EXPECT_OK(petal_refresh(follower, &error));
    store_expect_keys(follower, 0, 2, 1, 0);
    disk_set_capacity(s.disk, DISK_UNLIMITED);
    EXPECT_OK(petal_backup(follower, "copy", &error));
    EXPECT_OK(petal_close(follower, &error));
    EXPECT_OK(petal_backup_update(s.db, "copy", NULL, &error));
    store_free(&s);
}
END_TEST

START_TEST(the_space_that_is_kept_back_stays_under_a_mebibyte)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 4 << 20,
                                      .compression = PETAL_COMPRESSION_NONE));
    EXPECT(disk_count(s.disk).used_bytes < 10000);
    static const char value[30000];
    for (size_t key = 0; key < 1500; key++) {
        EXPECT_OK(
            petal_put(s.db, NULL, petal_str(store_key(key).text), pt_slice(value, sizeof value), &error));
        const uint64_t kept_back = disk_count(s.disk).used_bytes - store_data_bytes(&s);
        EXPECT(kept_back < (1 << 20) && kept_back < 10000 + store_data_bytes(&s) / 16);
    }
    store_free(&s);
}
END_TEST

/* ---- Crashes and failures meanwhile ---- */

#define SCENE_KEYS 700

typedef struct scene {
    store s;
    bool is_deleted;      /* The delete has returned. */
    uint64_t room_let_go; /* If a failure has cost the spare manifest, and no neighbour takes its space. */
    uint64_t random;
} scene;

static scene scene_new(void)
{
    scene self = {.s = store_new(OPTIONS(.no_threads = true)), .random = 1};
    put_keys(&self.s, SCENE_KEYS);
    EXPECT_OK(petal_write(self.s.db, PETAL_WRITE(.sync = true), NULL, &error));
    store_kill(&self.s);
    fill_disk(self.s.disk);
    return self;
}

static petal_status play(scene *self, petal_error *error)
{
    if (!self->s.db)
        TRY(store_try_open(&self->s, OPTIONS(.no_threads = true), error));
    TRY(delete_all_but_kept(self->s.db, error));
    self->is_deleted = true;
    return petal_flush(self->s.db, error);
}

/* Takes the disk. It has all of the keys or only those that stay, and though it is full can be freed. */
static void check_crash(const scene *self, disk *left)
{
    scene next = {.s.disk = left};
    fill_disk(left);
    EXPECT_OK(verify(&next.s, NULL, &error));
    store_open(&next.s, OPTIONS(.no_threads = true));
    const size_t count = store_count_keys(next.s.db);
    EXPECT(count == KEPT || (count == KEPT + SCENE_KEYS && !self->is_deleted));
    store_close(&next.s);
    store_free(&next.s);
}

static void check_kill(const scene *self)
{
    scene next = {.s.disk = disk_after_kill(self->s.disk)};
    disk_set_capacity(next.s.disk, disk_count(next.s.disk).used_bytes + self->room_let_go);
    store_open(&next.s, OPTIONS(.no_threads = true));
    if (store_count_keys(next.s.db) > KEPT)
        EXPECT_OK(play(&next, &error));
    expect_only_kept(next.s.db);
    store_free(&next.s);
    check_crash(self, disk_after_kill(self->s.disk));
}

static int crash_scene(void *context, disk_call call, const char *name)
{
    scene *self = context;
    if (call & DISK_CHANGES) {
        test_context("before the %s of %s", disk_call_name(call), name);
        check_kill(self);
        check_crash(self, disk_after_power_cut(self->s.disk, DISK_LOSE_ALL));
        for (uint64_t cut = test_rounds(6); cut > 0; cut--)
            check_crash(self, disk_after_power_cut(self->s.disk, pt_random(&self->random)));
    }
    return 0;
}

START_TEST(a_crash_at_any_point_leaves_the_delete_undone_or_whole)
{
    scene self = scene_new();
    disk_watch(self.s.disk, crash_scene, &self);
    EXPECT_OK(play(&self, &error));
    store_close(&self.s);
    store_free(&self.s);
}
END_TEST

START_TEST(a_failure_at_any_point_leaves_the_delete_undone_or_whole)
{
    const disk_fault faults[] = {{0}, {.persist = true}, {.error = EIO}, {.error = EIO, .lands = true}};
    scene start = scene_new();
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        disk_fault fault = faults[i];
        for (bool reached = true; reached; fault.skip += test_stride()) {
            test_context("fault %zu after %d", i, (int)fault.skip);
            scene self = {.s = copy_of(&start.s)};
            fill_disk(self.s.disk);
            disk_fail(self.s.disk, fault);
            allocator_fail_at(fault.error ? 0 : fault.skip + 1, fault.persist);
            const petal_status status = play(&self, NULL);
            reached = allocator_failures() || disk_failures(self.s.disk);
            allocator_fail_at(0, false);
            disk_fail(self.s.disk, (disk_fault){0});
            EXPECT(status == PETAL_OK || (reached && (status == PETAL_NO_SPACE ||
                                                      status == (fault.error ? PETAL_IO : PETAL_NO_MEMORY))));
            if (fault.error && !disk_exists(self.s.disk, STORE_PATH "/" PT_SPARE_MANIFEST_NAME))
                self.room_let_go = 2 * disk_get(self.s.disk, STORE_PATH "/" PT_MANIFEST_NAME).size;
            check_kill(&self);
            check_crash(&self, disk_after_power_cut(self.s.disk, fault.skip));

            disk_set_capacity(self.s.disk, DISK_UNLIMITED);
            EXPECT_OK(play(&self, &error));
            expect_only_kept(self.s.db);
            store_free(&self.s);
        }
        EXPECT(fault.skip > 50 && allocator_live_bytes() == 0);
    }
    store_free(&start.s);
}
END_TEST

START_TEST(a_delete_does_not_go_to_a_log_that_a_manifest_in_doubt_has_retired)
{
    for (uint64_t skip = 0; skip < 4; skip++) {
        scene self = scene_new();
        store_open(&self.s, OPTIONS(.no_threads = true));
        store_put(self.s.db, "absent", NULL);
        disk_set_capacity(self.s.disk, DISK_UNLIMITED);
        disk_fail(self.s.disk, (disk_fault){.error = EIO, .calls = DISK_SYNC_FOLDER, .skip = skip});
        (void)petal_flush(self.s.db, NULL);
        disk_fail(self.s.disk, (disk_fault){0});
        EXPECT_OK(delete_all_but_kept(self.s.db, &error));
        self.is_deleted = true;
        check_kill(&self);
        store_free(&self.s);
    }
}
END_TEST

/* ---- The model ---- */

static int crash_in_reserve(void *w, disk_call call, const char *name)
{
    return call & (DISK_WRITE | DISK_RENAME | DISK_LINK | DISK_REMOVE) ? workload_crash(w, call, name) : 0;
}

START_TEST(a_disk_that_keeps_filling_up_gives_no_wrong_answer_and_loses_no_write)
{
    const workload_mix mix = {.write = 60,
                              .transaction = 8,
                              .read = 12,
                              .snapshot = 2,
                              .walk = 3,
                              .view = 4,
                              .clock = 3,
                              .background_work = 4,
                              .reopen = 5};
    uint64_t failures = 0;
    FOR_EACH_SEED(seed, 24)
    {
        workload *w = workload_new(
            (workload_plan){.keys = 24, .mix = mix, .threads = seed % 4 == 0, .formats = seed % 3 == 0},
            seed);
        w->tolerated = PETAL_NO_SPACE;
        uint64_t random = seed;
        for (int round = 0; round < 5; round++) {
            disk_set_capacity(w->store.disk, DISK_UNLIMITED);
            workload_watch(w, NULL, NULL);
            workload_run(w, 30);
            workload_watch(w, seed % 8 == 1 ? crash_in_reserve : NULL, w);
            for (int step = 0; step < 40; step++) {
                if (step % 8 == 0 || seed % 2)
                    disk_set_capacity(w->store.disk, disk_count(w->store.disk).used_bytes +
                                                         test_below(&random, 2) * test_below(&random, 600));
                workload_run(w, 1);
            }
        }
        disk_set_capacity(w->store.disk, DISK_UNLIMITED);
        failures += w->failures;
        workload_finish(w);
        workload_free(w);
    }
    EXPECT(failures > 0 && allocator_live_bytes() == 0);
}
END_TEST

TEST_SUITE(a_store_that_filled_its_disk_makes_room_again,
           a_delete_succeeds_though_it_shares_its_group_with_puts_that_fail,
           a_follower_s_backup_names_the_open_that_went_on_with_the_reserve,
           expired_tables_go_though_they_lie_over_a_table_that_stays,
           wherever_the_disk_ends_the_store_is_whole_and_takes_a_delete,
           a_delete_does_not_go_to_a_log_that_a_manifest_in_doubt_has_retired,
           a_full_queue_is_emptied_by_deleting_its_keys_one_by_one,
           a_neighbour_that_takes_every_free_byte_cannot_stop_deletes,
           with_threads_the_space_comes_back_without_another_call,
           a_snapshot_keeps_its_keys_on_a_full_disk_and_a_follower_sees_the_delete,
           the_space_that_is_kept_back_stays_under_a_mebibyte,
           a_crash_at_any_point_leaves_the_delete_undone_or_whole,
           a_failure_at_any_point_leaves_the_delete_undone_or_whole,
           a_disk_that_keeps_filling_up_gives_no_wrong_answer_and_loses_no_write)
