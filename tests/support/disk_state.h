/* What the simulated disk is made of. Only its own files include this.
 *
 * A node is a file or a folder. `names` is what programs see. `settled` is what any power cut leaves, and
 * `journal` holds the edits that lead from there to `names`.
 *
 * Invariant: applying the whole journal to `settled` gives `names`. */
#ifndef TESTS_SUPPORT_DISK_STATE_H
#define TESTS_SUPPORT_DISK_STATE_H

#include "support/disk.h"
#include "support/list.h"

#include <pthread.h>

#define DISK_ROOT ((size_t)0)
#define DISK_NO_NODE SIZE_MAX

typedef struct disk_node {
    uint8_t *bytes;
    size_t size, capacity;
    size_t synced;             /* The bytes before this are clean. */
    size_t durable_size;       /* If a store has lowered `synced`: how far the file had been synced. */
    size_t lost_from, lost_to; /* Clean but never written, because a sync failed. */
    /* If it has been overwritten or truncated since its last sync: what it was before. */
    uint8_t *earlier;
    size_t earlier_size, earlier_synced;
    size_t users;   /* Names, descriptors and mappings. With none, it takes no space. */
    size_t keepers; /* Those, settled names and edits. With none, its slot is free. */
    bool folder;
} disk_node;

typedef struct disk_name {
    size_t folder, node;
    char text[DISK_NAME_SIZE];
} disk_name;

typedef LIST(disk_name) disk_names;

/* Takes one name from a node and gives it another, atomically. A half whose folder is DISK_NO_NODE is absent:
 * so a create or a link has only `to`, and a delete only `from`. */
typedef struct disk_edit {
    disk_name from, to;
    bool synced;
} disk_edit;

typedef struct disk_descriptor {
    disk_name name; /* Its node is DISK_NO_NODE if the descriptor is free. */
    pt_open_mode mode;
    pt_lock_mode lock;
} disk_descriptor;

typedef struct disk_byte_lock {
    int file;
    size_t node;
    uint64_t offset;
} disk_byte_lock;

typedef struct disk_mapping {
    disk_name name;
    pt_map_mode mode;
    uint8_t *bytes;
    size_t offset, size;
} disk_mapping;

typedef struct disk_extent {
    size_t node;
    uint64_t offset, size;
} disk_extent;

#define DISK_PREFETCHES 512 /* How many hints are remembered. */

struct disk {
    pt_vfs vfs;
    pthread_mutex_t mutex; /* Guards all the rest. */
    pthread_cond_t unlocked;

    LIST(disk_node) nodes;
    disk_names names, settled;
    LIST(disk_edit) journal;
    LIST(disk_descriptor) descriptors;
    LIST(disk_byte_lock) byte_locks;
    LIST(disk_mapping) mappings;
    disk_extent prefetched[DISK_PREFETCHES];
    uint64_t stopwatch, stopwatch_step;

    uint64_t random, time, capacity;
    bool read_only;
    disk_fault fault;
    uint64_t fault_matches, failures;
    disk_watcher *watcher;
    void *watcher_context;
    disk_counts counts;
};

extern const pt_vfs disk_calls;

/* Those of the calls that are in disk_mapping.c. */
int disk_call_map(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode, void **bytes);
void disk_call_unmap(const pt_vfs *self, void *bytes, size_t size);
int disk_call_populate(const pt_vfs *self, void *bytes, size_t size);
void disk_call_store(const pt_vfs *self, void *to, const void *bytes, size_t size);
void disk_call_prefetch(const pt_vfs *self, int file, uint64_t offset, uint64_t size);
uint64_t disk_call_stopwatch(const pt_vfs *self);

/* Takes the mutex of the disk that this VFS is. */
disk *disk_lock(const pt_vfs *self);

/* The caller of each of these holds the mutex. */

/* Counts a call and shows it to the watcher. Gives the errno that it must fail with, or 0. */
int disk_enter(disk *d, disk_call call, const char *name);
disk_descriptor *disk_descriptor_of(const disk *d, int file);
bool disk_was_prefetched(const disk *d, disk_extent read);

/* Follows a path. On success `out->node` is DISK_NO_NODE if only the last name is missing. */
int disk_resolve(const disk *d, size_t folder, const char *path, disk_name *out);
size_t disk_add_node(disk *d, bool folder);
void disk_free_node(disk_node *node);
void disk_forget_earlier(disk_node *node);
void disk_hold(disk *d, size_t node, bool user);
void disk_release(disk *d, size_t node, bool user);
void disk_resize(disk *d, size_t node, size_t size);

/* Changes `names`, and journals the change. Either half may be NULL; `to` gets `node`. */
void disk_rename(disk *d, size_t node, const disk_name *from, const disk_name *to, bool synced);
void disk_apply(disk *d, disk_names *names, const disk_edit *edit);
void disk_sync_folder(disk *d, size_t folder);

#endif
