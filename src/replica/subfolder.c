#include "replica/subfolder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

petal_status pt_path_join(pt_path *path, const char *folder, const char *name, petal_error *error)
{
    if (!folder || !*folder)
        return pt_fail(error, PETAL_INVALID, "the store's path is %s", folder ? "empty" : "NULL");
    if ((size_t)snprintf(path->text, sizeof path->text, "%s/%s", folder, name) >= sizeof path->text)
        return pt_fail(error, PETAL_INVALID, "the store's path is too long");
    return PETAL_OK;
}

bool pt_is_numbered_file(const char *name, const char *suffix)
{
    const size_t digits = strspn(name, "0123456789");
    return digits > 0 && strcmp(name + digits, suffix) == 0 && strlen(name) <= PT_MAX_FILE_NAME;
}

bool pt_is_checkpoint_file(const char *name)
{
    return strcmp(name, PT_MANIFEST_FILE) == 0 || strcmp(name, PT_LINEAGE_FILE) == 0 ||
           pt_is_numbered_file(name, ".sst");
}

void pt_take_access(int descriptor, const char *model)
{
    struct stat info;
    if (stat(model, &info) != 0)
        return;
    const bool has_group =
        fchown(descriptor, info.st_uid, info.st_gid) == 0 || fchown(descriptor, (uid_t)-1, info.st_gid) == 0;
    (void)fchmod(descriptor, info.st_mode & (S_IRWXU | (has_group ? S_IRWXG : 0) | S_IRWXO));
}

static petal_status visit_entries(DIR *listing, const char *folder, pt_file_visitor *visit, void *context,
                                  petal_error *error)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno ? pt_fail_os(error, "listing %s", folder) : PETAL_OK;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        pt_path path;
        TRY(pt_path_join(&path, folder, entry->d_name, error));
        TRY(visit(context, entry->d_name, path.text, error));
    }
}

petal_status pt_subfolder_visit(const char *folder, pt_file_visitor *visit, void *context, petal_error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return pt_fail_os(error, "listing %s", folder);
    const petal_status status = visit_entries(listing, folder, visit, context, error);
    closedir(listing);
    return status;
}

petal_status pt_subfolder_sync(const char *folder, petal_error *error)
{
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return pt_fail_os(error, "opening %s", folder);
    const petal_status status = fsync(descriptor) == 0 ? PETAL_OK : pt_fail_os(error, "syncing %s", folder);
    close(descriptor);
    return status;
}

static petal_status remove_file(void *context, const char *name, const char *path, petal_error *error)
{
    (void)context, (void)name;
    return unlink(path) == 0 ? PETAL_OK : pt_fail_os(error, "deleting %s", path);
}

petal_status pt_subfolder_remove(const char *folder, petal_error *error)
{
    if (access(folder, F_OK) != 0 && errno == ENOENT)
        return PETAL_OK;
    TRY(pt_subfolder_visit(folder, remove_file, NULL, error));
    return rmdir(folder) == 0 ? PETAL_OK : pt_fail_os(error, "deleting %s", folder);
}

static petal_status lock_descriptor(int descriptor, const char *path, petal_error *error)
{
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? PETAL_BUSY : pt_fail_os(error, "locking %s", path);
    /* Its last holder may have deleted it, and then someone else could lock a new one of this name. */
    struct stat held;
    struct stat named;
    const bool has_name =
        fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
    return has_name ? PETAL_OK : PETAL_BUSY;
}

petal_status pt_path_lock(const char *path, int open_flags, int *descriptor, petal_error *error)
{
    *descriptor = open(path, open_flags | O_CLOEXEC, DEFFILEMODE);
    if (*descriptor < 0)
        return pt_fail_os(error, "opening %s", path);
    const petal_status status = lock_descriptor(*descriptor, path, error);
    if (status != PETAL_OK) {
        close(*descriptor);
        *descriptor = -1;
    }
    return status;
}
