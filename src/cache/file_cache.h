/* The file cache keeps a limited number of tables open. A read of one that is open takes no lock.
 *
 * Invariant: a file is closed only by moving its count of users from 0 to "closed", so never under a read.
 * If all are being read, the cache goes over its limit rather than wait. */
#ifndef PT_CACHE_FILE_CACHE_H
#define PT_CACHE_FILE_CACHE_H

#include "base/list.h"
#include "os/file.h"
#include "os/thread.h"

#include <stdatomic.h>

typedef struct pt_file_cache {
    const pt_folder *folder;
    pt_open_mode mode;
    size_t limit;
    void (*on_first_open)(void *context); /* If it is set, it is called under the mutex. */
    void *context;

    pt_mutex mutex;             /* Guards the rest, and opening and closing. */
    pt_list open;               /* Next to be closed first. Pinned files are not here. */
    size_t count, pinned_count; /* The first includes the second. */
} pt_file_cache;

/* One file, open or not. Its owner holds it. */
typedef struct pt_cached_file {
    pt_name name;
    _Atomic int state;   /* 0 if closed, else 1 + its users. Acquire and release order `file`. */
    _Atomic bool recent; /* Relaxed: only a hint for eviction. */
    pt_file file;
    pt_list link;
    bool pinned; /* Under the cache's mutex. */
} pt_cached_file;

void pt_file_cache_init(pt_file_cache *cache, const pt_folder *folder, pt_open_mode mode, size_t limit);
void pt_file_cache_deinit(pt_file_cache *cache);
size_t pt_file_cache_count(pt_file_cache *cache);

/* Opens the file if need be, and keeps `file->file` open until it is released. Zero a pt_cached_file and set
 * its name before its first use. */
PT_MUST_USE petal_status pt_file_cache_acquire(pt_file_cache *cache, pt_cached_file *file,
                                               petal_error *error);
void pt_file_cache_release(pt_cached_file *file);

/* Acquires, reads and releases. */
PT_MUST_USE petal_status pt_file_cache_read(pt_file_cache *cache, pt_cached_file *file, uint64_t offset,
                                            void *bytes, size_t size, petal_error *error);

/* Opens the file and keeps it open, so that it can be read once its name is gone. PETAL_BUSY if as many files
 * as the limit are pinned already. Neither call counts how often it is made. */
PT_MUST_USE petal_status pt_file_cache_pin(pt_file_cache *cache, pt_cached_file *file, petal_error *error);
void pt_file_cache_unpin(pt_file_cache *cache, pt_cached_file *file);
size_t pt_file_cache_pinned_count(pt_file_cache *cache);

/* Closes every file that is neither pinned nor being read. */
void pt_file_cache_close_idle(pt_file_cache *cache);

/* The same, if none has been read since the last such call. True if that leaves none open. */
bool pt_file_cache_rest(pt_file_cache *cache);

/* Closes a file that no one reads any more. */
void pt_file_cache_forget(pt_file_cache *cache, pt_cached_file *file);

#endif
