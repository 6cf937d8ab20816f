#include "replica/restore.h"

#include "replica/chunks.h"
#include "replica/store.h"
#include "replica/subfolder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_MAGIC "petal"

/* The checkpoint's folder is renamed as the work goes on. */
typedef struct places {
    const char *store;
    pt_path lock, manifest;
    pt_path partial, whole, moving;
} places;

static petal_status find_places(places *self, const char *path, petal_error *error)
{
    self->store = path;
    TRY(pt_path_join(&self->lock, path, PT_LOCK_FILE, error));
    TRY(pt_path_join(&self->manifest, path, PT_MANIFEST_FILE, error));
    TRY(pt_path_join(&self->partial, path, "restore.partial", error));
    TRY(pt_path_join(&self->whole, path, "restore.whole", error));
    return pt_path_join(&self->moving, path, "restore.moving", error);
}

/* When in doubt it says yes, and the next step meets the error. */
static bool exists(const pt_path *path)
{
    return access(path->text, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

static petal_status move(const char *from, const char *to, petal_error *error)
{
    return rename(from, to) == 0 ? PETAL_OK : pt_fail_os(error, "renaming %s", from);
}

static petal_status delete_file(const char *path, petal_error *error)
{
    return unlink(path) == 0 ? PETAL_OK : pt_fail_os(error, "deleting %s", path);
}

/* What the old store recorded about its own history would be false of the new one. A file that only has a
 * name like a table's or a WAL's is left alone. */
static petal_status delete_old_file(void *context, const char *name, const char *path, petal_error *error)
{
    (void)context;
    if (strcmp(name, PT_LINEAGE_FILE) == 0 || strcmp(name, "SYNCED") == 0 ||
        strcmp(name, "MANIFEST.spare") == 0)
        return delete_file(path, error);
    if (!pt_is_numbered_file(name, ".sst") && !pt_is_numbered_file(name, ".wal"))
        return PETAL_OK;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return pt_fail_os(error, "opening %s", path);
    char magic[sizeof FILE_MAGIC] = "";
    const ssize_t size = read(file, magic, strlen(FILE_MAGIC));
    const petal_status status = size < 0 ? pt_fail_os(error, "reading %s", path) : PETAL_OK;
    close(file);
    if (status != PETAL_OK || strcmp(magic, FILE_MAGIC) != 0)
        return status;
    return delete_file(path, error);
}

static petal_status move_unless_manifest(void *context, const char *name, const char *path,
                                         petal_error *error)
{
    const places *self = context;
    pt_path destination;
    TRY(pt_path_join(&destination, self->store, name, error));
    const bool is_due = pt_is_checkpoint_file(name) && strcmp(name, PT_MANIFEST_FILE) != 0;
    return is_due ? move(path, destination.text, error) : PETAL_OK;
}

/* Takes up the work wherever it stands. While the store has a manifest, that is the store. */
static petal_status finish(places *self, petal_error *error)
{
    if (!exists(&self->manifest) && exists(&self->whole)) {
        /* 3. Every numbered file here is the old store's. */
        TRY(pt_subfolder_visit(self->store, delete_old_file, NULL, error));
        TRY(pt_subfolder_sync(self->store, error));
        TRY(move(self->whole.text, self->moving.text, error));
        TRY(pt_subfolder_sync(self->store, error));
    }
    if (!exists(&self->manifest) && exists(&self->moving)) {
        /* 4. Now every one is the new store's, and its manifest comes last. */
        pt_path manifest;
        TRY(pt_path_join(&manifest, self->moving.text, PT_MANIFEST_FILE, error));
        TRY(pt_subfolder_visit(self->moving.text, move_unless_manifest, self, error));
        TRY(pt_subfolder_sync(self->store, error));
        TRY(move(manifest.text, self->manifest.text, error));
        TRY(pt_subfolder_sync(self->store, error));
    }
    TRY(pt_subfolder_remove(self->partial.text, error));
    TRY(pt_subfolder_remove(self->whole.text, error));
    return pt_subfolder_remove(self->moving.text, error);
}

static petal_status download(const places *self, const pt_connection *connection,
                             const pt_checkpoint *checkpoint, petal_error *error)
{
    const char *folder = self->partial.text;
    if (mkdir(folder, S_IRWXU) != 0)
        return pt_fail_os(error, "making %s", folder);
    TRY(pt_chunks_receive(connection, checkpoint, folder, self->manifest.text, error));
    /* The old store goes only for one that this build can open. */
    pt_store_info info;
    TRY(pt_store_look(folder, connection, &info, error));
    if (memcmp(&info.position, &checkpoint->position, sizeof info.position) != 0)
        return pt_fail(error, PETAL_CORRUPT,
                       "the checkpoint of log %s is not at the position that its record gives",
                       connection->name);
    return pt_subfolder_sync(folder, error);
}

static petal_status replace(places *self, const pt_connection *connection, const pt_checkpoint *checkpoint,
                            petal_error *error)
{
    /* 1. A crash here leaves the old store, and a subfolder for the next open to delete. */
    TRY(download(self, connection, checkpoint, error));
    TRY(move(self->partial.text, self->whole.text, error));
    TRY(pt_subfolder_sync(self->store, error));
    /* 2. The commit point. */
    TRY(delete_file(self->manifest.text, error));
    TRY(pt_subfolder_sync(self->store, error));
    return finish(self, error);
}

static petal_status lock_store(const places *self, int *lock, petal_error *error)
{
    petal_status status = pt_path_lock(self->lock.text, O_RDWR | O_CREAT, lock, error);
    if (status == PETAL_BUSY) {
        pt_sleep_ms(PT_LOCK_WAIT_MS);
        status = pt_path_lock(self->lock.text, O_RDWR | O_CREAT, lock, error);
    }
    return status == PETAL_BUSY ? pt_fail(error, status, "%s is in use by another writer", self->store)
                                : status;
}

petal_status pt_restore(const pt_connection *connection, const pt_checkpoint *checkpoint, const char *path,
                        petal_error *error)
{
    places self;
    int lock = -1;
    TRY(find_places(&self, path, error));
    TRY(lock_store(&self, &lock, error));
    const petal_status status = replace(&self, connection, checkpoint, error);
    petal_error ignored; /* The next open deletes it otherwise. */
    (void)!pt_subfolder_remove(self.partial.text, &ignored);
    close(lock);
    return status;
}

petal_status pt_restore_finish(const char *path, petal_error *error)
{
    places self;
    int lock = -1;
    TRY(find_places(&self, path, error));
    if (!exists(&self.partial) && !exists(&self.whole) && !exists(&self.moving))
        return PETAL_OK;
    TRY(lock_store(&self, &lock, error));
    const petal_status status = finish(&self, error);
    close(lock);
    return status;
}
