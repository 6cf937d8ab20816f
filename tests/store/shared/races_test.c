/* One handle acts in the middle of another's call. */
#include "db/db.h"
#include "os/clock.h"
#include "store/shared/pair.h"

#include <errno.h>
#include <pthread.h>

#define BY_HAND PETAL_OPTIONS(.create = true, .shared = true, .no_threads = true, .manual_compaction = true)

/* Runs `act` once, before the first such call. */
typedef struct intrusion {
    pair *pair;
    unsigned calls;
    const char *suffix;
    void (*act)(pair *p);
} intrusion;

static int intrude(void *context, disk_call call, const char *name)
{
    intrusion *self = context;
    void (*const act)(pair *) = self->act;
    if (act && (call & self->calls) && disk_name_ends_in(name, self->suffix)) {
        self->act = NULL;
        act(self->pair);
    }
    return 0;
}

/* ---- On a full disk, a table is dropped for a delete that is only in the WAL ---- */

/* The newer table holds nothing but the key, so that one is dropped, and the older is not. */
static pair with_two_versions(void)
{
    const pair p = pair_new(BY_HAND);
    store_put(p.a, "a", "old");
    store_put_keys(p.a, 0, 200, 1, 1);
    EXPECT_OK(petal_flush(p.a, &error));
    store_put(p.a, "a", "new");
    EXPECT_OK(petal_flush(p.a, &error));
    store_expect(p.b, "a", "new");
    return p;
}

static void delete_the_key(petal_db *db)
{
    EXPECT_OK(petal_delete_range(db, NULL, petal_str("a"), petal_str("b"), &error));
}

static void reclaim(pair *p)
{
    disk_fail(p->store.disk, (disk_fault){.error = ENOSPC, .calls = DISK_APPEND, .persist = true});
    EXPECT_STATUS(PETAL_NO_SPACE, petal_put(p->a, NULL, petal_str("z"), petal_str("z"), &error));
    (void)petal_flush(p->a, NULL);
    disk_fail(p->store.disk, (disk_fault){0});
}

static void delete_and_reclaim(pair *p)
{
    delete_the_key(p->a);
    const uint64_t tables = store_stats(p->a).tables;
    reclaim(p);
    EXPECT(store_stats(p->a).tables < tables);
}

static void rotate_delete_and_reclaim(pair *p)
{
    store_put(p->a, "y", "y");
    disk_fail(p->store.disk, (disk_fault){.error = EIO, .suffix = ".sst", .persist = true});
    EXPECT_STATUS(PETAL_IO, petal_flush(p->a, &error));
    disk_fail(p->store.disk, (disk_fault){0});
    delete_and_reclaim(p);
}

START_TEST(a_handle_never_sees_such_a_manifest_without_that_delete)
{
    for (int rotates = 0; rotates < 2; rotates++) {
        pair p = with_two_versions();
        store_put(p.a, "x", "x");
        EXPECT_OK(petal_flush(p.a, &error));
        intrusion race = {&p, DISK_OPEN, "MANIFEST",
                          rotates ? rotate_delete_and_reclaim : delete_and_reclaim};
        disk_watch(p.store.disk, intrude, &race);
        store_expect(p.b, "a", NULL);
        EXPECT(!race.act);
        EXPECT_OK(petal_flush(p.b, &error));
        store_expect(p.a, "y", rotates ? "y" : NULL);
        store_expect(p.a, "a", NULL);
        pair_free(&p);
    }
}
END_TEST

static void expect_the_key_gone(pair *p)
{
    store_expect(p->b, "a", NULL);
}

START_TEST(a_dead_leaders_write_is_shown_to_all_before_anything_rests_on_it)
{
    pair p = with_two_versions();
    petal_db *dying = store_open_at(&p.store, STORE_PATH, BY_HAND);
    store_put(dying, "x", "x");
    pt_shared_page *page = p.a->state.sharing->page;
    const uint64_t sequence = page->common.sequence;
    delete_the_key(dying);
    page->common.sequence = sequence;
    page->locks[PT_COMMIT_LOCK].holder = 1;
    store_expect(p.b, "a", "new");

    intrusion look = {&p, DISK_CREATE, ".sst", expect_the_key_gone};
    disk_watch(p.store.disk, intrude, &look);
    reclaim(&p);
    EXPECT(!look.act);
    EXPECT_OK(petal_close(dying, &error));
    pair_free(&p);
}
END_TEST

/* ---- Others ---- */

#define RETIRED_WAL "000000.wal"

static void delete_retired_wal(pair *p)
{
    disk_remove(p->store.disk, STORE_PATH "/" RETIRED_WAL);
}

/* Recovery from a dead leader lists the WALs, and then sizes them. */
START_TEST(a_wal_that_is_deleted_once_it_has_been_listed_leaves_no_error)
{
    pair p = pair_new(BY_HAND);
    store_put(p.a, "a", "1");
    disk_put(p.store.disk, STORE_PATH "/" RETIRED_WAL, petal_str("x"));
    p.a->state.sharing->page->locks[PT_COMMIT_LOCK].holder = 1;
    intrusion race = {&p, DISK_SIZE, RETIRED_WAL, delete_retired_wal};
    disk_watch(p.store.disk, intrude, &race);
    EXPECT_OK(petal_put(p.a, NULL, petal_str("b"), petal_str("2"), &error));
    EXPECT(!race.act);
    store_expect(p.b, "a", "1");
    pair_free(&p);
}
END_TEST

static void expect_nobody_to_join(pair *p)
{
    const pt_vfs *vfs = disk_vfs(p->store.disk);
    int file = -1;
    EXPECT(vfs->open(vfs, PT_CURRENT_FOLDER, STORE_PATH "/SHARED", PT_OPEN_READ, &file) == 0);
    EXPECT(vfs->lock_byte(vfs, file, PT_MEMBER_BYTE, PT_BYTE_TEST) == 0 && vfs->close(vfs, file) == 0);
}

/* A killed process loses its locks one by one, so the commit lock alone does not keep others from its page.
 */
START_TEST(the_first_handle_shows_itself_only_once_it_has_recovered_the_store)
{
    pair p = {.store = store_new(BY_HAND)};
    store_put(p.store.db, "k", "v");
    store_kill(&p.store);
    intrusion look = {&p, DISK_READ, ".wal", expect_nobody_to_join};
    disk_watch(p.store.disk, intrude, &look);
    store_open(&p.store, BY_HAND);
    EXPECT(!look.act);
    pair_free(&p);
}
END_TEST

static void put_through_the_other(pair *p)
{
    store_put(p->b, "other", "v");
}

START_TEST(a_handle_without_threads_flushes_outside_the_commit_lock)
{
    pair p = pair_new(SHARED_OPTIONS(.lock_timeout_ms = 1));
    intrusion write = {&p, DISK_CREATE, ".sst", put_through_the_other};
    disk_watch(p.store.disk, intrude, &write);
    store_put_keys(p.a, 0, 100, 1, 1);
    EXPECT(!write.act);
    store_expect(p.a, "other", "v");
    pair_free(&p);
}
END_TEST

typedef struct counting {
    petal_db *db;
    _Atomic bool is_done;
} counting;

static void *count_up(void *argument)
{
    counting *self = argument;
    for (uint64_t i = test_rounds(200000); i > 0; i--)
        EXPECT_OK(petal_add(self->db, NULL, petal_str("n"), 1, NULL, &error));
    self->is_done = true;
    return NULL;
}

START_TEST(what_one_handle_has_shown_no_other_lacks_afterwards)
{
    pair p = pair_new(PETAL_OPTIONS(.create = true, .shared = true, .memtable_size = 1 << 20));
    counting writer = {p.a, false};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, count_up, &writer) == 0);
    petal_buffer value = {0};
    for (uint64_t turn = 0, last = 0; !writer.is_done; turn++) {
        const petal_status status = petal_get(turn % 2 ? p.a : p.b, NULL, petal_str("n"), &value, NULL);
        EXPECT(status == PETAL_OK || status == PETAL_NOT_FOUND);
        const uint64_t now = status == PETAL_OK ? strtoull(value.data, NULL, 10) : 0;
        EXPECT(now >= last);
        last = now;
    }
    EXPECT(pthread_join(thread, NULL) == 0);
    petal_buffer_free(&value);
    pair_free(&p);
}
END_TEST

/* As if a process had been killed just now, as the longest waiter for every lock. */
static void leave_dead_waiter(const pair *p)
{
    for (pt_shared_lock lock = 0; lock < PT_SHARED_LOCKS; lock++) {
        pt_lock_hints *hints = &p->a->state.sharing->page->locks[lock];
        hints->waiter_seen_at = pt_stopwatch();
        hints->waiting_since = 1;
    }
}

START_TEST(a_dead_waiter_makes_no_call_busy_however_short_the_timeout)
{
    const petal_options *options = SHARED_OPTIONS(.lock_timeout_ms = 1);
    pair p = pair_new(options);
    leave_dead_waiter(&p);
    store_put(p.a, "k", "v");
    leave_dead_waiter(&p);
    EXPECT_OK(petal_flush(p.b, &error));
    leave_dead_waiter(&p);
    EXPECT_OK(petal_compact(p.a, &error));
    leave_dead_waiter(&p);
    EXPECT_OK(petal_close(p.b, &error));
    leave_dead_waiter(&p);
    p.b = store_open_at(&p.store, STORE_PATH, options);
    store_expect(p.b, "k", "v");
    pair_free(&p);
}
END_TEST

TEST_SUITE(a_dead_waiter_makes_no_call_busy_however_short_the_timeout,
           a_handle_never_sees_such_a_manifest_without_that_delete,
           a_dead_leaders_write_is_shown_to_all_before_anything_rests_on_it,
           a_wal_that_is_deleted_once_it_has_been_listed_leaves_no_error,
           the_first_handle_shows_itself_only_once_it_has_recovered_the_store,
           a_handle_without_threads_flushes_outside_the_commit_lock,
           what_one_handle_has_shown_no_other_lacks_afterwards)
