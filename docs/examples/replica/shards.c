/* More keys than one disk holds. They are hashed over two logs, and each machine is a replica of one. A
 * machine answers for its own share, and can still write to the other's log. Here one process plays both
 * machines.
 *
 * usage: shards SERVERS PATH        SERVERS is a URL without a log's name, as in nats://127.0.0.1:4222.
 * The stores are made at PATH-0 and PATH-1. */
#include "example.h"

#include <petal/replica.h>

enum { LOGS = 2, USERS = 10000, BATCH_BYTES = 16 << 10 };

static petal_slice key_of(unsigned user, char text[32])
{
    snprintf(text, 32, "user:%u", user);
    return petal_str(text);
}

/* A batch goes to one log, so there is one for each. */
static void write_users(petal_log *logs[LOGS])
{
    petal_batch *batches[LOGS];
    for (unsigned i = 0; i < LOGS; i++)
        MUST(petal_batch_new(&batches[i], &error));
    for (unsigned user = 0; user < USERS; user++) {
        char text[32];
        const petal_slice key = key_of(user, text);
        const uint32_t shard = petal_replica_shard(key, LOGS);
        MUST(petal_batch_put(batches[shard], NULL, key, petal_str("active"), &error));
        if (petal_batch_size(batches[shard]) >= BATCH_BYTES) {
            MUST(petal_log_append(logs[shard], NULL, batches[shard], &error));
            petal_batch_clear(batches[shard]);
        }
    }
    for (unsigned i = 0; i < LOGS; i++) {
        MUST(petal_log_append(logs[i], NULL, batches[i], &error));
        MUST(petal_log_flush(logs[i], &error));
        petal_batch_free(batches[i]);
    }
}

/* Whether the machine has exactly the users that hash to it, and they are about half. */
static bool has_its_share(petal_replica *machine, unsigned shard)
{
    unsigned held = 0;
    unsigned misplaced = 0;
    MUST(petal_replica_catch_up(machine, &error));
    for (unsigned user = 0; user < USERS; user++) {
        char text[32];
        const petal_slice key = key_of(user, text);
        const bool is_here = is_stored(petal_replica_db(machine), key, NULL);
        held += is_here;
        misplaced += is_here != (petal_replica_shard(key, LOGS) == shard);
    }
    printf("Machine %u holds %u of the %d users.\n", shard, held, USERS);
    return misplaced == 0 && held > USERS * 45 / 100 && held < USERS * 55 / 100;
}

int main(int count, char **words)
{
    if (count != 3) {
        fprintf(stderr, "usage: %s SERVERS PATH\n", words[0]);
        return EXIT_FAILURE;
    }
    petal_log *logs[LOGS];
    petal_replica *machines[LOGS];
    for (unsigned i = 0; i < LOGS; i++) {
        char url[512];
        char path[512];
        snprintf(url, sizeof url, "%s/users-%u", words[1], i);
        snprintf(path, sizeof path, "%s-%u", words[2], i);
        MUST(petal_log_create(url, NULL, &error));
        MUST(petal_log_open(url, NULL, &logs[i], &error));
        MUST(petal_replica_open(path, url, NULL, &machines[i], &error));
    }
    write_users(logs);
    bool is_right = true;
    for (unsigned i = 0; i < LOGS; i++) {
        is_right &= has_its_share(machines[i], i);
        MUST(petal_log_close(logs[i], &error));
        MUST(petal_replica_close(machines[i], &error));
    }
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
