#include "replica/power.h"

#include "replica/wrap.h"
#include "support/test.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_NODES 256
#define MAX_ENTRIES 64

typedef struct listing {
    size_t count;
    struct {
        char name[32];
        struct node *node;
    } entries[MAX_ENTRIES];
} listing;

typedef struct contents {
    char *bytes;
    size_t size;
} contents;

/* A file or a folder. Its descriptor keeps it readable, and its number its own, after it is deleted. */
typedef struct node {
    ino_t inode;
    int descriptor;
    bool is_folder;
    contents durable_bytes;
    listing durable_names;
} node;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static node nodes[MAX_NODES];                             /* The first is the folder that is watched. */
static size_t node_count;
static int (*on_sync)(void);

/* NULL if another thread has just deleted it. */
static node *find_node(int folder, const char *name)
{
    const int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (descriptor < 0 && errno == ENOENT)
        return NULL;
    EXPECT(descriptor >= 0 && fstat(descriptor, &info) == 0);
    for (size_t i = 0; i < node_count; i++) {
        if (nodes[i].inode == info.st_ino) {
            close(descriptor);
            return &nodes[i];
        }
    }
    EXPECT(node_count < MAX_NODES);
    nodes[node_count] =
        (node){.inode = info.st_ino, .descriptor = descriptor, .is_folder = S_ISDIR(info.st_mode)};
    return &nodes[node_count++];
}

static void list_now(const node *folder, listing *names)
{
    names->count = 0;
    const int descriptor = openat(folder->descriptor, ".", O_RDONLY | O_CLOEXEC);
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    for (const struct dirent *entry; stream && (entry = readdir(stream)) != NULL;) {
        node *found = entry->d_name[0] == '.' ? NULL : find_node(folder->descriptor, entry->d_name);
        if (!found)
            continue;
        EXPECT(names->count < MAX_ENTRIES && strlen(entry->d_name) < sizeof names->entries->name);
        memcpy(names->entries[names->count].name, entry->d_name, strlen(entry->d_name) + 1);
        names->entries[names->count++].node = found;
    }
    if (stream)
        closedir(stream);
}

static contents read_now(const node *file)
{
    struct stat info;
    EXPECT(fstat(file->descriptor, &info) == 0);
    contents now = {malloc((size_t)info.st_size + 1), 0};
    const ssize_t size = pread(file->descriptor, now.bytes, (size_t)info.st_size, 0);
    EXPECT(size >= 0);
    now.size = (size_t)size;
    return now;
}

static void make_durable(node *synced)
{
    free(synced->durable_bytes.bytes);
    if (synced->is_folder)
        list_now(synced, &synced->durable_names);
    else
        synced->durable_bytes = read_now(synced);
}

/* The real sync is left out, since the model stands in for it. */
static int model_sync(int descriptor)
{
    pthread_mutex_lock(&mutex);
    const bool was_spared = test_spared;
    test_spared = true;
    const int failure = on_sync ? on_sync() : 0;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (on_sync && !failure)
        make_durable(find_node(AT_FDCWD, path));
    test_spared = was_spared;
    pthread_mutex_unlock(&mutex);
    errno = failure;
    return failure ? -1 : 0;
}

WRAP(int, fsync, (int descriptor))
{
    return model_sync(descriptor);
}

WRAP(int, fdatasync, (int descriptor))
{
    return model_sync(descriptor);
}

void power_watch(const char *folder, int (*watcher)(void))
{
    pthread_mutex_lock(&mutex);
    EXPECT(node_count == 0 && find_node(AT_FDCWD, folder));
    for (size_t i = 0; i < node_count; i++) /* Each folder adds its entries. */
        make_durable(&nodes[i]);
    on_sync = watcher;
    pthread_mutex_unlock(&mutex);
}

void power_unwatch(void)
{
    pthread_mutex_lock(&mutex);
    for (; node_count; node_count--) {
        close(nodes[node_count - 1].descriptor);
        free(nodes[node_count - 1].durable_bytes.bytes);
    }
    on_sync = NULL;
    pthread_mutex_unlock(&mutex);
}

/* ---- What a cut leaves ---- */

/* The same for both names of a rename, since it goes by the node that moves. */
static bool survives(const node *changed, uint64_t seed)
{
    uint64_t random = seed * MAX_NODES + (uint64_t)(changed - nodes);
    return seed && test_below(&random, 2);
}

static const node *look_up(const listing *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->entries[i].name, name) == 0)
            return names->entries[i].node;
    return NULL;
}

static void leave(const node *kept, const char *path, uint64_t seed);

static void leave_names(const node *folder, const char *path, uint64_t seed)
{
    EXPECT(mkdir(path, S_IRWXU) == 0);
    listing now;
    list_now(folder, &now);
    const listing *both[] = {&now, &folder->durable_names};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < both[side]->count; i++) {
            const char *name = both[side]->entries[i].name;
            const node *after = look_up(&now, name);
            const node *before = look_up(&folder->durable_names, name);
            const node *kept = survives(both[side]->entries[i].node, seed) ? after : before;
            char child[800];
            (void)snprintf(child, sizeof child, "%s/%s", path, name);
            if (kept && (side == 0 || !after))
                leave(kept, child, seed);
        }
    }
}

static void leave(const node *kept, const char *path, uint64_t seed)
{
    if (kept->is_folder) {
        leave_names(kept, path, seed);
        return;
    }
    const contents now = read_now(kept);
    const contents *left = seed && survives(kept, ~seed) ? &now : &kept->durable_bytes;
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    EXPECT(file >= 0 && (!left->size || write(file, left->bytes, left->size) == (ssize_t)left->size));
    close(file);
    free(now.bytes);
}

void power_cut(const char *copy, uint64_t seed)
{
    leave(&nodes[0], copy, seed);
}
