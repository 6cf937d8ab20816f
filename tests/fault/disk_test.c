/* The simulated disk itself: that it answers as the real one does, and is as cruel as it claims. */
#include "base/hash.h"
#include "base/slice.h"
#include "support/disk.h"
#include "support/test.h"

#include <errno.h>

#define HERE PT_CURRENT_FOLDER

static int open_file(const pt_vfs *vfs, int folder, const char *name, pt_open_mode mode)
{
    int file = -1;
    EXPECT(vfs->open(vfs, folder, name, mode, &file) == 0);
    return file;
}

static void append(const pt_vfs *vfs, int file, const char *text)
{
    size_t done = 0;
    EXPECT(vfs->append(vfs, file, text, strlen(text), &done) == 0 && done == strlen(text));
}

static void sync_root(const pt_vfs *vfs)
{
    const int root = open_file(vfs, HERE, ".", PT_OPEN_FOLDER);
    EXPECT(vfs->sync(vfs, root) == 0 && vfs->close(vfs, root) == 0);
}

static bool holds(disk *d, const char *path, const char *text)
{
    return disk_exists(d, path) && pt_slice_equal(disk_get(d, path), pt_slice(text, strlen(text)));
}

static void add_name(void *sum, const char *name)
{
    *(uint64_t *)sum += pt_hash(pt_slice(name, strlen(name)));
}

typedef struct player {
    const pt_vfs *vfs;
    int folder, files[3];
} player;

/* Makes one random call, and returns a digest of all that it gave. */
static uint64_t play(player *p, uint64_t random)
{
    static const char *const names[] = {"a", "b", "sub/a", "sub/../b", "a/b", "none/a"};
    const pt_vfs *vfs = p->vfs;
    const char *name = names[test_below(&random, 6)];
    const char *other = names[test_below(&random, 3)];
    int *file = &p->files[test_below(&random, 3)];
    uint64_t value = 0;
    size_t done = 0;
    int result = 0;
    const size_t call = test_below(&random, 12);
    if (call < 6 && *file < 0)
        result = vfs->open(vfs, p->folder, name, call % 2 ? PT_OPEN_CREATE : PT_OPEN_READ, file);
    else if (call == 0) {
        result = vfs->close(vfs, *file);
        *file = -1;
    } else if (call < 3)
        result = vfs->append(vfs, *file, &random, 1 + random % 8, &done);
    else if (call < 5)
        result = vfs->read(vfs, *file, random % 12, &value, sizeof value, &done);
    else if (call == 5)
        result = vfs->lock(vfs, *file, random % 2 ? PT_LOCK_TRY_EXCLUSIVE : PT_LOCK_RELEASE);
    else if (call == 6)
        result = vfs->size(vfs, p->folder, name, &value);
    else if (call == 7)
        result = vfs->rename(vfs, p->folder, name, p->folder, other);
    else if (call == 8)
        result = vfs->link(vfs, p->folder, name, p->folder, other);
    else if (call == 9)
        result = vfs->remove(vfs, p->folder, name);
    else if (call == 10)
        result = vfs->list(vfs, p->folder, add_name, &value);
    else
        result = (random % 2 ? vfs->make_folder : vfs->remove_folder)(vfs, p->folder, "sub");
    return result ? 1 : pt_mix(value) + done; /* Systems differ in which of two errors they give. */
}

START_TEST(random_calls_give_what_the_real_system_gives)
{
    disk *d = disk_new(1);
    player players[] = {{disk_vfs(d), -1, {-1, -1, -1}}, {pt_vfs_system(), -1, {-1, -1, -1}}};
    players[0].folder = open_file(players[0].vfs, HERE, "/", PT_OPEN_FOLDER);
    players[1].folder = open_file(players[1].vfs, HERE, test_path("."), PT_OPEN_FOLDER);
    for (uint64_t step = 0; step < 5000; step++)
        if (play(&players[0], step) != play(&players[1], step))
            FAIL("call %d differs", (int)step);
    for (player *p = players; p < players + 2; p++) {
        for (size_t i = 0; i < 3; i++)
            EXPECT(p->files[i] < 0 || p->vfs->close(p->vfs, p->files[i]) == 0);
        EXPECT(p->vfs->close(p->vfs, p->folder) == 0);
    }
    disk_free(d);
}
END_TEST

START_TEST(a_power_cut_keeps_synced_bytes_and_harms_the_rest_in_every_way)
{
    static const char all[] = "synced, and then a long tail of bytes that nobody has synced yet";
    const size_t synced = strlen("synced");
    disk *d = disk_new(1);
    const pt_vfs *vfs = disk_vfs(d);
    const int file = open_file(vfs, HERE, "f", PT_OPEN_CREATE);
    append(vfs, file, "synced");
    EXPECT(vfs->sync(vfs, file) == 0);
    sync_root(vfs);
    append(vfs, file, all + synced);

    size_t whole = 0, dropped = 0, torn = 0, zeroed = 0, garbled = 0, holed = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        disk *cut = disk_after_power_cut(d, seed);
        const petal_slice left = disk_get(cut, "f");
        const char *bytes = left.data;
        const size_t same = pt_slice_shared(left, pt_slice(all, strlen(all)));
        EXPECT(same >= synced && left.size <= strlen(all));
        whole += same == strlen(all);
        dropped += left.size == synced;
        torn += same == left.size && same > synced && same < strlen(all);
        zeroed += same < left.size && bytes[same] == 0;
        garbled += same < left.size && bytes[same] != 0;
        holed += same < left.size && left.size == strlen(all) && memcmp(bytes + 56, all + 56, 8) == 0;
        disk_free(cut);
    }
    EXPECT(whole && dropped && torn && zeroed && garbled && holed);
    EXPECT(vfs->close(vfs, file) == 0);
    disk_free(d);
}
END_TEST

START_TEST(unsynced_names_survive_in_any_combination_and_synced_ones_always)
{
    disk *d = disk_new(1);
    const pt_vfs *vfs = disk_vfs(d);
    disk_put(d, "old", petal_str("old"));
    disk_put(d, "new", petal_str("new"));
    disk_put(d, "doomed", petal_str("doomed"));
    EXPECT(vfs->close(vfs, open_file(vfs, HERE, "made", PT_OPEN_CREATE)) == 0);
    EXPECT(vfs->link(vfs, HERE, "old", HERE, "linked") == 0);
    EXPECT(vfs->rename(vfs, HERE, "new", HERE, "old") == 0);
    EXPECT(vfs->remove(vfs, HERE, "doomed") == 0);
    for (int synced = 0; synced < 2; synced++) {
        unsigned outcomes = 0;
        for (uint64_t seed = 0; seed < 500; seed++) {
            disk *cut = disk_after_power_cut(d, seed);
            const bool renamed = holds(cut, "old", "new");
            EXPECT(renamed ? !disk_exists(cut, "new") : holds(cut, "old", "old") && holds(cut, "new", "new"));
            outcomes |= 1U << (disk_exists(cut, "made") + 2 * holds(cut, "linked", "old") + 4 * renamed +
                               8 * !disk_exists(cut, "doomed"));
            disk_free(cut);
        }
        EXPECT(outcomes == (synced ? 0x8000U : 0xffffU));
        sync_root(vfs);
    }
    disk_free(d);
}
END_TEST

START_TEST(a_kill_loses_nothing_and_makes_nothing_durable)
{
    disk *d = disk_new(1);
    const pt_vfs *vfs = disk_vfs(d);
    const int file = open_file(vfs, HERE, "f", PT_OPEN_CREATE);
    append(vfs, file, "bytes");
    EXPECT(vfs->sync(vfs, file) == 0);
    disk *killed = disk_after_kill(d);
    disk *cut = disk_after_power_cut(killed, DISK_LOSE_ALL);
    EXPECT(disk_fingerprint(killed) == disk_fingerprint(d) && holds(killed, "f", "bytes"));
    EXPECT(!disk_exists(cut, "f") && disk_count(cut).used_bytes == 0);
    EXPECT(vfs->close(vfs, file) == 0);
    disk_free(cut);
    disk_free(killed);
    disk_free(d);
}
END_TEST

START_TEST(a_second_sync_does_not_save_what_a_failed_one_lost)
{
    for (int lands = 0; lands < 2; lands++) {
        disk *d = disk_new(1);
        const pt_vfs *vfs = disk_vfs(d);
        const int file = open_file(vfs, HERE, "f", PT_OPEN_CREATE);
        sync_root(vfs);
        append(vfs, file, "one");
        disk_fail(d, (disk_fault){.error = EIO, .calls = DISK_SYNC, .lands = lands});
        EXPECT(vfs->sync(vfs, file) == EIO);
        append(vfs, file, "two");
        EXPECT(vfs->sync(vfs, file) == 0 && vfs->close(vfs, file) == 0);
        disk *cut = disk_after_power_cut(d, DISK_LOSE_ALL);
        EXPECT(holds(d, "f", "onetwo"));
        EXPECT(pt_slice_equal(disk_get(cut, "f"), pt_slice(lands ? "onetwo" : "\0\0\0two", 6)));
        disk_free(cut);
        disk_free(d);
    }
}
END_TEST

START_TEST(faults_limits_and_read_only_media_give_their_errors)
{
    disk *d = disk_new(1);
    const pt_vfs *vfs = disk_vfs(d);
    const int file = open_file(vfs, HERE, "a.wal", PT_OPEN_CREATE);
    size_t done = 0;
    disk_fail(d, (disk_fault){.error = DISK_SHORT, .suffix = ".wal", .skip = 1, .persist = true});
    sync_root(vfs);
    append(vfs, file, "1234");
    EXPECT(vfs->append(vfs, file, "5678", 4, &done) == 0 && done == 2);
    EXPECT(vfs->append(vfs, file, "78", 2, &done) == 0 && done == 1 && disk_failures(d) == 2);
    disk_fail(d, (disk_fault){0});

    disk_set_capacity(d, 9);
    EXPECT(vfs->append(vfs, file, "89ab", 4, &done) == 0 && done == 2);
    EXPECT(vfs->append(vfs, file, "ab", 2, &done) == ENOSPC && holds(d, "a.wal", "123456789"));
    disk_set_read_only(d, true);
    EXPECT(vfs->remove(vfs, HERE, "a.wal") == EROFS);
    disk_set_read_only(d, false);
    EXPECT(vfs->remove(vfs, HERE, "a.wal") == 0 && vfs->make_folder(vfs, HERE, "x") == ENOSPC);
    EXPECT(vfs->close(vfs, file) == 0 && vfs->make_folder(vfs, HERE, "x") == 0);
    disk_free(d);
}
END_TEST

START_TEST(shared_locks_exclude_only_an_exclusive_one)
{
    disk *d = disk_new(1);
    const pt_vfs *vfs = disk_vfs(d);
    int files[3];
    for (size_t i = 0; i < 3; i++)
        files[i] = open_file(vfs, HERE, ".", PT_OPEN_FOLDER);
    for (size_t i = 0; i < 2; i++)
        EXPECT(vfs->lock(vfs, files[i], PT_LOCK_SHARED) == 0);
    for (size_t i = 0; i < 2; i++) {
        EXPECT(vfs->lock(vfs, files[2], PT_LOCK_TRY_EXCLUSIVE) == EWOULDBLOCK);
        EXPECT(vfs->close(vfs, files[i]) == 0);
    }
    EXPECT(vfs->lock(vfs, files[2], PT_LOCK_TRY_EXCLUSIVE) == 0 && vfs->close(vfs, files[2]) == 0);
    disk_free(d);
}
END_TEST

TEST_SUITE(random_calls_give_what_the_real_system_gives,
           a_power_cut_keeps_synced_bytes_and_harms_the_rest_in_every_way,
           unsynced_names_survive_in_any_combination_and_synced_ones_always,
           a_kill_loses_nothing_and_makes_nothing_durable, a_second_sync_does_not_save_what_a_failed_one_lost,
           faults_limits_and_read_only_media_give_their_errors, shared_locks_exclude_only_an_exclusive_one)
