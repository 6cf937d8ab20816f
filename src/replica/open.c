/* Opening and closing a replica.
 *
 * Invariant: the only store that is ever replaced is one whose contents all came from this log. */
#include "replica/history.h"
#include "replica/options.h"
#include "replica/replica.h"
#include "replica/restore.h"
#include "replica/store.h"

#include <errno.h>
#include <signal.h>

/* A checkpoint can be replaced while it is being fetched, or the log trimmed again just after. */
#define MAX_RESTORES 4

typedef struct opening {
    petal_replica *replica;
    const char *path;
    petal_options options;
    uint64_t tried_id; /* Of the last checkpoint that was fetched, or 0. */
} opening;

/* A store that seems empty may have keys that have expired by this machine's clock alone. */
static petal_status attach(petal_replica *self, bool is_new, petal_error *error)
{
    self->position = (petal_log_position){.log_id = self->connection.log_id};
    petal_batch *batch = NULL;
    TRY(petal_batch_new(&batch, error));
    petal_status status = is_new ? PETAL_OK : petal_batch_delete_from(batch, NULL, petal_str(""), error);
    if (status == PETAL_OK)
        status = petal_apply(self->db, NULL, &self->position, batch, NULL, error);
    petal_batch_free(batch);
    return status;
}

static petal_status close_store(petal_replica *self, petal_error *error)
{
    petal_db *db = self->db;
    self->db = NULL;
    return petal_close(db, error);
}

static petal_status refuse_own_keys(const opening *self, petal_error *error)
{
    return pt_fail(error, PETAL_EXISTS,
                   "%s has keys that did not come from log %s; use a new folder, or let this store seed a "
                   "new log with petal-replica checkpoint",
                   self->path, self->replica->connection.name);
}

static petal_status open_store(opening *self, petal_error *error)
{
    petal_replica *replica = self->replica;
    TRY(pt_restore_finish(self->path, error));
    pt_store_info info;
    const petal_status found = pt_store_look(self->path, &replica->connection, &info, error);
    if (found != PETAL_NOT_FOUND)
        TRY(found);
    if (info.has_keys)
        return refuse_own_keys(self, error);
    TRY(petal_open(self->path, &self->options, &replica->db, error));
    TRY(petal_get_log_position(replica->db, &replica->position, error));
    if (replica->position.log_id)
        return PETAL_OK;
    /* Again under the lock, since a plain writer may have come between. */
    TRY(pt_store_has_keys(replica->db, &info.has_keys, error));
    if (!info.has_keys)
        return attach(replica, found == PETAL_NOT_FOUND, error);
    TRY(close_store(replica, error));
    TRY(petal_detach(self->path, error));
    return refuse_own_keys(self, error);
}

/* PETAL_OK if the store can follow the log as it is. PETAL_NOT_FOUND if it must start from `checkpoint`. */
static petal_status resume(opening *self, pt_checkpoint *checkpoint, petal_error *error)
{
    petal_replica *replica = self->replica;
    const petal_log_position *position = &replica->position;
    if (position->index == 0 && !pt_is_seed(position)) {
        const petal_status found = pt_history_find_checkpoint(&replica->connection, checkpoint, NULL, error);
        if (found != PETAL_NOT_FOUND)
            return found == PETAL_OK ? PETAL_NOT_FOUND : found;
    }
    const petal_status status = pt_follow_resume(replica, error);
    if (status != PETAL_NOT_FOUND)
        return status;
    const petal_error trimmed = *error;
    if (pt_is_seed(position) && !self->tried_id)
        return pt_fail(error, PETAL_EXISTS,
                       "%s; it holds a seed that may never have reached the log, so use a new folder",
                       trimmed.message);
    const petal_status found = pt_history_find_checkpoint(&replica->connection, checkpoint, NULL, error);
    if (found == PETAL_NOT_FOUND || (found == PETAL_OK && checkpoint->position.index <= position->index))
        return pt_fail(error, PETAL_CORRUPT, "%s, and no checkpoint fills the gap", trimmed.message);
    return found == PETAL_OK ? PETAL_NOT_FOUND : found;
}

static petal_status open_and_resume(opening *self, petal_error *error)
{
    petal_replica *replica = self->replica;
    petal_error damage = {0};
    for (unsigned restores = 0;; restores++) {
        TRY(open_store(self, error));
        pt_checkpoint checkpoint = {0};
        petal_status status = resume(self, &checkpoint, error);
        if (status != PETAL_NOT_FOUND)
            return status;
        if (checkpoint.id == self->tried_id && damage.status != PETAL_OK)
            return pt_report(error, damage.status, &damage);
        if (restores == MAX_RESTORES)
            return pt_fail(error, PETAL_BUSY, "log %s gets new checkpoints faster than they can be fetched",
                           replica->connection.name);
        TRY(close_store(replica, error));
        self->tried_id = checkpoint.id;
        status = pt_restore(&replica->connection, &checkpoint, self->path, error);
        if (status != PETAL_CORRUPT)
            TRY(status);
        damage = status == PETAL_OK ? (petal_error){0} : *error;
    }
}

/* The thread has every signal blocked, so the host's handlers never run on it. */
static petal_status start_applier(petal_replica *self, petal_error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&self->applier, NULL, pt_follow, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    self->has_applier = failure == 0;
    errno = failure;
    return self->has_applier ? PETAL_OK : pt_fail_os(error, "starting a thread");
}

static petal_status start(petal_replica *replica, const char *path, const char *url,
                          const petal_replica_options *given, petal_error *error)
{
    petal_replica_options options;
    opening self = {.replica = replica, .path = path};
    TRY(pt_copy_options(given, &options, sizeof options, error));
    TRY(pt_copy_options(options.store, &self.options, sizeof self.options, error));
    if (self.options.read_only)
        return pt_fail(error, PETAL_INVALID, "a replica writes to its store, so that cannot be .read_only");
    self.options.create = self.options.replica = true;
    if (!self.options.lock_timeout_ms)
        self.options.lock_timeout_ms = PT_LOCK_WAIT_MS;
    TRY(pt_random_id(&replica->sender, error));
    TRY(pt_connection_open(&replica->connection, url, &options, error));
    TRY(pt_history_join(&replica->connection, error));
    TRY(open_and_resume(&self, error));
    return start_applier(replica, error);
}

/* The store has been closed. */
static void free_replica(petal_replica *self)
{
    if (self->has_applier) {
        pthread_mutex_lock(&self->mutex);
        const pt_consumer_name consumer = self->consumer_name;
        pthread_mutex_unlock(&self->mutex);
        pt_consumer_delete(&self->connection, &consumer);
        if (natsConnection_Status(self->connection.nats) == NATS_CONN_STATUS_CONNECTED)
            natsConnection_FlushTimeout(self->connection.nats, (int64_t)self->connection.attempt_ms);
        natsConnection_Close(self->connection.nats); /* That ends whatever the applier is waiting for. */
        pthread_join(self->applier, NULL);
    }
    pt_consumer_close(&self->consumer);
    pt_connection_close(&self->connection);
    petal_write_result_free(&self->result);
    pthread_mutex_destroy(&self->store_mutex);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

petal_status petal_replica_open(const char *path, const char *url, const petal_replica_options *options,
                                petal_replica **out, petal_error *error)
{
    petal_error own;
    if (!out)
        return pt_report(error, pt_fail_null(&own, "out"), &own);
    *out = NULL;
    petal_replica *replica = calloc(1, sizeof *replica);
    if (!replica)
        return pt_report(error, pt_fail_no_memory(&own), &own);
    replica->store_mutex = replica->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    const petal_status status = start(replica, path, url, options, &own);
    if (status == PETAL_OK) {
        *out = replica;
    } else {
        petal_close(replica->db, NULL);
        free_replica(replica);
    }
    return pt_report(error, status, &own);
}

petal_db *petal_replica_db(petal_replica *replica)
{
    return replica ? replica->db : NULL;
}

petal_status petal_replica_close(petal_replica *replica, petal_error *error)
{
    if (!replica)
        return PETAL_OK;
    petal_error own;
    if (pt_connection_check(&replica->connection, &own) != PETAL_OK)
        return petal_close(replica->db, error); /* A forked child only lets go of the store's files. */
    pthread_mutex_lock(&replica->store_mutex);
    const petal_status status = petal_close(replica->db, error);
    replica->is_closed = status != PETAL_BUSY && status != PETAL_INVALID;
    pthread_mutex_unlock(&replica->store_mutex);
    if (replica->is_closed)
        free_replica(replica);
    return status;
}
