/* An update goes ahead exactly when the store has every write of the backup. */
#include "db/directory/folder.h"
#include "support/allocator.h"
#include "unit/repair/sample.h"

#include <errno.h>

#define COPY "copy"
#define OPTIONS PETAL_OPTIONS(.create = true, .no_threads = true, .memtable_size = 2048, .block_size = 128)

static petal_status update_from(const store *s, const char *path, const petal_options *options,
                                petal_error *error)
{
    petal_db *db = store_open_at(s, path, options);
    const petal_status status = petal_backup_update(db, COPY, NULL, error);
    EXPECT(petal_close(db, NULL) == PETAL_OK);
    return status;
}

static void write_in_new_open(store *s, size_t key)
{
    store_open(s, OPTIONS);
    store_put_keys(s->db, key, key + 1, 1, 1);
    store_close(s);
}

/* ---- Random histories ----
 *
 * A few folders are written to, backed up and copied over one another. The writes form a tree, and each one
 * overwrites the same key, so the data keeps no trace of a fork. */

#define FOLDERS 4
#define STEPS 150
#define MOST_FILES 64

static const char *const names[FOLDERS] = {"a", "b", "c", "d"};

typedef struct folder {
    petal_db *db;         /* NULL unless it is open for writing. */
    size_t head, durable; /* Its last write, and the last that no crash may take. */
} folder;

typedef struct world {
    store s; /* Only its disk. */
    uint64_t random;
    folder folders[FOLDERS];
    size_t parents[STEPS + 1], writes;
    disk *crashed; /* As it was in the middle of an update. */
    size_t calls_to_crash;
} world;

static bool leads_to(const world *w, size_t earlier, size_t later)
{
    while (later > earlier)
        later = w->parents[later];
    return later == earlier;
}

static size_t read_head(const world *w, size_t index)
{
    petal_db *db = open_at(&w->s, names[index]);
    petal_buffer value = {0};
    const petal_status status = petal_get(db, NULL, petal_str("head"), &value, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
    const size_t head = status == PETAL_OK ? strtoul(value.data, NULL, 10) : 0;
    petal_buffer_free(&value);
    EXPECT_OK(petal_close(db, &error));
    return head;
}

static petal_db *writer(world *w, size_t index)
{
    folder *f = &w->folders[index];
    if (!f->db)
        f->db = store_open_at(&w->s, names[index], OPTIONS);
    return f->db;
}

static void close_folder(world *w, size_t index)
{
    EXPECT_OK(petal_close(w->folders[index].db, &error));
    w->folders[index].db = NULL;
}

static void write_to(world *w, size_t index)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%zu", ++w->writes);
    store_put(writer(w, index), "head", text);
    w->parents[w->writes] = w->folders[index].head;
    w->folders[index].head = w->writes;
}

static void empty_folder(world *w, size_t index)
{
    disk_path paths[MOST_FILES];
    close_folder(w, index);
    pt_folder settled; /* Or a power cut could make the store's last changes to the new files. */
    EXPECT_OK(pt_store_open_folder(&settled, disk_vfs(w->s.disk), names[index], false, &error));
    EXPECT_OK(pt_folder_sync(&settled, &error));
    pt_folder_close(&settled);
    const size_t count = disk_list(w->s.disk, names[index], "", paths, MOST_FILES);
    EXPECT(count <= MOST_FILES);
    for (size_t i = 0; i < count; i++)
        disk_remove(w->s.disk, paths[i].text);
}

/* As `cp` would, or a snapshot of the file system, and even while the source is open. */
static void copy_files(world *w, size_t from, size_t to)
{
    disk_path paths[MOST_FILES];
    const size_t count = disk_list(w->s.disk, names[from], "", paths, MOST_FILES);
    EXPECT(count <= MOST_FILES);
    for (size_t i = 0; i < count; i++) {
        disk_path copy = paths[i];
        copy.text[0] = names[to][0];
        disk_put(w->s.disk, copy.text, disk_get(w->s.disk, paths[i].text));
    }
}

static void restore(world *w, size_t from, size_t to)
{
    const size_t way = test_below(&w->random, 3);
    empty_folder(w, to);
    if (way == 0) {
        copy_files(w, from, to);
    } else {
        petal_db *source = open_at(&w->s, names[from]);
        EXPECT_OK((way == 1 ? petal_backup : petal_clone)(source, names[to], &error));
        EXPECT_OK(petal_close(source, &error));
        w->folders[from].durable = w->folders[from].head;
    }
    w->folders[to].head = w->folders[to].durable = w->folders[from].head;
}

static disk *any_crash(world *w)
{
    return test_below(&w->random, 3) ? disk_after_power_cut(w->s.disk, test_below(&w->random, 4) * w->random)
                                     : disk_after_kill(w->s.disk);
}

static void go_on_from(world *w, disk *crashed)
{
    for (size_t i = 0; i < FOLDERS; i++)
        close_folder(w, i);
    disk_free(w->s.disk);
    w->s.disk = crashed;
    for (size_t i = 0; i < FOLDERS; i++) {
        folder *f = &w->folders[i];
        const size_t head = read_head(w, i);
        EXPECT(leads_to(w, f->durable, head) && leads_to(w, head, f->head));
        f->head = head;
    }
}

static int count_down(void *context, disk_call call, const char *name)
{
    world *w = context;
    (void)name;
    if ((call & DISK_CHANGES) && w->calls_to_crash-- == 0)
        w->crashed = any_crash(w);
    return 0;
}

/* Returns whether it went ahead. */
static bool update(world *w, size_t from, size_t to)
{
    folder *source = &w->folders[from];
    folder *target = &w->folders[to];
    const bool is_safe = leads_to(w, target->head, source->head);
    close_folder(w, to);
    petal_db *db = test_below(&w->random, 2) ? writer(w, from) : open_at(&w->s, names[from]);
    const uint64_t before = disk_fingerprint(w->s.disk);
    w->calls_to_crash = test_below(&w->random, 80);
    disk_watch(w->s.disk, is_safe ? count_down : NULL, w);
    EXPECT_STATUS(is_safe ? PETAL_OK : PETAL_EXISTS, petal_backup_update(db, names[to], NULL, &error));
    disk_watch(w->s.disk, NULL, NULL);
    EXPECT(is_safe || disk_fingerprint(w->s.disk) == before);
    if (db != source->db)
        EXPECT_OK(petal_close(db, &error));
    if (!is_safe)
        return false;

    const size_t old_head = target->head;
    target->head = source->head;
    EXPECT(read_head(w, to) == target->head);
    if (w->crashed) {
        go_on_from(w, w->crashed);
        w->crashed = NULL;
        EXPECT(target->head <= old_head || leads_to(w, target->head, source->head));
    } else {
        source->durable = target->durable = source->head;
    }
    return true;
}

START_TEST(an_update_is_refused_exactly_when_it_would_lose_a_write)
{
    size_t outcomes[2] = {0};
    FOR_EACH_SEED(seed, 60)
    {
        world w = {.s.disk = disk_new(seed), .random = pt_mix(seed)};
        for (size_t i = 1; i < FOLDERS; i++)
            EXPECT_OK(petal_backup(writer(&w, 0), names[i], &error));
        for (size_t step = 0; step < STEPS; step++) {
            test_context("step %zu", step);
            const size_t one = test_below(&w.random, 2) ? 0 : test_below(&w.random, FOLDERS);
            const size_t other = (one + 1 + test_below(&w.random, FOLDERS - 1)) % FOLDERS;
            const size_t kind = test_below(&w.random, 20);
            if (kind < 7)
                write_to(&w, one);
            else if (kind < 13)
                outcomes[update(&w, one, other)]++;
            else if (kind < 15)
                restore(&w, one, other);
            else if (kind < 17)
                close_folder(&w, one);
            else if (kind < 18)
                EXPECT_OK(petal_compact(writer(&w, one), &error));
            else
                go_on_from(&w, any_crash(&w));
        }
        for (size_t i = 0; i < FOLDERS; i++) {
            close_folder(&w, i);
            EXPECT_OK(pt_verify(disk_vfs(w.s.disk), names[i], NULL, NULL, &error));
        }
        store_free(&w.s);
    }
    EXPECT(outcomes[false] > 0 && outcomes[true] > 0);
}
END_TEST

/* ---- How far back it reaches ---- */

START_TEST(ten_thousand_opens_between_two_updates_are_no_fork)
{
    store s = {disk_new(1), NULL};
    write_in_new_open(&s, 0);
    EXPECT_OK(update_from(&s, STORE_PATH, READ_ONLY, &error));
    for (uint64_t opens = 10000 / test_stride(); opens > 0; opens--)
        write_in_new_open(&s, opens % 7);
    EXPECT_OK(update_from(&s, STORE_PATH, READ_ONLY, &error));
    store_free(&s);
}
END_TEST

START_TEST(the_ring_goes_round_and_its_file_stops_growing)
{
    enum { OPENS = 8 };
    store s = store_new(OPTIONS);
    const pt_folder *own = &s.db->state.folder;
    pt_lineage records[OPENS] = {{.id = 1, .depth = PT_LINEAGE_SLOTS - OPENS / 2}};
    for (size_t i = 1; i < OPENS; i++) {
        records[i] = records[i - 1];
        EXPECT_OK(pt_lineage_extend(own, &records[i], 10 * i, &error));
        EXPECT_OK(pt_lineage_keep_room(own, records[i], &error));
    }
    pt_buffer slots = {0};
    EXPECT_OK(pt_lineage_read(own, records[OPENS - 1], &slots, &error));
    for (uint64_t write = 1; write <= 10 * OPENS; write++)
        EXPECT(pt_lineage_find(records[OPENS - 1], pt_buffer_slice(&slots), write).id ==
               records[(write - 1) / 10].id);
    EXPECT(disk_get(s.disk, STORE_PATH "/" PT_LINEAGE_NAME).size == 24 * PT_LINEAGE_SLOTS);
    pt_buffer_deinit(&slots);
    store_free(&s);
}
END_TEST

START_TEST(damage_to_the_lineage_can_refuse_an_update_but_never_allow_a_wrong_one)
{
    const char *path = STORE_PATH "/" PT_LINEAGE_NAME;
    for (int has_forked = 0; has_forked < 2; has_forked++) {
        store whole = {disk_new(1), NULL};
        write_in_new_open(&whole, 0);
        EXPECT_OK(update_from(&whole, STORE_PATH, READ_ONLY, &error));
        petal_db *copy = store_open_at(&whole, COPY, OPTIONS);
        store_put_keys(copy, 0, (size_t)has_forked, 1, 2);
        EXPECT_OK(petal_close(copy, &error));
        for (size_t key = 1; key < 4; key++)
            write_in_new_open(&whole, key);

        for (size_t offset = 0; offset <= 3 * 24; offset++) {
            store s = copy_of(&whole);
            if (offset < 3 * 24)
                disk_flip(s.disk, path, offset, 1);
            else
                disk_remove(s.disk, path);
            petal_error refusal;
            EXPECT(update_from(&s, STORE_PATH, OPTIONS, &refusal) == PETAL_EXISTS);
            EXPECT(has_forked || strstr(refusal.message, PT_LINEAGE_NAME));
            store_open(&s, OPTIONS);
            store_expect_keys(s.db, 0, 4, 1, 1);
            EXPECT_OK(petal_backup(s.db, "new", &error));
            store_put(s.db, "later", "v");
            EXPECT_OK(petal_backup_update(s.db, "new", NULL, &error));
            store_free(&s);
        }
        store_free(&whole);
    }
}
END_TEST

/* ---- The first backup into a folder ---- */

#define KEYS 200

static store store_to_back_up(void)
{
    store s = {disk_new(1), NULL};
    write_in_new_open(&s, 0);
    store_open(&s, OPTIONS);
    store_put_keys(s.db, 0, KEYS, 1, 1);
    EXPECT_OK(petal_write(s.db, PETAL_WRITE(.sync = true), NULL, &error));
    return s;
}

/* Takes the disk. */
static void expect_next_backup_to_work(disk *left)
{
    store s = {left, NULL};
    store_open(&s, READ_ONLY);
    if (disk_exists(left, COPY "/" PT_MANIFEST_NAME))
        EXPECT_OK(petal_backup_update(s.db, COPY, NULL, &error));
    else
        EXPECT_OK(petal_backup(s.db, COPY, &error));
    EXPECT_OK(pt_verify(disk_vfs(left), COPY, NULL, NULL, &error));
    petal_db *copy = open_at(&s, COPY);
    store_expect_keys(copy, 0, KEYS, 1, 1);
    EXPECT(disk_list(left, COPY, ".sst", NULL, 0) == store_stats(copy).tables);
    EXPECT_OK(petal_close(copy, &error));
    store_free(&s);
}

static int crash_first_backup(void *d, disk_call call, const char *name)
{
    if (call & DISK_CHANGES) {
        test_context("before the %s of %s", disk_call_name(call), name);
        expect_next_backup_to_work(disk_after_kill(d));
        for (uint64_t cut = 0; cut < test_rounds(6); cut++)
            expect_next_backup_to_work(disk_after_power_cut(d, cut * disk_count(d).calls));
    }
    return 0;
}

START_TEST(a_first_backup_that_crashed_does_not_stop_the_next)
{
    for (int is_clone = 0; is_clone < 2; is_clone++) {
        store s = store_to_back_up();
        disk_watch(s.disk, crash_first_backup, s.disk);
        EXPECT_OK((is_clone ? petal_clone : petal_backup)(s.db, COPY, &error));
        disk_watch(s.disk, NULL, NULL);
        store_free(&s);
    }
}
END_TEST

START_TEST(a_first_backup_that_failed_does_not_stop_the_next)
{
    const disk_fault faults[] = {
        {.persist = true}, {.error = EIO, .lands = true}, {.error = EIO, .persist = true}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        disk_fault fault = faults[i];
        for (bool reached = true; reached; fault.skip += test_stride()) {
            test_context("fault %zu after %d", i, (int)fault.skip);
            store s = store_to_back_up();
            disk_fail(s.disk, fault);
            allocator_fail_at(fault.error ? 0 : fault.skip + 1, true);
            const petal_status status = (i % 2 ? petal_clone : petal_backup)(s.db, COPY, NULL);
            reached = allocator_failures() || disk_failures(s.disk);
            allocator_fail_at(0, false);
            disk_fail(s.disk, (disk_fault){0});
            EXPECT(status == PETAL_OK || status == (fault.error ? PETAL_IO : PETAL_NO_MEMORY));
            expect_next_backup_to_work(disk_after_kill(s.disk));
            store_free(&s);
        }
        EXPECT(fault.skip > 20 && allocator_live_bytes() == 0);
    }
}
END_TEST

START_TEST(a_backup_that_lost_its_manifest_is_left_alone)
{
    store s = store_to_back_up();
    EXPECT_OK(petal_backup(s.db, COPY, &error));
    store_cut_power(&s, DISK_LOSE_ALL);
    disk_remove(s.disk, COPY "/" PT_MANIFEST_NAME);
    const uint64_t before = disk_fingerprint(s.disk);
    EXPECT_STATUS(PETAL_EXISTS, update_from(&s, STORE_PATH, READ_ONLY, &error));
    EXPECT(disk_fingerprint(s.disk) == before);
    store_free(&s);
}
END_TEST

TEST_SUITE(an_update_is_refused_exactly_when_it_would_lose_a_write,
           ten_thousand_opens_between_two_updates_are_no_fork, the_ring_goes_round_and_its_file_stops_growing,
           damage_to_the_lineage_can_refuse_an_update_but_never_allow_a_wrong_one,
           a_first_backup_that_crashed_does_not_stop_the_next,
           a_first_backup_that_failed_does_not_stop_the_next, a_backup_that_lost_its_manifest_is_left_alone)
