#include "bloom/filter_file.h"

#include "cli/buffer.h"
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE ((size_t)1 << 20)
#define MAGIC "PetalBF"

static bool is_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static petal_status fail_to_open(const char *path, int os_error, petal_error *error)
{
    if (os_error == ENOENT)
        return fail_usage(error, "there is no filter at %s; make one with petal bloom new", path);
    return fail_os(error, os_error, "cannot open %s", path);
}

/* ---- Reading ---- */

/* Stops early at what is plainly no filter, which might have no end. */
static petal_status read_all(int descriptor, const char *path, buffer *bytes, petal_error *error)
{
    while (bytes->size < strlen(MAGIC) || memcmp(bytes->data, MAGIC, strlen(MAGIC)) == 0) {
        const ssize_t count = read(descriptor, buffer_reserve(bytes, CHUNK_SIZE), CHUNK_SIZE);
        if (count == 0)
            break;
        if (count > 0)
            bytes->size += (size_t)count;
        else if (errno != EINTR)
            return fail_os(error, errno, "cannot read %s", path);
    }
    return PETAL_OK;
}

static petal_status read_filter(int descriptor, const char *path, petal_bloom **out, petal_error *error)
{
    buffer bytes = {0};
    petal_status status = read_all(descriptor, path, &bytes, error);
    if (status == PETAL_OK) {
        status = petal_bloom_from_bytes(buffer_slice(&bytes), out, error);
        if (status != PETAL_OK)
            error_prepend(error, "%s: ", path);
    }
    buffer_deinit(&bytes);
    return status;
}

petal_status filter_file_read(const char *path, petal_bloom **out, petal_error *error)
{
    *out = NULL;
    if (is_stream(path))
        return read_filter(STDIN_FILENO, "standard input", out, error);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_open(path, errno, error);
    const petal_status status = read_filter(descriptor, path, out, error);
    close(descriptor);
    return status;
}

/* ---- Locking ---- */

typedef struct locked_file {
    char *real_path; /* With links followed, so that replacing the file keeps them. */
    int descriptor;
    struct stat info;
} locked_file;

static petal_status wait_for_lock(const char *path, int descriptor, bool *told, petal_error *error)
{
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return PETAL_OK;
    if (errno == EWOULDBLOCK && !*told)
        note("Waiting for another writer to finish with %s.", path);
    *told = true;
    while (flock(descriptor, LOCK_EX) != 0)
        if (errno != EINTR)
            return fail_os(error, errno, "cannot lock %s", path);
    return PETAL_OK;
}

/* Call unlock also after a failure. */
static petal_status lock(const char *path, locked_file *file, petal_error *error)
{
    *file = (locked_file){.real_path = realpath(path, NULL), .descriptor = -1};
    for (bool told = false;; close(file->descriptor)) {
        file->descriptor = -1;
        struct stat named;
        if (!file->real_path || stat(file->real_path, &named) != 0)
            return fail_to_open(path, errno, error);
        if (!S_ISREG(named.st_mode))
            return fail_usage(error, "%s is not a plain file, so it cannot hold a filter", path);
        file->descriptor = open(file->real_path, O_RDWR | O_CLOEXEC);
        if (file->descriptor < 0 || fstat(file->descriptor, &file->info) != 0)
            return fail_to_open(path, errno, error);
        TRY(wait_for_lock(path, file->descriptor, &told, error));
        /* The writer before us may have replaced the file, leaving us the lock on one that has no name. */
        if (stat(file->real_path, &named) == 0 && named.st_dev == file->info.st_dev &&
            named.st_ino == file->info.st_ino)
            return PETAL_OK;
    }
}

static void unlock(locked_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->real_path);
}

/* ---- Writing. The helpers return errno, or 0. ---- */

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

static int write_and_sync(int descriptor, petal_slice bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const size_t left = bytes.size - done;
        const ssize_t count =
            write(descriptor, (const char *)bytes.data + done, left < CHUNK_SIZE ? left : CHUNK_SIZE);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
#ifdef F_FULLFSYNC
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return 0;
#endif
    return fsync(descriptor) == 0 ? 0 : errno;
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
    const int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES ? 0 : errno; /* A folder may be writable and not readable. */
    const int failure = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    return failure;
}

/* `temporary` is a pattern for mkstemp. `old` describes the file to replace, or is NULL if there must be
 * none. */
static int write_through(char *temporary, const char *path, petal_slice bytes, const struct stat *old)
{
    /* 1. A crash here leaves the old filter, and a temporary file beside it. */
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return errno;
    int failure = set_access(descriptor, old);
    if (!failure)
        failure = write_and_sync(descriptor, bytes);
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    /* 2. The commit point. Until the folder is synced, a crash leaves the old filter or the new. */
    if (!failure && !old)
        failure = rename_to_new(temporary, path);
    else if (!failure && rename(temporary, path) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}

static int write_atomically(const char *path, petal_slice bytes, const struct stat *old)
{
    const char *slash = strrchr(path, '/');
    buffer name = {0};
    buffer_append(&name, slash ? slice_of(path, (size_t)(slash + 1 - path)) : petal_str("./"));
    const size_t folder_size = name.size;
    buffer_printf(&name, ".petal-bloom-XXXXXX");
    buffer_text(&name);
    const int failure = write_through(name.data, path, bytes, old);
    name.size = folder_size;
    const int result = failure ? failure : sync_folder(buffer_text(&name));
    buffer_deinit(&name);
    return result;
}

static petal_status fail_exists(const char *path, petal_error *error)
{
    return fail_with(error, PETAL_EXISTS, "%s already exists; --force replaces it", path);
}

/* `old` is the locked file to replace, or NULL. */
static petal_status save(const char *path, const petal_bloom *filter, const locked_file *old,
                         petal_error *error)
{
    petal_buffer encoded = {0};
    TRY(petal_bloom_to_bytes(filter, &encoded, error));
    const petal_slice bytes = slice_of(encoded.data, encoded.size);
    int failure = 0;
    if (is_stream(path))
        print_exact(bytes);
    else
        failure = write_atomically(old ? old->real_path : path, bytes, old ? &old->info : NULL);
    petal_buffer_free(&encoded);
    if (failure == EEXIST)
        return fail_exists(path, error);
    return failure ? fail_os(error, failure, "cannot write %s", path) : PETAL_OK;
}

petal_status filter_file_check_free(const char *path, bool replace, petal_error *error)
{
    if (is_stream(path))
        return output_is_terminal()
                   ? fail_usage(error, "a filter is not text; name a file for it, or send it down a pipe")
                   : PETAL_OK;
    return !replace && access(path, F_OK) == 0 ? fail_exists(path, error) : PETAL_OK;
}

petal_status filter_file_create(const char *path, const petal_bloom *filter, bool replace, petal_error *error)
{
    TRY(filter_file_check_free(path, replace, error));
    if (!replace || is_stream(path) || access(path, F_OK) != 0)
        return save(path, filter, NULL, error);
    locked_file file;
    petal_status status = lock(path, &file, error);
    if (status == PETAL_OK)
        status = save(path, filter, &file, error);
    unlock(&file);
    return status;
}

petal_status filter_file_update(const char *path, filter_change *change, void *context, petal_error *error)
{
    if (is_stream(path))
        return fail_usage(error, "a filter on standard input cannot be changed; name its file");
    locked_file file;
    petal_bloom *filter = NULL;
    petal_status status = lock(path, &file, error);
    if (status == PETAL_OK)
        status = read_filter(file.descriptor, path, &filter, error);
    if (status == PETAL_OK)
        status = change(filter, context, error);
    if (status == PETAL_OK)
        status = save(path, filter, &file, error);
    petal_bloom_free(filter);
    unlock(&file);
    return status;
}
