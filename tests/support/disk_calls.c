/* The simulated disk's VFS. Each call enters, which counts it and may fail it, and leaves. */
#include "support/disk_state.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "os/mutex.h"
#include "support/test.h"

#include <errno.h>

#define FIRST_DESCRIPTOR 3

typedef struct call_state {
    disk *disk;
    int error; /* The errno that the call must give. */
    bool acts; /* Whether it takes effect. */
    bool halved;
} call_state;

disk *disk_lock(const pt_vfs *self)
{
    disk *d = (disk *)self;
    pthread_mutex_lock(&d->mutex);
    return d;
}

/* Using a closed descriptor is a bug that a real system might hide, by having reused the number. */
disk_descriptor *disk_descriptor_of(const disk *d, int file)
{
    EXPECT(file >= FIRST_DESCRIPTOR && (size_t)(file - FIRST_DESCRIPTOR) < d->descriptors.count);
    disk_descriptor *found = &d->descriptors.items[file - FIRST_DESCRIPTOR];
    EXPECT(found->name.node != DISK_NO_NODE);
    return found;
}

static int fault_for(disk *d, disk_call call, const char *name)
{
    const disk_fault *fault = &d->fault;
    if (!fault->error || test_spared || call == DISK_STORE || (fault->calls && !(fault->calls & call)) ||
        (fault->suffix && !disk_name_ends_in(name, fault->suffix)))
        return 0;
    const uint64_t earlier = d->fault_matches++;
    if (earlier < fault->skip || (earlier > fault->skip && !fault->persist))
        return 0;
    d->failures++;
    return fault->error;
}

/* Takes a locked disk. */
static call_state enter(disk *d, disk_call call, const char *name)
{
    int error = 0;
    if (d->watcher) {
        disk_watcher *const watcher = d->watcher;
        void *const context = d->watcher_context;
        pthread_mutex_unlock(&d->mutex);
#ifdef PT_ASSERTIONS
        /* A watcher may stand for another process, which holds none of this store's mutexes. */
        const pt_held_mutexes held = pt_held;
        pt_held = (pt_held_mutexes){{NULL}};
#endif
        error = watcher(context, call, name);
#ifdef PT_ASSERTIONS
        pt_held = held;
#endif
        pthread_mutex_lock(&d->mutex);
    }
    const bool sync = call & (DISK_SYNC | DISK_SYNC_FOLDER);
    d->counts.calls++;
    d->counts.reads += call == DISK_READ;
    d->counts.changes += (call & DISK_CHANGES) != 0;
    d->counts.syncs += sync;
    if (d->read_only && (call & DISK_CHANGES) && !sync)
        return (call_state){.disk = d, .error = EROFS};

    const bool lands = !error && d->fault.lands && d->fault.error != EINTR &&
                       (sync || call == DISK_RENAME || call == DISK_APPEND || call == DISK_WRITE);
    error = error ? error : fault_for(d, call, name);
    if (error > 0)
        return (call_state){.disk = d, .error = error, .acts = lands, .halved = true};
    return (call_state){.disk = d, .acts = !(sync && error == DISK_IGNORE), .halved = error == DISK_SHORT};
}

int disk_enter(disk *d, disk_call call, const char *name)
{
    return enter(d, call, name).error;
}

static call_state enter_open_file(const pt_vfs *self, disk_call call, int file)
{
    disk *d = disk_lock(self);
    const disk_descriptor open = *disk_descriptor_of(d, file);
    return enter(d, call == DISK_SYNC && open.mode == PT_OPEN_FOLDER ? DISK_SYNC_FOLDER : call,
                 open.name.text);
}

static int leave(const call_state *call, int result)
{
    pthread_mutex_unlock(&call->disk->mutex);
    return call->error ? call->error : result;
}

static int resolve(const disk *d, int folder, const char *path, disk_name *out)
{
    return disk_resolve(d, folder == PT_CURRENT_FOLDER ? DISK_ROOT : disk_descriptor_of(d, folder)->name.node,
                        path, out);
}

static int resolve_existing(const disk *d, int folder, const char *path, disk_name *out)
{
    const int result = resolve(d, folder, path, out);
    return !result && out->node == DISK_NO_NODE ? ENOENT : result;
}

static int create(disk *d, disk_name *name, bool folder)
{
    if (name->node != DISK_NO_NODE)
        return EEXIST;
    if (d->counts.used_bytes >= d->capacity)
        return ENOSPC;
    name->node = disk_add_node(d, folder);
    disk_rename(d, name->node, NULL, name, false);
    return 0;
}

static int open_node(disk *d, int folder, const char *path, pt_open_mode mode, int *file)
{
    disk_name name;
    int result = resolve(d, folder, path, &name);
    const bool may_create = mode == PT_OPEN_LOCK || mode == PT_OPEN_UPDATE;
    if (!result && (mode == PT_OPEN_CREATE || (may_create && name.node == DISK_NO_NODE)))
        result = create(d, &name, false);
    if (result || name.node == DISK_NO_NODE)
        return result ? result : ENOENT;
    const bool is_folder = d->nodes.items[name.node].folder;
    if (is_folder ? may_create : mode == PT_OPEN_FOLDER)
        return is_folder ? EISDIR : ENOTDIR;

    size_t slot = 0;
    while (slot < d->descriptors.count && d->descriptors.items[slot].name.node != DISK_NO_NODE)
        slot++;
    disk_descriptor *opened =
        slot < d->descriptors.count ? &d->descriptors.items[slot] : LIST_ADD(&d->descriptors);
    *opened = (disk_descriptor){
        .name = name, .mode = mode == PT_OPEN_APPEND ? PT_OPEN_CREATE : mode, .lock = PT_LOCK_RELEASE};
    disk_hold(d, name.node, true);
    d->counts.open_files++;
    d->counts.most_open_files = PT_MAX(d->counts.most_open_files, d->counts.open_files);
    *file = FIRST_DESCRIPTOR + (int)slot;
    return 0;
}

static int call_open(const pt_vfs *self, int folder, const char *name, pt_open_mode mode, int *file)
{
    const bool creates = mode == PT_OPEN_CREATE || mode == PT_OPEN_LOCK || mode == PT_OPEN_UPDATE;
    const call_state call = enter(disk_lock(self), creates ? DISK_CREATE : DISK_OPEN, name);
    return leave(&call, call.acts ? open_node(call.disk, folder, name, mode, file) : 0);
}

static void lose_dirty_bytes(disk_node *node)
{
    if (node->synced == node->size)
        return;
    if (node->lost_from == node->lost_to)
        node->lost_from = node->synced;
    node->lost_to = node->synced = node->size;
}

static int call_close(const pt_vfs *self, int file)
{
    const call_state call = enter_open_file(self, DISK_CLOSE, file);
    disk *d = call.disk;
    disk_descriptor *open = disk_descriptor_of(d, file);
    if (call.error && call.error != EINTR && open->mode == PT_OPEN_CREATE)
        lose_dirty_bytes(&d->nodes.items[open->name.node]);
    for (size_t i = d->byte_locks.count; i-- > 0;)
        if (d->byte_locks.items[i].file == file)
            d->byte_locks.items[i] = d->byte_locks.items[--d->byte_locks.count];
    disk_release(d, open->name.node, true);
    open->name.node = DISK_NO_NODE;
    d->counts.open_files--;
    pthread_cond_broadcast(&d->unlocked);
    return leave(&call, 0);
}

static int call_read(const pt_vfs *self, int file, uint64_t offset, void *bytes, size_t size, size_t *done)
{
    const call_state call = enter_open_file(self, DISK_READ, file);
    const disk_descriptor *open = disk_descriptor_of(call.disk, file);
    const disk_node *node = &call.disk->nodes.items[open->name.node];
    const bool direct = open->mode == PT_OPEN_DIRECT;
    *done = 0;
    if (node->folder)
        return leave(&call, EISDIR);
    if (direct && (offset | size | (uintptr_t)bytes) % PT_DIRECT_ALIGNMENT)
        return leave(&call, EINVAL);
    if (call.acts && offset < node->size) {
        *done = PT_MIN(call.halved && !direct ? (size + 1) / 2 : size, node->size - (size_t)offset);
        pt_store_bytes(bytes, (petal_slice){node->bytes + offset, *done});
        call.disk->counts.read_bytes += *done;
        call.disk->counts.prefetched_reads +=
            disk_was_prefetched(call.disk, (disk_extent){open->name.node, offset, size});
    }
    return leave(&call, 0);
}

static int call_append(const pt_vfs *self, int file, const void *bytes, size_t size, size_t *done)
{
    const call_state call = enter_open_file(self, DISK_APPEND, file);
    disk *d = call.disk;
    const disk_descriptor *open = disk_descriptor_of(d, file);
    *done = 0;
    if (!call.acts || open->mode != PT_OPEN_CREATE)
        return leave(&call, EBADF);
    const uint64_t room = d->capacity - PT_MIN(d->capacity, d->counts.used_bytes);
    const size_t moved = (size_t)PT_MIN(room, call.halved ? (size + 1) / 2 : size);
    const size_t end = d->nodes.items[open->name.node].size;
    disk_resize(d, open->name.node, end + moved);
    pt_store_bytes(d->nodes.items[open->name.node].bytes + end, (petal_slice){bytes, moved});
    d->counts.written_bytes += moved;
    *done = call.error ? 0 : moved;
    return leave(&call, size && !moved ? ENOSPC : 0);
}

static void remember_earlier(disk_node *node)
{
    if (node->earlier || node->size == 0)
        return;
    node->earlier = list_duplicate(node->bytes, node->size);
    node->earlier_size = node->size;
    node->earlier_synced = node->synced;
}

static int call_write(const pt_vfs *self, int file, uint64_t offset, const void *bytes, size_t size,
                      size_t *done)
{
    const call_state call = enter_open_file(self, DISK_WRITE, file);
    disk *d = call.disk;
    const disk_descriptor *open = disk_descriptor_of(d, file);
    disk_node *node = &d->nodes.items[open->name.node];
    const size_t end = node->size;
    *done = 0;
    if (!call.acts || (open->mode != PT_OPEN_UPDATE && open->mode != PT_OPEN_CREATE))
        return leave(&call, EBADF);
    const uint64_t reach = end + PT_MIN(d->capacity - PT_MIN(d->capacity, d->counts.used_bytes), UINT32_MAX);
    const size_t moved = (size_t)PT_MIN(reach - PT_MIN(reach, offset), call.halved ? (size + 1) / 2 : size);
    if (!moved)
        return leave(&call, ENOSPC);
    if (offset < end)
        remember_earlier(node);
    disk_resize(d, open->name.node, PT_MAX(end, (size_t)offset + moved));
    memset(node->bytes + end, 0, node->size - end);
    memcpy(node->bytes + offset, bytes, moved);
    d->counts.written_bytes += moved;
    *done = call.error ? 0 : moved;
    return leave(&call, 0);
}

static int call_truncate(const pt_vfs *self, int file, uint64_t size)
{
    const call_state call = enter_open_file(self, DISK_WRITE, file);
    const disk_descriptor *open = disk_descriptor_of(call.disk, file);
    disk_node *node = &call.disk->nodes.items[open->name.node];
    if (!call.acts || (open->mode != PT_OPEN_UPDATE && open->mode != PT_OPEN_CREATE))
        return leave(&call, EBADF);
    EXPECT(size <= node->size);
    remember_earlier(node);
    disk_resize(call.disk, open->name.node, (size_t)size);
    size_t *const marks[] = {&node->synced, &node->durable_size, &node->lost_from, &node->lost_to};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        *marks[i] = PT_MIN(*marks[i], node->size);
    return leave(&call, 0);
}

static int call_sync(const pt_vfs *self, int file)
{
    const call_state call = enter_open_file(self, DISK_SYNC, file);
    const size_t index = disk_descriptor_of(call.disk, file)->name.node;
    disk_node *node = &call.disk->nodes.items[index];
    if (call.acts && node->folder)
        disk_sync_folder(call.disk, index);
    else if (call.acts)
        node->synced = node->size;
    else if (call.error && call.error != EINTR)
        lose_dirty_bytes(node);
    if (call.acts)
        disk_forget_earlier(node);
    return leave(&call, 0);
}

static void call_start_writeback(const pt_vfs *self, int file)
{
    disk *d = disk_lock(self);
    (void)disk_descriptor_of(d, file);
    pthread_mutex_unlock(&d->mutex);
}

static bool lock_conflicts(const disk *d, const disk_descriptor *asker, pt_lock_mode mode)
{
    for (size_t i = 0; i < d->descriptors.count; i++) {
        const disk_descriptor *other = &d->descriptors.items[i];
        if (other != asker && other->name.node == asker->name.node && other->lock != PT_LOCK_RELEASE &&
            (mode == PT_LOCK_TRY_EXCLUSIVE || other->lock == PT_LOCK_TRY_EXCLUSIVE))
            return true;
    }
    return false;
}

static int call_lock(const pt_vfs *self, int file, pt_lock_mode mode)
{
    const call_state call = enter_open_file(self, DISK_LOCK, file);
    disk *d = call.disk;
    if (!call.acts && mode != PT_LOCK_RELEASE)
        return leave(&call, 0);
    /* As with flock, changing a lock first gives the old one up. */
    disk_descriptor_of(d, file)->lock = PT_LOCK_RELEASE;
    pthread_cond_broadcast(&d->unlocked);
    while (mode != PT_LOCK_RELEASE && lock_conflicts(d, disk_descriptor_of(d, file), mode)) {
        if (mode != PT_LOCK_SHARED)
            return leave(&call, EWOULDBLOCK);
        pthread_cond_wait(&d->unlocked, &d->mutex);
    }
    disk_descriptor_of(d, file)->lock = mode;
    return leave(&call, 0);
}

static int call_lock_byte(const pt_vfs *self, int file, uint64_t offset, pt_byte_lock action)
{
    const call_state call = enter_open_file(self, DISK_LOCK, file);
    disk *d = call.disk;
    const size_t node = disk_descriptor_of(d, file)->name.node;
    bool others_hold = false;
    for (size_t i = d->byte_locks.count; call.acts && i-- > 0;) {
        const disk_byte_lock held = d->byte_locks.items[i];
        others_hold = others_hold || (held.node == node && held.offset == offset && held.file != file);
        if (held.file == file && held.offset == offset && action != PT_BYTE_TEST)
            d->byte_locks.items[i] = d->byte_locks.items[--d->byte_locks.count];
    }
    if (call.acts && action == PT_BYTE_HOLD)
        *LIST_ADD(&d->byte_locks) = (disk_byte_lock){file, node, offset};
    return leave(&call, action == PT_BYTE_TEST && others_hold ? EWOULDBLOCK : 0);
}

static long call_lock_holder(const pt_vfs *self, int file)
{
    (void)self, (void)file;
    return 0;
}

static int call_size(const pt_vfs *self, int folder, const char *name, uint64_t *size)
{
    const call_state call = enter(disk_lock(self), DISK_SIZE, name);
    disk_name found;
    const int result = resolve_existing(call.disk, folder, name, &found);
    if (result || !call.acts)
        return leave(&call, result);
    *size = call.disk->nodes.items[found.node].size;
    return leave(&call, call.disk->nodes.items[found.node].folder ? EISDIR : 0);
}

/* The disk has one user, so only the inode and its links say anything. */
static int call_stat_file(const pt_vfs *self, int folder, const char *name, pt_file_stat *info)
{
    const call_state call =
        name ? enter(disk_lock(self), DISK_SIZE, name) : enter_open_file(self, DISK_SIZE, folder);
    disk_name found = disk_descriptor_of(call.disk, folder)->name;
    const int result = name ? resolve_existing(call.disk, folder, name, &found) : 0;
    *info = (pt_file_stat){.inode = found.node};
    for (size_t i = 0; i < call.disk->names.count; i++)
        info->links += call.disk->names.items[i].node == found.node;
    return leave(&call, result);
}

static int call_set_access(const pt_vfs *self, int file, const pt_file_stat *like)
{
    (void)like;
    const call_state call = enter_open_file(self, DISK_SIZE, file);
    return leave(&call, 0);
}

static int call_list(const pt_vfs *self, int folder, pt_name_visitor *visit, void *context)
{
    const call_state call = enter_open_file(self, DISK_LIST, folder);
    const size_t node = disk_descriptor_of(call.disk, folder)->name.node;
    disk_names names = call.disk->names;
    LIST_UNSHARE(&names);
    const int result = leave(&call, 0);
    /* A listing that fails has shown a part. The visitor may call the disk. */
    for (size_t i = 0; i < (result ? names.count / 2 : names.count); i++)
        if (names.items[i].folder == node)
            visit(context, names.items[i].text);
    free(names.items);
    return result;
}

static int give_name(const call_state *call, int folder, const char *name, int to_folder, const char *to_name,
                     bool link)
{
    disk *d = call->disk;
    disk_name from;
    disk_name to;
    int result = resolve_existing(d, folder, name, &from);
    if (!result)
        result = resolve(d, to_folder, to_name, &to);
    if (result || !call->acts)
        return result;
    if (to.node != DISK_NO_NODE && (link || d->nodes.items[to.node].folder))
        return link ? EEXIST : EISDIR;
    if (link && d->nodes.items[from.node].folder)
        return EPERM;
    if (from.node != to.node)
        disk_rename(d, from.node, link ? NULL : &from, &to, false);
    return 0;
}

static int call_rename(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name)
{
    const call_state call = enter(disk_lock(self), DISK_RENAME, name);
    return leave(&call, give_name(&call, folder, name, to_folder, to_name, false));
}

static int call_link(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name)
{
    const call_state call = enter(disk_lock(self), DISK_LINK, name);
    return leave(&call, give_name(&call, folder, name, to_folder, to_name, true));
}

static int take_name(const call_state *call, int folder, const char *name, bool is_folder)
{
    disk *d = call->disk;
    disk_name found;
    const int result = resolve_existing(d, folder, name, &found);
    if (result || !call->acts)
        return result;
    if (d->nodes.items[found.node].folder != is_folder)
        return is_folder ? ENOTDIR : EISDIR;
    if (strcmp(found.text, ".") == 0 || strcmp(found.text, "..") == 0)
        return EINVAL;
    for (size_t i = 0; is_folder && i < d->names.count; i++)
        if (d->names.items[i].folder == found.node)
            return ENOTEMPTY;
    disk_rename(d, found.node, &found, NULL, false);
    return 0;
}

static int call_remove(const pt_vfs *self, int folder, const char *name)
{
    const call_state call = enter(disk_lock(self), DISK_REMOVE, name);
    return leave(&call, take_name(&call, folder, name, false));
}

static int call_remove_folder(const pt_vfs *self, int folder, const char *name)
{
    const call_state call = enter(disk_lock(self), DISK_REMOVE, name);
    return leave(&call, take_name(&call, folder, name, true));
}

static int call_make_folder(const pt_vfs *self, int folder, const char *name)
{
    const call_state call = enter(disk_lock(self), DISK_CREATE, name);
    disk_name found;
    const int result = resolve(call.disk, folder, name, &found);
    return leave(&call, result || !call.acts ? result : create(call.disk, &found, true));
}

static uint64_t call_now(const pt_vfs *self)
{
    disk *d = disk_lock(self);
    const uint64_t time = d->time;
    pthread_mutex_unlock(&d->mutex);
    return time;
}

static uint64_t call_random(const pt_vfs *self)
{
    disk *d = disk_lock(self);
    const uint64_t value = pt_random(&d->random);
    pthread_mutex_unlock(&d->mutex);
    return value;
}

const pt_vfs disk_calls = {
    .open = call_open,
    .close = call_close,
    .read = call_read,
    .append = call_append,
    .write = call_write,
    .truncate = call_truncate,
    .sync = call_sync,
    .start_writeback = call_start_writeback,
    .lock = call_lock,
    .lock_byte = call_lock_byte,
    .lock_holder = call_lock_holder,
    .prefetch = disk_call_prefetch,
    .map = disk_call_map,
    .unmap = disk_call_unmap,
    .populate = disk_call_populate,
    .store = disk_call_store,
    .open_private = call_open,
    .set_access = call_set_access,
    .stat_file = call_stat_file,
    .size = call_size,
    .list = call_list,
    .rename = call_rename,
    .link = call_link,
    .remove = call_remove,
    .make_folder = call_make_folder,
    .remove_folder = call_remove_folder,
    .now = call_now,
    .stopwatch = disk_call_stopwatch,
    .random = call_random,
};
