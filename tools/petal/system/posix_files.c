/* Files and folders, in POSIX. */
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define MAX_WRITE ((size_t)1 << 20)
#define TEMPORARY_NAME ".petal-XXXXXX"

static bool describe(int result, const struct stat *found, file_info *info)
{
    if (result == 0)
        *info = (file_info){S_ISREG(found->st_mode), S_ISDIR(found->st_mode), (uint64_t)found->st_size,
                            (uint64_t)found->st_dev, found->st_ino};
    return result == 0;
}

bool system_stat(const char *path, file_info *info)
{
    struct stat found;
    return describe(stat(path, &found), &found, info);
}

bool system_stat_open(int descriptor, file_info *info)
{
    struct stat found;
    return describe(fstat(descriptor, &found), &found, info);
}

int system_open(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC);
}

FILE *system_create(const char *path)
{
    return fopen(path, "w");
}

FILE *system_create_unnamed(const char *path)
{
    FILE *file = fopen(path, "w+");
    if (file)
        (void)remove(path); /* If that fails, it goes with its folder. */
    return file;
}

bool system_rename(const char *path, const char *new_path)
{
    return rename(path, new_path) == 0;
}

const char *system_temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

bool system_make_folder(char *pattern)
{
    return mkdtemp(pattern) != NULL;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

void system_remove_tree(const char *path)
{
    (void)nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

bool system_free_space(const char *path, uint64_t *bytes)
{
    struct statvfs disk;
    const bool is_known = statvfs(path, &disk) == 0 && disk.f_blocks > 0; /* A virtual one may have none. */
    *bytes = is_known ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
    return is_known;
}

/* ---- Replacing a file whole ---- */

char *system_real_path(const char *path)
{
    return realpath(path, NULL);
}

int system_lock(const char *real_path, bool wait, int *lock)
{
    for (;;) {
        file_info own;
        file_info named;
        *lock = open(real_path, O_RDWR | O_CLOEXEC);
        if (*lock < 0)
            return errno;
        const int failure = flock(*lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        /* The writer before us may have replaced the file, leaving us the lock on one that has no name. */
        if (!failure && system_stat_open(*lock, &own) && system_stat(real_path, &named) &&
            own.device == named.device && own.inode == named.inode)
            return 0;
        close(*lock);
        *lock = -1;
        if (failure && failure != EINTR)
            return failure;
    }
}

/* Gives a new file the owner, where we may, and the permissions of `old`, or else the usual ones. */
static int set_access(int descriptor, const struct stat *old)
{
    const mode_t mask = umask(0);
    umask(mask);
    /* Only root may give a file away, so a refusal is no failure. A full quota is. */
    if (old && fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0 && errno == EDQUOT)
        return errno;
    /* A file system without permissions refuses. */
    return fchmod(descriptor, old ? old->st_mode & 0777 : 0666 & ~mask) == 0 || errno == EPERM ||
                   errno == ENOTSUP
               ? 0
               : errno;
}

/* On macOS, fsync leaves the bytes in the drive's cache. */
static int sync_fully(int descriptor)
{
#ifdef F_FULLFSYNC
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return 0;
    if (errno != ENOTSUP && errno != EINVAL && errno != ENOTTY)
        return errno;
#endif
    return fsync(descriptor) == 0 ? 0 : errno;
}

static int write_and_sync(int descriptor, petal_slice bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const size_t left = bytes.size - done;
        const ssize_t count =
            write(descriptor, (const char *)bytes.data + done, left < MAX_WRITE ? left : MAX_WRITE);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return sync_fully(descriptor);
}

/* As rename, but never over another file. */
static int rename_to_new(const char *temporary, const char *path)
{
    if (link(temporary, path) == 0)
        return unlink(temporary) == 0 ? 0 : errno;
    if (errno == EEXIST || access(path, F_OK) == 0)
        return EEXIST;
    return rename(temporary, path) == 0 ? 0 : errno; /* This file system has no hard links. */
}

static int sync_folder(const char *folder)
{
    const int descriptor = system_open(folder);
    if (descriptor < 0)
        return errno == EACCES ? 0 : errno; /* A folder may be writable and not readable. */
    const int failure = sync_fully(descriptor);
    close(descriptor);
    return failure == EINVAL ? 0 : failure;
}

/* `temporary` is a pattern for mkstemp. */
static int write_through(char *temporary, const char *path, petal_slice bytes, bool replace)
{
    struct stat old;
    /* 1. A crash here leaves the old file, and a temporary one beside it. */
    const int descriptor = !replace || stat(path, &old) == 0 ? mkstemp(temporary) : -1;
    if (descriptor < 0)
        return errno;
    int failure = set_access(descriptor, replace ? &old : NULL);
    if (!failure)
        failure = write_and_sync(descriptor, bytes);
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    /* 2. The commit point. Until the folder is synced, a crash leaves the old file or the new. */
    if (!failure && !replace)
        failure = rename_to_new(temporary, path);
    else if (!failure && rename(temporary, path) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}

int system_write_whole(const char *path, petal_slice bytes, bool replace)
{
    const char *slash = strrchr(path, '/');
    const size_t folder_size = slash ? (size_t)(slash + 1 - path) : 0;
    char *name = malloc(folder_size + sizeof TEMPORARY_NAME);
    if (!name)
        return ENOMEM;
    memcpy(name, path, folder_size);
    memcpy(name + folder_size, TEMPORARY_NAME, sizeof TEMPORARY_NAME);
    int failure = write_through(name, path, bytes, replace);
    name[folder_size + 1] = '\0'; /* The name's dot is left, and stands for the folder. */
    failure = failure ? failure : sync_folder(name);
    free(name);
    return failure;
}
