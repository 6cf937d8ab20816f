/* The simulated disk's controls, and its files as a test sees them. */
#include "support/disk_state.h"

#include "base/hash.h"
#include "base/slice.h"
#include "support/test.h"

#include <stdio.h>

#define LOCKED(d, statement)                                                                                 \
    do {                                                                                                     \
        pthread_mutex_lock(&(d)->mutex);                                                                     \
        statement;                                                                                           \
        pthread_mutex_unlock(&(d)->mutex);                                                                   \
    } while (0)

disk *disk_new(uint64_t seed)
{
    const disk empty = {
        .vfs = disk_calls, .random = seed, .time = 1000 * DISK_FIRST_TIME, .capacity = DISK_UNLIMITED};
    disk *d = list_duplicate(&empty, sizeof empty);
    EXPECT(pthread_mutex_init(&d->mutex, NULL) == 0 && pthread_cond_init(&d->unlocked, NULL) == 0);
    disk_hold(d, disk_add_node(d, true), false);
    return d;
}

void disk_free(disk *d)
{
    if (!d)
        return;
    for (size_t i = 0; i < d->descriptors.count; i++)
        if (d->descriptors.items[i].name.node != DISK_NO_NODE)
            FAIL("%s was left open", d->descriptors.items[i].name.text);
    if (d->mappings.count)
        FAIL("%s was left mapped", d->mappings.items[0].name.text);
    for (size_t i = 0; i < d->nodes.count; i++)
        disk_free_node(&d->nodes.items[i]);
    free(d->nodes.items);
    free(d->names.items);
    free(d->settled.items);
    free(d->journal.items);
    free(d->descriptors.items);
    free(d->byte_locks.items);
    free(d->mappings.items);
    pthread_cond_destroy(&d->unlocked);
    pthread_mutex_destroy(&d->mutex);
    free(d);
}

const pt_vfs *disk_vfs(disk *d)
{
    return &d->vfs;
}

const char *disk_call_name(disk_call call)
{
    static const char *const names[] = {"open",        "create",  "close",      "read",  "append", "sync",
                                        "folder sync", "lock",    "size",       "list",  "rename", "link",
                                        "remove",      "mapping", "populating", "store", "write"};
    return names[__builtin_ctz(call)];
}

void disk_fail(disk *d, disk_fault fault)
{
    LOCKED(d, (d->fault = fault, d->fault_matches = d->failures = 0));
}

uint64_t disk_failures(disk *d)
{
    uint64_t failures = 0;
    LOCKED(d, failures = d->failures);
    return failures;
}

void disk_watch(disk *d, disk_watcher *watcher, void *context)
{
    LOCKED(d, (d->watcher = watcher, d->watcher_context = context));
}

void disk_set_capacity(disk *d, uint64_t bytes)
{
    LOCKED(d, d->capacity = bytes);
}

int disk_keep_full(void *d, disk_call call, const char *name)
{
    (void)call, (void)name;
    disk_set_capacity(d, disk_count(d).used_bytes);
    return 0;
}

void disk_set_read_only(disk *d, bool read_only)
{
    LOCKED(d, d->read_only = read_only);
}

void disk_set_time(disk *d, uint64_t seconds)
{
    disk_set_time_ms(d, 1000 * seconds);
}

void disk_set_time_ms(disk *d, uint64_t milliseconds)
{
    LOCKED(d, d->time = milliseconds);
}

uint64_t disk_time(disk *d)
{
    uint64_t seconds = 0;
    LOCKED(d, seconds = d->time / 1000);
    return seconds;
}

disk_counts disk_count(disk *d)
{
    disk_counts counts;
    LOCKED(d, counts = d->counts);
    return counts;
}

bool disk_exists(disk *d, const char *path)
{
    disk_name name;
    bool exists = false;
    LOCKED(d, exists = disk_resolve(d, DISK_ROOT, path, &name) == 0 && name.node != DISK_NO_NODE);
    return exists;
}

static disk_name existing(const disk *d, const char *path)
{
    disk_name name;
    if (disk_resolve(d, DISK_ROOT, path, &name) != 0 || name.node == DISK_NO_NODE)
        FAIL("%s does not exist", path);
    return name;
}

static size_t existing_or_new(disk *d, const char *path, bool folder)
{
    disk_name name;
    EXPECT(disk_resolve(d, DISK_ROOT, path, &name) == 0);
    if (name.node == DISK_NO_NODE) {
        name.node = disk_add_node(d, folder);
        disk_rename(d, name.node, NULL, &name, true);
    }
    return name.node;
}

static disk_node *resize_durably(disk *d, size_t index, size_t size)
{
    disk_resize(d, index, size);
    disk_node *node = &d->nodes.items[index];
    disk_forget_earlier(node);
    node->synced = size;
    node->durable_size = node->lost_from = node->lost_to = 0;
    return node;
}

petal_slice disk_get(disk *d, const char *path)
{
    disk_node node;
    LOCKED(d, node = d->nodes.items[existing(d, path).node]);
    return pt_slice(node.bytes, node.size);
}

void disk_put(disk *d, const char *path, petal_slice bytes)
{
    void *copy = list_duplicate(bytes.data, bytes.size); /* They may be the file's own. */
    LOCKED(d,
           memcpy(resize_durably(d, existing_or_new(d, path, false), bytes.size)->bytes, copy, bytes.size));
    free(copy);
}

void disk_flip(disk *d, const char *path, size_t offset, uint8_t bits)
{
    EXPECT(offset < disk_get(d, path).size);
    LOCKED(d, d->nodes.items[existing(d, path).node].bytes[offset] ^= bits);
}

void disk_truncate(disk *d, const char *path, size_t size)
{
    EXPECT(size <= disk_get(d, path).size);
    LOCKED(d, resize_durably(d, existing(d, path).node, size));
}

void disk_remove(disk *d, const char *path)
{
    disk_name name;
    LOCKED(d, (name = existing(d, path), disk_rename(d, name.node, &name, NULL, true)));
}

void disk_make_folder(disk *d, const char *path)
{
    LOCKED(d, existing_or_new(d, path, true));
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const disk_path *)a)->text, ((const disk_path *)b)->text);
}

size_t disk_list(disk *d, const char *folder, const char *suffix, disk_path *paths, size_t room)
{
    LIST(disk_path) found = {0};
    pthread_mutex_lock(&d->mutex);
    const size_t node = existing(d, folder).node;
    for (size_t i = 0; i < d->names.count; i++) {
        const disk_name *name = &d->names.items[i];
        if (name->folder != node || !disk_name_ends_in(name->text, suffix))
            continue;
        disk_path *path = LIST_ADD(&found);
        EXPECT(snprintf(path->text, sizeof path->text, "%s/%s", folder, name->text) < (int)sizeof path->text);
    }
    pthread_mutex_unlock(&d->mutex);
    if (found.count && room) {
        qsort(found.items, found.count, sizeof(disk_path), compare_paths);
        memcpy(paths, found.items, PT_MIN(found.count, room) * sizeof(disk_path));
    }
    free(found.items);
    return found.count;
}

uint64_t disk_fingerprint(disk *d)
{
    uint64_t sum = 0;
    pthread_mutex_lock(&d->mutex);
    for (size_t i = 0; i < d->names.count; i++) {
        const disk_name *name = &d->names.items[i];
        const disk_node *node = &d->nodes.items[name->node];
        const uint64_t place = pt_hash_seeded(pt_slice(name->text, strlen(name->text)), name->folder);
        sum += pt_hash_seeded(pt_slice(node->size ? node->bytes : (const void *)"", node->size), place);
    }
    pthread_mutex_unlock(&d->mutex);
    return sum;
}
