/* Replicas: the same keys on several machines, with a NATS JetStream stream as their common log.
 *
 * Each machine keeps a whole store and reads it locally. A write goes to the log, and every replica applies
 * the log in order. NATS does the consensus, storage, TLS and accounts; Petal opens no port. docs/replicas.md
 * says what is and is not promised. Link libpetal-replica as well as libpetal.
 *
 * The rules at the top of petal.h hold here, but for these:
 *
 * URLs      nats://HOST:PORT[,HOST:PORT...]/NAME names a log, and tls://... also insists on TLS. NAME is up
 *           to 64 letters, digits, "-" and "_". USER:PASSWORD@ or TOKEN@, percent-encoded, may stand before
 *           the first host. No secret ever appears in a message or a file.
 * Errors    PETAL_IO and PETAL_NO_SPACE may come from the servers, and then os_error is 0.
 * Threads   A petal_replica and a petal_log may be shared between threads. The store's .on_event may read
 *           the store, but must make no call of this header on its replica.
 * Guests    The NATS client keeps global state and threads of its own, and sets SIGPIPE to be ignored. It
 *           does not work in a child that was forked after its first use. */
#ifndef PETAL_REPLICA_H
#define PETAL_REPLICA_H

#include <petal/petal.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct petal_replica_options {
    uint64_t struct_size;
    /* For petal_replica_open: how to open the local store. .create and .replica are implied. */
    const petal_options *store;

    /* These go to the NATS client, and replace any credentials in the URL. */
    const char *credentials_file; /* A .creds file: a user's JWT and NKey seed. */
    const char *user, *password;
    const char *token;
    const char *tls_ca_file;                  /* PEM. Each of these three turns TLS on. */
    const char *tls_cert_file, *tls_key_file; /* PEM, for servers that ask for a client's certificate. */

    /* How long a call goes on without progress before it gives PETAL_TIMED_OUT; by default 30,000. Servers
     * can take ten seconds to replace a lost leader. */
    uint32_t timeout_milliseconds;
    /* For petal_log_create: how many servers keep the log, from 1 to 5. By default 3, or 1 on a server that
     * is not part of a cluster. */
    uint32_t copies;
    /* For petal_log_create: the most that the log and its checkpoints take on each server. The log gets a
     * quarter. By default it gets up to a quarter of the servers' quota, and at most 8 GiB, and only that
     * quota limits the checkpoints. */
    uint64_t max_bytes;
} petal_replica_options;

#define PETAL_REPLICA(...)                                                                                   \
    (&(petal_replica_options){.struct_size = sizeof(petal_replica_options), __VA_ARGS__})
PETAL_API void petal_replica_options_init(petal_replica_options *options, size_t size);

/* ---- A replica: a local store that follows a log ---- */

typedef struct petal_replica petal_replica;

/* Opens or makes the store at `path`, and follows the log on a thread of its own. If the store is new, or
 * needs messages that have been trimmed, it is first replaced by the log's checkpoint. The call does not wait
 * for the rest of the log: petal_replica_catch_up does.
 *
 * It gives PETAL_NOT_FOUND if there is no such log, PETAL_IO if no server lets it in, and PETAL_EXISTS for a
 * store that has keys of its own or follows another log. Such a store is left as it was. */
PETAL_API petal_status petal_replica_open(const char *path, const char *url,
                                          const petal_replica_options *options, petal_replica **out,
                                          petal_error *error);

/* The local store, borrowed until the replica is closed. Reads never touch the network, and may lag behind
 * the log. Writes through it give PETAL_READ_ONLY. */
PETAL_API petal_db *petal_replica_db(petal_replica *replica);

/* As petal_write. It returns once the log holds the batch and this replica has applied it, with the outcome
 * that its conditions and adds have on every replica. Writes from several threads are pipelined. With .sync,
 * each replica syncs its store as it applies the batch.
 *
 * PETAL_EXISTS, PETAL_CONFLICT and PETAL_INVALID mean that nothing was written; the last is also what a batch
 * too large for one message gives, unsent. So does PETAL_NO_SPACE, from a log that needs a checkpoint. After
 * any other failure, above all PETAL_TIMED_OUT, the outcome is unknown: the batch is applied everywhere,
 * once, or nowhere. */
PETAL_API petal_status petal_replica_write(petal_replica *replica, const petal_write_options *options,
                                           const petal_batch *batch, petal_error *error);

/* Returns once this replica has applied every write that was acknowledged, anywhere, before the call.
 *
 * If the log has several copies, that takes an empty write. A full log then gives PETAL_NO_SPACE, once the
 * replica has applied all that it knows of. */
PETAL_API petal_status petal_replica_catch_up(petal_replica *replica, petal_error *error);

/* No release will change its size. */
typedef struct petal_replica_state {
    uint64_t applied_index;       /* The last message applied. */
    uint64_t last_index;          /* The last that the replica has heard of. The difference is its lag. */
    uint64_t silent_milliseconds; /* Since it last heard from the log. Normally under 5,000. */
    bool stopped;                 /* For good. The status says why. */
    uint8_t reserved[39];
} petal_replica_state;

/* For a health check: it answers from memory. It fills `state`, which may be NULL, whatever the status.
 *
 * A replica skips nothing. A damaged or foreign message, a gap, a trim past its position, or a log that was
 * deleted or made again stops it, with PETAL_CORRUPT. So does damage to its own store, a connection that
 * the servers close for good, or a setting of the stream that drops messages. Reads go on, and this call,
 * writes and petal_replica_catch_up give that failure. A failure without .stopped is one that the replica
 * keeps trying to get past, such as a full disk. Servers that do not answer, or no longer permit its
 * requests, show only in .silent_milliseconds. */
PETAL_API petal_status petal_replica_get_state(petal_replica *replica, petal_replica_state *state,
                                               petal_error *error);

/* As petal_close: with a live iterator or snapshot it gives PETAL_BUSY, and the replica goes on. In a forked
 * child it only lets go of the store's files. */
PETAL_API petal_status petal_replica_close(petal_replica *replica, petal_error *error);

/* Which of `count` logs a key belongs to, for more data than one disk holds: XXH64 of the key with seed 0,
 * modulo `count`. No release will change it. A count of 0 gives 0. */
PETAL_API uint32_t petal_replica_shard(petal_slice key, uint32_t count);

/* ---- The log itself: for work that needs no replica ---- */

typedef struct petal_log petal_log;

/* Makes the log's two streams. If the log is there already it only applies .max_bytes, but gives PETAL_EXISTS
 * if .copies is set and differs, or if the name is that of some other stream.
 *
 * This call and both opens give PETAL_UNSUPPORTED for a cluster of NATS 2.9, and PETAL_INVALID for a stream
 * with a setting that drops messages, such as max_age. */
PETAL_API petal_status petal_log_create(const char *url, const petal_replica_options *options,
                                        petal_error *error);

PETAL_API petal_status petal_log_open(const char *url, const petal_replica_options *options, petal_log **out,
                                      petal_error *error);

/* Sends a batch without waiting for the servers, unless 32 are under way, or fewer beside other writers.
 * Batches take effect once, in the order of the calls, but any of them may wait for a later append or a
 * flush. No outcome comes back, so they may hold only puts, deletes and range deletes. A condition or an add
 * gives PETAL_INVALID, as does too large a batch.
 *
 * After any other failure, a prefix of the batches since the last petal_log_flush takes effect, and not
 * the rest. PETAL_NO_SPACE means that the log was full, and refused one. Every later append or flush on this
 * handle gives that failure again. */
PETAL_API petal_status petal_log_append(petal_log *log, const petal_write_options *options,
                                        const petal_batch *batch, petal_error *error);

/* Returns once the log holds every batch that was appended. */
PETAL_API petal_status petal_log_flush(petal_log *log, petal_error *error);

/* Flushes, and frees the handle whatever that gives. */
PETAL_API petal_status petal_log_close(petal_log *log, petal_error *error);

/* No release will change its size. */
typedef struct petal_log_info {
    uint64_t log_id;
    uint64_t first_index, last_index; /* Of the messages that it holds. Both are 0 if it never had one. */
    uint64_t last_time;               /* Of the last message, in Unix seconds. */
    uint64_t bytes;
    uint64_t checkpoint_index, checkpoint_bytes; /* The bytes are 0 if there is no checkpoint. */
    uint64_t max_batch_size;                     /* The greatest petal_batch_size that fits in a message. */
    uint32_t copies, current_copies;             /* Servers that keep the log, and those that are in touch. */
    uint64_t reserved[7];
} petal_log_info;

/* Asks the servers. A store's lag is last_index less the index from petal_get_log_position. */
PETAL_API petal_status petal_log_get_info(petal_log *log, petal_log_info *info, petal_error *error);

typedef struct petal_checkpoint_options {
    uint64_t struct_size;
    uint64_t keep_messages; /* Leave this many more in the log, for replicas that are a little behind. */
    bool seed;              /* Allow a plain store, to seed a new log. */
    uint8_t reserved[7];
} petal_checkpoint_options;

#define PETAL_CHECKPOINT(...)                                                                                \
    (&(petal_checkpoint_options){.struct_size = sizeof(petal_checkpoint_options), __VA_ARGS__})
PETAL_API void petal_checkpoint_options_init(petal_checkpoint_options *options, size_t size);

/* Verifies a clone of the replica at `path`, puts it into JetStream in place of the last checkpoint, and
 * only then trims the log up to its position. The replica may be running, in any process. The clone is made
 * of hard links in a subfolder of `path`, and goes up one chunk at a time. It gives PETAL_CONFLICT, and
 * changes nothing, if the log has or meanwhile gets a newer checkpoint.
 *
 * With .seed, a plain store that is not open for writing seeds the log: it becomes a replica, and its
 * contents are what all others start from. That gives PETAL_EXISTS if the log has ever had a message. */
PETAL_API petal_status petal_log_checkpoint(petal_log *log, const petal_checkpoint_options *options,
                                            const char *path, petal_error *error);

#ifdef __cplusplus
}
#endif

#endif
