/* A simulated disk: the VFS and the clock, in memory, for any number of threads.
 *
 * It promises what POSIX promises and no more. Syncing a file makes its bytes durable, but not its name;
 * syncing a folder makes its names durable. A store through a mapping leaves unsynced bytes, even in a part
 * of the file that was synced before. A rename is atomic. As on Linux, a failed sync marks the bytes clean
 * without writing them, so a second sync succeeds and saves nothing.
 *
 * A crash does not stop the disk: it gives a second disk, as the crash would have left the first. So one run
 * of a workload, with a watcher that does this before each call, visits every crash point.
 *
 * Paths start at the root, which is also the current folder. Its memory is not the library's, so
 * allocator_fail_at leaves it alone. Its mutex orders threads, which can hide a race from TSan. */
#ifndef TESTS_SUPPORT_DISK_H
#define TESTS_SUPPORT_DISK_H

#include "os/vfs.h"

#include <petal/petal.h>

typedef struct disk disk;

#define DISK_FIRST_TIME UINT64_C(1700000000)

disk *disk_new(uint64_t seed); /* The seed gives the ids of its stores. */
void disk_free(disk *d);       /* Fails the test if a descriptor or a mapping is still open. */
const pt_vfs *disk_vfs(disk *d);

/* ---- Crashes ----
 *
 * The new disk has the same clock, and no descriptor, lock, fault, watcher, limit or count. */

/* The process dies and the machine lives: all bytes and names stay, and the unsynced ones stay unsynced. */
disk *disk_after_kill(disk *d);

/* The power fails. The seed decides, for each file, whether its unsynced bytes are kept, dropped, cut short,
 * or in part replaced by zeros, by noise or by another file's bytes; whether a truncation, or each sector of
 * a write in place, happened; and which of the unsynced creates, renames, links and deletes happened, in or
 * out of order. */
disk *disk_after_power_cut(disk *d, uint64_t seed);
#define DISK_LOSE_ALL UINT64_C(0) /* The seed that keeps nothing unsynced. */

/* ---- Faults ---- */

typedef enum disk_call {
    DISK_OPEN = 1 << 0,
    DISK_CREATE = 1 << 1, /* An open that may make a file, or make_folder. */
    DISK_CLOSE = 1 << 2,
    DISK_READ = 1 << 3,
    DISK_APPEND = 1 << 4,
    DISK_SYNC = 1 << 5,
    DISK_SYNC_FOLDER = 1 << 6,
    DISK_LOCK = 1 << 7,
    DISK_SIZE = 1 << 8, /* Or any other call about a file's attributes. */
    DISK_LIST = 1 << 9,
    DISK_RENAME = 1 << 10,
    DISK_LINK = 1 << 11,
    DISK_REMOVE = 1 << 12, /* Of a file or a folder. */
    DISK_MAP = 1 << 13,
    DISK_POPULATE = 1 << 14,
    DISK_STORE = 1 << 15, /* Through a mapping. It cannot fail, and a watcher sees it half done. */
    DISK_WRITE = 1 << 16  /* At an offset; or a truncation. */
} disk_call;

/* The calls that may change what a crash leaves. */
#define DISK_CHANGES                                                                                         \
    (DISK_CREATE | DISK_APPEND | DISK_SYNC | DISK_SYNC_FOLDER | DISK_RENAME | DISK_LINK | DISK_REMOVE |      \
     DISK_STORE | DISK_WRITE)

const char *disk_call_name(disk_call call);

bool disk_name_ends_in(const char *name, const char *suffix);

/* In place of an errno. */
#define DISK_SHORT (-1)  /* A read or an append moves only half its bytes. */
#define DISK_IGNORE (-2) /* A sync reports success and does nothing. */

typedef struct disk_fault {
    int error;          /* An errno, DISK_SHORT or DISK_IGNORE; 0 for no fault. */
    unsigned calls;     /* The disk_call bits that it applies to; 0 for all. */
    const char *suffix; /* Only names that end so, such as ".wal"; NULL for all. It is borrowed. */
    uint64_t skip;      /* How many such calls succeed first. */
    bool persist;       /* Every later one fails too. */
    bool lands;         /* A failing sync or rename takes effect all the same; an append, by half. */
} disk_fault;

/* Replaces the fault: disk_fail(d, (disk_fault){0}) heals the disk. A close that fails loses the file's
 * unsynced bytes, as a failed sync does. */
void disk_fail(disk *d, disk_fault fault);
uint64_t disk_failures(disk *d); /* Since disk_fail. */

/* Runs before each call, on the caller's thread and under no lock, so it may crash the disk or wait. `name`
 * is the one that the call gives, or that its descriptor was opened by. Returns 0, or an error as above. */
typedef int disk_watcher(void *context, disk_call call, const char *name);
void disk_watch(disk *d, disk_watcher *watcher, void *context);

/* Once files take `bytes`, creates, and writes that grow a file, give ENOSPC. A deleted file counts until it
 * is closed. */
void disk_set_capacity(disk *d, uint64_t bytes);
#define DISK_UNLIMITED UINT64_MAX

/* A watcher whose context is the disk: another program, which takes every byte as soon as it is free. */
int disk_keep_full(void *d, disk_call call, const char *name);

void disk_set_read_only(disk *d, bool read_only);           /* Every change gives EROFS. */
void disk_advance_stopwatch(disk *d, uint64_t nanoseconds); /* Otherwise it stands still. */
void disk_set_slow(disk *d, bool slow); /* Whatever the stopwatch times takes a millisecond, not none. */
void disk_set_time(disk *d, uint64_t seconds);
void disk_set_time_ms(disk *d, uint64_t milliseconds);
uint64_t disk_time(disk *d); /* In seconds. */

/* ---- Counts ---- */

typedef struct disk_counts {
    uint64_t calls;
    uint64_t reads, read_bytes, written_bytes;
    uint64_t changes; /* Calls among DISK_CHANGES, whether or not they succeeded. */
    uint64_t syncs;   /* Of files and folders. */
    uint64_t open_files, most_open_files;
    uint64_t used_bytes;
    uint64_t mappings; /* That exist now. */
    uint64_t stores;
    uint64_t prefetches, prefetched_reads; /* Hints, and the reads that a recent one had covered. */
} disk_counts;

disk_counts disk_count(disk *d);

/* ---- Files, behind the store's back ----
 *
 * These meet no fault or watcher, are not counted, and are durable at once. */

#define DISK_NAME_SIZE 64

bool disk_exists(disk *d, const char *path);
petal_slice disk_get(disk *d, const char *path);             /* Good until the file changes. */
void disk_put(disk *d, const char *path, petal_slice bytes); /* Makes the file, or replaces its bytes. */
void disk_flip(disk *d, const char *path, size_t offset, uint8_t bits);
void disk_truncate(disk *d, const char *path, size_t size);
void disk_remove(disk *d, const char *path);
void disk_make_folder(disk *d, const char *path);

typedef struct disk_path {
    char text[2 * DISK_NAME_SIZE];
} disk_path;

/* Counts the names in `folder` that end in `suffix`, and gives the first `room` of them in
 * order, as paths. */
size_t disk_list(disk *d, const char *folder, const char *suffix, disk_path *paths, size_t room);

/* A hash of every name and byte, to show that nothing changed. */
uint64_t disk_fingerprint(disk *d);

#endif
