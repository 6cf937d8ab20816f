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
    size_t lost_from, lost_to; /* Clean but never written, because a sync failed. */
    size_t users;              /* Names and descriptors. With none, it takes no space. */
    size_t keepers;            /* Those, settled names and edits. With none, its slot is free. */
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

struct disk {
    pt_vfs vfs;
    pthread_mutex_t mutex; /* Guards all the rest. */
    pthread_cond_t unlocked;

    LIST(disk_node) nodes;
    disk_names names, settled;
    LIST(disk_edit) journal;
    LIST(disk_descriptor) descriptors;

    uint64_t random, time, capacity;
    bool read_only;
    disk_fault fault;
    uint64_t fault_matches, failures;
    disk_watcher *watcher;
    void *watcher_context;
    disk_counts counts;
};

extern const pt_vfs disk_calls;

/* The caller of each of these holds the mutex. */

/* Follows a path. On success `out->node` is DISK_NO_NODE if only the last name is missing. */
int disk_resolve(const disk *d, size_t folder, const char *path, disk_name *out);
size_t disk_add_node(disk *d, bool folder);
void disk_hold(disk *d, size_t node, bool user);
void disk_release(disk *d, size_t node, bool user);
void disk_resize(disk *d, size_t node, size_t size);

/* Changes `names`, and journals the change. Either half may be NULL; `to` gets `node`. */
void disk_rename(disk *d, size_t node, const disk_name *from, const disk_name *to, bool synced);
void disk_apply(disk *d, disk_names *names, const disk_edit *edit);
void disk_sync_folder(disk *d, size_t folder);

#endif
