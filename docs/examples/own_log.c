/* Two stores under a log of your own. An array stands in for Kafka or a Raft library: all that Petal needs is
 * that every replica gets the same entries, with the same times, in the same order. Here three machines ask
 * for one lease, and both replicas name the same winners, though one of them stops halfway. */
#include "example.h"

#include <time.h>

enum { ENTRIES = 3, LOG_ID = 1, LEASE_SECONDS = 60 };

typedef struct entry {
    uint64_t time; /* The log's own: a broker's timestamp, or the Raft leader's clock. */
    petal_buffer bytes;
} entry;

/* A writer does not touch its store. It encodes a batch, and appends that to the log. */
static entry ask_for_lease(const char *machine, uint64_t now)
{
    entry request = {.time = now};
    petal_batch *batch = NULL;
    MUST(petal_batch_new(&batch, &error));
    MUST(petal_batch_put(batch, PETAL_WRITE(.if_absent = true, .ttl_ms = LEASE_SECONDS * UINT64_C(1000)),
                         petal_str("lease"), petal_str(machine), &error));
    MUST(petal_batch_encode(batch, &request.bytes, &error));
    petal_batch_free(batch);
    return request;
}

/* Opens a replica, and applies the entries that it lacks, up to index `last`. They are numbered from 1. */
static void follow(const char *path, const entry *entries, uint64_t last, petal_status *outcomes)
{
    petal_db *db = NULL;
    petal_log_position position;
    MUST(petal_open(path, PETAL_OPTIONS(.create = true, .replica = true), &db, &error));
    MUST(petal_get_log_position(db, &position, &error));
    for (uint64_t index = position.index + 1; index <= last; index++) {
        const entry *next = &entries[index - 1];
        petal_batch *batch = NULL;
        petal_error outcome;
        position = (petal_log_position){.log_id = LOG_ID, .index = index, .time = next->time};
        MUST(petal_batch_decode((petal_slice){next->bytes.data, next->bytes.size}, &batch, &error));
        MUST(petal_apply(db, NULL, &position, batch, &outcome, &error));
        petal_batch_free(batch);
        outcomes[index - 1] = outcome.status;
        printf("%s: entry %u: %s\n", path, (unsigned)index, petal_status_name(outcome.status));
    }
    MUST(petal_close(db, &error));
}

int main(int count, char **words)
{
    MUST(petal_close(open_new_store(count, words), &error)); /* A plain store can become a replica. */
    char other[4096];
    snprintf(other, sizeof other, "%s.other", words[1]);

    const uint64_t now = (uint64_t)time(NULL);
    entry entries[ENTRIES] = {ask_for_lease("ann", now), ask_for_lease("bo", now + 1),
                              ask_for_lease("cy", now + LEASE_SECONDS + 10)};
    const petal_status expected[ENTRIES] = {PETAL_OK, PETAL_EXISTS, PETAL_OK};
    petal_status here[ENTRIES] = {PETAL_BUSY};
    petal_status there[ENTRIES] = {PETAL_BUSY};
    follow(words[1], entries, ENTRIES, here);
    follow(other, entries, 1, there);
    follow(other, entries, ENTRIES, there); /* It goes on from its position. */
    MUST(petal_destroy(other, &error));

    bool agree = true;
    for (size_t i = 0; i < ENTRIES; i++) {
        agree = agree && here[i] == expected[i] && there[i] == expected[i];
        petal_buffer_free(&entries[i].bytes);
    }
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
