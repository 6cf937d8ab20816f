/* The thread is held by flushing a decoy store, whose filter policy waits when it is asked for a filter. */
#include "engines/leveldb_hold.h"

#include "folders.h"
#include "plan.h"

#include <leveldb/c.h>
#include <semaphore.h>

#define SMALLEST_MEMTABLE (64 << 10)

static struct {
    char path[PATH_MAX];
    leveldb_t *db;
    leveldb_filterpolicy_t *policy;
    sem_t held, released;
} decoy;

static char *wait_for_release(void *state, const char *const *keys, const size_t *sizes, int count,
                              size_t *filter_size)
{
    (void)state, (void)keys, (void)sizes, (void)count;
    sem_post(&decoy.held);
    sem_wait(&decoy.released);
    sem_post(&decoy.released); /* For the next filter, if there is one. */
    *filter_size = 1;
    return allocate_or_stop(1, 1);
}

static uint8_t always_match(void *state, const char *key, size_t size, const char *filter, size_t filter_size)
{
    (void)state, (void)key, (void)size, (void)filter, (void)filter_size;
    return 1;
}

static const char *policy_name(void *state)
{
    (void)state;
    return "hold";
}

static void free_nothing(void *state)
{
    (void)state;
}

void hold_compactions(const char *path)
{
    sem_init(&decoy.held, 0, 0);
    sem_init(&decoy.released, 0, 0);
    decoy.policy =
        leveldb_filterpolicy_create(NULL, free_nothing, wait_for_release, always_match, policy_name);
    leveldb_options_t *options = leveldb_options_create();
    leveldb_options_set_create_if_missing(options, 1);
    leveldb_options_set_write_buffer_size(options, SMALLEST_MEMTABLE);
    leveldb_options_set_filter_policy(options, decoy.policy);
    char *error = NULL;
    decoy.db = leveldb_open(options, join_path(decoy.path, path, "../decoy"), &error);
    leveldb_options_destroy(options);

    /* The first put fills the memtable, and the second starts its flush. */
    static const char value[2 * SMALLEST_MEMTABLE];
    leveldb_writeoptions_t *write = leveldb_writeoptions_create();
    for (int i = 0; i < 2 && !error; i++)
        leveldb_put(decoy.db, write, "key", 3, value, sizeof value, &error);
    leveldb_writeoptions_destroy(write);
    if (error)
        die("leveldb: %s", error);
    sem_wait(&decoy.held);
}

void release_compactions(void)
{
    sem_post(&decoy.released);
    leveldb_close(decoy.db);
    leveldb_filterpolicy_destroy(decoy.policy);
    sem_destroy(&decoy.held);
    sem_destroy(&decoy.released);
    remove_folder(decoy.path);
}
