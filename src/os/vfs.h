/* The VFS: everything that the store asks of the world, as function pointers, so that a test
 * can put a failing disk or a false clock in its place.
 *
 * The calls are as raw as POSIX's. Each gives 0 or an errno; a transfer may be short, and a call may give
 * EINTR. os/file.h makes them pleasant. Names are relative to an open folder, so a store is not disturbed
 * when its host changes directory. */
#ifndef PT_OS_VFS_H
#define PT_OS_VFS_H

#include "os/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In place of a folder's descriptor: the name is a path, as the user gave it. */
#define PT_CURRENT_FOLDER (-1)

typedef enum pt_open_mode {
    PT_OPEN_READ,
    PT_OPEN_DIRECT, /* For reading past the page cache: offsets, sizes and memory must be aligned. */
    PT_OPEN_CREATE, /* For appending to a new file; EEXIST if the name is taken. */
    PT_OPEN_APPEND, /* For appending to a file that we made earlier. */
    PT_OPEN_LOCK,   /* For locking; made if it is missing. */
    PT_OPEN_UPDATE, /* For writing in place; made if it is missing. A symbolic link is refused. */
    PT_OPEN_FOLDER
} pt_open_mode;

#define PT_DIRECT_ALIGNMENT 4096

/* As flock: a lock is on a whole file, and belongs to one open of it. So two opens in one process exclude
 * each other too. */
typedef enum pt_lock_mode {
    PT_LOCK_SHARED,        /* Waits. */
    PT_LOCK_TRY_SHARED,    /* EWOULDBLOCK if an exclusive lock is held. */
    PT_LOCK_TRY_EXCLUSIVE, /* EWOULDBLOCK if any other lock is held. */
    PT_LOCK_RELEASE
} pt_lock_mode;

/* A shared lock on one byte of a file, which may lie past its end. It too belongs to one open, and is not
 * counted. A file gets locks of this kind or of the other, never both. */
typedef enum pt_byte_lock {
    PT_BYTE_HOLD,
    PT_BYTE_RELEASE,
    PT_BYTE_TEST /* Takes nothing. EWOULDBLOCK if another open holds it. */
} pt_byte_lock;

/* Which file this is, and who may use it. */
typedef struct pt_file_stat {
    uint64_t device, inode;
    uint64_t links; /* How many names it has. */
    uint32_t owner, group, mode;
} pt_file_stat;

typedef enum pt_map_mode {
    PT_MAP_READ,  /* ENXIO if the file is too short. A fault reads one page, and no more. */
    PT_MAP_WRITE, /* Of a file opened with PT_OPEN_CREATE, which may grow into the mapping later. */
    PT_MAP_SHARED /* Of a file opened with PT_OPEN_UPDATE: plain memory that processes share. */
} pt_map_mode;

typedef void pt_name_visitor(void *context, const char *name);

/* A replacement puts this struct first in its own, and finds itself through `self`. */
typedef struct pt_vfs pt_vfs;
struct pt_vfs {
    int (*open)(const pt_vfs *self, int folder, const char *name, pt_open_mode mode, int *file);
    int (*close)(const pt_vfs *self, int file); /* The descriptor is gone, whatever the result. */
    int (*read)(const pt_vfs *self, int file, uint64_t offset, void *bytes, size_t size, size_t *done);
    int (*append)(const pt_vfs *self, int file, const void *bytes, size_t size, size_t *done);
    int (*write)(const pt_vfs *self, int file, uint64_t offset, const void *bytes, size_t size, size_t *done);
    int (*truncate)(const pt_vfs *self, int file, uint64_t size);
    int (*sync)(const pt_vfs *self, int file);             /* A file's bytes, or a folder's names. */
    void (*start_writeback)(const pt_vfs *self, int file); /* A hint that promises nothing. */
    int (*lock)(const pt_vfs *self, int file, pt_lock_mode mode);
    int (*lock_byte)(const pt_vfs *self, int file, uint64_t offset, pt_byte_lock action);
    /* The id of a process that holds a lock on the file, through another open; 0 if none is known. */
    long (*lock_holder)(const pt_vfs *self, int file);

    /* Starts reading into the page cache, and does not wait. A hint that promises nothing. */
    void (*prefetch)(const pt_vfs *self, int file, uint64_t offset, uint64_t size);

    /* Mappings need no alignment. One for reading is used as plain memory. One for writing is changed only by
     * `store`, whose bytes are at once in the file, behind all earlier ones, and unsynced. `populate` makes
     * its pages ready for that, and fails where a store would have raised a signal. */
    int (*map)(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode, void **bytes);
    void (*unmap)(const pt_vfs *self, void *bytes, size_t size);
    int (*populate)(const pt_vfs *self, void *bytes, size_t size);
    void (*store)(const pt_vfs *self, void *to, const void *bytes, size_t size);

    /* `open_private` is `open`, but what it makes is for its owner alone, until `set_access` gives it the
     * owner, group and mode of `like`, as far as the process may. With no name, `stat_file` is about `folder`
     * itself, which may then be any descriptor. */
    int (*open_private)(const pt_vfs *self, int folder, const char *name, pt_open_mode mode, int *file);
    int (*set_access)(const pt_vfs *self, int file, const pt_file_stat *like);
    int (*stat_file)(const pt_vfs *self, int folder, const char *name, pt_file_stat *info);

    int (*size)(const pt_vfs *self, int folder, const char *name, uint64_t *size);
    int (*list)(const pt_vfs *self, int folder, pt_name_visitor *visit, void *context); /* No . or .. */
    int (*rename)(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name);
    int (*link)(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name);
    int (*remove)(const pt_vfs *self, int folder, const char *name);
    int (*make_folder)(const pt_vfs *self, int folder, const char *name);
    int (*remove_folder)(const pt_vfs *self, int folder, const char *name);

    uint64_t (*now)(const pt_vfs *self); /* Unix time, in milliseconds. It may step backwards. */
    /* Nanoseconds since some moment. They pace the background work, and tell whether a read waited for the
     * device. */
    uint64_t (*stopwatch)(const pt_vfs *self);
    uint64_t (*random)(const pt_vfs *self); /* For the ids of stores and of opens. */
};

const pt_vfs *pt_vfs_system(void);

/* Its `stopwatch`, on every system. */
static inline uint64_t pt_vfs_stopwatch(const pt_vfs *self)
{
    (void)self;
    return pt_stopwatch();
}

/* How many files the process may have open. */
uint64_t pt_open_file_limit(void);

/* The same for all processes that share a kernel, and so its page cache. */
uint64_t pt_machine_id(void);

/* How many bytes of address space it may use. */
uint64_t pt_address_space_limit(void);

#endif
