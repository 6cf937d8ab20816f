/* Recipes for writes that depend on what the store holds: a lease, a rate limiter, several kinds of record in
 * one store, a work queue and a secondary index. */
#include "example.h"

#include <petal/tuple.h>

/* Returns a failure to the caller. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        petal_status failure = (call);                                                                       \
        if (failure != PETAL_OK)                                                                             \
            return failure;                                                                                  \
    } while (0)

static petal_slice slice_of(const petal_buffer *buffer)
{
    return (petal_slice){buffer->data, buffer->size};
}

/* ---- A lease ----
 *
 * The key holds its owner's name, and expires if the owner dies. .ttl_ms is the length of the lease in
 * milliseconds. */

/* PETAL_EXISTS if someone holds it. */
static petal_status take_lease(petal_db *db, petal_slice lease, petal_slice owner, petal_error *error)
{
    return petal_put(db, PETAL_WRITE(.if_absent = true, .ttl_ms = 30000), lease, owner, error);
}

/* Writes `work` and gives the lease up, or gives PETAL_CONFLICT if it is no longer ours. To renew
 * it instead, put it again with a .ttl_ms in place of the delete. */
static petal_status finish_lease(petal_db *db, petal_slice lease, petal_slice owner, petal_batch *work,
                                 petal_error *error)
{
    TRY(petal_batch_expect(work, lease, owner, error));
    TRY(petal_batch_delete(work, NULL, lease, error));
    return petal_write(db, NULL, work, error);
}

/* ---- A rate limiter ----
 *
 * The first add creates the counter and sets its expiry, and later adds keep that. So each client gets a
 * fixed window of a minute, and idle clients take no space. */

static petal_status allow(petal_db *db, petal_slice client, int64_t limit, bool *allowed, petal_error *error)
{
    int64_t requests = 0;
    TRY(petal_add(db, PETAL_WRITE(.ttl_ms = 60000), client, 1, &requests, error));
    *allowed = requests <= limit;
    return PETAL_OK;
}

/* ---- Several kinds of record under prefixes ----
 *
 * Start each key with the name of its kind. One store then holds them all, a transaction can span them, and
 * one range delete drops a kind. */

static petal_status drop_kind(petal_db *db, const char *kind, petal_error *error)
{
    petal_buffer prefix = {0};
    petal_status status = petal_tuple_encode(PETAL_TUPLE(petal_element_str(kind)), &prefix, error);
    if (status == PETAL_OK)
        status = petal_delete_prefix(db, NULL, slice_of(&prefix), error); /* "job" leaves "jobs" alone. */
    petal_buffer_free(&prefix);
    return status;
}

/* ---- A work queue with a cursor ----
 *
 * Jobs are numbered, and the cursor is the number of the last one taken. So taking a job is a lookup, and
 * never steps over the tombstones of earlier jobs. A job gets its number in the transaction that stores it.
 * If it got it from a separate petal_add, a later number could be stored first, and the cursor would meet a
 * gap. */

typedef struct job {
    petal_slice to_push;
    petal_buffer key, popped;
} job;

static petal_status next_job_key(petal_txn *txn, const char *counter, job *self, petal_error *error)
{
    int64_t number = 0;
    TRY(petal_txn_add(txn, NULL, petal_str(counter), 1, &number, error));
    return petal_tuple_encode(PETAL_TUPLE(petal_element_str("job"), petal_element_int(number)), &self->key,
                              error);
}

static petal_status push(petal_txn *txn, void *context, petal_error *error)
{
    job *self = context;
    TRY(next_job_key(txn, "last pushed", self, error));
    return petal_txn_put(txn, NULL, slice_of(&self->key), self->to_push, error);
}

/* PETAL_NOT_FOUND if the queue is empty. That rolls back, so the cursor stays where it was. */
static petal_status pop(petal_txn *txn, void *context, petal_error *error)
{
    job *self = context;
    TRY(next_job_key(txn, "cursor", self, error));
    TRY(petal_txn_get(txn, NULL, slice_of(&self->key), &self->popped, error));
    return petal_txn_delete(txn, NULL, slice_of(&self->key), error);
}

/* ---- A secondary index ----
 *
 * The record ("player", name) holds a score, and the index has an empty entry ("by score", score, name) for
 * it. One transaction changes both, so they never disagree. */

typedef struct player {
    const char *name;
    int64_t points;
    petal_buffer key;
} player;

static petal_status index_key(player *self, int64_t score, petal_error *error)
{
    return petal_tuple_encode(
        PETAL_TUPLE(petal_element_str("by score"), petal_element_int(score), petal_element_str(self->name)),
        &self->key, error);
}

static petal_status award(petal_txn *txn, void *context, petal_error *error)
{
    player *self = context;
    int64_t score = 0;
    TRY(petal_tuple_encode(PETAL_TUPLE(petal_element_str("player"), petal_element_str(self->name)),
                           &self->key, error));
    TRY(petal_txn_add(txn, NULL, slice_of(&self->key), self->points, &score, error));
    TRY(index_key(self, score - self->points, error));
    TRY(petal_txn_delete(txn, NULL, slice_of(&self->key), error));
    TRY(index_key(self, score, error));
    return petal_txn_put(txn, NULL, slice_of(&self->key), petal_str(""), error);
}

/* `index` is an iterator whose .prefix is the tuple ("by score"). */
static petal_status best_player(petal_iter *index, petal_buffer *storage, const char **name, int64_t *score,
                                petal_error *error)
{
    petal_element elements[3];
    size_t count = 0;
    TRY(petal_iter_last(index, error));
    TRY(petal_tuple_decode(petal_iter_key(index), 3, elements, &count, storage, error));
    *score = elements[1].int_value;
    *name = elements[2].bytes.data;
    return PETAL_OK;
}

/* ---- Running them ---- */

static petal_error last_error;

static void check(bool holds, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, last_error.message);
        exit(1);
    }
}
#define CHECK(condition) check(condition, __LINE__)

static void try_lease_and_limit(petal_db *db)
{
    const petal_slice lease = petal_str("lease");
    petal_batch *work = NULL;
    CHECK(petal_batch_new(&work, &last_error) == PETAL_OK);
    CHECK(take_lease(db, lease, petal_str("ann"), &last_error) == PETAL_OK);
    CHECK(take_lease(db, lease, petal_str("bo"), &last_error) == PETAL_EXISTS);
    CHECK(finish_lease(db, lease, petal_str("bo"), work, &last_error) == PETAL_CONFLICT);
    petal_batch_clear(work);
    CHECK(finish_lease(db, lease, petal_str("ann"), work, &last_error) == PETAL_OK);
    petal_batch_free(work);

    bool allowed = false;
    for (int request = 1; request <= 5; request++)
        CHECK(allow(db, petal_str("client"), 3, &allowed, &last_error) == PETAL_OK &&
              allowed == (request <= 3));
    CHECK(petal_delete(db, NULL, petal_str("client"), &last_error) == PETAL_OK);
}

static void try_queue(petal_db *db)
{
    job task = {.to_push = petal_str("wash")};
    CHECK(petal_transact(db, NULL, push, &task, &last_error) == PETAL_OK);
    task.to_push = petal_str("dry up");
    CHECK(petal_transact(db, NULL, push, &task, &last_error) == PETAL_OK);
    CHECK(petal_transact(db, NULL, pop, &task, &last_error) == PETAL_OK && task.popped.size == 4);
    CHECK(petal_transact(db, NULL, pop, &task, &last_error) == PETAL_OK && task.popped.size == 6);
    CHECK(petal_transact(db, NULL, pop, &task, &last_error) == PETAL_NOT_FOUND);
    petal_buffer_free(&task.key);
    petal_buffer_free(&task.popped);
}

static void try_index(petal_db *db)
{
    player turns[] = {{"ann", 500, {0}}, {"bo", 70, {0}}, {"ann", -600, {0}}};
    for (size_t i = 0; i < 3; i++) {
        CHECK(petal_transact(db, NULL, award, &turns[i], &last_error) == PETAL_OK);
        petal_buffer_free(&turns[i].key);
    }
    petal_buffer bytes = {0};
    petal_iter *index = NULL;
    const char *name = NULL;
    int64_t score = 0;
    CHECK(petal_tuple_encode(PETAL_TUPLE(petal_element_str("by score")), &bytes, &last_error) == PETAL_OK);
    CHECK(petal_iter_new(db, PETAL_READ(.prefix = slice_of(&bytes)), &index, &last_error) == PETAL_OK);
    CHECK(best_player(index, &bytes, &name, &score, &last_error) == PETAL_OK && score == 70);
    printf("%s leads\n", name);
    petal_iter_free(index);
    petal_buffer_free(&bytes);
    CHECK(drop_kind(db, "player", &last_error) == PETAL_OK &&
          drop_kind(db, "by score", &last_error) == PETAL_OK);
}

int main(int count, char **words)
{
    petal_db *db = open_new_store(count, words);
    try_lease_and_limit(db);
    try_queue(db);
    try_index(db);
    CHECK(petal_close(db, &last_error) == PETAL_OK);
    return 0;
}
