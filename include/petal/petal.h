/* Petal: an embedded, ordered key-value store that answers "not here" without reading the disk.
 *
 * It is a log-structured merge (LSM) tree. A write goes to the write-ahead log (WAL) and the memtable. A full
 * memtable is flushed to an SSTable, "table" for short, and compaction merges the tables in the background.
 * docs/architecture.md defines these terms.
 *
 * This header is the reference. These rules hold for every call, unless its comment says otherwise:
 *
 * Errors    A call returns a status. If it fails, it describes the failure in its last argument, which may
 *           be NULL. A call that succeeds leaves that untouched. The library never prints, exits, aborts or
 *           touches a signal.
 * Options   An options pointer may be NULL, and a zero field means "default". In C, write
 *           PETAL_OPTIONS(.create = true); the result lives to the end of the enclosing block. In C++ and
 *           in bindings, call petal_options_init(&options, sizeof options) and then set fields. A nonzero
 *           field that this release does not know gives PETAL_UNSUPPORTED.
 * Memory    Arguments are borrowed until the call returns. You own what arrives through `T **out`, which
 *           is NULL after a failure. Every function that frees or closes accepts NULL.
 * Threads   A petal_db and a petal_snapshot may be shared between threads. An iterator, a batch, a buffer
 *           or a transaction with its iterators is for one thread at a time.
 * Forks     In a forked child, calls on an inherited store fail at once with PETAL_INVALID, and leave the
 *           parent's store and lock alone. Only petal_close succeeds: it closes the child's copies of the
 *           store's descriptors. Until then, or until exec, the child keeps the space of deleted tables in
 *           use, and keeps the store locked if the parent dies.
 * Paths     On Windows they are UTF-8, and may be longer than MAX_PATH.
 * Keys      Keys are any bytes, ordered as by memcmp. A slice whose data is NULL is the empty key or value;
 *           only as a bound in petal_read_options does it mean "no bound". */
#ifndef PETAL_PETAL_H
#define PETAL_PETAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* On Windows, a program calls the DLL and the static library alike, so it need define nothing. */
#if defined(_WIN32) && defined(PETAL_BUILDING_DLL)
#define PETAL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define PETAL_API __attribute__((visibility("default")))
#else
#define PETAL_API
#endif

#define PETAL_VERSION_MAJOR 1
#define PETAL_VERSION_MINOR 2
#define PETAL_VERSION_PATCH 0
#define PETAL_VERSION "1.2.0"

/* The version of the library in use, which may be later than this header's PETAL_VERSION. */
PETAL_API const char *petal_version(void);

/* A call that exceeds a limit gives PETAL_INVALID and writes nothing. */
#define PETAL_MAX_KEY_SIZE ((size_t)65535)
#define PETAL_MAX_VALUE_SIZE ((size_t)256 << 20)
#define PETAL_MAX_BATCH_SIZE ((size_t)1 << 30)

/* A value of this size or more is a large value: its table stores it apart from the keys, and it is read only
 * when it is wanted. */
#define PETAL_LARGE_VALUE_SIZE ((size_t)32 << 10)

/* ---- Statuses, slices and buffers ---- */

/* Later releases may append statuses: treat one that you do not know as a failure. */
typedef enum petal_status {
    PETAL_OK = 0,
    PETAL_NOT_FOUND,   /* No such key, entry or store. For keys and entries, the error is left untouched. */
    PETAL_EXISTS,      /* The key of an .if_absent write is present, or a destination is already in use. */
    PETAL_INVALID,     /* A bad argument, or one past a limit. */
    PETAL_NO_MEMORY,   /* An allocation failed. */
    PETAL_IO,          /* A system call failed; os_error has its errno. */
    PETAL_NO_SPACE,    /* The disk or quota is full. Reads and deletes go on, and puts once there is room. */
    PETAL_CORRUPT,     /* A file is damaged or missing; the message has its name and the offset. */
    PETAL_BUSY,        /* Another handle has the store open for writing, or this one is still in use. */
    PETAL_READ_ONLY,   /* A write through a read-only handle, to read-only media, or to a replica. */
    PETAL_UNSUPPORTED, /* A file or an option needs a later release, or a build with zstd. */
    PETAL_CONFLICT,    /* A condition failed, or a transaction lost to another write. Nothing was written. */
    PETAL_TIMED_OUT    /* A replicated log's servers did not answer in time. A write's outcome is unknown. */
} petal_status;

typedef struct petal_error {
    petal_status status;
    int os_error;      /* errno, or 0. */
    char message[504]; /* One line, ended by a zero byte. */
} petal_error;

/* A few words for a status, such as "not found". The text is static. */
PETAL_API const char *petal_status_name(petal_status status);

/* Borrowed bytes. */
typedef struct petal_slice {
    const void *data;
    size_t size;
} petal_slice;

/* The bytes of a C string, without its final zero. NULL gives the empty slice. */
PETAL_API petal_slice petal_str(const char *text);

/* Bytes that the library hands to you. Zero it, reuse it for any number of calls, and free it once. Read
 * `data` and `size` and change no field. A zero byte follows the data, so text is a valid C string. */
typedef struct petal_buffer {
    void *data;
    size_t size, capacity;
    void *owner; /* Private. */
} petal_buffer;

/* Leaves the buffer zeroed and ready for reuse. A buffer may outlive the store that filled it. */
PETAL_API void petal_buffer_free(petal_buffer *buffer);

/* ---- Events ----
 *
 * With .on_event set, a store says what it does in the background, and why. Later releases may append kinds,
 * reasons, and fields to petal_event. */

typedef enum petal_event_kind {
    PETAL_EVENT_FLUSH = 0,  /* A memtable has become a table. */
    PETAL_EVENT_COMPACTION, /* Tables have been merged, rewritten, moved to another level or deleted. */
    PETAL_EVENT_STALL,      /* A writer was slowed or stopped, so that background work could catch up. */
    PETAL_EVENT_FAILURE, /* A flush or a compaction failed. Nothing is lost, and it is retried if needed. */
    /* The open found whole records after a torn one in a WAL, and dropped them to keep a prefix of the
     * history. None had been synced. */
    PETAL_EVENT_DROPPED_WRITES
} petal_event_kind;

typedef enum petal_event_reason {
    PETAL_REASON_REQUESTED = 0, /* By a call, such as petal_flush or petal_compact. */
    PETAL_REASON_MEMTABLE_FULL, /* For a stall: the memtable before it is still being flushed. */
    PETAL_REASON_RECOVERY,      /* The open found writes in a WAL. */
    PETAL_REASON_CLOSE,
    PETAL_REASON_WAL_FAILED,    /* A write to the WAL failed, so its contents must go to a table. */
    PETAL_REASON_LEVEL0_FULL,   /* Level 0 has too many tables. */
    PETAL_REASON_LEVEL_FULL,    /* A deeper level is larger than its target size. */
    PETAL_REASON_DEAD_DATA,     /* Deleted or overwritten entries take enough space to pay for the work. */
    PETAL_REASON_RANGE_DELETED, /* Range deletes hide whole tables, or themselves hide nothing any more. */
    PETAL_REASON_EXPIRED,       /* A quarter of a table has expired. */
    PETAL_REASON_READS,         /* Readers have lost as much time to these tables as the work takes. */
    PETAL_REASON_SMALL_TABLES,  /* Several small tables lie side by side. */
    PETAL_REASON_FILTER_BUDGET  /* The filters' mean size has strayed from filter_bits_per_key. */
} petal_event_reason;

/* A few words for a reason, such as "level 0 is full". The text is static. */
PETAL_API const char *petal_event_reason_name(petal_event_reason reason);

/* Events hold arrays of these, so no release will change its size. */
typedef struct petal_event_table {
    uint64_t number; /* Its file is NNNNNN.sst. */
    uint64_t file_bytes, entries, range_deletes;
    petal_slice smallest, largest; /* As in petal_table_stats. */
    uint32_t level;
    uint32_t reserved[3];
} petal_event_table;

/* It and all that it points to are good until the callback returns. */
typedef struct petal_event {
    petal_event_kind kind;
    petal_event_reason reason;
    const char *message;      /* The whole event as one line of text, for a log. It holds no keys. */
    const petal_error *error; /* For PETAL_EVENT_FAILURE, else NULL. */
    /* The tables that the work took out of the tree, and those that it put in. A table that moved is in both.
     * They are left out if memory is short. */
    const petal_event_table *inputs, *outputs;
    size_t input_count, output_count;
    uint64_t bytes_read; /* The size of the memtable, or of the tables that were merged. */
    uint64_t bytes_written;
    uint64_t nanoseconds;
    bool abandoned; /* A compaction gave way to writers, or to petal_close, and changed nothing. */
    uint8_t reserved[7];
    uint64_t dropped_writes; /* For PETAL_EVENT_DROPPED_WRITES: how many those records held. */
} petal_event;

/* ---- Opening and closing ---- */

typedef struct petal_db petal_db;

typedef enum petal_filter_kind {
    PETAL_FILTER_DEFAULT = 0,
    PETAL_FILTER_BLOOM,  /* The fastest to build and to query. */
    PETAL_FILTER_RIBBON, /* Fewer false positives for the same memory, at more CPU time. */
    PETAL_FILTER_NONE
} petal_filter_kind;

typedef enum petal_filter_budget {
    PETAL_BUDGET_DEFAULT = 0,
    PETAL_BUDGET_SHARED, /* Bits per key is a mean: small sorted runs get more, to waste fewer reads. */
    PETAL_BUDGET_UNIFORM /* Every table gets the same bits per key. */
} petal_filter_budget;

typedef enum petal_compression {
    PETAL_COMPRESSION_DEFAULT = 0,
    PETAL_COMPRESSION_LZ4,
    PETAL_COMPRESSION_NONE,
    /* zstd at level 3: smaller tables than with LZ4, and slower block reads and compactions. A library that
     * was built without zstd gives PETAL_UNSUPPORTED for such a store. */
    PETAL_COMPRESSION_ZSTD
} petal_compression;

#define PETAL_NO_CACHE UINT64_MAX     /* For .cache_size. */
#define PETAL_NO_PREFIX UINT32_MAX    /* For .prefix_length: turns prefix filters off again. */
#define PETAL_ZERO_BYTE UINT32_C(256) /* For .prefix_delimiter, where 0 would mean "default". */
#define PETAL_MAX_WINDOW_PREFIXES 64  /* The most that an iterator asks a prefix filter about. */

typedef struct petal_options {
    uint64_t struct_size;

    /* Settings, which are saved in the store. Zero keeps the saved value, or in a new store gives the
     * default. Any other value replaces the saved one, unless the open is read-only.
     *
     * New tables use a new setting at once, and existing tables when compaction rewrites them. After a change
     * of filter_bits_per_key, the store rewrites them while writes are few. petal_compact does it now. */
    uint64_t memtable_size;            /* Bytes, 1 KiB to 16 GiB; by default 32 MiB. Two may exist at once. */
    double filter_bits_per_key;        /* 1 to 24; by default 10, for about 1% false positives. */
    petal_filter_kind filter;          /* By default Bloom. */
    petal_filter_budget filter_budget; /* By default shared. */
    petal_compression compression;     /* By default LZ4. */
    uint32_t block_size;               /* Bytes before compression, 64 to 1 MiB; by default 4 KiB. */
    /* Prefix filters, off by default. Set one of these two, and each key's prefix is added to its table's
     * filter. The prefix is the key's first prefix_length bytes, or everything up to and including its first
     * prefix_delimiter. An iterator skips the tables that have none of the prefixes within its bounds, if
     * those span one prefix, or under prefix_length up to PETAL_MAX_WINDOW_PREFIXES of them. */
    uint32_t prefix_length;
    uint32_t prefix_delimiter;

    /* For this handle only. */
    uint64_t cache_size;     /* Bytes of block cache, second filters included; by default 64 MiB. */
    uint32_t max_open_files; /* Tables kept open; by default a quarter of RLIMIT_NOFILE. */
    bool create;             /* Make the store if there is none: in a new or empty folder only. */
    /* See the store as it is at the open or the last petal_refresh, and change nothing on disk. This works on
     * read-only media, on a full disk and beside a writer. The handle keeps its tables open, and their space
     * in use. If they are more than max_open_files, the writer deletes no files meanwhile. */
    bool read_only;
    bool preload_filters; /* Load every filter now, not on first use. */
    bool direct_reads;    /* Bypass the page cache for tables, to measure the device. */
    /* Start no threads. Flushes and compactions run inside the write that makes them due, or inside
     * petal_wait_idle, so the same calls always leave the same tables. */
    bool no_threads;
    bool manual_compaction; /* Compact only on request, or to free a full disk. Lookups slow down. */
    /* Read tables, and write the WAL, through memory mappings. Puts, seeks and gets of present keys then make
     * no system call, and blocks that are not compressed are searched where they lie, past the block cache.
     * Tables are the same as without it. A write still survives the death of the process, and with .sync a
     * power cut. Where mapping fails, the file is read or written in the usual way. It costs this:
     *  - A failing disk, a file that someone truncates, or a full disk whose file system copies on write
     *    (Btrfs, ZFS) can raise SIGBUS in your process, where there would have been an error.
     *  - A block that is searched in place has its checksum tested once per open, so later damage to it can
     *    give a wrong answer. Compactions and petal_verify always test it.
     *  - strace sees no reads of blocks and no writes of records, though the statistics still count them.
     *  - The mapped pages that are in the page cache count towards the process's resident memory.
     * It cannot be combined with .direct_reads. */
    bool mapped;
    /* Write by petal_apply alone, as a replica of a log: see "Applying a replicated log". This marks the
     * store, even a plain one, as a replica for every later open, until petal_detach. A read-only open
     * ignores it. */
    bool replica;
    /* Any number of handles with .shared, in any processes of one machine, read and write the store at once.
     * Each call is atomic, and sees every write that had returned, in any of them, before it began. They
     * exclude a plain writer, and it them. A process that is killed blocks nobody, unless it leaves a forked
     * child that has not closed the handle. It costs this:
     *  - Each handle has its own memtables, filters and cache, and reads what the others write.
     *  - Writes take turns, so one that waits for .lock_timeout_ms gives PETAL_BUSY, and is not written.
     *  - One page of the file SHARED is mapped. Truncating that, a failing disk, or a full disk whose file
     *    system copies on write, can raise SIGBUS. With .mapped, the tables are mapped too, but not the WAL.
     * It cannot be combined with .read_only or .replica. */
    bool shared;
    uint8_t reserved[3];
    /* Called after each event, under no lock, on the thread that did the work. That may be one of the
     * store's, or yours within any call from petal_open to petal_close, and two calls may overlap. The work
     * waits for it. It may read the store, but a call that writes, waits for the store or closes it gives
     * PETAL_INVALID. */
    void (*on_event)(void *event_context, const petal_event *event);
    void *event_context;
    /* How long to wait for another process before PETAL_BUSY, which names it. By default an open does not
     * wait for a writer that excludes it, and a shared handle waits 30 seconds for the other shared ones. */
    uint64_t lock_timeout_ms;
} petal_options;

#define PETAL_OPTIONS(...) (&(petal_options){.struct_size = sizeof(petal_options), __VA_ARGS__})
PETAL_API void petal_options_init(petal_options *options, size_t size);

/* Opens the store in the folder `path`, recovering it first if it was not closed. Gives PETAL_NOT_FOUND,
 * with a message, if there is no store and .create is not set, and PETAL_BUSY if another handle, in any
 * process, has it open for writing, unless both are .shared; on Linux the message names that process. It
 * works on a full disk. If a WAL lacks writes that had been synced, it gives PETAL_CORRUPT. */
PETAL_API petal_status petal_open(const char *path, const petal_options *options, petal_db **out,
                                  petal_error *error);

/* Makes every write durable and frees the handle. No other call on it may be running. With a live iterator,
 * snapshot, transaction or ingest it gives PETAL_BUSY and the handle stays usable. After any other failure
 * the handle is still freed, and the next open recovers the writes from the WAL. */
PETAL_API petal_status petal_close(petal_db *db, petal_error *error);

/* Fills `options`, set up by petal_options_init, with the values in force: no setting is left "default". */
PETAL_API petal_status petal_get_options(petal_db *db, petal_options *options, petal_error *error);

/* Brings a read-only handle up to the writer's present: it then sees every write that returned before this
 * call. It reads only what was written since the last refresh, and keeps the filters and cached blocks of the
 * tables that remain. Other threads may read meanwhile. Iterators and snapshots made earlier keep their view,
 * and so its tables and memtable. A handle that writes needs no refresh.
 *
 * After a failure the handle shows what it did before. PETAL_NOT_FOUND means that the store has been deleted,
 * or replaced by another: open the path again. */
PETAL_API petal_status petal_refresh(petal_db *db, petal_error *error);

/* Deletes a store's own files, and its folder if that leaves it empty. Gives PETAL_BUSY while the store is
 * open and PETAL_NOT_FOUND if there is none. */
PETAL_API petal_status petal_destroy(const char *path, petal_error *error);

/* ---- Writing ----
 *
 * A write that returned PETAL_OK survives the death of the process. With .sync it survives a power cut, and
 * so does every write before it. After PETAL_IO or PETAL_NO_SPACE the write may or may not have happened:
 * read the key to find out. The handle stays usable.
 *
 * On a full disk, a write that only deletes goes to space that the store has kept back, and is always synced.
 * The store then drops the tables that deletes or expiry have emptied, and takes puts again. */

#define PETAL_NO_INDEX SIZE_MAX

/* The details of a write's outcome. Zero it, reuse it for any number of writes, and free it once. What it
 * points to is good until its next use. No release will change its size. */
typedef struct petal_write_result {
    /* The condition, .if_absent put or add that made the write fail: its place among all the batch's
     * operations, counted from 0, and its key. If several conditions would fail, it is one of them. If no
     * operation is to blame, as after a success or a transaction's conflict, the index is PETAL_NO_INDEX. */
    size_t failed_index;
    petal_slice failed_key;
    /* After PETAL_OK, the sum that each add left, in the batch's order. */
    const int64_t *sums;
    size_t sum_count;
    petal_buffer storage; /* Private. */
    size_t reserved[4];
} petal_write_result;

/* Leaves the result zeroed and ready for reuse. */
PETAL_API void petal_write_result_free(petal_write_result *result);

typedef struct petal_write_options {
    uint64_t struct_size;
    /* For puts and adds: the Unix time, in seconds, from which the key is absent; 0 for never. It is a date.
     * One that is past and below 10^9 was surely meant as a duration, and gives PETAL_INVALID: use .ttl_ms.
     * An expired key never uncovers an older value, and compaction reclaims its space. A write is evaluated
     * by the latest time that the handle has read since it was made. So if the system's clock steps back, a
     * key that has expired on this handle stays expired, and new writes go by the corrected clock. */
    uint64_t expires_at;
    bool sync; /* Return only once the write is on the device. Concurrent writes share one sync. */
    /* For puts: if the key is present, write nothing and give PETAL_EXISTS. Atomic against other writers.
     * Thanks to the filters, a new key normally costs no read. */
    bool if_absent;
    uint8_t reserved[6];
    /* May be NULL. It is filled by the calls that write to a store, and left alone by those that only add to
     * a batch or a transaction. */
    petal_write_result *result;
    void *reserved_pointer;
    /* In place of .expires_at: the key is absent this many milliseconds from now. The time starts at the call
     * that takes these options, also in a batch, a transaction or an ingest. Calls that report an expiry in
     * seconds round it up. */
    uint64_t ttl_ms;
} petal_write_options;

#define PETAL_WRITE(...) (&(petal_write_options){.struct_size = sizeof(petal_write_options), __VA_ARGS__})
PETAL_API void petal_write_options_init(petal_write_options *options, size_t size);

PETAL_API petal_status petal_put(petal_db *db, const petal_write_options *options, petal_slice key,
                                 petal_slice value, petal_error *error);

/* `count` puts in one commit, so all are stored or none. The options apply to each. `values` may be NULL, for
 * empty ones, and so may `results`. Together the puts must fit in a batch.
 *
 * With .if_absent, each put is evaluated by itself, after those before it: results[i] is PETAL_OK or
 * PETAL_EXISTS, and the call gives PETAL_OK. That is the fastest way to drop duplicates. On a failure, every
 * result is the call's status. */
PETAL_API petal_status petal_put_many(petal_db *db, const petal_write_options *options, size_t count,
                                      const petal_slice *keys, const petal_slice *values,
                                      petal_status *results, petal_error *error);

/* Writes a tombstone for the key. Deleting an absent key is not an error. */
PETAL_API petal_status petal_delete(petal_db *db, const petal_write_options *options, petal_slice key,
                                    petal_error *error);

/* Deletes the keys with lower <= key < upper, by writing one small range tombstone however many there are.
 * Earlier snapshots still see them. Compaction reclaims their space. Equal bounds delete nothing, and
 * lower > upper is PETAL_INVALID. An empty `upper` is the empty key: to delete to the end, use
 * petal_delete_from. */
PETAL_API petal_status petal_delete_range(petal_db *db, const petal_write_options *options, petal_slice lower,
                                          petal_slice upper, petal_error *error);

/* A range delete of every key >= lower. */
PETAL_API petal_status petal_delete_from(petal_db *db, const petal_write_options *options, petal_slice lower,
                                         petal_error *error);

/* A range delete of every key that starts with `prefix`, which must not be empty. */
PETAL_API petal_status petal_delete_prefix(petal_db *db, const petal_write_options *options,
                                           petal_slice prefix, petal_error *error);

/* Adds to a counter atomically, and gives the new value in `*sum`, unless that is NULL. A counter is an
 * ordinary value: a signed 64-bit integer as decimal digits, with "-" if it is negative. An absent key counts
 * as 0. Any other value, or an overflow, gives PETAL_INVALID and writes nothing. .expires_at or .ttl_ms
 * applies if the add creates the key; later adds keep the key's expiry. Adds never conflict, and concurrent
 * ones to one key share a sync. A failure leaves `*sum` as it was. */
PETAL_API petal_status petal_add(petal_db *db, const petal_write_options *options, petal_slice key,
                                 int64_t delta, int64_t *sum, petal_error *error);

/* A batch holds copies of writes that are applied in order and atomically: no reader sees part of a batch,
 * and no crash leaves part of one. It is not tied to a store. Give an expiry and .if_absent with each put.
 * If any of its writes has .sync, the whole batch is synced. A call that fails leaves the batch as it was. */
typedef struct petal_batch petal_batch;

PETAL_API petal_status petal_batch_new(petal_batch **out, petal_error *error);
PETAL_API petal_status petal_batch_put(petal_batch *batch, const petal_write_options *options,
                                       petal_slice key, petal_slice value, petal_error *error);
PETAL_API petal_status petal_batch_delete(petal_batch *batch, const petal_write_options *options,
                                          petal_slice key, petal_error *error);
PETAL_API petal_status petal_batch_delete_range(petal_batch *batch, const petal_write_options *options,
                                                petal_slice lower, petal_slice upper, petal_error *error);
PETAL_API petal_status petal_batch_delete_from(petal_batch *batch, const petal_write_options *options,
                                               petal_slice lower, petal_error *error);
PETAL_API petal_status petal_batch_delete_prefix(petal_batch *batch, const petal_write_options *options,
                                                 petal_slice prefix, petal_error *error);
/* As petal_add. It sees the writes that come before it in the batch. .result gets the sum from
 * petal_write. */
PETAL_API petal_status petal_batch_add(petal_batch *batch, const petal_write_options *options,
                                       petal_slice key, int64_t delta, petal_error *error);

/* Conditions: the batch is written only if the key has exactly this value, or only if it is absent. */
PETAL_API petal_status petal_batch_expect(petal_batch *batch, petal_slice key, petal_slice value,
                                          petal_error *error);
PETAL_API petal_status petal_batch_expect_absent(petal_batch *batch, petal_slice key, petal_error *error);

PETAL_API size_t petal_batch_count(const petal_batch *batch); /* Writes and adds, but not conditions. */
PETAL_API size_t petal_batch_size(const petal_batch *batch);  /* Bytes, as PETAL_MAX_BATCH_SIZE counts. */
PETAL_API void petal_batch_clear(petal_batch *batch);         /* Empties it, and keeps its memory. */
PETAL_API void petal_batch_free(petal_batch *batch);

/* Applies a batch, and leaves it unchanged. Its conditions and .if_absent puts are evaluated against the
 * store as it was before the batch, wherever they stand in it. So two .if_absent puts of one absent key both
 * pass, and the later value stays. If one fails, nothing is written: the status is PETAL_CONFLICT for a
 * condition and PETAL_EXISTS for an .if_absent put, and .result tells which it was. An empty or NULL batch
 * with .sync makes all earlier writes durable. */
PETAL_API petal_status petal_write(petal_db *db, const petal_write_options *options, const petal_batch *batch,
                                   petal_error *error);

/* Later releases may append kinds. */
typedef enum petal_operation_kind {
    PETAL_OPERATION_PUT = 0,
    PETAL_OPERATION_DELETE,
    PETAL_OPERATION_DELETE_RANGE, /* Also what petal_batch_delete_from and _prefix leave. */
    PETAL_OPERATION_ADD,
    PETAL_OPERATION_EXPECT,
    PETAL_OPERATION_EXPECT_ABSENT
} petal_operation_kind;

/* One thing in a batch. The fields that its kind does not use are zero. No release will change its size. */
typedef struct petal_operation {
    petal_slice key;     /* For a range delete, the lower bound. */
    petal_slice value;   /* To put, or to expect. */
    petal_slice upper;   /* A range delete's bound. Its data is NULL if the range has no end. */
    int64_t delta;       /* To add. */
    uint64_t expires_at; /* Of a put or an add, in Unix seconds, rounded up. */
    petal_operation_kind kind;
    bool if_absent;
    uint8_t reserved[11];
} petal_operation;

/* Reads a batch back, in order. Start with `*position` at 0. Each call gives the next operation and moves the
 * position on, or gives PETAL_NOT_FOUND at the end. The slices are good until the batch changes. A range
 * delete with equal bounds was never added, so it does not appear. */
PETAL_API petal_status petal_batch_next(const petal_batch *batch, size_t *position,
                                        petal_operation *operation, petal_error *error);

/* Copies the operations of `other` to the end of `batch`, and its .sync. The result is one batch, so the
 * conditions of both are evaluated against the store as it was before either. */
PETAL_API petal_status petal_batch_append(petal_batch *batch, const petal_batch *other, petal_error *error);

/* A batch as bytes, to keep or to send, with its conditions, adds, expiry times and .sync. The bytes carry a
 * version and a checksum, are the same on every machine, and will be read by every later release. Decoding
 * gives PETAL_CORRUPT if they are damaged or no batch at all, and PETAL_UNSUPPORTED if they need a later
 * release. */
PETAL_API petal_status petal_batch_encode(const petal_batch *batch, petal_buffer *bytes, petal_error *error);
PETAL_API petal_status petal_batch_decode(petal_slice bytes, petal_batch **out, petal_error *error);

/* ---- Bulk ingest ----
 *
 * An ingest is the fastest way to load sorted data. Its keys go straight to tables, with no WAL and no
 * memtable, and are invisible until the commit. Then they all appear at once, as one write: they replace
 * every earlier value and delete, even one made while the ingest was open. Its memory is that of one table
 * being built, however many keys it gets. Other writers wait only for the commit, which flushes the memtable.
 *
 * An ingest is for one thread at a time, and a store may have several. */
typedef struct petal_ingest petal_ingest;

/* There are no options yet. An ingest uses the store's settings. */
typedef struct petal_ingest_options {
    uint64_t struct_size;
    uint8_t reserved[8];
} petal_ingest_options;

#define PETAL_INGEST(...) (&(petal_ingest_options){.struct_size = sizeof(petal_ingest_options), __VA_ARGS__})
PETAL_API void petal_ingest_options_init(petal_ingest_options *options, size_t size);

PETAL_API petal_status petal_ingest_new(petal_db *db, const petal_ingest_options *options, petal_ingest **out,
                                        petal_error *error);

/* Each key must be greater than the last. If it is not, or any other argument is bad, the status is
 * PETAL_INVALID and the ingest goes on without it. Of the options, an expiry applies, .sync changes
 * nothing, and .if_absent is refused. A failure to write or to allocate ends the ingest: its files are
 * removed, and every later call on it gives that failure again. */
PETAL_API petal_status petal_ingest_put(petal_ingest *ingest, const petal_write_options *options,
                                        petal_slice key, petal_slice value, petal_error *error);

/* Ends the ingest. On PETAL_OK its keys survive a power cut, and so does every earlier write. A crash leaves
 * all of them or none. So does a failure: read one of the keys to find out. If the disk is too broken to say
 * what it did, that answer is final only once a later write has succeeded. */
PETAL_API petal_status petal_ingest_commit(petal_ingest *ingest, petal_error *error);

/* Always call it, and before petal_close. Without a commit, it leaves the store as it was. */
PETAL_API void petal_ingest_free(petal_ingest *ingest);

/* ---- Reading ---- */

/* A snapshot is a fixed view of the store, by multi-version concurrency control (MVCC): compaction keeps the
 * versions that it sees until it is freed. It evaluates expiry by the time at which it was taken. */
typedef struct petal_snapshot petal_snapshot;

PETAL_API petal_status petal_snapshot_new(petal_db *db, petal_snapshot **out, petal_error *error);
PETAL_API void petal_snapshot_free(petal_snapshot *snapshot);

typedef struct petal_read_options {
    uint64_t struct_size;
    const petal_snapshot *snapshot; /* Read as of this snapshot, not now. */
    /* Bounds for iterators, which copy them, and for petal_estimate_size and petal_compact_range. They select
     * the keys that start with prefix and have lower <= key < upper. A slice whose data is NULL sets none. */
    petal_slice lower, upper, prefix;
    void *reserved_pointer;
    bool ignore_filters; /* Read as if no table had a filter: the same answers, at more I/O. */
    /* Take no data block from the cache and put none there, and ask neither second filters nor the summary of
     * level 0, which live there. Indexes are still cached. */
    bool skip_cache;
    bool keys_only; /* Give every value as empty, and never read a large one. Expiry times are still given. */
    uint8_t reserved[5];
} petal_read_options;

#define PETAL_READ(...) (&(petal_read_options){.struct_size = sizeof(petal_read_options), __VA_ARGS__})
PETAL_API void petal_read_options_init(petal_read_options *options, size_t size);

/* Gives PETAL_OK and the value, or PETAL_NOT_FOUND and an empty buffer. `value` may be NULL, to ask only
 * whether the key exists. Damage gives PETAL_CORRUPT: never a wrong value or a false "not found". */
PETAL_API petal_status petal_get(petal_db *db, const petal_read_options *options, petal_slice key,
                                 petal_buffer *value, petal_error *error);

/* As petal_get, and also gives the key's expiry in Unix seconds, rounded up, or 0 if it has none. */
PETAL_API petal_status petal_get_with_expiry(petal_db *db, const petal_read_options *options, petal_slice key,
                                             petal_buffer *value, uint64_t *expires_at, petal_error *error);

/* Looks `count` keys up in one view of the store, faster than one by one. On PETAL_OK, each results[i] is
 * PETAL_OK or PETAL_NOT_FOUND. On a failure, the keys left unanswered have its status. `values` is NULL or
 * `count` buffers. Where blocks must come from the device, it asks for many at once. */
PETAL_API petal_status petal_get_many(petal_db *db, const petal_read_options *options, size_t count,
                                      const petal_slice *keys, petal_buffer *values, petal_status *results,
                                      petal_error *error);

/* Answers from memory alone, with no I/O and no lock, so an event loop may call it. False means surely
 * absent; true means "ask petal_get". It also returns true if a filter is not loaded yet (see
 * .preload_filters), if an argument is bad, or if 64 other lookups are running. */
PETAL_API bool petal_may_contain(petal_db *db, const petal_read_options *options, petal_slice key);

/* Estimates the bytes that the keys within the options' bounds take in tables and memtables, from indexes
 * and without a scan. It counts whole blocks, and old values that compaction has not yet dropped. */
PETAL_API petal_status petal_estimate_size(petal_db *db, const petal_read_options *options, uint64_t *bytes,
                                           petal_error *error);

/* An iterator sees the store as it was when the iterator was made, or as its .snapshot has it; that snapshot
 * may be freed first. It keeps that moment's memtables and files alive, so free it when you are done.
 *
 * A move gives PETAL_OK on an entry and PETAL_NOT_FOUND past either end, so an error cannot pass for the end:
 *
 *     status = petal_iter_first(iter, &error);
 *     for (; status == PETAL_OK; status = petal_iter_next(iter, &error))
 *         use(petal_iter_key(iter), petal_iter_value(iter));
 *
 * A new iterator, and one whose last move did not give PETAL_OK, is on no entry. There, _next and _prev give
 * PETAL_NOT_FOUND, or the same failure again, until _first, _last or a seek places it. */
typedef struct petal_iter petal_iter;

PETAL_API petal_status petal_iter_new(petal_db *db, const petal_read_options *options, petal_iter **out,
                                      petal_error *error);
PETAL_API petal_status petal_iter_first(petal_iter *iter, petal_error *error);
PETAL_API petal_status petal_iter_last(petal_iter *iter, petal_error *error);
/* To the first entry >= key. */
PETAL_API petal_status petal_iter_seek(petal_iter *iter, petal_slice key, petal_error *error);
/* To the last entry < key. */
PETAL_API petal_status petal_iter_seek_before(petal_iter *iter, petal_slice key, petal_error *error);
PETAL_API petal_status petal_iter_next(petal_iter *iter, petal_error *error);
PETAL_API petal_status petal_iter_prev(petal_iter *iter, petal_error *error);
/* The current entry's parts, valid until the next move. They are empty, or 0, if there is no entry. */
PETAL_API petal_slice petal_iter_key(const petal_iter *iter);
PETAL_API petal_slice petal_iter_value(const petal_iter *iter);
PETAL_API uint64_t petal_iter_expiry(const petal_iter *iter);
/* Replaces all three bounds with copies of the .lower, .upper and .prefix of `bounds`, whose other fields are
 * ignored; NULL removes them. The iterator keeps its view of the store, and is left on no entry. This costs
 * less than a new iterator. After a failure it has its old bounds, and is where it was. */
PETAL_API petal_status petal_iter_set_bounds(petal_iter *iter, const petal_read_options *bounds,
                                             petal_error *error);
PETAL_API void petal_iter_free(petal_iter *iter);

/* ---- Transactions ----
 *
 * Transactions are optimistic and serializable. One reads from a snapshot, plus its own writes, and takes no
 * lock. Its commit applies its writes as one batch. The commit gives PETAL_CONFLICT instead, and writes
 * nothing, if since the transaction began
 *
 *   - a put, delete, range delete or ingest has touched a key that it read, whether present or absent, or any
 *     part of a range that one of its iterators crossed; or
 *   - a value that it read has expired.
 *
 * Nothing else causes a conflict: not a write to a key that it only wrote, nor a flush or a compaction. A
 * transaction that writes nothing never conflicts.
 *
 * Until it is over it counts as a snapshot, for compaction and for petal_close. It keeps its writes and the
 * keys that it read in memory, and each may take up to PETAL_MAX_BATCH_SIZE. A write past that gives
 * PETAL_INVALID, and so does the commit, which then writes nothing. */
typedef struct petal_txn petal_txn;

typedef struct petal_txn_options {
    uint64_t struct_size;
    /* Writes give PETAL_READ_ONLY, and reads take no memory. Implied on a read-only handle and a replica. */
    bool read_only;
    uint8_t reserved[7];
} petal_txn_options;

#define PETAL_TXN(...) (&(petal_txn_options){.struct_size = sizeof(petal_txn_options), __VA_ARGS__})
PETAL_API void petal_txn_options_init(petal_txn_options *options, size_t size);

PETAL_API petal_status petal_txn_new(petal_db *db, const petal_txn_options *options, petal_txn **out,
                                     petal_error *error);

/* These are as the calls on a store. Read options may not have a .snapshot. An .if_absent put and an add read
 * their key, and give PETAL_EXISTS or the sum at once. If any write has .sync, the commit is synced. */
PETAL_API petal_status petal_txn_get(petal_txn *txn, const petal_read_options *options, petal_slice key,
                                     petal_buffer *value, petal_error *error);
PETAL_API petal_status petal_txn_get_with_expiry(petal_txn *txn, const petal_read_options *options,
                                                 petal_slice key, petal_buffer *value, uint64_t *expires_at,
                                                 petal_error *error);
PETAL_API petal_status petal_txn_put(petal_txn *txn, const petal_write_options *options, petal_slice key,
                                     petal_slice value, petal_error *error);
PETAL_API petal_status petal_txn_add(petal_txn *txn, const petal_write_options *options, petal_slice key,
                                     int64_t delta, int64_t *sum, petal_error *error);
PETAL_API petal_status petal_txn_delete(petal_txn *txn, const petal_write_options *options, petal_slice key,
                                        petal_error *error);
PETAL_API petal_status petal_txn_delete_range(petal_txn *txn, const petal_write_options *options,
                                              petal_slice lower, petal_slice upper, petal_error *error);
PETAL_API petal_status petal_txn_delete_from(petal_txn *txn, const petal_write_options *options,
                                             petal_slice lower, petal_error *error);
PETAL_API petal_status petal_txn_delete_prefix(petal_txn *txn, const petal_write_options *options,
                                               petal_slice prefix, petal_error *error);

/* Each move sees the transaction's writes so far, also those made after the iterator was. It reads the keys
 * from where it began to where it ends, gaps included; a move that finds nothing reads as far as the
 * iterator's bound. So give it bounds. Free it with petal_iter_free, before or after the transaction; once
 * that is over, its moves give PETAL_INVALID. */
PETAL_API petal_status petal_txn_iter_new(petal_txn *txn, const petal_read_options *options, petal_iter **out,
                                          petal_error *error);

/* Whatever this gives, the transaction is over: it can only be freed. To try again, begin a new one. */
PETAL_API petal_status petal_txn_commit(petal_txn *txn, const petal_write_options *options,
                                        petal_error *error);

/* Every transaction must be freed. One that was not committed is rolled back. */
PETAL_API void petal_txn_free(petal_txn *txn);

/* Runs `body` in a new transaction and commits that with `options`, again after each conflict, so a body
 * should have no other effects. It must not commit or free its transaction, and its `error` is never NULL.
 * Any status of the body's but PETAL_OK rolls back and is returned. A C++ exception that leaves the body
 * rolls back too, and passes on. Do not leave it by longjmp.
 *
 * A caller that has lost twice goes first: while it runs again, other callers of petal_transact wait to
 * commit, for at most a second plus four times what its last attempt took. No other write ever waits for a
 * body, so those can still make it lose. */
PETAL_API petal_status petal_transact(petal_db *db, const petal_write_options *options,
                                      petal_status (*body)(petal_txn *txn, void *context, petal_error *error),
                                      void *context, petal_error *error);

/* ---- Applying a replicated log ----
 *
 * Stores that apply the same batches in the same order stay equal. These calls put a store under any ordered
 * log, such as Kafka's or a Raft library's; petal/replica.h does it for NATS JetStream.
 *
 * A store that has been opened with .replica stays a replica, as do its backups, until petal_detach. Every
 * write but petal_apply gives PETAL_READ_ONLY, and so does a writing open without .replica. A repair that
 * puts keys at risk detaches the store, since it may differ from the others.
 *
 * A replica evaluates conditions and adds, and discards expired entries, by log time alone, so that all
 * replicas agree whatever their clocks say. Reads go by the later of log time and the machine's clock. */

/* How far a store has come in its log. It is saved outside the keys, atomically with each batch. No release
 * will change its size. */
typedef struct petal_log_position {
    uint64_t log_id; /* Yours to choose, and not 0. It tells one log from another. */
    uint64_t index;  /* The entry's place in the log. It must rise, by any step. */
    uint64_t time;   /* The entry's time, in Unix seconds. The greatest so far is the log time. */
    uint64_t check;  /* Only kept for you: a Raft term, say, or a hash of the entry. */
} petal_log_position;

/* Evaluates a batch at the log time, writes it if it passes, and moves the store to `position` either way.
 * The batch may be NULL. `outcome`, unless it is NULL, gets what petal_write would have said of the batch
 * itself: PETAL_OK, or PETAL_EXISTS, PETAL_CONFLICT or PETAL_INVALID with a message. That is the same on
 * every replica. .sync and .result are as for petal_write.
 *
 * The status says only whether this machine did its part. `outcome` and .result are set whenever the position
 * has moved, even if a sync then failed, and otherwise `outcome` is untouched. So after a failure, ask
 * petal_get_log_position. If the position has not moved, call again: never go on to the next entry. A
 * position of another log, or one that is not past the store's, gives PETAL_INVALID. The first may be any. */
PETAL_API petal_status petal_apply(petal_db *db, const petal_write_options *options,
                                   const petal_log_position *position, const petal_batch *batch,
                                   petal_error *outcome, petal_error *error);

/* The position of the last batch that this handle sees, with the log time as its time. It is all zeros before
 * the first petal_apply. A store that is no replica gives PETAL_NOT_FOUND, with a message, and zeros. A
 * read-only handle will do. */
PETAL_API petal_status petal_get_log_position(petal_db *db, petal_log_position *position, petal_error *error);

/* Makes a replica, which must not be open for writing, a plain store with the same contents, which expire by
 * the machine's clock from then on. It can never rejoin its log. On a plain store it does nothing. */
PETAL_API petal_status petal_detach(const char *path, petal_error *error);

/* ---- Flushing and compaction ----
 *
 * The store does this work in the background. These calls do it now, and wait until it is done. */

/* Writes the memtable to a table, which also makes every earlier write durable. */
PETAL_API petal_status petal_flush(petal_db *db, petal_error *error);

/* Rewrites everything into one sorted run, with the current settings. It needs room for a second copy. */
PETAL_API petal_status petal_compact(petal_db *db, petal_error *error);

/* Takes the keys within the options' bounds down to the last level, and rewrites them there under the current
 * settings. It works in small steps, so it needs little spare room and lets other compactions go between
 * them. Whole tables move, so some neighbouring keys come along. Without bounds it compacts everything. */
PETAL_API petal_status petal_compact_range(petal_db *db, const petal_read_options *bounds,
                                           petal_error *error);

/* Returns once no background work is due, including the work that heavy writes put off. */
PETAL_API petal_status petal_wait_idle(petal_db *db, petal_error *error);

/* ---- Backup, verify and repair ---- */

/* Makes `path`, a new or empty folder, a durable copy of the store at this moment, while writes go on. It
 * shares no file with the store, and its tables are checked as they are copied. A read-only handle will do.
 * The copy is not a store until it is whole, and is open to nobody who cannot use the original. What a crash
 * left of an unfinished copy counts as empty. The writes that it copies are synced in the store too. */
PETAL_API petal_status petal_backup(petal_db *db, const char *path, petal_error *error);

/* As petal_backup, but its tables are hard links to the store's, where the file system allows. So it is made
 * at once and takes no space, and is no guard against damage. */
PETAL_API petal_status petal_clone(petal_db *db, const char *path, petal_error *error);

/* It is all zeros after a failure. No release will change its size. */
typedef struct petal_backup_summary {
    uint64_t added_tables, added_bytes; /* Copied, or made from the memtable. */
    uint64_t kept_tables, kept_bytes;   /* The backup had these already. */
    uint64_t removed_tables;
    uint64_t reserved[3];
} petal_backup_summary;

/* As petal_backup, but `path` may hold an earlier backup of this store. Then only the tables that it lacks
 * are added, and those that it no longer needs are deleted. A crash or a failure leaves the earlier backup or
 * the new one, whole. `summary` may be NULL.
 *
 * It goes ahead only if the backup's last write is provably in this store's history. Otherwise it gives
 * PETAL_EXISTS, and changes nothing: if `path` holds another store or has lost its manifest, if it has been
 * written to, or if this store has since been restored from an older copy, or has lost keys in a repair. */
PETAL_API petal_status petal_backup_update(petal_db *db, const char *path, petal_backup_summary *summary,
                                           petal_error *error);

typedef enum petal_finding_kind {
    PETAL_FINDING_DAMAGE = 0, /* `file` is missing, or damaged at `offset`. */
    PETAL_FINDING_REPAIRED,   /* What repair did about `file`. */
    PETAL_FINDING_AT_RISK,    /* Keys from `smallest` to `largest` may be lost, or show an older value. */
    PETAL_FINDING_NOTE        /* Worth knowing but not damage, such as a WAL's torn tail. */
} petal_finding_kind;

/* Owned by its list. Later releases may append fields and kinds. */
typedef struct petal_finding {
    const char *file;    /* A name within the store's folder, or "". */
    const char *message; /* One line. */
    /* For PETAL_FINDING_AT_RISK, both inclusive. A slice whose data is NULL sets no bound. */
    petal_slice smallest, largest;
    uint64_t offset;
    petal_finding_kind kind;
    uint32_t reserved;
} petal_finding;

typedef struct petal_findings petal_findings;

PETAL_API size_t petal_findings_count(const petal_findings *findings);
/* NULL past the end. */
PETAL_API const petal_finding *petal_findings_get(const petal_findings *findings, size_t index);
PETAL_API void petal_findings_free(petal_findings *findings);

/* Reads a whole store and changes nothing: every checksum, the order of keys, the manifest against the files,
 * and that every stored key passes its table's filters. It works beside a writer, and on a store that does
 * not open. Gives PETAL_CORRUPT if anything is damaged. `out` may be NULL; it gets the list on PETAL_OK and
 * also on PETAL_CORRUPT. */
PETAL_API petal_status petal_verify(const char *path, const petal_options *options, petal_findings **out,
                                    petal_error *error);

/* Repairs a damaged store, which must not be open. It salvages what is readable, even without a
 * manifest, and rebuilds damaged filters. It moves damaged files to the subfolder "damaged" and deletes none.
 * The findings say what it did and which keys are at risk. On a healthy store it changes nothing. Settings in
 * `options` apply only if the manifest is lost. `out` may be NULL. */
PETAL_API petal_status petal_repair(const char *path, const petal_options *options, petal_findings **out,
                                    petal_error *error);

/* As petal_destroy, and lists what that left in the folder: a note for each foreign file, and for the old
 * data that a repair set aside. `out` may be NULL. */
PETAL_API petal_status petal_destroy_with_findings(const char *path, petal_findings **out,
                                                   petal_error *error);

#ifdef __cplusplus
}
#endif

#endif
