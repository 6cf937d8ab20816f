/* Checkpoints, trimming, seeding and restoring, also when the process dies at any step. */
#include "replica/chunks.h"
#include "replica/fixture.h"
#include "replica/replica.h"
#include "replica/restore.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECKPOINTS LOG_NAME "_checkpoints"
#define SMALL_MESSAGES "max_payload: 16384"
#define SMALL_TABLES PETAL_REPLICA(.store = PETAL_OPTIONS(.memtable_size = 64 << 10))

static jsStreamState stream_state(const char *stream)
{
    jsStreamInfo *info = stream_info(stream);
    const jsStreamState state = info->State;
    jsStreamInfo_Destroy(info);
    return state;
}

static void expect_no_subfolders(const char *path)
{
    DIR *listing = opendir(path);
    EXPECT(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
            FAIL("%s was left in %s", entry->d_name, path);
    closedir(listing);
}

/* Opens the store at `path`, and closes it again. */
static void expect_catches_up_with(const char *path, petal_replica *model, size_t keys)
{
    petal_replica *replica = open_replica(path, NULL);
    EXPECT_OK(petal_replica_catch_up(model, &error));
    EXPECT(expect_equal_contents(petal_replica_db(replica), petal_replica_db(model)) == keys);
    EXPECT_OK(petal_replica_close(replica, &error));
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
    expect_no_subfolders(path);
}

/* The log gets keys up to `end`, and is trimmed behind a checkpoint of the model, which lives in "model". */
static void advance_checkpoint(petal_replica *model, size_t first, size_t end)
{
    fill_log(first, end);
    EXPECT_OK(petal_replica_catch_up(model, &error));
    EXPECT_OK(make_checkpoint(test_path("model"), NULL, &error));
}

START_TEST(new_and_stale_replicas_start_from_the_checkpoint)
{
    start_with_log(1, SMALL_MESSAGES);
    const char *stale = test_path("stale");
    petal_replica *model = open_replica(test_path("model"), SMALL_TABLES);
    EXPECT_OK(make_checkpoint(test_path("model"), NULL, &error));
    EXPECT(log_info().checkpoint_bytes == 0);
    advance_checkpoint(model, 0, 50); /* At message 1, where a careless trim would take everything. */
    EXPECT(log_info().checkpoint_index == 1 && stream_state(LOG_NAME).Msgs == 1);
    EXPECT_OK(put_through(model, NULL, "doomed", "x", &error));
    expect_catches_up_with(stale, model, 51);

    EXPECT_OK(put_through(model, PETAL_WRITE(.expires_at = 1000000000), "doomed", "x", &error));
    advance_checkpoint(model, 50, 5000);
    const petal_log_info info = log_info();
    EXPECT(info.checkpoint_index == info.last_index && info.first_index == info.last_index);
    EXPECT(info.checkpoint_bytes > 500000 &&
           stream_state(CHECKPOINTS).Bytes < info.checkpoint_bytes * 11 / 10);
    expect_no_subfolders(test_path("model"));
    EXPECT_FAILURE(PETAL_CONFLICT, "later checkpoint", make_checkpoint(stale, NULL, &error));

    fill_log(5000, 6000);
    expect_catches_up_with(test_path("new"), model, 6000);
    expect_catches_up_with(stale, model, 6000);

    EXPECT_OK(make_checkpoint(stale, PETAL_CHECKPOINT(.keep_messages = 5), &error));
    EXPECT(log_info().first_index == log_info().last_index - 5);
    EXPECT(stream_state(CHECKPOINTS).Bytes <
           log_info().checkpoint_bytes * 11 / 10); /* The last one has gone. */
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_restore_spares_readers_permissions_and_foreign_files)
{
    start_with_log(1, NULL);
    const char *stale = test_path("stale");
    petal_replica *model = open_replica(test_path("model"), NULL);
    EXPECT_OK(put_through(model, NULL, "key", "old", &error));
    expect_catches_up_with(stale, model, 1);
    EXPECT(chmod(test_path("stale/MANIFEST"), 0640) == 0);
    const int foreign = open(test_path("stale/20240102.wal"), O_WRONLY | O_CREAT, 0600);
    EXPECT(write(foreign, "notes", 5) == 5 && close(foreign) == 0);
    petal_db *reader = NULL;
    EXPECT_OK(petal_open(stale, PETAL_OPTIONS(.read_only = true), &reader, &error));

    EXPECT_OK(put_through(model, NULL, "key", "new", &error));
    advance_checkpoint(model, 0, 100);
    expect_catches_up_with(stale, model, 101);
    expect_value(reader, "key", "old");
    EXPECT_STATUS(PETAL_NOT_FOUND, petal_refresh(reader, &error));
    struct stat file_stat;
    EXPECT(stat(test_path("stale/MANIFEST"), &file_stat) == 0 && (file_stat.st_mode & 0777) == 0640);
    EXPECT(stat(test_path("stale/20240102.wal"), &file_stat) == 0);
    EXPECT_OK(petal_close(reader, &error));
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_running_replica_that_falls_behind_the_trim_stops)
{
    start_with_log(1, NULL);
    petal_replica *model = open_replica(test_path("model"), NULL);
    petal_replica *slow = open_replica(test_path("slow"), NULL);
    pthread_mutex_lock(&slow->store_mutex); /* It gets no further than the pull that it has made. */
    advance_checkpoint(model, 0, 100000);
    pthread_mutex_unlock(&slow->store_mutex);
    EXPECT_FAILURE(PETAL_CORRUPT, "open the replica again", petal_replica_catch_up(slow, &error));
    EXPECT_OK(petal_replica_close(slow, &error));
    expect_catches_up_with(test_path("slow"), model, 100000);
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_checkpoint_with_a_chunk_missing_replaces_nothing)
{
    start_with_log(1, SMALL_MESSAGES);
    const char *stale = test_path("stale");
    petal_replica *model = open_replica(test_path("model"), NULL);
    EXPECT_OK(put_through(model, NULL, "key", "old", &error));
    expect_catches_up_with(stale, model, 1);
    advance_checkpoint(model, 0, 1000);
    const uint64_t last_chunk = stream_state(CHECKPOINTS).LastSeq - 1;
    const uint64_t victims[] = {last_chunk, 3, 1};
    for (size_t i = 0; i < 3; i++) {
        petal_replica *replica = NULL;
        EXPECT(js_DeleteMsg(cluster_client(&servers), CHECKPOINTS, victims[i], NULL, NULL) == NATS_OK);
        EXPECT_FAILURE(PETAL_CORRUPT, "damaged or missing",
                       petal_replica_open(stale, log_url(), NULL, &replica, &error));
    }
    petal_db *db = NULL;
    EXPECT_OK(petal_open(stale, PETAL_OPTIONS(.read_only = true), &db, &error));
    expect_value(db, "key", "old");
    EXPECT_OK(petal_close(db, &error));
    expect_no_subfolders(stale);

    EXPECT_OK(make_checkpoint(test_path("model"), NULL, &error));
    expect_catches_up_with(stale, model, 1001);
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_damaged_store_makes_no_checkpoint_and_trims_nothing)
{
    start_with_log(1, NULL);
    const char *path = test_path("a");
    fill_log(0, 1000);
    petal_replica *replica = open_replica(path, NULL);
    EXPECT_OK(petal_flush(petal_replica_db(replica), &error));
    EXPECT_OK(petal_replica_close(replica, &error));
    DIR *listing = opendir(path);
    EXPECT(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const int table =
            strstr(entry->d_name, ".sst") ? openat(dirfd(listing), entry->d_name, O_WRONLY) : -1;
        EXPECT(table < 0 || (pwrite(table, "damage", 6, 5000) == 6 && close(table) == 0));
    }
    closedir(listing);
    EXPECT_FAILURE(PETAL_CORRUPT, ".sst", make_checkpoint(path, NULL, &error));
    EXPECT(log_info().first_index == 1 && log_info().checkpoint_bytes == 0);
    cluster_stop(&servers);
}
END_TEST

static void *try_checkpoint(void *path)
{
    const petal_status status = make_checkpoint(path, NULL, NULL);
    EXPECT(status == PETAL_OK || status == PETAL_CONFLICT);
    return status == PETAL_OK ? path : NULL;
}

START_TEST(checkpoints_that_are_made_at_once_leave_a_whole_one)
{
    start_with_log(1, SMALL_MESSAGES);
    char *paths[] = {strdup(test_path("a")), strdup(test_path("b"))};
    petal_replica *model = open_replica(test_path("model"), NULL);
    fill_log(0, 20000);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        expect_catches_up_with(paths[i], model, 20000);
    for (size_t i = 0; i < 2; i++)
        EXPECT(pthread_create(&threads[i], NULL, try_checkpoint, paths[i]) == 0);
    size_t made = 0;
    for (size_t i = 0; i < 2; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        made += result != NULL;
        free(paths[i]);
    }
    EXPECT(made > 0 && stream_state(CHECKPOINTS).Bytes < log_info().checkpoint_bytes * 11 / 10);
    expect_catches_up_with(test_path("new"), model, 20000);
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

static void make_plain_store(const char *path)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.create = true), &db, &error));
    EXPECT_OK(petal_put(db, NULL, petal_str("seeded"), petal_str("yes"), &error));
    EXPECT_OK(petal_close(db, &error));
}

START_TEST(a_plain_store_seeds_a_new_log_and_no_other)
{
    start_with_log(1, NULL);
    const char *source = test_path("source");
    const char *other = test_path("other");
    make_plain_store(source);
    make_plain_store(other);
    petal_replica *early = open_replica(test_path("early"), NULL);
    petal_db *db = NULL;
    EXPECT_FAILURE(PETAL_INVALID, ".seed", make_checkpoint(source, NULL, &error));
    EXPECT_OK(petal_open(source, NULL, &db, &error));
    EXPECT_STATUS(PETAL_BUSY, make_checkpoint(source, PETAL_CHECKPOINT(.seed = true), &error));
    EXPECT_OK(petal_close(db, &error));

    EXPECT_OK(make_checkpoint(source, PETAL_CHECKPOINT(.seed = true), &error));
    EXPECT_FAILURE(PETAL_CORRUPT, "open the replica again", petal_replica_catch_up(early, &error));
    EXPECT_OK(petal_replica_close(early, &error));
    EXPECT_FAILURE(PETAL_EXISTS, "only a new log",
                   make_checkpoint(other, PETAL_CHECKPOINT(.seed = true), &error));
    EXPECT_OK(petal_open(other, NULL, &db, &error)); /* It is still a plain store. */
    EXPECT_OK(petal_close(db, &error));

    petal_replica *model = open_replica(source, NULL);
    EXPECT_STATUS(PETAL_EXISTS, put_through(model, PETAL_WRITE(.if_absent = true), "seeded", "no", &error));
    fill_log(0, 100);
    expect_catches_up_with(test_path("early"), model, 101);
    expect_catches_up_with(test_path("late"), model, 101);
    EXPECT_OK(make_checkpoint(source, NULL, &error));
    expect_catches_up_with(test_path("later"), model, 101);
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

/* Makes the folder too. */
static void plant(const char *folder, const char *name, const char *text)
{
    char path[600];
    (void)mkdir(test_path(folder), 0700);
    (void)snprintf(path, sizeof path, "%s/%s", test_path(folder), name);
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* -1 if there is no such file. */
static int64_t size_of(const char *path)
{
    struct stat file_stat;
    return stat(test_path(path), &file_stat) == 0 ? file_stat.st_size : -1;
}

START_TEST(a_restore_takes_the_lineage_of_the_checkpoint_and_no_record_of_the_old_store)
{
    start_with_log(1, NULL);
    petal_replica *replica = open_replica(test_path("model"), NULL);
    plant("copy", "MANIFEST", "new");
    for (int has_lineage = 0; has_lineage < 2; has_lineage++) {
        if (has_lineage)
            plant("copy", "LINEAGE", "new");
        plant("store", "LINEAGE", "the old store's");
        plant("store", "SYNCED", "the old store's");
        plant("store", "MANIFEST.spare", "the old store's");
        pt_checkpoint checkpoint = {.id = 1 + (uint64_t)has_lineage};
        const char *whole = test_path("store/restore.whole");
        EXPECT(mkdir(whole, 0700) == 0);
        EXPECT_OK(pt_chunks_send(&replica->connection, test_path("copy"), &checkpoint, &error));
        EXPECT_OK(pt_chunks_receive(&replica->connection, &checkpoint, whole, whole, &error));
        EXPECT_OK(pt_restore_finish(test_path("store"), &error));
        EXPECT(size_of("store/LINEAGE") == (has_lineage ? 3 : -1));
        EXPECT(size_of("store/SYNCED") == -1 && size_of("store/MANIFEST.spare") == -1);
        EXPECT(unlink(test_path("store/MANIFEST")) == 0);
    }
    EXPECT_OK(petal_replica_close(replica, &error));
    cluster_stop(&servers);
}
END_TEST

/* ---- Crashes ---- */

/* Runs tests/replica/crasher.c. False if it got to the end before that step. */
static bool crashes_at(const char *verb, const char *path, size_t step)
{
    char number[24];
    (void)snprintf(number, sizeof number, "%zu", step);
    test_context("%s, crashing at step %zu", verb, step);
    const pid_t child =
        cluster_spawn((const char *[]){REPLICA_CRASHER, verb, log_url(), path, number, NULL}, "/dev/stderr");
    int ended = 0;
    EXPECT(waitpid(child, &ended, 0) == child);
    EXPECT(ended == 0 || (WIFSIGNALED(ended) && WTERMSIG(ended) == SIGKILL));
    return ended != 0;
}

static const char *numbered_path(size_t number)
{
    static char path[600];
    static const char *stem;
    stem = stem ? stem : test_path("store");
    (void)snprintf(path, sizeof path, "%s%zu", stem, number);
    return path;
}

START_TEST(a_restore_survives_a_crash_at_every_step)
{
    start_with_log(1, NULL);
    petal_replica *model = open_replica(test_path("model"), SMALL_TABLES);
    fill_log(0, 1000);
    petal_replica *stale = open_replica(test_path("stale"), SMALL_TABLES);
    petal_db *backup = NULL;
    EXPECT_OK(petal_replica_close(stale, &error));
    EXPECT_OK(petal_open(test_path("stale"), PETAL_OPTIONS(.read_only = true), &backup, &error));
    advance_checkpoint(model, 1000, 1500);
    size_t step = 0;
    for (bool crashed = true; crashed;) {
        const char *path = numbered_path(++step);
        EXPECT_OK(petal_backup(backup, path, &error));
        crashed = crashes_at("open", path, step);
        expect_catches_up_with(path, model, 1500);
    }
    EXPECT(step > 15);
    EXPECT_OK(petal_close(backup, &error));
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_checkpoint_survives_a_crash_at_every_step)
{
    start_with_log(1, NULL);
    const char *path = test_path("model");
    petal_replica *model = open_replica(path, NULL);
    size_t step = 0;
    for (bool crashed = true; crashed; step++) {
        fill_log(step * 100, step * 100 + 100);
        EXPECT_OK(petal_replica_catch_up(model, &error));
        crashed = crashes_at("checkpoint", path, step + 1);
        expect_catches_up_with(numbered_path(step), model, step * 100 + 100);
        EXPECT_OK(make_checkpoint(path, NULL, &error));
        expect_no_subfolders(path);
        EXPECT(stream_state(CHECKPOINTS).Msgs == 3); /* One table, the manifest and the record. */
    }
    EXPECT(step > 5);
    EXPECT_OK(petal_replica_close(model, &error));
    cluster_stop(&servers);
}
END_TEST

START_TEST(a_seeding_that_crashes_at_any_step_can_be_run_again)
{
    start_with_log(1, NULL);
    size_t step = 0;
    for (bool crashed = true; crashed; step++) {
        make_plain_store(numbered_path(2 * step));
        crashed = crashes_at("checkpoint", numbered_path(2 * step), step + 1);
        EXPECT_OK(make_checkpoint(numbered_path(2 * step), PETAL_CHECKPOINT(.seed = true), &error));
        petal_replica *model = open_replica(numbered_path(2 * step), NULL);
        expect_catches_up_with(numbered_path(2 * step + 1), model, 1);
        EXPECT_OK(petal_replica_close(model, &error));
        EXPECT(js_DeleteStream(cluster_client(&servers), LOG_NAME, NULL, NULL) == NATS_OK);
        EXPECT_OK(petal_log_create(log_url(), NULL, &error));
    }
    EXPECT(step > 5);
    cluster_stop(&servers);
}
END_TEST

TEST_SUITE(checkpoints_that_are_made_at_once_leave_a_whole_one,
           new_and_stale_replicas_start_from_the_checkpoint,
           a_restore_spares_readers_permissions_and_foreign_files,
           a_running_replica_that_falls_behind_the_trim_stops,
           a_checkpoint_with_a_chunk_missing_replaces_nothing,
           a_damaged_store_makes_no_checkpoint_and_trims_nothing, a_plain_store_seeds_a_new_log_and_no_other,
           a_restore_takes_the_lineage_of_the_checkpoint_and_no_record_of_the_old_store,
           a_restore_survives_a_crash_at_every_step, a_checkpoint_survives_a_crash_at_every_step,
           a_seeding_that_crashes_at_any_step_can_be_run_again)
